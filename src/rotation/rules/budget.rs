//! `/rotate budget`, and the warning that a budget leaves no room to work.

use super::Step;
use crate::rotation::messages::steering;
use crate::rotation::settings::Kind;
use crate::rotation::state::meter::Start;
use crate::rotation::{BUDGET_RANGE, Basis, Budget, Facts, Session, Settings};

impl Step<'_> {
    pub(super) fn budget(&self) -> Budget {
        Budget::new(self.settings, self.session.chain.budget.tokens(), self.facts.host.compaction_point(self.session))
    }

    pub(super) fn refresh_budget(&mut self) -> Budget {
        let budget = self.budget();
        *self.session.budget.insert(budget)
    }

    pub(super) fn budget_command(&mut self, size: &str) {
        if size.eq_ignore_ascii_case("default") {
            self.session.chain.budget.choose(None);
        } else if !size.is_empty() {
            match BUDGET_RANGE.parse(size) {
                Ok(tokens) => self.session.chain.budget.choose(Some(tokens)),
                Err(cause) => return self.answer(steering::bad_budget(&cause)),
            }
        }
        let budget = self.refresh_budget();
        let mut answer = steering::budget(budget, self.session.chain.budget.tokens(), self.settings);
        if let Some(warning) = budget_warning(self.session, budget, self.facts, self.settings) {
            self.session.chain.budget.note_too_small();
            answer += &format!("\nBut {warning}");
        }
        self.answer(answer);
    }

    /// Tells the user once in a chain. `start` is the size at a context's first model call.
    pub(super) fn name_small_budget(&mut self, start: u64, budget: Budget) {
        if let Some(warning) = too_small(start, budget, self.session, self.facts, self.settings)
            && self.session.chain.budget.note_too_small()
        {
            self.tell_user(warning);
        }
    }
}

/// Why the budget is too small for this context, if it is.
pub fn budget_warning(session: &Session, budget: Budget, facts: Facts, settings: &Settings) -> Option<String> {
    too_small(starting_size(session, facts)?, budget, session, facts, settings)
}

pub(super) fn starting_size(session: &Session, facts: Facts) -> Option<u64> {
    match session.leg.meter.start() {
        Start::FromHandover(Some(tokens)) => Some(tokens),
        _ => facts.transcript.first_usage(session).map(|usage| usage.tokens),
    }
}

fn too_small(start: u64, budget: Budget, session: &Session, facts: Facts, settings: &Settings) -> Option<String> {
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
    Some(steering::budget_too_small(start, budget, (roomy >= budget_for(least_work)).then_some(roomy), settings))
}
