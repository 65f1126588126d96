//! Which method follows a handover: a swap, one of the ways to clear, or none.

use super::Step;
use crate::rotation::messages::{Next, status};
use crate::rotation::state::request::AskedBy;
use crate::rotation::{AvailableMethods, ClearWith, Method, MethodInUse, Obstacle};

impl AvailableMethods {
    pub fn choose(self, wish: ClearWith, asked_by: AskedBy) -> Option<Method> {
        let in_place = self.in_place.then_some(Method::InPlace);
        let (native, keys) = (self.native.then_some(Method::Native), self.keys.then_some(Method::Keys));
        match (wish, asked_by) {
            (ClearWith::InPlace, _) => in_place,
            (ClearWith::Native, _) => native,
            (ClearWith::Keys, _) => keys,
            (ClearWith::Respawn, _) if self.respawn => Some(Method::Respawn),
            (ClearWith::Auto, AskedBy::Guard) => in_place.or(native).or(keys),
            (ClearWith::Auto, AskedBy::UserToContinue) => native.or(keys).or(in_place),
            // One settings file serves both hosts, and only one of them can be respawned.
            (ClearWith::Auto | ClearWith::Respawn, _) => native.or(keys),
        }
    }
}

impl Step<'_> {
    /// `turn_goes_on` is false at the end of a turn, where it is too late for a swap.
    pub(super) fn method(&self, asked_by: AskedBy, turn_goes_on: bool) -> Option<Method> {
        if !self.settings.auto_clear {
            return None;
        }
        let mut offered = self.facts.clearing.methods(self.session);
        if !self.session.attendance.may_clear() {
            offered = AvailableMethods { in_place: offered.in_place, ..AvailableMethods::default() };
        }
        offered.in_place = offered.in_place
            && turn_goes_on
            && self.session.leg.guard.may_swap()
            && self.facts.files.may_write_handover(self.session);
        offered.choose(self.settings.clear_with, asked_by)
    }

    /// Why the chain has run away, so that the guard's next handover leads to no rotation.
    pub(super) fn runaway(&self) -> Option<Obstacle> {
        self.session.chain.streak.obstacle(self.method(AskedBy::Guard, true)?, None, self.settings.max_rotations)
    }

    /// What would follow a handover that the guard asked for now.
    pub(super) fn next(&self) -> Next {
        let method = self.method(AskedBy::Guard, true);
        let is_barred = || self.session.lifecycle.is_released() || self.in_plan_mode();
        match method {
            _ if self.runaway().is_some() => Next::Nothing,
            Some(Method::InPlace) if !is_barred() => Next::Swap,
            _ if !self.session.attendance.may_interrupt() || !self.run_would_go_on() => Next::Nothing,
            Some(_) if !is_barred() => Next::Clear,
            _ => Next::UserClears,
        }
    }

    pub(super) fn note_method(&mut self) {
        let method = self.method(AskedBy::Guard, true);
        let remedy = match self.settings.clear_with {
            _ if method == Some(Method::InPlace) => None,
            _ if !self.settings.auto_clear => Some(status::AUTO_CLEAR_IS_OFF),
            ClearWith::Native | ClearWith::Keys | ClearWith::Respawn => Some(status::OTHER_METHOD_IS_CHOSEN),
            _ if !self.session.leg.guard.may_swap() => Some(status::SWAPS_HAVE_FAILED),
            _ if !self.facts.files.may_write_handover(self.session) => Some(status::FILE_IS_NOT_WRITABLE),
            ClearWith::Auto | ClearWith::InPlace => self.facts.clearing.methods(self.session).swap_remedy,
        };
        self.session.method = Some(MethodInUse { method, remedy: remedy.map(str::to_owned) });
    }
}

#[cfg(test)]
mod tests {
    use AskedBy::*;
    use Method::*;

    use super::*;

    #[test]
    fn one_method_is_chosen_and_respawn_only_on_request() {
        let means = |offered: &str| AvailableMethods {
            in_place: offered.contains('i'),
            native: offered.contains('n'),
            keys: offered.contains('k'),
            respawn: offered.contains('r'),
            swap_remedy: None,
        };
        for (offered, wish, asked_by, expected) in [
            ("nk", ClearWith::Auto, Guard, Some(Native)),
            ("kr", ClearWith::Auto, Guard, Some(Keys)),
            ("", ClearWith::Auto, Guard, None),
            ("ink", ClearWith::Keys, Guard, Some(Keys)),
            ("in", ClearWith::Keys, Guard, None),
            ("ikr", ClearWith::Native, Guard, None),
            ("ikr", ClearWith::Respawn, Guard, Some(Respawn)),
            ("ink", ClearWith::Respawn, Guard, Some(Native)),
            ("ink", ClearWith::Auto, Guard, Some(InPlace)),
            ("ink", ClearWith::Auto, UserToContinue, Some(Native)),
            ("i", ClearWith::Auto, UserToContinue, Some(InPlace)),
            ("i", ClearWith::Auto, User, None),
            ("ink", ClearWith::InPlace, User, Some(InPlace)),
            ("nk", ClearWith::InPlace, Guard, None),
        ] {
            assert_eq!(means(offered).choose(wish, asked_by), expected, "{offered} {wish:?} {asked_by:?}");
        }
    }
}
