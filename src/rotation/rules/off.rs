//! `/rotate off` and `/rotate on`. While it is off, rotate only keeps track of what it needs in order to go on later.

use super::Step;
use crate::rotation::messages::steering;
use crate::rotation::{Band, Cause, Event, Opening, Outcome, Prompt, SwapReport, ToolKind};

impl Step<'_> {
    pub(super) fn turn_off(&mut self) {
        self.session.lifecycle.turn_off();
        self.session.leg.request.finish();
        // Whichever band the context is in later, its notice is due.
        self.session.leg.guard.see_band(Band::Quiet);
        self.answer(steering::TURNED_OFF);
    }

    pub(super) fn turn_on(&mut self) {
        self.session.lifecycle.turn_on();
        self.answer(steering::TURNED_ON);
    }

    pub fn while_off(mut self, event: &Event, part: usize) -> Outcome {
        match event {
            Event::Prompt(command @ Prompt::Command(_)) => {
                self.prompt(command);
                // It has asked the agent for a handover, or delivered one.
                if !self.has_verdict() {
                    self.session.lifecycle.end_silence();
                    self.tell_user(steering::ON_AGAIN);
                }
                return self.finish_reply(event, part);
            }
            Event::Prompt(Prompt::Continuation) => {}
            Event::Prompt(prompt) => self.prompt_while_off(prompt),
            Event::Start(Opening::Compacted) if part == 1 => {
                self.session.leg.meter.compacted(self.facts.event_time);
                self.compaction_begins();
            }
            Event::Compacting => self.compaction_begins(),
            Event::Start(_) => {
                self.session.lifecycle.open();
                self.come_to_front();
            }
            Event::End { may_clear } => self.end(*may_clear),
            Event::EndForPlan => self.end_for_plan(),
            Event::AfterTool(tool) if tool.kind == ToolKind::OwnSkill => self.tell_agent(steering::OFF_FOR_AGENT),
            Event::Swap(SwapReport::ToolCalled { .. }) => self.tell_agent(steering::OFF_FOR_AGENT),
            // The command came too late to call the swap off.
            Event::Swap(report @ (SwapReport::Done | SwapReport::Failed)) => self.swap(report),
            _ => {}
        }
        self.pass_on_prompt_text(event);
        self.out
    }

    fn prompt_while_off(&mut self, prompt: &Prompt) {
        self.session.lifecycle.open();
        if self.settle_swap_at_prompt(prompt) {
            return;
        }
        self.come_to_front();
        self.outdate_quietly(if let Prompt::Input(cause) = prompt { cause.clone() } else { Cause::Prompt });
        // A handover that is still expected must not arrive in the middle of other work. It stays in the list.
        self.session.inbox.take_expected();
        if *prompt == Prompt::WithSkill {
            self.tell_agent(steering::OFF_FOR_AGENT);
        }
    }
}
