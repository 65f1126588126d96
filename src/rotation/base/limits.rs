//! What a host reveals of its limits.

use serde::{Deserialize, Serialize};

/// What the host has revealed about its limits. The host's adapter turns it into a [`CompactionPoint`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct HostLimits {
    /// The model's context window.
    pub window: Option<u64>,
    /// The compaction window that the user chose in the host.
    pub chosen_window: Option<u64>,
    /// The compaction point as the host itself states it.
    pub reported_point: Option<u64>,
    /// That point follows from a window that the user chose for this model alone.
    #[serde(default)]
    pub is_point_chosen: bool,
}

impl HostLimits {
    /// Assumed where the host names no window.
    pub const GUESSED_WINDOW: u64 = 200_000;

    pub fn see_window(&mut self, window: Option<u64>) {
        let Some(window) = window.filter(|window| *window > 0) else { return };
        // Another window means another model, for which the reported compaction point does not hold.
        if self.window.replace(window).is_some_and(|earlier| earlier != window) {
            self.reported_point = None;
            self.is_point_chosen = false;
        }
    }
}

/// The size at which the host compacts.
pub struct CompactionPoint {
    pub tokens: u64,
    pub basis: Basis,
}

/// Where a budget comes from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Setting,
    /// `/rotate budget`.
    Chain,
    Reported,
    ChosenWindow,
    Window,
    /// The provider has refused a context of this model that the host took to fit.
    Refusal,
    Guess,
}
