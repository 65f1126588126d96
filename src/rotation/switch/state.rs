//! What rotate remembers of its own rotations in a session.

use serde::{Deserialize, Serialize};

use super::attempt::Attempts;
use super::autopilot::Autopilot;
use super::streak::Streak;
use crate::rotation::base::Obstacle;
use crate::rotation::settings::Method;

/// After this many handovers that led to no swap, the other methods take over until the context has shrunk.
const MAX_FAILED_SWAPS: u8 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    pub attempts: Attempts,
    pub streak: Streak,
    pub autopilot: Autopilot,
    /// The method as of the last prompt. Only a hook can find it out, so it is kept for `rotate status`.
    pub method: Option<MethodInUse>,
    failed_swaps: u8,
}

/// The method that follows a handover which the guard asked for, as a status shows it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MethodInUse {
    /// `None` if rotate does not rotate by itself.
    pub method: Option<Method>,
    /// Why the method is not a better one, or what the user can do about that.
    pub remedy: Option<String>,
}

impl Switch {
    pub fn may_swap(&self) -> bool {
        self.failed_swaps < MAX_FAILED_SWAPS
    }

    /// A swap that the user got in the way of does not count as a failure.
    pub fn count_failed_swap(&mut self, why: &Obstacle) {
        match why {
            Obstacle::UserActivity => {}
            Obstacle::Outdated(cause) if cause.is_users() => {}
            Obstacle::Outdated(_) | Obstacle::ToolNotCalled => self.failed_swaps = self.failed_swaps.saturating_add(1),
            _ => self.failed_swaps = MAX_FAILED_SWAPS,
        }
    }

    pub fn forget_failed_swaps(&mut self) {
        self.failed_swaps = 0;
    }
}
