//! One session's status, as `/rotate status` and `rotate status SESSION` show it.

use crate::rotation::base::{Facts, Liveness, Millis, Step};
use crate::rotation::chain::numbering::leg_number;
use crate::rotation::chain::wording as pins;
use crate::rotation::guard::outlook::outlook;
use crate::rotation::guard::to_user::calls_fail;
use crate::rotation::note;
use crate::rotation::records::Record;
use crate::rotation::settings::Settings;
use crate::rotation::size::ContextSize;
use crate::rotation::size::wording::{blind, budget_and_basis, size};
use crate::rotation::switch::to_user;
use crate::rotation::takeover::list::PERHAPS_LIVE;
use crate::text::{excerpt, grouped, table, variant_name};

/// What a status shows besides the session's own state.
pub struct Overview {
    pub tokens: Option<u64>,
    pub liveness: Liveness,
    /// The leg's number in its chain.
    pub leg: usize,
    /// Why rotate cannot do its job in this session, one sentence each.
    pub problems: Vec<String>,
}

impl Overview {
    pub fn of(record: &Record, facts: Facts) -> Self {
        let session = record.session();
        let tokens = record.work.size.usage(session, facts).map(|usage| usage.tokens);
        let mut problems = Vec::from_iter(record.work.size.why_blind().filter(|_| tokens.is_none()).map(blind));
        problems.extend(facts.store.why_calls_fail(session).as_deref().map(calls_fail));
        let leg = leg_number(&record.work.chain, session, facts);
        Self { tokens, liveness: facts.liveness_of(session), leg, problems }
    }
}

pub fn run(record: &mut Record, step: &mut Step) -> String {
    // A review could take the swap's own delivery for a prompt, and call the swap off.
    if !record.switch.attempts.has_ordered_swap() {
        record.review(step);
    }
    record.watch().measure(step);
    text(record, &Overview::of(record, step.facts), step.facts)
}

/// Plain words first, and then the figures.
pub fn text(record: &Record, overview: &Overview, facts: Facts) -> String {
    let Record { work, switch, .. } = record;
    let mut opening = vec![how_full(record, overview)];
    let mut remedy = switch.method.as_ref().and_then(|in_use| in_use.remedy.clone());
    if let Some(budget) = work.size.last_budget().filter(|_| overview.liveness != Liveness::Ended)
        && let Some(outlook) = outlook(&record.guard, switch, work, overview.tokens, budget, facts)
    {
        opening.push(outlook.in_full());
        if outlook.needs_remedy() {
            opening.extend(remedy.take());
        }
        if outlook.needs_room() {
            opening
                .extend(work.size.budget_warning(budget, &work.session, facts).map(|warning| format!("But {warning}")));
        }
    }
    format!("{}\n\n{}{}", opening.join("\n"), rows(record, overview, remedy, facts.now), sources(facts.settings))
}

/// A line for each file that sets something.
pub fn sources(settings: &Settings) -> String {
    let mut lines = String::new();
    for taken in settings.sources.chunk_by(|(_, one), (_, other)| one == other) {
        if let Some(file) = taken[0].1.file() {
            let keys: Vec<_> = taken.iter().map(|(key, _)| *key).collect();
            lines += &format!("\n{} sets {}.", file.display(), keys.join(", "));
        }
    }
    lines
}

pub fn how_full(record: &Record, overview: &Overview) -> String {
    match overview.tokens.zip(record.work.size.last_budget()) {
        _ if overview.liveness == Liveness::Ended => "This session has ended.".into(),
        Some((tokens, budget)) => format!("The context is {}% full.", budget.percent(tokens)),
        None if overview.problems.is_empty() => "The context is measured from the model's first reply on.".into(),
        None => "rotate cannot tell how full the context is.".into(),
    }
}

pub fn rows(record: &Record, overview: &Overview, remedy: Option<String>, now: Millis) -> String {
    let session = record.session();
    let context = match (overview.tokens, record.work.size.last_budget()) {
        (Some(tokens), Some(budget)) => size(ContextSize { tokens, budget }),
        (Some(tokens), None) => format!("{} tokens", grouped(tokens)),
        (None, _) if overview.problems.is_empty() => "not measured yet".into(),
        (None, _) => "unknown".into(),
    };
    let released = if session.lifecycle.is_released() { ", released" } else { "" };
    let bands = record.work.size.last_budget().map(|budget| {
        let [warn, force, hard] = [budget.warn, budget.force, budget.hard].map(grouped);
        let band = overview.tokens.map_or("not known yet".into(), |tokens| variant_name(&budget.band(tokens)));
        format!("{band}{released} (warn at {warn}, force at {force}, hard at {hard})")
    });
    let unknown = || "not known yet".into();
    let mut rows = vec![
        ["Context".into(), context],
        ["Budget".into(), record.work.size.last_budget().map_or_else(unknown, budget_and_basis)],
        ["Band".into(), bands.unwrap_or_else(unknown)],
        ["Handover".into(), record.handover().map_or("none".into(), |kept| note::to_user::state(kept, now))],
    ];
    if let Some(in_use) = &record.switch.method {
        rows.push(["Rotates".into(), to_user::method(in_use.method).into()]);
        rows.extend(remedy.iter().flat_map(|remedy| remedy.lines()).map(|line| [String::new(), line.into()]));
    }
    if overview.leg > 1 {
        rows.push(["Leg".into(), overview.leg.to_string()]);
    }
    rows.extend(overview.problems.iter().map(|problem| ["Problem".into(), format!("rotate {problem}")]));
    if overview.liveness == Liveness::Unknown {
        rows.push(["Process".into(), format!("{PERHAPS_LIVE}; rotate cannot see it from here")]);
    }
    rows.extend((1..).zip(record.work.chain.pins.all()).map(|(number, pin)| {
        let text = pin.quote.as_ref().map_or_else(|| excerpt(&pin.text, 1000), |quote| pins::within(&pin.text, quote));
        [format!("Pin {number}"), format!("{}{text}", pins::source(pin))]
    }));
    rows.extend(record.switch.attempts.all().iter().map(|each| ["Attempt".into(), to_user::attempt(each, now)]));
    table(&rows)
}
