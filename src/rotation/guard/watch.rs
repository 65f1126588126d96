//! The guard together with what it watches: measuring, and which measures apply at a size.

use super::state::Guard;
use crate::rotation::base::{Basis, Facts, Step};
use crate::rotation::note::Destination;
use crate::rotation::size::{Band, ContextSize};
use crate::rotation::switch::{self, Next, Prospect, Switch, swap};
use crate::rotation::work::Work;

pub struct Watch<'a> {
    pub guard: &'a mut Guard,
    pub switch: &'a mut Switch,
    pub work: &'a mut Work,
}

impl Watch<'_> {
    pub fn prospect<'a>(&'a self, facts: Facts<'a>) -> Prospect<'a> {
        Prospect::of(self.switch, self.work, facts)
    }

    pub fn request_handover(&mut self, step: &mut Step) -> Destination {
        switch::request_handover(self.switch, self.work, step)
    }

    /// Reads the size. An unknown size changes nothing.
    pub fn measure(&mut self, step: &mut Step) -> Option<ContextSize> {
        let facts = step.facts;
        let size = self.work.size.read(&mut self.work.session, facts)?;
        self.see_band(size.band());
        let Work { session, size: known, .. } = self.work;
        let first = if known.awaits_first_size() { facts.transcript.first_usage(session) } else { None };
        let first = first.map(|usage| usage.tokens);
        if first.is_some() {
            swap::tell_user(session, first, step);
        }
        known.note_size(size, first, session, step);
        Some(size)
    }

    /// Reads the size where there has to be one.
    pub fn measure_after_model_call(&mut self, step: &mut Step) -> Option<ContextSize> {
        self.work.size.is_refused = false;
        let size = self.measure(step);
        if size.is_none() {
            self.work.size.note_missing_size(&self.work.session, step);
        }
        size
    }

    /// A band that the size now lies below will give its notice again.
    pub fn see_band(&mut self, band: Band) {
        self.work.note.request.forget_notices_above(band);
        let before = self.guard.see_band(band);
        if band == Band::Quiet && before > band {
            self.switch.forget_failed_swaps();
        }
    }

    pub fn needs_handover(&self, size: ContextSize) -> bool {
        size.band() >= Band::Warn && !self.work.note.is_ready() && !self.work.note.request.is_commanded()
    }

    /// The band whose measures apply. It is `Quiet` where the guard only informs.
    pub fn enforced_band(&self, size: ContextSize, facts: Facts) -> Band {
        if self.needs_room_to_work(size, facts) || !self.may_enforce(size, facts) {
            return Band::Quiet;
        }
        size.band().min(if facts.settings.max_denials == 0 { Band::Force } else { Band::Hard })
    }

    pub fn may_enforce(&self, size: ContextSize, facts: Facts) -> bool {
        !self.work.session.lifecycle.is_released()
            && size.budget.basis != Basis::Guess
            && !facts.in_plan_mode(&self.work.session)
            && self.prospect(facts).next() != Next::Nothing
    }

    pub fn needs_room_to_work(&self, size: ContextSize, facts: Facts) -> bool {
        size.tokens < self.work.size.room_ends_at(size.tokens, &self.work.session, facts)
    }
}
