//! Adds to an event's reply whatever has been waiting to be said, if this kind of event can carry it.

use super::Step;
use crate::rotation::messages::{clearing, user};
use crate::rotation::state::handover::Handover;
use crate::rotation::{Event, Method, Outcome, Prompt, PromptHook, Reply, Verdict};

/// A host drops what a hook adds to a prompt that nobody typed.
fn is_typed_prompt(event: &Event) -> bool {
    matches!(event, Event::Prompt(Prompt::Input(cause)) if cause.is_users()) || *event == Event::Prompt(Prompt::Kickoff)
}

/// A part may fill a hook's whole output, so it needs a reply that has nothing else for the agent.
pub fn has_room_for_part(event: &Event, reply: &Reply) -> bool {
    let reaches_agent = is_typed_prompt(event) || matches!(event, Event::BeforeTool(_) | Event::AfterTool(_));
    reaches_agent && reply.agent.is_empty() && reply.verdict.is_none()
}

impl Step<'_> {
    pub fn finish_reply(mut self, event: &Event, part: usize) -> Outcome {
        if matches!(event, Event::Start(_) | Event::Prompt(_) | Event::NextPart) && !self.has_verdict() {
            self.out.reply.agent.splice(0..0, self.session.inbox.take_part(part));
        }
        let is_command_or_skill = matches!(event, Event::Prompt(Prompt::Command(_) | Prompt::WithSkill));
        let can_carry_pins = is_typed_prompt(event) || is_command_or_skill || matches!(event, Event::BeforeTool(_));
        // A swap that is under way brings the pins with it.
        if can_carry_pins && !self.has_verdict() && !self.session.attempts.has_ordered_swap() {
            self.restate_pins();
        }
        if matches!(
            event,
            Event::Prompt(_) | Event::BeforeTool(_) | Event::AfterTool(_) | Event::Stop { .. } | Event::Swap(_)
        ) {
            if let Some(cause) = self.session.leg.handover.as_mut().and_then(Handover::take_untold_cause) {
                self.tell_user(user::outdated(&cause));
            }
            self.report_failed_attempt(true);
        }
        // A part is left over if the hook call that should have carried it was killed.
        if has_room_for_part(event, &self.out.reply) {
            self.out.reply.agent.extend(self.session.inbox.take_first_part_left());
        }
        self.pass_on_prompt_text(event);
        self.out
    }

    pub(super) fn report_failed_attempt(&mut self, counts_as_told: bool) {
        if let Some(failure) = self.session.attempts.untold_failure(counts_as_told) {
            let is_swap = self.session.attempts.latest().is_some_and(|attempt| attempt.method == Method::InPlace);
            self.tell_user(match is_swap {
                true => clearing::swap_failed(&failure),
                false => clearing::failed(&failure, self.session.has_ready_handover()),
            });
        }
    }

    /// For a host on which hooks displace each other's text in a prompt. rotate's goes with the second hook, or else with
    /// the first, or with the next tool call if others have both.
    pub(super) fn pass_on_prompt_text(&mut self, event: &Event) {
        if matches!(event, Event::Prompt(_) | Event::BeforeTool(_) | Event::Stop { .. }) {
            self.check_prompt_text_arrived(event);
        }
        match event {
            Event::Prompt(_) if self.quirks().adds_prompt_text_later => {
                if let Some(text) = self.out.reply.context() {
                    self.out.reply.agent.clear();
                    let offset = self.facts.transcript.bytes(self.session);
                    self.session.inbox.keep_for_prompt(text, offset);
                }
                if self.has_unsent_prompt_text()
                    && !self.has_verdict()
                    && self.shares_hook(PromptHook::Second)
                    && !self.shares_hook(PromptHook::First)
                {
                    self.out.reply.agent.extend(self.session.inbox.send_with_prompt());
                }
            }
            Event::PromptReady(prompt) if self.has_unsent_prompt_text() && !self.shares_hook(PromptHook::Second) => {
                if let Some(text) = self.session.inbox.send_with_prompt() {
                    self.out.reply.agent.push(text);
                    self.out.reply.verdict = Some(Verdict::Extend(prompt.clone()));
                }
            }
            Event::BeforeTool(_) if !self.has_verdict() => {
                self.out.reply.agent.splice(0..0, self.session.inbox.send_with_tool_call());
            }
            _ => {}
        }
    }

    fn has_unsent_prompt_text(&self) -> bool {
        self.session.inbox.prompt_text().is_some_and(|kept| !kept.is_sent)
    }

    fn shares_hook(&self, hook: PromptHook) -> bool {
        self.facts.host.shares_hook(self.session, hook)
    }

    fn check_prompt_text_arrived(&mut self, event: &Event) {
        let arrived = match self.session.inbox.prompt_text() {
            Some(kept) if kept.is_sent => {
                // Another hook may have taken a secret out of the rest, and sending it again would put that back.
                let first_line = kept.text.lines().next().unwrap_or_default();
                self.facts.transcript.agent_received(self.session, kept.offset, first_line)
            }
            // No hook could add it to the prompt, and no tool call has followed.
            Some(_) if matches!(event, Event::Stop { .. }) => Some(false),
            _ => return,
        };
        match arrived {
            Some(false) => {
                self.session.inbox.prompt_text_was_displaced();
                self.tell_user(user::DISPLACED);
            }
            // The transcript is written late.
            None if matches!(event, Event::BeforeTool(_)) => {}
            // If it never shows the prompt, sending the text again could deliver a handover twice.
            Some(true) | None => self.session.inbox.prompt_text_arrived(),
        }
    }
}
