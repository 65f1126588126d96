//! `log --since`: every chain that has worked since some time, in a few lines each.

use std::collections::BTreeMap;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::chain_log::{ChainLog, stored_entries};
use super::log_text::{ending, last_answer, local, wrapped};
use super::savings::estimate_line;
use crate::paths;
use crate::rotation::base::{DAY, Facts, Millis, Place, Source};
use crate::rotation::records::{Record, Records};
use crate::text::{counted, excerpt};

const MINUTE: Millis = 60 * 1000;
const INDENT: &str = "  ";
const DATE_AND_TIME: &str = "%a %-d %b %H:%M";

pub struct ChainSummary {
    pub log: ChainLog,
    /// The first prompt stands in for the goal of a chain that has written no handover.
    pub goal: Option<String>,
    pub last_worked: Millis,
}

/// Reads a span before now, such as `12h`, or a local date with or without a time.
pub fn parse(typed: &str, now: Millis, zone: &TimeZone) -> Result<Millis, String> {
    let time = span(typed).map(|span| now.saturating_sub(span).max(0)).or_else(|| {
        let zoned = typed.parse::<DateTime>().ok()?.to_zoned_datetime(zone.clone()).ok()?;
        Some(zoned.timestamp().as_millisecond())
    });
    time.ok_or_else(|| "--since takes a span such as 30m, 12h, 1d or 2w, or a date such as 2027-01-31".into())
}

fn span(typed: &str) -> Option<Millis> {
    let units = [('m', MINUTE), ('h', 60 * MINUTE), ('d', DAY), ('w', 7 * DAY)];
    let typed = typed.to_ascii_lowercase();
    units.into_iter().find_map(|(unit, millis)| {
        let number: u32 = typed.strip_suffix(unit)?.trim_end().parse().ok()?;
        Some(Millis::from(number).saturating_mul(millis))
    })
}

/// The sessions whose present leg no other has taken over. Each is the end of a chain, or of one of its branches.
pub fn chain_ends(mut sessions: Vec<Record>, facts: Facts) -> Vec<Record> {
    let mut taken_over = BTreeMap::new();
    for entry in sessions.iter().flat_map(|record| stored_entries(record, facts)).flatten() {
        let ended = taken_over.entry(Source::Leg(entry.session, entry.leg)).or_insert(entry.ended);
        *ended = entry.ended.max(*ended);
    }
    sessions.retain(|record| match taken_over.get(&record.session().present_leg()) {
        None => true,
        // The work may have gone on here too. A host writes late, so the entry can miss the last moments.
        Some(ended) => {
            let last_call = facts.transcript.usage(record.session()).and_then(|usage| usage.at);
            ended.zip(last_call).is_some_and(|(ended, last_call)| last_call > ended + MINUTE)
        }
    });
    sessions
}

impl ChainSummary {
    /// `None` if the chain has not worked since then.
    pub fn of(last: &Record, since: Millis, records: &Records, facts: Facts) -> Option<Self> {
        let log = ChainLog::up_to(last.clone(), records, facts);
        let last_worked = log.entries().filter_map(|entry| entry.ended).max().filter(|at| *at >= since)?;
        let goal = log.goal().map(str::to_owned).or_else(|| facts.history.first_prompt(last.session()));
        Some(Self { log, goal, last_worked })
    }

    fn text(&self, place: Place, zone: &TimeZone) -> String {
        let Self { log, goal, last_worked } = self;
        let project = excerpt(&paths::file_name(&log.project), 30);
        let mut figures = vec![counted(log.legs.len(), "leg")];
        figures.extend(log.totals().commits.map(|commits| counted(commits, "commit")));
        let mut lines = vec![excerpt(&format!("{project}: {}", goal.as_deref().unwrap_or("(no goal yet)")), 80)];
        lines.push(format!("{INDENT}{}.", figures.join(", ")));
        lines.extend(log.saving_percent.map(|percent| wrapped(&estimate_line(percent), INDENT)));
        if let Some(last) = log.entries().next_back() {
            let at = local(*last_worked, DATE_AND_TIME, zone);
            let id = last.session.short();
            lines.push(format!("{INDENT}Now: {}. Last worked {at}. More: {place} log {id}", ending(last.ending)));
        }
        lines.extend(log.not_rotated.iter().map(|why| wrapped(&excerpt(why, 300), INDENT)));
        lines.extend(log.last_answer.iter().map(|answer| last_answer(answer, INDENT)));
        lines.join("\n")
    }
}

/// `unread` is the number of sessions for which there was no time.
pub fn text(chains: &[ChainSummary], unread: usize, since: Millis, place: Place, zone: &TimeZone) -> String {
    let scope = if place == Place::Host { " in this repository" } else { "" };
    let since = local(since, &format!("{DATE_AND_TIME} %Z"), zone);
    let mut parts = vec![format!("{} worked{scope} since {since}.", counted(chains.len(), "chain"))];
    parts.extend(chains.iter().map(|chain| chain.text(place, zone)));
    if unread > 0 {
        parts.push(format!("There was no time to read {}. Try a shorter span.", counted(unread, "older session")));
    }
    parts.join("\n\n")
}
