//! The guard: measures the context, gives each band's notice once, holds back and denies.

use super::blindness::Meter;
use super::words::{agent, user};
use super::{Band, Basis, Budget, Mode, Origin, Step};

/// How often a handover that the user did not outdate is asked for again, in one crossing.
const MAX_REWRITE_REQUESTS: u8 = 3;

/// A known size, against its budget.
#[derive(Clone, Copy)]
pub struct Level {
    pub tokens: u64,
    pub budget: Budget,
}

impl Level {
    pub fn band(&self) -> Band {
        self.budget.band(self.tokens)
    }
}

impl Step<'_> {
    pub(super) fn refresh_budget(&mut self) {
        self.session.budget = Some(Budget::new(self.settings, self.facts.compaction_point(self.session)));
    }

    /// Reads the size, and arms again every band that it lies below. An unknown size changes nothing.
    pub(super) fn measure(&mut self) -> Option<Level> {
        let usage = self.session.current_usage(self.facts);
        self.session.gauge.see_window(usage.and_then(|usage| usage.window));
        self.refresh_budget();
        let level = Level { tokens: usage?.tokens, budget: self.session.budget? };
        self.session.meter = Meter::Working;

        let (guard, band) = (&mut self.session.guard, level.band());
        guard.agent_told = guard.agent_told.min(band);
        guard.user_told = guard.user_told.min(band);
        if std::mem::replace(&mut guard.last_band, band) >= Band::Force && band < Band::Force {
            guard.rewrite_requests = 0;
        }
        guard.held_back &= band >= Band::Force;
        if band < Band::Hard {
            guard.denials = 0;
        }
        self.note_starting_size(level);
        Some(level)
    }

    pub(super) fn measure_after_model_call(&mut self) -> Option<Level> {
        let level = self.measure();
        if level.is_none() {
            self.miss_size();
        }
        level
    }

    pub(super) fn guard_prompt(&mut self) {
        // Some hosts name the window only with tool events, so a guess made now could be a false alarm.
        let level = self.measure().filter(|level| level.budget.basis != Basis::Guess);
        self.give_notice(level);
    }

    pub(super) fn give_notice(&mut self, level: Option<Level>) {
        let Some(level) = level.filter(|level| self.needs_handover(*level)) else { return };
        if level.band() > self.session.guard.agent_told && !self.is_young_successor(level) {
            let (pressure, place) = (self.pressure(level), self.request_handover());
            self.tell_agent(agent::notice(level, pressure, &place));
            self.note_notice(level.band());
        }
        self.notify_user(level);
    }

    /// Denies a tool call if the guard objects to it.
    pub(super) fn guard_denies(&mut self, level: Level, winds_up: bool, touches_rotate: bool) -> bool {
        if touches_rotate && level.band() >= Band::Warn && self.enforces(level) {
            let place = self.request_handover();
            self.deny(agent::protected(level, &place));
            return true;
        }
        let denials_left = self.settings.max_denials.saturating_sub(self.session.guard.denials);
        let due = level.band() == Band::Hard && !winds_up && denials_left > 0;
        if !due || !self.presses(level) {
            return false;
        }
        let reason = match self.session.is_ready() {
            true => agent::denied_when_ready(level, &self.place()),
            false => agent::denied(level, &self.request_handover(), denials_left == 1),
        };
        self.deny(reason);
        self.session.guard.denials += 1;
        self.note_notice(Band::Hard);
        self.notify_user(level);
        true
    }

    pub(super) fn guard_stop(&mut self, after_hold_back: bool) {
        let level = self.measure_after_model_call();
        if self.session.is_ready() {
            // The hold-back exists to get a first handover; this crossing has had one.
            self.session.guard.held_back |= level.is_some_and(|level| level.band() >= Band::Force);
            return;
        }
        let level_due = level.filter(|level| self.needs_handover(*level));
        let forced = level_due.filter(|level| level.band() >= Band::Force && self.presses(*level));
        let guard = &self.session.guard;
        if guard.rewrite_due && (forced.is_some() || (guard.attempt_interrupted && !guard.released)) {
            self.ask_for_rewrite(level, after_hold_back);
        } else if let Some(level) = forced.filter(|_| !guard.held_back) {
            let place = self.request_handover();
            self.hold_back(agent::before_stopping(level, &place));
        }
        if let Some(level) = forced.filter(|_| self.out.reply.verdict.is_some()) {
            (self.session.guard.held_back, self.session.guard.agent_told) = (true, level.band());
        }
        level_due.into_iter().for_each(|level| self.notify_user(level));
    }

    fn ask_for_rewrite(&mut self, level: Option<Level>, after_hold_back: bool) {
        let Some(cause) = self.session.handover.as_ref().and_then(|handover| handover.outdated.clone()) else { return };
        let just_declined = after_hold_back && self.session.request.is_some();
        let spent = self.session.guard.rewrite_requests >= MAX_REWRITE_REQUESTS;
        if !spent && !just_declined && !self.facts.work(self.session).subagents {
            self.session.guard.rewrite_requests += 1;
            let place = self.request_handover();
            self.hold_back(agent::rewrite(level, &cause, &place));
        }
    }

    fn note_notice(&mut self, band: Band) {
        (self.session.guard.agent_told, self.session.just_prompted) = (band, false);
        // The user's own command stands, and so does an answer that is already on the screen.
        let commanded = self.session.request.as_ref().is_some_and(|request| request.by_user);
        let rewrites = self.session.guard.rewrite_due && self.session.guard.background_news;
        if !commanded && !rewrites && self.session.origin != Some(Origin::HoldBack) {
            self.session.origin = Some(Origin::Guard);
        }
    }

    fn notify_user(&mut self, level: Level) {
        if level.band() > self.session.guard.user_told {
            self.session.guard.user_told = level.band();
            self.tell_user(user::notice(level, self.pressure(level)));
        }
    }

    fn needs_handover(&self, level: Level) -> bool {
        let under_way = self.session.request.as_ref().is_some_and(|request| request.by_user);
        level.band() >= Band::Warn && !self.session.is_ready() && !under_way
    }

    /// The band whose measures apply, which is `Quiet` where the guard only informs.
    fn pressure(&self, level: Level) -> Band {
        let most = if self.settings.max_denials == 0 { Band::Force } else { Band::Hard };
        if self.presses(level) { level.band().min(most) } else { Band::Quiet }
    }

    fn presses(&self, level: Level) -> bool {
        !self.is_young_successor(level) && self.enforces(level)
    }

    /// Whether the guard may do more than inform. It never stops a run that nothing would start again.
    fn enforces(&self, level: Level) -> bool {
        self.session.attended
            && !self.session.guard.released
            && level.budget.basis != Basis::Guess
            && match self.facts.mode(self.session) {
                Mode::Normal => true,
                Mode::Plan => false,
                Mode::Autopilot => self.clear_can_follow(),
            }
    }

    /// A successor gets room to work first, or it would hand over at once, and so would the next.
    fn is_young_successor(&self, level: Level) -> bool {
        let start = self.session.inherited.as_ref().map(|inherited| inherited.starting_tokens.unwrap_or(level.tokens));
        start.is_some_and(|start| level.tokens < start.saturating_add(self.settings.min_work_tokens))
    }

    fn note_starting_size(&mut self, level: Level) {
        let Some(inherited) = &self.session.inherited else { return };
        let first = || self.facts.first_usage(self.session).map(|usage| usage.tokens);
        let Some(start) = inherited.starting_tokens.or_else(first) else { return };
        if let Some(inherited) = &mut self.session.inherited {
            // After a compaction, growth counts from the smaller size.
            inherited.starting_tokens = Some(start.min(level.tokens));
        }
        let crowded = start.saturating_add(self.settings.min_work_tokens) > level.budget.force;
        if crowded && level.budget.basis != Basis::Guess && !self.session.told.crowded_start {
            self.session.told.crowded_start = true;
            self.tell_user(user::crowded_start(start, level.budget.force));
        }
    }
}
