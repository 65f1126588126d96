//! One session's status, as `/rotate status` and `rotate status SESSION` show it.

use super::list::PERHAPS_LIVE;
use super::outlook::Outlook;
use super::{age, cause, clearing, pins, size};
use crate::rotation::state::attempt::Attempt;
use crate::rotation::state::handover::Handover;
use crate::rotation::{Basis, Budget, ContextSize, Liveness, Method, Millis, Session, Settings};
use crate::text::{excerpt, grouped, table};

pub const AUTO_CLEAR_IS_OFF: &str = "To rotate in place, set auto_clear to true.";
pub const OTHER_METHOD_IS_CHOSEN: &str = "To rotate in place, set clear_with to auto.";
pub const SWAPS_HAVE_FAILED: &str = "Rotating in place has failed here. The next context tries again.";
pub const FILE_IS_NOT_WRITABLE: &str = "To rotate in place, let the agent write in .claude/rotation.";

/// What a status shows besides the session's own state.
pub struct Overview {
    pub tokens: Option<u64>,
    pub liveness: Liveness,
    /// Why rotate cannot do its job in this session, one sentence each.
    pub problems: Vec<String>,
}

/// Plain words first, and then the figures.
pub fn status(
    session: &Session,
    overview: &Overview,
    outlook: Option<&Outlook>,
    budget_warning: Option<&str>,
    settings: &Settings,
    now: Millis,
) -> String {
    let outlook = outlook.filter(|_| overview.liveness != Liveness::Ended);
    let remedy = session.method.as_ref().and_then(|in_use| in_use.remedy.clone());
    let (urgent, optional) = if outlook.is_some_and(Outlook::needs_remedy) { (remedy, None) } else { (None, remedy) };
    let too_small = budget_warning.filter(|_| outlook.is_some_and(Outlook::needs_room));
    let too_small = too_small.map(|warning| format!("But {warning}"));
    let opening = [Some(how_full(session, overview)), outlook.map(Outlook::in_full), urgent, too_small];
    format!(
        "{}\n\n{}{}",
        Vec::from_iter(opening.into_iter().flatten()).join("\n"),
        rows(session, overview, optional, now),
        sources(settings)
    )
}

/// A line for each file that sets something.
pub(super) fn sources(settings: &Settings) -> String {
    let mut lines = String::new();
    for taken in settings.sources.chunk_by(|(_, one), (_, other)| one == other) {
        if let Some(file) = taken[0].1.file() {
            let keys: Vec<_> = taken.iter().map(|(key, _)| *key).collect();
            lines += &format!("\n{} sets {}.", file.display(), keys.join(", "));
        }
    }
    lines
}

pub(super) fn how_full(session: &Session, overview: &Overview) -> String {
    match overview.tokens.zip(session.budget) {
        _ if overview.liveness == Liveness::Ended => "This session has ended.".into(),
        Some((tokens, budget)) => format!("The context is {}% full.", budget.percent(tokens)),
        None if overview.problems.is_empty() => "The context is measured from the model's first reply on.".into(),
        None => "rotate cannot tell how full the context is.".into(),
    }
}

pub(super) fn rows(session: &Session, overview: &Overview, remedy: Option<String>, now: Millis) -> String {
    let context = match (overview.tokens, session.budget) {
        (Some(tokens), Some(budget)) => size(ContextSize { tokens, budget }),
        (Some(tokens), None) => format!("{} tokens", grouped(tokens)),
        (None, _) if overview.problems.is_empty() => "not measured yet".into(),
        (None, _) => "unknown".into(),
    };
    let released = if session.lifecycle.is_released() { ", released" } else { "" };
    let bands = session.budget.map(|budget| {
        let [warn, force, hard] = [budget.warn, budget.force, budget.hard].map(grouped);
        let band = overview.tokens.map_or("not known yet", |tokens| budget.band(tokens).name());
        format!("{band}{released} (warn at {warn}, force at {force}, hard at {hard})")
    });
    let unknown = || "not known yet".into();
    let mut rows = vec![
        ["Context".into(), context],
        ["Budget".into(), session.budget.map_or_else(unknown, budget)],
        ["Band".into(), bands.unwrap_or_else(unknown)],
        ["Handover".into(), session.handover().map_or("none".into(), |kept| handover(kept, now))],
    ];
    if let Some(in_use) = &session.method {
        rows.push(["Rotates".into(), method(in_use.method).into()]);
        rows.extend(remedy.iter().flat_map(|remedy| remedy.lines()).map(|line| [String::new(), line.into()]));
    }
    if session.leg.origin.is_swap() {
        rows.push(["Leg".into(), session.leg.origin.number().to_string()]);
    }
    rows.extend(overview.problems.iter().map(|problem| ["Problem".into(), format!("rotate {problem}")]));
    if overview.liveness == Liveness::Unknown {
        rows.push(["Process".into(), format!("{PERHAPS_LIVE}; rotate cannot see it from here")]);
    }
    rows.extend((1..).zip(session.chain.pins.all()).map(|(number, pin)| {
        let text = pin.quote.as_ref().map_or_else(|| excerpt(&pin.text, 1000), |quote| pins::within(&pin.text, quote));
        [format!("Pin {number}"), format!("{}{text}", pins::source(pin))]
    }));
    rows.extend(session.attempts.all().iter().map(|each| ["Attempt".into(), attempt(each, now)]));
    table(&rows)
}

pub fn method(method: Option<Method>) -> &'static str {
    match method {
        Some(Method::InPlace) => "in place, in the middle of a turn",
        Some(Method::Native) => "by ending the turn and running /clear",
        Some(Method::Keys) => "by ending the turn and typing /clear in tmux",
        Some(Method::Respawn) => "by ending the turn and restarting the host in tmux",
        None => "not by itself",
    }
}

pub fn attempt(attempt: &Attempt, now: Millis) -> String {
    format!("{} ({}, {})", clearing::outcome(attempt), attempt.method.name(), age(attempt.started_at, now))
}

pub fn handover(handover: &Handover, now: Millis) -> String {
    let cause = handover.outdated_by().map_or_else(String::new, |by| format!(", followed by {}", cause(by)));
    format!("{}, written {}{cause}", handover.state_name(), age(handover.content().written.at, now))
}

pub(super) fn budget(budget: Budget) -> String {
    let basis = match budget.basis {
        Basis::Setting => "from the setting budget_tokens",
        Basis::Chain => "from /rotate budget, for this context and those that follow it",
        Basis::Reported => "where the host says it will compact",
        Basis::ChosenWindow => "where the host compacts with your auto-compact window",
        Basis::Window => "where the host compacts with this model's window",
        Basis::Refusal => "below the size at which the provider refused this model",
        Basis::Guess => "a guess, until the host reports the model's window",
    };
    format!("{} tokens: {basis}", grouped(budget.tokens))
}
