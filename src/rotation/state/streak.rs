//! The automatic rotations in a row since the user last typed. It stops a chain that has run away.

use crate::rotation::settings::AfterClear;
use crate::rotation::values::Obstacle;
use crate::text::digest;

owner! {
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Streak {
        rotations: u64,
        /// The digest of the handover that this session was given.
        last_handover: Option<String>,
        /// rotate has cleared, and its own first prompt for this session has not come yet.
        expected_prompt: Option<AfterClear>,
        stopped_by: Option<Obstacle>,
    }
}

impl Streak {
    pub fn expects_own_prompt(&self) -> bool {
        self.expected_prompt.is_some()
    }

    /// The streak of the session that an automatic clear has given this handover.
    pub fn continued(&self, handover: &str, after_clear: AfterClear) -> Self {
        Self::restore(self.rotations + 1, Some(digest(handover.as_bytes())), Some(after_clear), None)
    }

    /// A swap needs no prompt, since the turn goes on.
    pub fn swapped(&mut self, handover: &str) {
        *self = Self::restore(self.rotations + 1, Some(digest(handover.as_bytes())), None, None);
    }

    /// Any prompt but the one that rotate sent ends the streak. Returns what rotate's own prompt asks for.
    pub fn see_prompt(&mut self, is_rotates_own: bool) -> Option<AfterClear> {
        match self.expected_prompt.take() {
            Some(after_clear) if is_rotates_own => Some(after_clear),
            _ => {
                *self = Self::default();
                None
            }
        }
    }

    /// Why no further automatic rotation may follow, with this handover or with one that is still to be written.
    pub fn obstacle(&self, handover: Option<&str>, max_rotations: u64) -> Option<Obstacle> {
        if handover.is_some_and(|text| self.last_handover == Some(digest(text.as_bytes()))) {
            Some(Obstacle::SameHandover)
        } else if self.rotations >= max_rotations {
            Some(Obstacle::TooManyRotations)
        } else {
            self.stopped_by.clone()
        }
    }

    /// An obstacle that shows a runaway chain holds until the user types.
    pub fn note_obstacle(&mut self, obstacle: &Obstacle) {
        if matches!(obstacle, Obstacle::SameHandover | Obstacle::TooManyRotations) {
            self.stopped_by = Some(obstacle.clone());
        }
    }
}
