//! The list of a project's handovers, as `/rotate resume` and `rotate list` show it.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;

use super::offers::{self, Ending, Offer};
use crate::rotation::base::phrases::age;
use crate::rotation::base::{Facts, Millis, Source, Step};
use crate::rotation::chain::numbering::Ancestry;
use crate::rotation::delivery::Parcel;
use crate::rotation::records::{Record, Records};
use crate::rotation::work::Work;
use crate::text::{excerpt, table};

pub const NO_HANDOVERS: &str = "This project has no handovers.";

pub const PERHAPS_LIVE: &str = "perhaps still running";

/// What `/rotate resume N` can choose from, in the order of their numbers.
pub struct Choices {
    pub handovers: Vec<Listed>,
    pub offers: Vec<Offer>,
    /// How many further handovers there are.
    pub older: usize,
}

pub struct Listed {
    pub parcel: Parcel,
    /// Its leg's number, if its chain has several.
    pub leg: Option<usize>,
    /// A later handover in the list has gone on from it.
    is_continued: bool,
}

impl Listed {
    #[cfg(test)]
    pub fn new(parcel: Parcel, leg: Option<usize>) -> Self {
        Self { parcel, leg, is_continued: false }
    }
}

/// Finds each handover's place in its chain.
pub fn in_chains(parcels: Vec<Parcel>, facts: Facts) -> Vec<Listed> {
    let mut ancestry = Ancestry::default();
    let mut passed = BTreeSet::new();
    let mut listed = Vec::new();
    for parcel in parcels {
        let Some(writer) = &parcel.writer else {
            listed.push(Listed { parcel, leg: None, is_continued: false });
            continue;
        };
        // The newest come first, so the legs that follow this one have been seen.
        let is_continued = passed.contains(&writer.present_leg()) && parcel.handover.delivered_to().is_some();
        // The writer of a rebuilt handover stands for the whole session, and not for its last leg.
        let present = (!parcel.is_rebuilt()).then(|| writer.present_leg());
        let before = ancestry.legs_before(&parcel.chain, present, facts);
        let leg = (is_continued || !before.is_empty()).then_some(before.len() + 1);
        passed.extend(before);
        listed.push(Listed { parcel, leg, is_continued });
    }
    listed
}

/// The handovers that can be resumed in a project, newest first. That includes those from before the project's folder
/// was moved.
pub fn resumable(project: &Path, project_mark: Option<&str>, records: &Records) -> Vec<Parcel> {
    let mut parcels = records.handovers(project);
    let recent = records.store.recent_sessions(project);
    let moved = recent.iter().map(|(record, _)| record.session()).filter(|session| session.worked_in(project_mark));
    for earlier in BTreeSet::from_iter(moved.map(|session| &session.project).filter(|earlier| *earlier != project)) {
        let mut of_earlier = records.handovers(earlier);
        // Another project may be in that place by now.
        of_earlier.retain(|parcel| {
            parcel.writer.as_ref().map_or(!earlier.exists(), |writer| writer.worked_in(project_mark))
                && parcels.iter().all(|known| known.source != parcel.source)
        });
        parcels.extend(of_earlier);
    }
    parcels.sort_by_key(|parcel| Reverse(parcel.content().written.at));
    parcels
}

/// The same from inside a session, whose own handover this very event may have changed.
pub fn resumable_in(work: &Work, records: &Records) -> Vec<Parcel> {
    let session = &work.session;
    let mut parcels = resumable(&session.project, session.project_mark.as_deref(), records);
    parcels.retain(|parcel| !parcel.source.is_live(&session.id));
    parcels.extend(Parcel::of(work));
    parcels.sort_by_key(|parcel| Reverse(parcel.content().written.at));
    parcels
}

/// The newest of the resumable handovers that was written in this worktree, since another has another task. If there is
/// none, the newest of all.
pub fn default_handover(resumable: Vec<Parcel>, project: &Path) -> Option<Parcel> {
    let own = resumable.iter().position(|parcel| parcel.is_of(project));
    resumable.into_iter().nth(own.unwrap_or(0))
}

