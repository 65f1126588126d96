//! `rotate statusline`: one short line from a host's status line input.

use std::io;

use anyhow::{Context, Result};
use serde_json::json;

use super::gauge::gauge;
use super::{Finish, Format};
use crate::live_facts::LiveFacts;
use crate::report::BudgetReport;
use crate::rotation::chain::numbering::leg_number;
use crate::rotation::guard::outlook::{BUDGET_IS_TOO_SMALL, Outlook, outlook};
use crate::rotation::size::Budget;
use crate::rotation::{Record, TranscriptFacts};
use crate::store::Store;
use crate::sys::files;
use crate::{host, settings};

pub fn run(format: Format) -> Result<Finish> {
    let bytes = files::read_stream(io::stdin().lock(), 16_000_000)?;
    let input = host::ALL.into_iter().find_map(|host| Some((host, host.status_input(&bytes)?)));
    let (host, input) = input.context("standard input is not the status line input of any host")?;
    let store = Store::open()?;
    let stored = store.record(&input.session).ok().flatten();
    let record = stored.as_ref();
    let session = record.map(Record::session);
    // Two hosts may send input of the same form, so the stored session knows the host better.
    let host = session.and_then(|session| host::named(&session.host)).unwrap_or(host);

    // The input's size is newer than the transcript's, except just after a compaction, which the input may not show
    // yet.
    let live = LiveFacts::for_status_line(&store);
    let recorded = session.and_then(|session| live.transcript.usage(session));
    let compacted = recorded.filter(|usage| usage.at.is_none());
    let tokens = compacted
        .map(|usage| usage.tokens)
        .or(input.tokens.filter(|tokens| *tokens > 0))
        .or(recorded.map(|usage| usage.tokens));
    let mut limits = session.map(|session| session.limits).unwrap_or_default();
    if limits.window.is_none() {
        limits.see_window(input.window);
    }
    let settings = session.map_or_else(|| settings::load(&input.cwd), settings::of);
    let facts = live.facts(&settings);
    let is_on = settings.enabled && !session.is_some_and(|session| session.lifecycle.is_off());
    let chain_budget = record.and_then(|record| record.work.size.chosen_budget());
    let point = match session.filter(|session| session.limits.window.is_some()) {
        Some(session) => facts.host.compaction_point(session),
        None => host.compaction_point(limits),
    };
    let budget = Budget::new(&settings, chain_budget, point);

    let band = tokens.map(|tokens| budget.band(tokens));
    let state = record.and_then(|record| Some(record.handover()?.state_name()));
    let outlook = match record {
        Some(record) => outlook(&record.guard, &record.switch, &record.work, tokens, budget, facts),
        None => store.why_cannot_save().map(Outlook::CannotSave),
    };
    let is_too_small = outlook.as_ref().is_some_and(Outlook::needs_room)
        && record.is_some_and(|record| record.work.size.budget_warning(budget, record.session(), facts).is_some());
    let leg = session.map(|session| session.origin.number());
    let pins = record.map_or(0, |record| record.work.chain.pins.all().len());
    let report = json!({ "enabled": is_on, "tokens": tokens, "budget": BudgetReport::of(budget), "band": band, "handover": state, "pins": pins, "leg": leg });
    format.print(&report, || {
        let size =
            tokens.map_or("-".into(), |tokens| format!("{} {}%", gauge(tokens, &budget, 10), budget.percent(tokens)));
        let extras = [
            outlook.as_ref().map(Outlook::in_brief),
            is_too_small.then(|| BUDGET_IS_TOO_SMALL.to_owned()),
            state.filter(|state| *state != "ready").map(|state| format!("handover {state}")),
            record.map(|record| format!("leg {}", leg_number(&record.work.chain, record.session(), facts))),
            (pins > 0).then(|| format!("{pins} pinned")),
        ];
        let line = std::iter::once(size).chain(extras.into_iter().flatten()).collect::<Vec<_>>().join(" · ");
        format!("rotate {}", if is_on { &line } else { "off" })
    })?;
    Ok(Finish::Success)
}
