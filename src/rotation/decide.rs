//! Sends each event to the rule that handles it.

use super::event::{Event, Opening};
use super::facts::Facts;
use super::outcome::Outcome;
use super::rules::Step;
use super::settings::Settings;
use super::state::session::Session;

/// Applies one event to its session. `part` says which part of a delivery this hook call carries.
pub fn decide(session: &mut Session, event: &Event, part: usize, facts: Facts, settings: &Settings) -> Outcome {
    let is_off = session.lifecycle.is_off();
    let mut step = Step::new(session, facts, settings);
    if !settings.enabled {
        return step.while_disabled(event);
    }
    if is_off {
        return step.while_off(event, part);
    }
    step.link_fork();
    match event {
        Event::Start(Opening::Compacted) => step.after_compaction(part),
        Event::Start(opening) => step.start(*opening),
        Event::End { may_clear } => step.end(*may_clear),
        Event::EndForPlan => step.end_for_plan(),
        Event::Prompt(prompt) => step.prompt(prompt),
        Event::BeforeTool(tool) => step.before_tool(tool),
        Event::Permission(tool) => step.permission(tool),
        Event::AfterTool(tool) => step.after_tool(tool),
        Event::SubagentTool(tool) => step.subagent_tool(tool),
        Event::Stop { after_hold_back } => step.stop(*after_hold_back),
        Event::TooLong { limit, ends_turn } => step.too_long(*limit, *ends_turn),
        Event::CompactingBehindGateway => step.compacting_behind_gateway(),
        Event::LimitsReported => step.limits_reported(),
        Event::EarlySummary => step.early_summary(),
        Event::Swap(report) => step.swap(report),
        Event::Clearing { job, report } => step.advance_attempt(job.as_ref(), report),
        Event::Compacting => step.compaction_begins(),
        Event::NextPart | Event::PromptReady(_) => {}
    }
    step.finish_reply(event, part)
}
