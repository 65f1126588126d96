//! A chain's log, as `/rotate log` and `rotate log` show it, within 80 columns.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use unicode_width::UnicodeWidthStr;

use super::chain_log::{ChainLog, LoggedLeg};
use crate::paths;
use crate::rotation::base::{Millis, Place, SessionId};
use crate::rotation::chain::{LegEnding, LogEntry, Spending};
use crate::text::{counted, excerpt, grouped};

pub const NO_WORK: &str = "No session has worked in this project yet, as far as rotate knows.";

const WIDTH: usize = 80;
const INDENT: &str = "     ";
/// Older legs get one line each.
pub const DETAILED_LEGS: usize = 12;
const SESSIONS_TO_REOPEN: usize = 3;
const UNKNOWN: &str = "-";

pub fn no_such_session(cause: &str) -> String {
    format!("No log to show: in this project, {cause}.")
}

/// `other_chain` is a session of another chain, which the user may have been looking for.
pub fn text(log: &ChainLog, all: bool, other_chain: Option<&SessionId>, place: Place, zone: &TimeZone) -> String {
    let project = excerpt(&paths::file_name(&log.project), 40);
    let zone_name = log.entries().find_map(|entry| entry.began).map(|at| local(at, " Times are %Z.", zone));
    let mut lines = vec![format!("{} in {project}.{}", counted(log.legs.len(), "leg"), zone_name.unwrap_or_default())];
    lines.extend(log.goal().map(|goal| excerpt(&format!("Goal: {goal}"), WIDTH)));
    lines.extend(log.has_gap.then(|| "The chain has earlier legs, of which no record is kept.".into()));
    lines.push(String::new());
    lines.push(row(["leg", "began", "took", "calls", "peak", "in", "out", "commits", "files", "how it ended"]));

    let folded = if all { 0 } else { log.legs.len().saturating_sub(DETAILED_LEGS) };
    let mut last_heading = String::new();
    for (number, leg) in (1..).zip(&log.legs) {
        let day = leg.entry.began.map(|at| local(at, "%a %-d %b %Y, ", zone));
        let heading = format!("{}{}", day.unwrap_or_default(), excerpt(&leg.entry.host, 20));
        if heading != last_heading {
            lines.push(format!("── {heading}"));
            last_heading = heading;
        }
        lines.push(leg_row(number, &leg.entry, zone));
        if number > folded {
            lines.extend(
                details(leg, zone).iter().map(|line| format!("{INDENT}{}", excerpt(line, WIDTH - INDENT.len()))),
            );
        }
    }
    lines.extend(log.not_rotated.iter().map(|why| wrapped(&excerpt(why, 300), INDENT)));

    lines.push(String::new());
    lines.extend(totals(log));
    lines.push("Tokens: peak is the largest context; in and out are summed over the calls.".into());
    lines.extend(log.saving_percent.map(super::savings::estimate_line));
    lines.extend((folded > 0).then(|| format!("For the details of the first {}, add --all.", counted(folded, "leg"))));
    lines.extend(how_to_show(log, place));
    lines.extend(how_to_reopen(log));
    lines.extend(other_chain.map(|id| format!("The latest chain that rotated here: {place} log {}", id.short())));
    lines.extend(log.last_answer.iter().map(|answer| format!("\n{}", last_answer(answer, ""))));
    lines.join("\n")
}

pub fn last_answer(answer: &str, indent: &str) -> String {
    wrapped(&format!("Last answer: {}", excerpt(answer, 200)), indent)
}

fn row([leg, began, took, calls, peak, input, output, commits, files, ending]: [&str; 10]) -> String {
    format!(
        "{leg:>3}  {began:>5}  {took:>7}  {calls:>5}  {peak:>4}  {input:>4}  {output:>4}  {commits:>7}  {files:>5}  {ending}"
    )
}

fn leg_row(number: usize, entry: &LogEntry, zone: &TimeZone) -> String {
    let spending = entry.spending.clone().unwrap_or_default();
    let figure = |figure: u64| (figure > 0).then(|| rounded(figure));
    let cells = [
        Some(number.to_string()),
        entry.began.map(|at| local(at, "%H:%M", zone)),
        entry.duration().map(duration),
        entry.spending.as_ref().map(|spending| spending.calls.to_string()),
        figure(spending.peak),
        figure(spending.input),
        figure(spending.output),
        entry.commits.as_ref().map(|commits| commits.len().to_string()),
        entry.files.as_ref().map(|files| files.len().to_string()),
        Some(ending(entry.ending).into()),
    ];
    row(cells.each_ref().map(|cell| cell.as_deref().unwrap_or(UNKNOWN)))
}

pub fn ending(ending: LegEnding) -> &'static str {
    match ending {
        LegEnding::Swap => "rotated in place",
        LegEnding::OwnClear => "automatic /clear",
        LegEnding::UsersClear => "your /clear",
        LegEnding::Resumed => "/rotate resume",
        LegEnding::Rebuilt => "was rebuilt",
        LegEnding::Plan => "plan accepted",
        LegEnding::Open => "still open",
        LegEnding::PerhapsOpen => "perhaps open",
        LegEnding::UsageLimit => "usage limit",
        LegEnding::Closed => "closed",
        LegEnding::Died => "died",
    }
}

