//! After `/rotate off`, rotate only keeps track of what it needs in order to go on later.

use super::event::{Event, Prompt};
use super::{lifecycle, prompt, reply, rotating};
use crate::rotation::base::{Cause, Opening, Step, ToolKind};
use crate::rotation::commands::answers;
use crate::rotation::records::{Record, Records};
use crate::rotation::switch::SwapReport;
use crate::rotation::takeover::front;

pub fn route(record: &mut Record, event: &Event, part: usize, records: &mut Records, step: &mut Step) {
    match event {
        Event::Prompt(command @ Prompt::Command(_)) => {
            prompt::route(record, command, records, step);
            // It has asked the agent for a handover, or delivered one.
            if !step.has_verdict() {
                record.work.session.lifecycle.end_silence();
                step.tell_user(answers::ON_AGAIN);
            }
            return reply::finish(record, event, part, step);
        }
        Event::Prompt(Prompt::Continuation) => {}
        Event::Prompt(prompt) => note_prompt(record, prompt, records, step),
        Event::Start(Opening::Compacted) if part == 1 => {
            record.work.size.host_compacted(step.facts.event_time);
            record.work.chain.words.are_due = true;
        }
        Event::Compacting => record.work.chain.words.are_due = true,
        Event::Start(_) => {
            record.work.session.lifecycle.open();
            front::come_to_front(&mut record.work, step);
        }
        Event::End { may_clear } => lifecycle::end(record, *may_clear, step),
        Event::EndForPlan => lifecycle::end_for_plan(record, step),
        Event::AfterTool(tool) if tool.kind == ToolKind::OwnSkill => step.tell_agent(answers::OFF_FOR_AGENT),
        Event::Swap(SwapReport::ToolCalled { .. }) => step.tell_agent(answers::OFF_FOR_AGENT),
        // The command came too late to call the swap off.
        Event::Swap(report @ (SwapReport::Done | SwapReport::Failed)) => {
            rotating::swap_report(record, report, records, step)
        }
        _ => {}
    }
    reply::pass_on_prompt_text(&mut record.inbox, &record.work.session, event, step);
}

fn note_prompt(record: &mut Record, prompt: &Prompt, records: &mut Records, step: &mut Step) {
    record.work.session.lifecycle.open();
    if rotating::settle_swap_at_prompt(record, prompt, records, step) {
        return;
    }
    front::come_to_front(&mut record.work, step);
    let cause = if let Prompt::Input(cause) = prompt { cause.clone() } else { Cause::Prompt };
    record.outdate_quietly(cause, step.facts);
    // A handover that is still expected must not arrive in the middle of other work. It stays in the list.
    record.inbox.take_expected();
    if *prompt == Prompt::WithSkill {
        step.tell_agent(answers::OFF_FOR_AGENT);
    }
}
