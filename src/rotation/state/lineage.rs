//! What is known of the links between sessions that the host makes by itself, with no handover.

use crate::rotation::values::Millis;

owner! {
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Lineage {
        /// When this session was forked, for as long as its parent is still being looked for.
        unlinked_since: Option<Millis>,
        /// The session was cleared because the user accepted its plan.
        ended_for_plan: bool,
    }
}

impl Lineage {
    pub fn unlinked_since(&self) -> Option<Millis> {
        self.unlinked_since
    }

    pub fn has_ended_for_plan(&self) -> bool {
        self.ended_for_plan
    }

    pub fn look_for_parent(&mut self, forked_at: Millis) {
        self.unlinked_since = Some(forked_at);
    }

    pub fn stop_looking(&mut self) {
        self.unlinked_since = None;
    }

    pub fn end(&mut self, for_plan: bool) {
        self.ended_for_plan = for_plan;
    }
}
