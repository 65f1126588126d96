//! Lists and status reports, for the host and the shell alike.

use super::{Level, age, band, size, state};
use crate::rotation::{AttemptReport, Basis, Budget, Listing, Method, Millis, Status};
use crate::text::{excerpt, grouped, table};

pub const NO_HANDOVERS: &str = "This project has no handovers.";

/// Two lines a handover, numbered from 1, within 80 columns.
pub fn numbered(listings: &[Listing], now: Millis) -> String {
    let row = |(index, listing): (usize, &Listing)| {
        [
            (index + 1).to_string(),
            listing.id.short().into(),
            age(listing.written_at_ms, now),
            listing.host.clone(),
            excerpt(listing.branch.as_deref().unwrap_or("-"), 28),
            state(listing.state).into(),
        ]
    };
    let rows = table(&listings.iter().enumerate().map(row).collect::<Vec<_>>());
    let indent = " ".repeat(listings.len().to_string().len() + 2);
    let entry = |(row, listing): (&str, &Listing)| format!("{row}\n{indent}{}", excerpt(&listing.goal, 72));
    rows.lines().zip(listings).map(entry).collect::<Vec<_>>().join("\n")
}

pub fn resume_list(listings: &[Listing], older: usize, now: Millis) -> String {
    if listings.is_empty() {
        return NO_HANDOVERS.into();
    }
    let older = if older == 0 { String::new() } else { format!(" `rotate list` in a shell shows {older} older ones.") };
    format!("{}\nType /rotate resume N, or an id, to continue from one.{older}", numbered(listings, now))
}

pub fn status(status: &Status, now: Millis) -> String {
    let context = match (status.tokens, status.budget) {
        (Some(tokens), Some(budget)) => size(Level { tokens, budget }),
        (Some(tokens), None) => format!("{} tokens", grouped(tokens)),
        (None, _) => "not measured yet".into(),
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
    table(&rows.into_iter().chain(pins).chain(attempts).collect::<Vec<_>>())
}

pub fn attempt(attempt: &AttemptReport, now: Millis) -> String {
    let method = match attempt.method {
        Method::Native => "native",
        Method::Keys => "keys",
        Method::Respawn => "respawn",
    };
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
