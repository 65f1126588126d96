//! What is known of the links between sessions that the host makes by itself, with no handover.

use serde::{Deserialize, Serialize};

use super::values::Millis;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lineage {
    /// When this session was forked, for as long as its parent is still being looked for.
    unlinked_since: Option<Millis>,
    /// This session is a fork, and the host has yet to copy the parent's rows into its transcript.
    awaits_copy: bool,
    /// The session was cleared because the user accepted its plan.
    ended_for_plan: bool,
}

impl Lineage {
    pub fn unlinked_since(&self) -> Option<Millis> {
        self.unlinked_since
    }

    pub fn awaits_copy(&self) -> bool {
        self.awaits_copy
    }

    pub fn has_ended_for_plan(&self) -> bool {
        self.ended_for_plan
    }

    pub fn look_for_parent(&mut self, forked_at: Millis) {
        self.unlinked_since = Some(forked_at);
    }

    /// Returns when the session was forked, if its parent was still being looked for.
    pub fn stop_looking(&mut self) -> Option<Millis> {
        self.unlinked_since.take()
    }

    pub fn expect_copy(&mut self) {
        self.awaits_copy = true;
    }

    /// A parent that the copy does not name will not be named later either.
    pub fn copy_has_arrived(&mut self) {
        self.unlinked_since = None;
        self.awaits_copy = false;
    }

    pub fn end(&mut self, for_plan: bool) {
        self.ended_for_plan = for_plan;
    }
}
