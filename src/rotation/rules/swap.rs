//! Rotation in place. `clearing.rs` decides whether a handover leads to one, and this file takes it from there:
//!
//! 1. A valid handover starts the attempt.
//! 2. Once all the calls of that reply have run, the shim asks. If the reply did anything else, the handover knows
//!    nothing of the result, so it is outdated. Otherwise the shim gets the delivery.
//! 3. The shim says that the delivery has replaced the context. Only then does the leg end. Until then nothing has
//!    changed that matters, so a swap that falls through leaves the old context, and the guard asks again.

use super::Step;
use super::clearing::Plan;
use crate::handover::{self, Claims};
use crate::rotation::messages::{Next, agent, frame, user};
use crate::rotation::state::inbox::Inbox;
use crate::rotation::state::meter::Meter;
use crate::rotation::state::origin::SwapNews;
use crate::rotation::state::session::Leg;
use crate::rotation::{
    AfterClear, Cause, Effect, Method, Obstacle, Prompt, Save, Session, SwapReport, Tool, TranscriptMark, Verdict,
};

impl Step<'_> {
    pub fn swap(&mut self, report: &SwapReport) {
        match report {
            SwapReport::CallsDone { calls, text } => {
                if let ([call], Some(text)) = (&calls[..], text) {
                    self.take_handover_from_refused_write(call, text);
                }
                self.order_swap(calls.iter().find(|call| !self.only_hands_over(call)));
            }
            SwapReport::ToolCalled { text, beside } => {
                self.take_handover_from_tool(text.as_deref());
                // Calls run side by side here, so even a second handover or a write of the file may still be under way.
                self.order_swap(beside.first());
            }
            SwapReport::Overtaken(cause) => self.outdate(cause.clone()),
            SwapReport::AboutToSwap => {
                self.out.reply.verdict = self.session.attempts.has_ordered_swap().then_some(Verdict::Approve);
            }
            SwapReport::Failed => self.swap_fell_through(Obstacle::NotSwapped),
            SwapReport::Done => self.start_next_leg(),
        }
    }

    /// A swap would wait for that summary, and then drop it.
    pub fn early_summary(&mut self) {
        if self.next() == Next::Swap {
            self.out.reply.verdict = Some(Verdict::Deny(String::new()));
        }
    }

    /// For a handover that has just become ready. Returns whether a swap is now under way.
    pub(super) fn consider_swap(&mut self) -> bool {
        let method = self.session.leg.request.asked_by().and_then(|asked_by| self.method(asked_by, true));
        if method != Some(Method::InPlace) {
            return false;
        }
        let (after_clear, obstacle) = match self.plan_clear_with_handover(true) {
            Plan::Clear(_, after_clear) => (after_clear, None),
            Plan::GiveUp(obstacle, _, after_clear) => (after_clear, Some(obstacle)),
            Plan::WaitFor(..) | Plan::LeaveToUser => return false,
        };
        self.session.attempts.start(Method::InPlace, after_clear, None, self.facts.now, self.settings.clear_patience);
        if let Some((obstacle, handover)) = obstacle.zip(self.session.leg.handover.as_mut()) {
            // The chain has run away, which stops a clear at the end of the turn too.
            handover.consider_clear();
            self.session.attempts.stop(obstacle);
        }
        self.session.attempts.is_swapping()
    }

    /// Ends a swap that is under way, if there is one.
    pub(super) fn swap_fell_through(&mut self, why: Obstacle) {
        if self.session.attempts.is_swapping() {
            self.session.leg.guard.swap_fell_through(&why);
            self.session.attempts.stop(why);
            self.note_method();
        }
    }

    /// For a swap that is still under way although the session has moved on. The shim's word may have been lost, so the
    /// transcript decides whether it was made.
    pub(super) fn settle_swap(&mut self, if_not_made: Obstacle) {
        let written = self.session.handover().map(|handover| handover.content().written);
        let is_made = written
            .filter(|_| self.session.attempts.has_ordered_swap())
            .is_some_and(|written| self.shows_delivery_since(written));
        if !is_made {
            return self.swap_fell_through(if_not_made);
        }
        self.resend_dropped_delivery();
        self.start_next_leg();
    }

    /// A host saves a swap a moment after it has made it. If it was killed in between, it resumes with the old context.
    /// The leg that has ended stays as it is, and the present one goes on from that context.
    pub(super) fn notice_unsaved_swap(&mut self) {
        let origin = &self.session.leg.origin;
        let Some(attempt) = self.session.attempts.latest().filter(|_| origin.is_just_swapped()) else { return };
        if !self.shows_delivery_since(TranscriptMark { at: attempt.started_at, offset: origin.began().offset }) {
            self.session.leg.origin.take_news();
            self.session.leg.meter = Meter::default();
        }
    }

    fn shows_delivery_since(&self, mark: TranscriptMark) -> bool {
        let since = self.facts.transcript.activity_since(self.session, mark);
        since.iter().any(|activity| frame::is_swap_delivery(&activity.excerpt))
    }

    /// For a prompt on a host that sends the delivery as one. Returns whether this prompt is the delivery.
    pub(super) fn settle_swap_at_prompt(&mut self, prompt: &Prompt) -> bool {
        if !self.swaps_by_tool() || matches!(prompt, Prompt::Command(command) if !command.starts_turn()) {
            return false;
        }
        if !self.session.attempts.has_ordered_swap() {
            self.notice_unsaved_swap();
        } else if *prompt == Prompt::SwapDelivery {
            self.start_next_leg();
            return true;
        } else {
            // The delivery would have been the first prompt, so something has come between.
            self.settle_swap(Obstacle::NotSwapped);
        }
        false
    }

    /// Whether the swap ends the turn, and the host then sends the delivery as a prompt.
    pub(super) fn swaps_by_tool(&self) -> bool {
        self.quirks().swap_tool.is_some()
    }

    /// If the user interrupts between the clear and that prompt, the host drops the delivery and the context is empty.
    fn resend_dropped_delivery(&mut self) {
        let (Some(handover), Some(attempt)) = (self.session.handover(), self.session.attempts.latest()) else { return };
        let (offset, after_clear) = (handover.content().written.offset, attempt.after_clear);
        if self.swaps_by_tool()
            && self.facts.transcript.agent_received(self.session, offset, frame::FROM_ROTATE) != Some(true)
            && let Some(delivery) = self.swap_delivery(after_clear)
        {
            self.out.reply.agent.push(delivery);
            self.tell_agent(frame::USER_CAME_BETWEEN);
        }
    }

    /// A host may refuse the write, as Claude Code does in a background session that has no worktree yet. Asking for the
    /// text in another way would cost a model call.
    fn take_handover_from_refused_write(&mut self, call: &Tool, text: &str) {
        let text = handover::decode(text.as_bytes());
        let has_landed =
            || self.facts.files.handover_file(self.session).is_some_and(|file| file.text.ok() == text.clone().ok());
        let is_awaited = self.session.leg.request.is_open() && self.destination().swaps;
        if is_awaited && self.writes_only_handover(call) && !has_landed() {
            self.answer_write(text);
        }
    }

    fn take_handover_from_tool(&mut self, text: Option<&str>) {
        let Some(text) = text else {
            self.review();
            if !self.session.has_ready_handover() {
                let destination = self.request_handover();
                self.tell_agent(agent::nothing_to_hand_over(&destination));
            } else if !self.session.attempts.is_swapping() && !self.consider_swap() {
                let instruction = self.instruction_after_handover();
                self.tell_agent(instruction);
            }
            return;
        };
        // The caller has saved the text to the file. Noting that here keeps it from passing for a second write.
        self.take_written_file(true);
        self.answer_write(handover::decode(text.as_bytes()));
    }

    fn order_swap(&mut self, other_call: Option<&Tool>) {
        if let Some(call) = other_call
            && self.session.attempts.is_swapping()
        {
            let cause = Cause::Tool(call.name.clone());
            self.outdate(cause.clone());
            let (size, destination) = (self.measure(), self.request_handover());
            self.out.reply.agent.clear();
            return self.tell_agent(agent::not_swapped(size, &cause, &destination));
        }
        let Some(after_clear) = self.session.attempts.order_swap(self.facts.now, self.session.process.clone()) else {
            return;
        };
        let running = self.facts.history.summary(self.session).running;
        let Some(handover) = &mut self.session.leg.handover else { return };
        handover.carry_over_mut().surviving = running;
        self.out.reply.agent.clear();
        self.log_leg_before_swap();
        let delivery = self.swap_delivery(after_clear);
        self.out.reply.verdict = delivery.map(|text| Verdict::Swap(text, after_clear.first_prompt()));
    }

    fn swap_delivery(&mut self, after_clear: AfterClear) -> Option<String> {
        // The old context was told why a rule is not pinned, but it is about to go.
        let refusals = self.adopt_pins().refusals;
        self.keep_words_with_handover();
        let (source, handover) = (self.session.clone(), self.session.handover()?.clone());
        let tools = self.quirks().tool_names;
        let preface = frame::swap_preface(handover.carry_over(), after_clear, tools);
        let preface = refusals.iter().fold(preface, |preface, refusal| preface + "\n" + refusal);
        let delivery = self.framed(&source, &handover, &preface, "", self.words_of(&source), None).concat();
        self.session.leg.handover.as_mut()?.keep_delivery(vec![delivery.clone()]);
        // A pin that is typed from now on has to follow by itself.
        self.session.chain.pins.were_delivered();
        Some(delivery)
    }

    fn only_hands_over(&self, call: &Tool) -> bool {
        call.may_write_handover(&self.session.id) || self.writes_only_handover(call)
    }

    fn start_next_leg(&mut self) {
        let Some(handover) = self.session.handover().cloned() else { return };
        let Some(after_clear) = self.session.attempts.finish_swap() else { return };
        let text = &handover.content().text;
        let news = SwapNews {
            tokens_before: self.facts.current_usage(self.session).map(|usage| usage.tokens),
            first_step: Claims::of(text).first_step(),
        };
        // What came after the write is read with the new leg, so a row that the host wrote late is not missed.
        let began = TranscriptMark { at: self.facts.now, offset: handover.content().written.offset };
        let lasting_lines = self.facts.clearing.lasting_lines(self.session);
        let origin = self.session.leg.origin.next(began, handover.carry_over().surviving.clone(), lasting_lines, news);
        self.session.chain.log = Vec::from_iter(handover.log_entry().map(str::to_owned));
        let ended = self.ended_leg();
        self.out.effects.extend([Effect::KeepFileAs(ended.handover_path()), Effect::Prune]);
        self.save(Save::Session(Box::new(ended)));

        self.session.leg = Leg { origin, ..Leg::default() };
        self.session.leg.meter.compacted(self.facts.now);
        self.session.leg.meter.start_from_handover();
        self.session.chain.words.replace(handover.words().map(str::to_owned));
        self.session.chain.streak.swapped(text);
        self.session.lifecycle.open();
        self.start_autopilot_turn(Some(after_clear));
    }

    /// The present leg as a record of its own, which can be listed, shown and resumed like a session's.
    fn ended_leg(&self) -> Session {
        let mut ended = self.session.clone();
        ended.id = self.session.id.of_leg(self.session.leg.origin.number());
        ended.process = None;
        ended.lifecycle.end();
        ended.inbox = Inbox::default();
        ended.attempts = Default::default();
        if let Some(handover) = &mut ended.leg.handover {
            handover.deliver_to(self.session.id.clone());
        }
        ended
    }

    /// If this very event has ended a leg, the store does not have its record yet.
    pub(super) fn just_ended_leg(&self) -> Option<&Session> {
        self.out.saves.iter().find_map(|save| match save {
            Save::Session(leg) if Some(&leg.id) == self.session.previous_leg().as_ref() => Some(&**leg),
            _ => None,
        })
    }

    /// Tells the user of the swap that began this leg, once. `tokens` is the size at the leg's first model call.
    pub(super) fn report_swap(&mut self, tokens: Option<u64>) {
        if let Some((news, leg)) = self.session.leg.origin.take_news().zip(self.session.previous_leg()) {
            self.tell_user(user::swapped(&news, tokens, (self.settings.archive_keep > 0).then_some(&leg)));
        }
    }
}