fn details(LoggedLeg { entry, kept }: &LoggedLeg, zone: &TimeZone) -> Vec<String> {
    let commits = entry.commits.iter().flatten();
    let mut lines: Vec<_> = commits.map(|commit| format!("commit {} {}", commit.hash, commit.subject)).collect();
    lines.extend(entry.files.as_deref().and_then(edited));
    lines.extend(entry.compactions.iter().map(|compaction| {
        let size =
            (compaction.tokens_before > 0).then(|| format!(", from {} tokens", rounded(compaction.tokens_before)));
        format!("the host compacted at {}{}", local(compaction.at, "%H:%M", zone), size.unwrap_or_default())
    }));
    lines.extend(entry.handed_on.as_ref().map(|handover| {
        let about = match kept {
            Some(kept) if kept.state == "delivered" => format!(" ({})", handover.id.label()),
            Some(kept) => format!(" ({}, {})", handover.id.label(), kept.state),
            None => String::new(),
        };
        format!("next step{about}: {}", handover.first_step)
    }));
    lines
}

/// As many as fit in a line.
fn edited(files: &[String]) -> Option<String> {
    let line = |shown: usize| {
        let names: Vec<_> = files[..shown].iter().map(|file| excerpt(file, 52)).collect();
        let more = (shown < files.len()).then(|| format!(" and {} more", grouped((files.len() - shown) as u64)));
        format!("edited {}{}", names.join(", "), more.unwrap_or_default())
    };
    (1..=files.len().min(WIDTH / 3)).rev().map(line).find(|line| line.width() <= WIDTH - INDENT.len())
}

fn totals(log: &ChainLog) -> Vec<String> {
    let totals = log.totals();
    let mut work = Vec::from_iter(totals.duration.map(duration));
    work.extend(totals.commits.map(|commits| counted(commits, "commit")));
    work.extend(totals.files.map(|files| counted(files, "file")));
    work.extend((totals.compactions > 0).then(|| counted(totals.compactions, "compaction")));
    let mut lines = Vec::from_iter((!work.is_empty()).then(|| format!("In all: {}.", work.join(", "))));
    lines.extend(totals.spending.as_ref().map(|spending| wrapped(&cost(spending), "")));
    let is_partial = |known: fn(&LogEntry) -> bool| log.entries().any(known) && !log.entries().all(known);
    if is_partial(|entry| entry.spending.is_some()) || is_partial(|entry| entry.commits.is_some()) {
        lines.push(format!("That leaves out what is not known ({UNKNOWN})."));
    }
    lines
}

fn cost(spending: &Spending) -> String {
    let aside =
        |figure: u64, what: &str| if figure > 0 { format!(" ({}{what})", grouped(figure)) } else { String::new() };
    let tokens = spending.cached.saturating_mul(100).checked_div(spending.input).map(|percent| {
        format!(
            ", {} tokens in{}, {} out",
            rounded(spending.input),
            aside(percent, "% cached"),
            rounded(spending.output)
        )
    });
    let (calls, subagents) =
        (counted(spending.calls as usize, "model call"), aside(spending.subagent_calls, " by subagents"));
    format!("Cost: {calls}{subagents}{}.", tokens.unwrap_or_default())
}

/// One example, from which the others follow.
fn how_to_show(log: &ChainLog, place: Place) -> Option<String> {
    (2..=log.legs.len()).rev().find_map(|number| {
        let (before, leg) = (&log.legs[number - 2], &log.legs[number - 1]);
        let (id, taker) = (&before.entry.handed_on.as_ref()?.id, before.kept.as_ref()?.taker.as_ref()?);
        (*taker == leg.entry.session)
            .then(|| format!("What leg {number} began with: {place} show {} --full", id.label()))
    })
}

/// The host opens a session at its last leg.
fn how_to_reopen(log: &ChainLog) -> Vec<String> {
    let (mut seen, mut lines) = (Vec::new(), Vec::new());
    for (index, LoggedLeg { entry, .. }) in log.legs.iter().enumerate().rev() {
        if !seen.contains(&&entry.session) && !matches!(entry.ending, LegEnding::Open | LegEnding::Swap) {
            lines.push(format!("Reopen leg {}: {}", index + 1, entry.reopening()));
        }
        seen.push(&entry.session);
    }
    lines.into_iter().take(SESSIONS_TO_REOPEN).rev().collect()
}

pub(super) fn wrapped(text: &str, indent: &str) -> String {
    textwrap::fill(text, textwrap::Options::new(WIDTH).initial_indent(indent).subsequent_indent(indent))
}

pub(super) fn local(at: Millis, format: &str, zone: &TimeZone) -> String {
    let time = Timestamp::from_millisecond(at).map(|time| time.to_zoned_datetime(zone.clone()));
    time.map_or(UNKNOWN.into(), |time| time.strftime(format).to_string())
}

fn duration(millis: Millis) -> String {
    match millis / 1000 {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3600 => format!("{}m", seconds / 60),
        seconds @ ..86_400 => format!("{}h {:02}m", seconds / 3600, seconds / 60 % 60),
        seconds => format!("{}d {}h", seconds / 86_400, seconds / 3600 % 24),
    }
}

/// In four characters: `950`, `9.5k`, `161k`, `5.2M`.
fn rounded(number: u64) -> String {
    let mut scaled = number as f64;
    for unit in ["", "k", "M", "B"] {
        match scaled {
            ..9.95 if !unit.is_empty() => return format!("{scaled:.1}{unit}"),
            ..999.5 => return format!("{scaled:.0}{unit}"),
            _ => scaled /= 1000.0,
        }
    }
    ">1T".into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_keep_to_their_columns() {
        let figures = [999, 1000, 9949, 9950, 161_400, 999_499, 999_500, 5_200_000_000, u64::MAX].map(rounded);
        assert_eq!(figures, ["999", "1.0k", "9.9k", "10k", "161k", "999k", "1.0M", "5.2B", ">1T"]);
        let times = [59, 60, 3599, 3900, 86_399, 90_000].map(|seconds| duration(seconds * 1000));
        assert_eq!(times, ["59s", "1m", "59m", "1h 05m", "23h 59m", "1d 1h"]);
    }
}
