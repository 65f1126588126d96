//! A session's start, its prompts, the ends of its turns and its own end, and its link to the session before it.

use super::Step;
use crate::rotation::messages::{list, user};
use crate::rotation::state::attempt::Attempt;
use crate::rotation::{Band, Cause, Command, Effect, ForegroundSession, Obstacle, Opening, Prompt, Save};
use crate::text::digest;

impl Step<'_> {
    pub fn start(&mut self, opening: Opening) {
        // Every hook entry that carries a part raises this event, and a prompt may overtake them all.
        if self.session.lifecycle.open() {
            self.find_earlier_session(opening);
        }
        if opening == Opening::Resume {
            self.notice_unsaved_swap();
        }
        // The host was ended in the middle of a swap.
        self.settle_swap(Obstacle::UserActivity);
        if opening == Opening::Fork {
            self.session.lineage.expect_copy();
            self.start_as_fork(self.facts.event_time);
        }
        self.receive_handover();
        self.come_to_front();
        self.name_settings_faults();
    }

    pub fn limits_reported(&mut self) {
        self.refresh_budget();
        self.note_method();
    }

    pub fn end_for_plan(&mut self) {
        self.end(true);
        self.session.lineage.end(true);
    }

    pub fn end(&mut self, may_clear: bool) {
        self.session.lifecycle.end();
        self.session.lineage.end(false);
        self.session.attempts.session_ended();
        self.session.inbox.discard_parts();
        // A session that was never used shows itself only now, and has to be noted as the one before the next. But a
        // host may report an end late, when the next is already in front. A time in the future means a clock was set
        // back.
        let came_later =
            |front: ForegroundSession| front.since > self.facts.event_time && front.since <= self.facts.now;
        if may_clear && !self.facts.store.foreground(self.session).is_some_and(came_later) {
            self.come_to_front();
        }
    }

    pub fn prompt(&mut self, prompt: &Prompt) {
        if self.session.lifecycle.open() {
            match self.facts.host.fork(self.session) {
                Some(fork) => self.start_as_fork(fork.at),
                None => self.find_earlier_session(self.infer_opening()),
            }
        }
        if self.settle_swap_at_prompt(prompt) {
            return;
        }
        self.name_settings_faults();
        self.mention_slow_transcript();
        self.notice_file_change();
        self.note_method();
        match prompt {
            // It either follows into the next leg, or the shim reports that it has reached the old one.
            Prompt::Input(cause) if self.session.attempts.has_ordered_swap() => {
                if cause.is_users() {
                    self.note_who_typed(false);
                }
            }
            Prompt::Command(command) => self.typed_command(command),
            Prompt::Input(Cause::Prompt) if self.stop_hook_delays_clear() => {}
            Prompt::Input(cause) if cause.is_users() => self.typed_prompt(cause.clone(), false),
            Prompt::SwapDelivery => self.typed_prompt(Cause::Prompt, false),
            Prompt::Kickoff => self.typed_prompt(Cause::Prompt, true),
            Prompt::WithSkill => {
                self.typed_prompt(Cause::Prompt, false);
                self.brief_on_skill();
            }
            Prompt::Input(Cause::Schedule) if self.session.lifecycle.is_replaced() => self.answer(user::REPLACED),
            Prompt::Input(cause) => self.outdate(cause.clone()),
            Prompt::Continuation => {}
        }
    }

    pub fn stop(&mut self, after_hold_back: bool) {
        // The tool that makes a swap ends the turn, and the host then starts another with the delivery.
        if self.session.attempts.has_ordered_swap() && self.swaps_by_tool() {
            return;
        }
        self.settle_swap(if self.swaps_by_tool() { Obstacle::ToolNotCalled } else { Obstacle::NotSwapped });
        self.session.inbox.discard_parts();
        self.name_settings_faults();
        self.mention_slow_transcript();
        self.renew_waiting_clear();
        self.review();
        self.session.leg.request.end_turn();
        self.take_handover_from_reply();
        if !self.has_verdict() {
            self.guard_stop(after_hold_back);
        }
        self.report_swap(None);
        self.consider_clear();
    }

    /// A command that rotate answers leaves a running turn as it is.
    fn typed_command(&mut self, command: &Command) {
        self.come_to_front();
        if self.calls_off_attempt(command) {
            self.session.attempts.stop(Obstacle::UserActivity);
        }
        self.command(command);
        // After a clear, any command takes the place of rotate's own first prompt.
        if command.starts_turn() || self.session.chain.streak.expects_own_prompt() {
            self.session.leg.request.move_past_prompt();
            self.note_who_typed(false);
        } else {
            self.session.lifecycle.user_typed();
        }
    }

    /// A clear would wipe any command's answer from the screen, but a swap does not.
    fn calls_off_attempt(&self, command: &Command) -> bool {
        let attempts = &self.session.attempts;
        // Such a host has already been told to replace the context.
        let is_too_late = attempts.has_ordered_swap() && self.swaps_by_tool();
        let is_against_swap =
            command.starts_turn() || matches!(command, Command::Release | Command::Off | Command::Drop);
        !attempts.is_swapping() || (is_against_swap && !is_too_late)
    }

    fn typed_prompt(&mut self, cause: Cause, has_kickoff_text: bool) {
        self.come_to_front();
        self.outdate(cause);
        self.receive_handover();
        self.note_who_typed(has_kickoff_text);
        let spoke_earlier = self.session.leg.guard.has_told_agent(Band::Warn);
        self.session.leg.request.user_prompted(spoke_earlier);
        self.guard_prompt();
        let has_spoken = self.session.leg.guard.has_told_agent(Band::Warn);
        self.session.leg.request.start_turn(has_spoken);
    }

    /// A typed prompt shows that the user is there, unless it is the one that rotate sent to start this session off.
    fn note_who_typed(&mut self, has_kickoff_text: bool) {
        // A session may be started with the user's objective, in place of rotate's text.
        let chain = &self.session.chain;
        let earlier = || self.facts.store.session(chain.previous_session.as_ref()?);
        let is_objective = || {
            earlier().is_some_and(|earlier| {
                earlier.attempts.latest().is_some_and(Attempt::sets_objective)
                    && earlier.handover().is_some_and(|handover| handover.carry_over().objective.is_some())
            })
        };
        let is_rotates_own = chain.streak.expects_own_prompt() && (has_kickoff_text || is_objective());
        let after_clear = self.session.chain.streak.see_prompt(is_rotates_own);
        self.session.lifecycle.user_typed();
        self.start_autopilot_turn(after_clear);
    }

    /// For hosts that first show a session with its first prompt.
    fn infer_opening(&self) -> Opening {
        if self.facts.transcript.usage(self.session).is_some() {
            Opening::Resume
        } else if self.facts.store.foreground(self.session).is_some() {
            Opening::Clear
        } else {
            Opening::Launch
        }
    }

    fn find_earlier_session(&mut self, opening: Opening) {
        if !matches!(opening, Opening::Launch | Opening::Clear) {
            return;
        }
        if !self.session.attendance.looks_for_handover(opening == Opening::Clear) {
            return self.effect(Effect::Prune);
        }
        let front = if opening == Opening::Clear { self.facts.store.foreground(self.session) } else { None };
        let earlier_id = front.map(|front| front.session).filter(|id| *id != self.session.id);
        if let Some(earlier) = earlier_id.as_ref().and_then(|id| self.facts.store.session(id)) {
            self.session.lifecycle.note_settings_faults(earlier.lifecycle.warnings().settings.clone());
            self.session.inbox.expect_from(earlier.id);
            self.session.last_list = earlier.last_list;
            return;
        }
        // This is a fresh launch, or it follows a session that no hook saw in use, such as one that was just resumed.
        if let Some(id) = earlier_id
            && self.facts.store.handovers_of_newer_version(&self.session.project).contains(&id)
            && let Some(line) = list::from_newer_version(&[id])
        {
            self.tell_user(user::not_delivered(&line));
        }
        self.announce_waiting_handover();
        self.effect(Effect::Prune);
    }

    pub(super) fn come_to_front(&mut self) {
        if let (Some(handover), Some(process)) = (&mut self.session.leg.handover, &self.session.process) {
            handover.note_seen_in(process);
        }
        let is_in_front =
            || self.facts.store.foreground(self.session).is_some_and(|front| front.session == self.session.id);
        if self.session.attendance.passes_handover_on() && !is_in_front() {
            let front = ForegroundSession { session: self.session.id.clone(), since: self.facts.event_time };
            self.save(Save::Foreground(front));
        }
    }

    pub(super) fn name_settings_faults(&mut self) {
        let faults = &self.settings.faults;
        let current = (!faults.is_empty()).then(|| digest(faults.concat().as_bytes()));
        if self.session.lifecycle.note_settings_faults(current) && !faults.is_empty() {
            let line = user::settings_faults(faults);
            self.tell_user(&line);
            self.effect(Effect::Log(line));
        }
    }

    fn mention_slow_transcript(&mut self) {
        let Some(limit) = self.quirks().slow_transcript_bytes else { return };
        let bytes = self.facts.transcript.bytes(self.session);
        if bytes > limit && self.session.lifecycle.note_slow_transcript() {
            self.tell_user(user::slow_transcript(bytes));
        }
    }
}
