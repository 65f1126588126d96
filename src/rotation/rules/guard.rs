//! The guard: it measures the context, gives each band's notice once, keeps a turn going, and denies tools.

use super::Step;
use super::budget::starting_size;
use crate::handover::FirstStep;
use crate::rotation::messages::{Destination, Next, agent, clearing, user};
use crate::rotation::state::meter::Start;
use crate::rotation::{Band, Basis, ContextSize, Effect};

impl Step<'_> {
    /// Reads the size. A band that it now lies below will give its notice again. An unknown size changes nothing.
    pub(super) fn measure(&mut self) -> Option<ContextSize> {
        let usage = self.facts.current_usage(self.session);
        self.session.limits.see_window(usage.and_then(|usage| usage.window));
        let budget = self.refresh_budget();
        let size = ContextSize { tokens: usage?.tokens, budget };
        self.session.leg.guard.see_band(size.band());

        let needs_first = self.session.leg.meter.start() == Start::FromHandover(None);
        let first = if needs_first { self.facts.transcript.first_usage(self.session) } else { None };
        if let Some(first) = first {
            self.report_swap(Some(first.tokens));
        }
        if let Some(start) = self.session.leg.meter.see_size(size.tokens, first.map(|usage| usage.tokens)) {
            self.name_small_budget(start, budget);
        }
        Some(size)
    }

    /// Here a size has to be there. If it keeps missing, the user is told, or the guard would fall silent unnoticed.
    pub(super) fn measure_after_model_call(&mut self) -> Option<ContextSize> {
        self.session.leg.guard.note_refusal(false);
        let size = self.measure();
        if size.is_none() && self.session.leg.meter.miss_size() {
            let cause = self.facts.transcript.why_no_size(self.session);
            if let Some(line) = cause.as_deref().map(user::blind) {
                self.tell_user(&line);
                self.effect(Effect::Log(format!("session {}: {line}", self.session.id.short())));
            }
            self.session.leg.meter.found_cause(cause);
        }
        size
    }

    pub(super) fn guard_prompt(&mut self) {
        if self.session.leg.guard.is_refused() {
            self.tell_user(user::way_out(&self.session.id));
        }
        // Some hosts name the window only with tool events, so a guess made now could be a false alarm.
        let size = self.measure().filter(|size| size.budget.basis != Basis::Guess);
        self.give_notice(size);
    }

    pub(super) fn give_notice(&mut self, size: Option<ContextSize>) {
        let Some(size) = size.filter(|size| self.needs_handover(*size)) else { return };
        // The user's own request comes up again at the turn's end. A notice would make it the guard's.
        let request = &self.session.leg.request;
        if size.band() < Band::Hard && request.is_clear_postponed() && request.user_asked() {
            return;
        }
        if !self.session.leg.guard.has_told_agent(size.band()) && !self.needs_room_to_work(size) {
            let (enforced, destination) = (self.enforced_band(size), self.request_handover());
            self.tell_agent(agent::notice(size, enforced, self.next(), &destination));
            self.session.leg.guard.tell_agent(size.band());
            self.session.leg.request.guard_asked(self.next() == Next::Swap);
        }
        self.notify_user(size);
    }

    /// Denies a tool call if the guard objects to it, and says whether it did.
    pub(super) fn guard_denies(&mut self, size: ContextSize, does_more_work: bool, changes_rotate: bool) -> bool {
        if changes_rotate && size.band() >= Band::Warn && self.may_enforce(size) {
            let destination = self.request_handover();
            self.deny(agent::protected(size, &destination));
            return true;
        }
        let denials_left = self.settings.max_denials.saturating_sub(self.session.leg.guard.denials());
        if size.band() < Band::Hard || !does_more_work || denials_left == 0 || self.enforced_band(size) < Band::Hard {
            return false;
        }
        // Only a write brings a swap about, so ending the turn would lead nowhere, even with a handover ready.
        let user_asked = self.session.leg.request.user_asked();
        let swap_follows = self.next() == Next::Swap;
        let passes_work_on = self.session.handover().is_some_and(|kept| kept.content().first_step == FirstStep::Work);
        let reason = match self.session.has_ready_handover() && (user_asked || (passes_work_on && !swap_follows)) {
            true => agent::denied_when_ready(size, &self.destination()),
            false => {
                // One reply can draw several denials, and the context has no room for the form with each.
                let form_is_known = self.session.leg.guard.has_told_agent(Band::Hard);
                let destination = Destination { form_is_known, ..self.request_handover() };
                agent::denied(size, self.next(), &destination, denials_left == 1)
            }
        };
        self.deny(reason);
        self.session.leg.guard.count_denial();
        self.session.leg.request.guard_asked(swap_follows);
        self.notify_user(size);
        true
    }

    pub(super) fn guard_stop(&mut self, after_hold_back: bool) {
        let size = self.measure_after_model_call();
        if self.session.has_ready_handover() {
            // The hold-back is there to get a first handover in the force band, and one has come.
            if size.is_some_and(|size| size.band() >= Band::Force) {
                self.session.leg.guard.spend_hold_back();
            }
            return;
        }
        if self.session.leg.request.is_clear_postponed() && self.may_interrupt() {
            self.pursue_postponed_clear(size);
            if self.has_verdict() {
                return;
            }
        }
        let due = size.filter(|size| self.needs_handover(*size));
        if let Some(size) = due.filter(|_| self.next() == Next::Swap) {
            // The work may be finished. If it is not, the next turn can hand over at no extra cost.
            self.session.leg.guard.ask_again_next_turn();
            return self.notify_user_at_stop(size);
        }
        let forced = due.filter(|size| size.band() >= Band::Force && self.enforced_band(*size) >= Band::Force);
        let is_released = self.session.lifecycle.is_released();
        match self.session.leg.request.rewrite() {
            Some(rewrite) if forced.is_some() || (rewrite.clear_was_waiting && !is_released) => {
                self.ask_for_rewrite(size, after_hold_back)
            }
            _ => {
                if let Some(size) = forced
                    && self.session.leg.guard.may_hold_back()
                {
                    let destination = self.request_handover();
                    self.hold_back(agent::before_stopping(size, &destination));
                }
            }
        }
        if let Some(size) = forced
            && self.has_verdict()
        {
            self.session.leg.guard.spend_hold_back();
            self.session.leg.guard.tell_agent(size.band());
        }
        if let Some(size) = due {
            self.notify_user(size);
        }
    }

    /// Whether rotate may keep a turn going, as far as the session and its user are concerned.
    pub(super) fn may_interrupt(&self) -> bool {
        self.session.attendance.may_interrupt() && !self.session.lifecycle.is_released()
    }

    /// Asks for a fresh handover, so that the clear can follow after all. If that is of no use, the user is told why.
    fn pursue_postponed_clear(&mut self, size: Option<ContextSize>) {
        let why_not = if self.has_just_answered() {
            clearing::ANSWER_CAME_LATER
        } else if self.session.leg.request.rewrite().is_some_and(|rewrite| rewrite.is_asked) {
            user::NONE_SAVED
        } else if self.hold_back_for_rewrite(size) {
            return;
        } else {
            clearing::TURN_NEVER_ENDS
        };
        self.session.leg.request.give_up_postponed_clear();
        self.tell_user(why_not);
    }

    fn ask_for_rewrite(&mut self, size: Option<ContextSize>, after_hold_back: bool) {
        let agent_just_declined = after_hold_back && self.session.leg.request.is_open();
        if !agent_just_declined && !self.facts.clearing.background_work(self.session).has_subagents {
            self.hold_back_for_rewrite(size);
        }
    }

    /// Returns false if rotate has asked too often.
    fn hold_back_for_rewrite(&mut self, size: Option<ContextSize>) -> bool {
        let Some(cause) = self.session.handover().and_then(|handover| handover.outdated_by()).cloned() else {
            return false;
        };
        let may_ask = self.session.leg.guard.request_rewrite();
        if may_ask {
            let destination = self.request_handover();
            self.hold_back(agent::rewrite(size, &cause, &destination));
            self.session.leg.request.note_rewrite_asked();
        }
        may_ask
    }

    fn notify_user(&mut self, size: ContextSize) {
        if self.session.leg.guard.tell_user(size.band()) {
            // Only a shim hears a command in the middle of a turn, and only from a terminal.
            let methods = self.facts.clearing.methods(self.session);
            let hears_commands = (methods.in_place || methods.native) && self.session.attendance.may_interrupt();
            self.tell_user(user::notice(size, self.enforced_band(size), self.next(), hears_commands));
            // A chain's first context is looked at only now, so that ordinary events need not read its start.
            if let Some(start) = starting_size(self.session, self.facts) {
                self.name_small_budget(start, size.budget);
            }
            if let Some(why) = self.runaway().filter(|_| self.next() == Next::Nothing) {
                self.tell_user(user::chain_stopped(&why, self.settings));
            }
        }
    }

    fn notify_user_at_stop(&mut self, size: ContextSize) {
        if size.band() < Band::Force {
            self.notify_user(size);
        } else if self.session.leg.guard.tell_user(size.band()) {
            self.tell_user(user::next_turn_swaps(size));
        }
    }

    fn needs_handover(&self, size: ContextSize) -> bool {
        size.band() >= Band::Warn && !self.session.has_ready_handover() && !self.session.leg.request.is_commanded()
    }

    /// The band whose measures apply. It is `Quiet` where the guard only informs.
    fn enforced_band(&self, size: ContextSize) -> Band {
        let highest = if self.settings.max_denials == 0 { Band::Force } else { Band::Hard };
        if !self.needs_room_to_work(size) && self.may_enforce(size) { size.band().min(highest) } else { Band::Quiet }
    }

    fn may_enforce(&self, size: ContextSize) -> bool {
        !self.session.lifecycle.is_released()
            && size.budget.basis != Basis::Guess
            && !self.in_plan_mode()
            && self.next() != Next::Nothing
    }

    fn needs_room_to_work(&self, size: ContextSize) -> bool {
        size.tokens < self.session.leg.room_ends_at(size.tokens, self.settings.min_work_tokens)
    }
}
