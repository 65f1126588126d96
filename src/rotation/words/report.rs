//! Lists and status reports, for the host and the shell alike.

use super::{Level, age, band, size, state};
use crate::rotation::{AttemptReport, Basis, Budget, Choices, Listing, Millis, Offer, SessionId, Status};
use crate::text::{excerpt, grouped, table};

pub const NO_HANDOVERS: &str = "This project has no handovers.";
pub const PERHAPS_LIVE: &str = "perhaps still running";

/// Two lines a handover, numbered from 1, within 80 columns.
pub fn numbered(listings: &[Listing], now: Millis) -> String {
    let entry = |listing: &Listing| {
        let branch = excerpt(listing.branch.as_deref().unwrap_or("-"), 28);
        let row = [
            listing.id.short().into(),
            age(listing.written_at_ms, now),
            listing.host.clone(),
            branch,
            state(listing.state).into(),
        ];
        (row, format!("{}{}", if listing.reconstructed { "(reconstructed) " } else { "" }, listing.goal))
    };
    entries(listings.iter().map(entry).collect(), 1)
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
pub fn choices(Choices { listings, offers, .. }: &Choices, now: Millis) -> Option<String> {
    let offer = |offer: &Offer| {
        let state = if offer.perhaps_live { PERHAPS_LIVE } else { "died" };
        let row = [offer.id.short().into(), age(offer.last_active, now), offer.host.clone(), "-".into(), state.into()];
        (row, offer.first_prompt.clone())
    };
    let mut sections = Vec::from_iter((!listings.is_empty()).then(|| numbered(listings, now)));
    let mut next_number = listings.len() + 1;
    for group in offers.chunk_by(|one, other| one.perhaps_live == other.perhaps_live) {
        let heading = match group[0].perhaps_live {
            true => "These have no handover, and cannot be seen from here. rotate can build one from their files:",
            false => "These died without a handover. rotate reconstructs one from their files:",
        };
        sections.push(format!("{heading}\n{}", entries(group.iter().map(offer).collect(), next_number)));
        next_number += group.len();
    }
    (!sections.is_empty()).then(|| sections.join("\n"))
}

pub fn resume_list(all: &Choices, now: Millis) -> String {
    let Some(list) = choices(all, now) else { return NO_HANDOVERS.into() };
    let older = (all.older > 0).then(|| format!(" `rotate list` in a shell shows {} older ones.", all.older));
    format!("{list}\nType /rotate resume N, or an id, to continue from one.{}", older.unwrap_or_default())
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

pub fn status(status: &Status, now: Millis) -> String {
    let context = match (status.tokens, status.budget) {
        (Some(tokens), Some(budget)) => size(Level { tokens, budget }),
        (Some(tokens), None) => format!("{} tokens", grouped(tokens)),
        (None, _) if status.problems.is_empty() => "not measured yet".into(),
        (None, _) => "unknown".into(),
    };
    let released = if status.released { ", released" } else { "" };
    let bands = status.budget.map(|budget| {
        let [warn, force, hard] = [budget.warn, budget.force, budget.hard].map(grouped);
        format!("{}{released} (warn at {warn}, force at {force}, hard at {hard})", status.band.map_or("unknown", band))
    });
    let handover = status.handover.as_ref().map_or("none".into(), |listing| handover(listing, now));
    let unknown = || "not known yet".into();
    let rows = [
        ["Context".into(), context],
        ["Budget".into(), status.budget.map_or_else(unknown, budget)],
        ["Band".into(), bands.unwrap_or_else(unknown)],
        ["Handover".into(), handover],
    ];
    let attempts = status.attempts.iter().map(|report| ["Attempt".into(), attempt(report, now)]);
    let pins = status.pins.iter().enumerate().map(|(index, pin)| [format!("Pin {}", index + 1), excerpt(pin, 1000)]);
    let unseen =
        status.perhaps_live.then(|| ["Process".into(), format!("{PERHAPS_LIVE}: it cannot be seen from here")]);
    let problems = status.problems.iter().map(|problem| ["Problem".into(), format!("rotate {problem}")]);
    table(&rows.into_iter().chain(problems).chain(unseen).chain(pins).chain(attempts).collect::<Vec<_>>())
}

pub fn attempt(attempt: &AttemptReport, now: Millis) -> String {
    let method = super::clearing::method(attempt.method);
    format!("{} ({method}, {})", attempt.detail, age(attempt.started_at_ms, now))
}

pub fn handover(listing: &Listing, now: Millis) -> String {
    let cause = listing.outdated_by.as_ref().map_or_else(String::new, |cause| format!(", followed by {cause}"));
    format!("{}, written {}{cause}", state(listing.state), age(listing.written_at_ms, now))
}

fn budget(budget: Budget) -> String {
    let basis = match budget.basis {
        Basis::Setting => "the setting budget_tokens",
        Basis::Reported => "the compaction point that the host reports",
        Basis::ChosenWindow => "the compaction point of your auto-compact window",
        Basis::Window => "the compaction point of the model's window",
        Basis::Guess => "a guess, until the host names its window",
    };
    format!("{} tokens: {basis}", grouped(budget.tokens))
}