/// The handover with all that has outdated it since it was stored.
pub fn up_to_date(parcel: Parcel, records: &Records, facts: Facts) -> Parcel {
    records.reviewed(&parcel.source, facts).and_then(|stored| stored.parcel()).unwrap_or(parcel)
}

/// The newest handover of each chain, and the sessions that left none. Their numbers hold until the next list.
pub fn make(record: &mut Record, length: usize, records: &Records, step: &mut Step) -> Choices {
    record.review(step);
    let mut handovers = in_chains(resumable_in(&record.work, records), step.facts);
    let all = handovers.len();
    handovers.retain(|listed| !listed.is_continued);
    handovers.truncate(length);
    let offers = offers::listed(record.session(), records, step.facts);
    record.last_list = rows(handovers.iter().map(|listed| &listed.parcel), &offers);
    Choices { older: all - handovers.len(), handovers: reviewed(handovers, record, records, step.facts), offers }
}

/// Every handover, as `rotate list` has them. Their numbers hold until the next list.
pub fn make_whole(record: &mut Record, records: &Records, step: &mut Step) -> Choices {
    record.review(step);
    let handovers = in_chains(resumable_in(&record.work, records), step.facts);
    record.last_list = rows(handovers.iter().map(|listed| &listed.parcel), &[]);
    Choices { handovers: reviewed(handovers, record, records, step.facts), offers: Vec::new(), older: 0 }
}

fn reviewed(mut handovers: Vec<Listed>, record: &Record, records: &Records, facts: Facts) -> Vec<Listed> {
    for listed in handovers.iter_mut().filter(|listed| !listed.parcel.source.is_live(&record.session().id)) {
        listed.parcel = up_to_date(listed.parcel.clone(), records, facts);
    }
    handovers
}

pub fn rows<'a>(handovers: impl IntoIterator<Item = &'a Parcel>, offers: &[Offer]) -> Vec<Source> {
    let to_rebuild = offers.iter().map(|offer| Source::Rebuilt(offer.id.clone()));
    handovers.into_iter().map(|parcel| parcel.source.clone()).chain(to_rebuild).collect()
}

/// Two lines for each handover, numbered from 1, within 80 columns.
pub fn numbered(handovers: &[Listed], now: Millis) -> String {
    entries(handovers.iter().map(|listed| entry(listed, now)).collect(), 1)
}

/// The cells of a handover's row, and the line under it.
fn entry(Listed { parcel, leg, .. }: &Listed, now: Millis) -> ([String; 5], String) {
    let content = parcel.content();
    let branch = content.head.as_ref().and_then(|head| head.branch.as_deref()).unwrap_or("-");
    let row = [
        parcel.id().label(),
        age(content.written.at, now),
        parcel.host().into(),
        excerpt(branch, 28),
        parcel.handover.state_name().into(),
    ];
    let leg = leg.map(|leg| format!("leg {leg}: ")).unwrap_or_default();
    (row, format!("{leg}{}{}", if parcel.is_rebuilt() { "(reconstructed) " } else { "" }, content.goal))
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
pub fn choices(Choices { handovers, offers, .. }: &Choices, now: Millis) -> Option<String> {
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
    let mut sections = Vec::from_iter((!handovers.is_empty()).then(|| numbered(handovers, now)));
    let mut next_number = handovers.len() + 1;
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
    let older = (all.older > 0).then(|| format!(" /rotate list also shows the earlier ones ({}).", all.older));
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
pub fn from_newer_version(sessions: &[Source]) -> Option<String> {
    const NAMED: usize = 5;
    let ids: Vec<_> = sessions.iter().take(NAMED).map(Source::label).collect();
    let more = if sessions.len() > NAMED { format!(" and {} more", sessions.len() - NAMED) } else { String::new() };
    let which = if ids.len() == 1 { "session" } else { "sessions" };
    let line = format!("This version cannot read what a newer rotate saved for {which} {}{more}.", ids.join(", "));
    (!ids.is_empty()).then(|| format!("{line} Upgrade rotate to use it."))
}
