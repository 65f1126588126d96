//! Sends each event to the rule that handles it, and collects what it leads to.

use super::event::{Event, Prompt};
use super::{compaction, lifecycle, off, prompt, reply, rotating, tools};
use crate::rotation::base::{Effect, Facts, NewItems, Opening, Reply, Save, ShelfItem, Step, Verdict};
use crate::rotation::commands;
use crate::rotation::records::{Record, RecordFacts, Records, Stored};
use crate::rotation::size::overflow;
use crate::rotation::switch::Next;
use crate::rotation::takeover::fork;

pub struct Outcome {
    pub reply: Reply,
    /// The other records that have changed. They are saved together with the session's own, and with the next two.
    pub records: Vec<Stored>,
    pub new_items: Vec<ShelfItem>,
    pub saves: Vec<Save>,
    pub effects: Vec<Effect>,
}

/// Applies one event to its session. `part` says which part of a delivery this hook call carries.
pub fn decide(record: &mut Record, event: &Event, part: usize, store: &dyn RecordFacts, facts: Facts) -> Outcome {
    let new_items = NewItems::default();
    let mut step = Step::new(Facts { new_items: &new_items, ..facts });
    let mut records = Records::new(store);
    if !facts.settings.enabled {
        if let Event::Prompt(Prompt::Command(command)) = event {
            commands::run_while_disabled(command, record, &mut records, &mut step);
        }
    } else if record.session().lifecycle.is_off() {
        off::route(record, event, part, &mut records, &mut step);
    } else {
        fork::link(&mut record.work, &records, &mut step);
        route(record, event, part, &mut records, &mut step);
        reply::finish(record, event, part, &mut step);
    }
    let Step { reply, saves, effects, .. } = step;
    Outcome { reply, records: records.into_changed(), new_items: new_items.into_items(), saves, effects }
}

fn route(record: &mut Record, event: &Event, part: usize, records: &mut Records, step: &mut Step) {
    let facts = step.facts;
    match event {
        Event::Start(Opening::Compacted) => compaction::after(record, part, step),
        Event::Start(opening) => lifecycle::start(record, *opening, records, step),
        Event::End { may_clear } => lifecycle::end(record, *may_clear, step),
        Event::EndForPlan => lifecycle::end_for_plan(record, step),
        Event::Prompt(prompt) => prompt::route(record, prompt, records, step),
        Event::BeforeTool(tool) => tools::before(record, tool, records, step),
        Event::Permission(tool) => tools::permission(record, tool, step),
        Event::AfterTool(tool) => tools::after(record, tool, records, step),
        Event::SubagentTool(tool) => tools::of_subagent(record, tool, step),
        Event::Stop { after_hold_back } => lifecycle::stop(record, *after_hold_back, records, step),
        Event::TooLong { limit, ends_turn } => {
            overflow::refused(&mut record.work.size, &record.work.session, *limit, *ends_turn, step)
        }
        Event::CompactingBehindGateway if !record.switch.attempts.is_swapping() => {
            overflow::compacting_behind_gateway(&record.work.size, record.session(), step);
        }
        Event::LimitsReported => {
            record.work.size.refresh_budget(&record.work.session, facts);
            record.switch.note_method(&record.work, facts);
        }
        // A swap would wait for that summary, and then drop it.
        Event::EarlySummary if record.prospect(facts).next() == Next::Swap => {
            step.reply.verdict = Some(Verdict::Deny(String::new()))
        }
        Event::Swap(report) => rotating::swap_report(record, report, records, step),
        Event::Clearing { job, report } => rotating::clearer_report(record, job.as_ref(), report, records, step),
        Event::Compacting => compaction::begins(record, step),
        Event::CompactingBehindGateway | Event::EarlySummary | Event::NextPart | Event::PromptReady(_) => {}
    }
}
