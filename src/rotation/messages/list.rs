//! The list of a project's handovers, as `/rotate resume` and `rotate list` show it.

use super::age;
use crate::rotation::{Millis, Session, SessionId};
use crate::text::{excerpt, table};

pub const NO_HANDOVERS: &str = "This project has no handovers.";
pub const PERHAPS_LIVE: &str = "perhaps still running";

/// What `/rotate resume N` can choose from, in the order of their numbers.
pub struct Choices {
    pub sessions: Vec<Session>,
    pub offers: Vec<Offer>,
    /// How many further handovers there are.
    pub older: usize,
}

/// A session that has stopped without a current handover.
pub struct Offer {
    pub id: SessionId,
    pub host: String,
    pub last_active: Millis,
    pub first_prompt: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The provider refused its last request. Its host may still be open.
    UsageLimit,
    Died,
    /// Its host cannot be seen from here.
    Unseen,
    Cleared,
}

/// Two lines for each session's handover, numbered from 1, within 80 columns.
pub fn numbered(sessions: &[Session], now: Millis) -> String {
    let entry = |session: &Session| {
        let (handover, content) = session.handover().map(|handover| (handover, handover.content()))?;
        let branch = excerpt(content.head.as_ref().and_then(|head| head.branch.as_deref()).unwrap_or("-"), 28);
        let row = [
            session.handover_id().label(),
            age(content.written.at, now),
            session.host.clone(),
            branch,
            handover.state_name().into(),
        ];
        Some((row, format!("{}{}", if session.id.is_reconstruction() { "(reconstructed) " } else { "" }, content.goal)))
    };
    entries(sessions.iter().filter_map(entry).collect(), 1)
}

fn entries(entries: Vec<([String; 5], String)>, first: usize) -> String {
    let indent = " ".repeat((first + entries.len() - 1).to_string().len() + 2);
    let (rows, goals): (Vec<_>, Vec<_>) = entries.into_iter().unzip();
    let numbered = |(number, [id, age, host, branch, state]): (usize, [String; 5])| {
        [number.to_string(), id, age, host, branch, state]
    };
    let rows = table(&(first..).zip(rows).map(numbered).collect::<Vec<_>>());
    rows.lines()
        .zip(goals)
        .map(|(row, goal)| format!("{row}\n{indent}{}", excerpt(&goal, 72)))
        .collect::<Vec<_>>()
        .join("\n")
}

/// `None` if there is nothing to choose.
pub fn choices(Choices { sessions, offers, .. }: &Choices, now: Millis) -> Option<String> {
    let offer = |offer: &Offer| {
        let state = match offer.ending {
            Ending::UsageLimit => "usage limit",
            Ending::Died => "died",
            Ending::Unseen => PERHAPS_LIVE,
            Ending::Cleared => "cleared",
        };
        let row = [offer.id.short().into(), age(offer.last_active, now), offer.host.clone(), "-".into(), state.into()];
        (row, offer.first_prompt.clone())
    };
    let mut sections = Vec::from_iter((!sessions.is_empty()).then(|| numbered(sessions, now)));
    let mut next_number = sessions.len() + 1;
    for group in offers.chunk_by(|one, other| one.ending == other.ending) {
        let heading = match group[0].ending {
            Ending::UsageLimit => {
                "These sessions stopped at a usage limit. rotate can rebuild a handover from their files. If you take \
                 one that is still open, close it, so that the work is not done twice:"
            }
            Ending::Cleared => {
                "These sessions were cleared or left for another, without a handover. rotate can rebuild one from \
                 their files:"
            }
            Ending::Unseen => {
                "These sessions have no handover, and rotate cannot tell whether they still run. It can rebuild one \
                 from their files:"
            }
            Ending::Died => "These sessions died without a handover. rotate can rebuild one from their files:",
        };
        sections.push(format!("{heading}\n{}", entries(group.iter().map(offer).collect(), next_number)));
        next_number += group.len();
    }
    (!sections.is_empty()).then(|| sections.join("\n"))
}

pub fn resume_list(all: &Choices, now: Millis) -> String {
    let Some(list) = choices(all, now) else { return NO_HANDOVERS.into() };
    let older = (all.older > 0).then(|| format!(" `rotate list` in a shell shows {} older ones.", all.older));
    format!(
        "{list}\nTo continue from one, type /rotate resume followed by its number or id.{}",
        older.unwrap_or_default()
    )
}

pub fn no_row(number: usize, rows: usize) -> String {
    match rows {
        0 => "this project has no handovers".into(),
        _ => format!("`rotate list` has no row {number}; its last is {rows}"),
    }
}

/// `None` if there are no such sessions.
pub fn from_newer_version(sessions: &[SessionId]) -> Option<String> {
    const NAMED: usize = 5;
    let ids: Vec<_> = sessions.iter().take(NAMED).map(SessionId::short).collect();
    let more = if sessions.len() > NAMED { format!(" and {} more", sessions.len() - NAMED) } else { String::new() };
    let which = if ids.len() == 1 { "session" } else { "sessions" };
    let line = format!("This version cannot read what a newer rotate saved for {which} {}{more}.", ids.join(", "));
    (!ids.is_empty()).then(|| format!("{line} Upgrade rotate to use it."))
}
