//! What rotate remembers of a context's size and budget, and what follows from that.

use serde::{Deserialize, Serialize};

use super::budget::{Budget, ContextSize};
use super::meter::{Meter, Start};
use super::wording;
use crate::rotation::base::{Basis, Effect, Facts, Millis, Session, Step, Usage};
use crate::rotation::settings::BUDGET_RANGE;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Size {
    meter: Meter,
    /// The budget that the user has given this chain with `/rotate budget`. `None` if the settings apply.
    chosen: Option<u64>,
    /// The user has been told that the chain's budget leaves no room to work.
    told_too_small: bool,
    /// The budget as of the last event. Only a hook can work it out, so it is kept for `rotate status`.
    last_budget: Option<Budget>,
    /// The provider has refused the context as too long, and no model call has worked since.
    pub is_refused: bool,
}

impl Size {
    pub fn chosen_budget(&self) -> Option<u64> {
        self.chosen
    }

    pub fn last_budget(&self) -> Option<Budget> {
        self.last_budget
    }

    pub fn compacted_at(&self) -> Option<Millis> {
        self.meter.compacted_at()
    }

    pub fn why_blind(&self) -> Option<&str> {
        self.meter.why_blind()
    }

    pub fn budget(&self, session: &Session, facts: Facts) -> Budget {
        Budget::new(facts.settings, self.chosen, facts.host.compaction_point(session))
    }

    pub fn refresh_budget(&mut self, session: &Session, facts: Facts) -> Budget {
        let budget = self.budget(session, facts);
        self.last_budget = Some(budget);
        budget
    }

    pub fn choose_budget(&mut self, tokens: Option<u64>) {
        self.chosen = tokens;
        self.told_too_small = false;
    }

    /// A budget that the user has typed in this session wins over the earlier one's.
    pub fn inherit_budget(&mut self, earlier: &Self) {
        if self.chosen.is_none() {
            self.chosen = earlier.chosen;
            self.told_too_small |= earlier.told_too_small;
        }
    }

    /// The newest size in the transcript, if that is the present context's.
    pub fn usage(&self, session: &Session, facts: Facts) -> Option<Usage> {
        let usage = facts.transcript.usage(session).filter(|usage| self.meter.is_current(usage, facts.now))?;
        // Until a swap's new context has had a model call, the newest one is the old context's.
        let may_be_old = session.origin.is_swap() && self.awaits_first_size() && usage.at.is_some();
        (!may_be_old || facts.transcript.first_usage(session).is_some()).then_some(usage)
    }

    /// Reads the size, and brings the session's window and the budget up to date.
    pub fn read(&mut self, session: &mut Session, facts: Facts) -> Option<ContextSize> {
        let usage = self.usage(session, facts);
        session.limits.see_window(usage.and_then(|usage| usage.window));
        let budget = self.refresh_budget(session, facts);
        Some(ContextSize { tokens: usage?.tokens, budget })
    }

    /// Whether the context began with a handover, and its size at that point is still unknown.
    pub fn awaits_first_size(&self) -> bool {
        self.meter.start() == Start::FromHandover(None)
    }

    /// `first` is the size at the context's first model call, if that was awaited.
    pub fn note_size(&mut self, size: ContextSize, first: Option<u64>, session: &Session, step: &mut Step) {
        if let Some(start) = self.meter.see_size(size.tokens, first) {
            self.tell_if_too_small(start, size.budget, session, step);
        }
    }

    /// If the size keeps missing after model calls, the user is told, or the guard would fall silent unnoticed.
    pub fn note_missing_size(&mut self, session: &Session, step: &mut Step) {
        if !self.meter.miss_size() {
            return;
        }
        let cause = step.facts.transcript.why_no_size(session);
        if let Some(line) = cause.as_deref().map(wording::blind) {
            step.tell_user(&line);
            step.effects.push(Effect::NoteFault(format!("session {}: {line}", session.id.short())));
        }
        self.meter.found_cause(cause);
    }

    pub fn host_compacted(&mut self, at: Millis) {
        self.meter.compacted(at);
        self.is_refused = false;
    }

    pub fn start_from_handover(&mut self) {
        self.meter.start_from_handover();
    }

    pub fn start_after_swap(&mut self, now: Millis) {
        self.forget_context();
        self.host_compacted(now);
        self.start_from_handover();
    }

    /// Forgets all that was measured. The chain's budget stays.
    pub fn forget_context(&mut self) {
        self.meter = Meter::default();
    }

    /// The size at the context's first model call.
    pub fn starting_size(&self, session: &Session, facts: Facts) -> Option<u64> {
        match self.meter.start() {
            Start::FromHandover(Some(tokens)) => Some(tokens),
            _ => facts.transcript.first_usage(session).map(|usage| usage.tokens),
        }
    }

    /// The size below which no handover is asked for. A leg that began with one gets room first. Otherwise it could hand
    /// over at once, and so on for ever.
    pub fn room_ends_at(&self, tokens: u64, session: &Session, facts: Facts) -> u64 {
        let Start::FromHandover(start) = self.meter.start() else { return 0 };
        // Claude Code stops a turn after three swaps in a row that came within two model calls of the one before. A leg
        // that has to grow before it is asked takes at least three.
        let least_growth = facts.settings.min_work_tokens.max(u64::from(session.origin.is_swap()));
        start.unwrap_or(tokens).saturating_add(least_growth)
    }

    /// Why the budget is too small for this context, if it is.
    pub fn budget_warning(&self, budget: Budget, session: &Session, facts: Facts) -> Option<String> {
        why_too_small(self.starting_size(session, facts)?, budget, session, facts)
    }

    /// Returns true the first time in a chain.
    pub fn note_told_too_small(&mut self) -> bool {
        !std::mem::replace(&mut self.told_too_small, true)
    }

    /// `start` is the size at the context's first model call.
    pub fn tell_if_too_small(&mut self, start: u64, budget: Budget, session: &Session, step: &mut Step) {
        if let Some(warning) = why_too_small(start, budget, session, step.facts)
            && self.note_told_too_small()
        {
            step.tell_user(warning);
        }
    }
}

fn why_too_small(start: u64, budget: Budget, session: &Session, facts: Facts) -> Option<String> {
    let settings = facts.settings;
    let least_work = settings.min_work_tokens;
    if budget.basis == Basis::Guess || start.saturating_add(least_work) <= budget.first_band() {
        return None;
    }
    let percent = settings.warn_percent.min(settings.force_percent).min(settings.hard_percent);
    let budget_for = |work: u64| start.saturating_add(work).saturating_mul(100).div_ceil(percent);
    let point = facts.host.compaction_point(session);
    let most = if point.basis == Basis::Guess { BUDGET_RANGE.1 } else { point.tokens.min(BUDGET_RANGE.1) };
    // Later contexts start larger, with a handover and the user's words, so the least would soon be too small too.
    let roomy = budget_for(start.max(2 * least_work)).min(most).next_multiple_of(10_000).min(most / 1000 * 1000);
    let workable = (roomy >= budget_for(least_work)).then_some(roomy);
    Some(wording::budget_too_small(start, budget, workable, settings))
}
