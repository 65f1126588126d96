//! The automatic rotations in a row since the user last typed. It stops a chain that has run away.

use serde::{Deserialize, Serialize};

use crate::rotation::base::Obstacle;
use crate::rotation::settings::{AfterRotation, DEFAULT_MAX_CLEARS, Method};
use crate::text::digest;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Streak {
    clears: u64,
    swaps: u64,
    /// The digest of the handover that this session was given.
    last_handover: Option<String>,
    /// rotate has cleared, and its own first prompt for this session has not come yet.
    expected_prompt: Option<AfterRotation>,
    /// The agent has written that same handover again.
    has_repeated: bool,
}

impl Streak {
    pub fn expects_own_prompt(&self) -> bool {
        self.expected_prompt.is_some()
    }

    /// The streak of the session that an automatic clear has given this handover.
    pub fn continued(&self, handover: &str, then: AfterRotation) -> Self {
        Self { clears: self.clears + 1, expected_prompt: Some(then), ..self.with_handover(handover) }
    }

    /// A swap needs no prompt, since the turn goes on.
    pub fn swapped(&mut self, handover: &str) {
        *self = Self { swaps: self.swaps + 1, ..self.with_handover(handover) };
    }

    fn with_handover(&self, handover: &str) -> Self {
        Self {
            clears: self.clears,
            swaps: self.swaps,
            last_handover: Some(digest(handover.as_bytes())),
            ..Self::default()
        }
    }

    /// Any prompt but the one that rotate sent ends the streak. Returns what rotate's own prompt asks for.
    pub fn see_prompt(&mut self, is_rotates_own: bool) -> Option<AfterRotation> {
        match self.expected_prompt.take() {
            Some(then) if is_rotates_own => Some(then),
            _ => {
                *self = Self::default();
                None
            }
        }
    }

    /// Why this method may not rotate again, with this handover or with one that is still to be written.
    pub fn obstacle(&self, method: Method, handover: Option<&str>, max_rotations: Option<u64>) -> Option<Obstacle> {
        if self.has_repeated || handover.is_some_and(|text| self.last_handover == Some(digest(text.as_bytes()))) {
            return Some(Obstacle::SameHandover);
        }
        let is_at_limit = match max_rotations {
            Some(most) => self.clears + self.swaps >= most,
            // A swap costs what the host's compaction would. After a clear, rotate itself starts the next turn.
            None => method != Method::InPlace && self.clears >= DEFAULT_MAX_CLEARS,
        };
        is_at_limit.then_some(Obstacle::TooManyRotations)
    }

    /// A repeated handover stops the chain until the user types.
    pub fn note_obstacle(&mut self, obstacle: &Obstacle) {
        self.has_repeated |= *obstacle == Obstacle::SameHandover;
    }
}
