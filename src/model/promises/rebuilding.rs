//! The promises about a session whose host has died: asked for by its id, it gives its current handover, or else one
//! that is rebuilt.

use super::{Expected, Known, Promises};

impl Known {
    pub(super) fn is_offered(&self) -> bool {
        self.has_died && !self.is_ready
    }

    /// The manual does not say whether a handover that was used or dropped still counts as current.
    pub(super) fn may_be_offered_or_not(&self) -> bool {
        self.is_offered() && self.has_spent_handover
    }
}

impl Promises {
    pub(super) fn expect_rebuilt(&mut self, session: usize, source: usize) {
        let from = &mut self.sessions[source];
        from.has_spent_handover = true;
        let earlier = from.note.as_ref().or(from.swaps.ended.last().map(|leg| &leg.note));
        let goal = earlier.and_then(|note| note.lines().find(|line| line.starts_with("Note ")));
        self.tally.count(if goal.is_some() { "rebuilt handovers that quote another" } else { "rebuilt handovers" });
        let expected = Expected::Rebuilt(goal.map(str::to_owned));

        let (has_pin, carried) = (from.has_pin, from.carried.clone());
        let known = &mut self.sessions[session];
        known.after = None;
        known.is_ready = false;
        known.expected.push(expected);
        known.inherit(has_pin, &carried);
    }
}
