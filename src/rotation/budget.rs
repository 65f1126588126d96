//! The budget and its three bands.

use super::settings::{DEFAULT_BUDGET_TOKENS, Settings};

/// What the host has revealed about its limits. The host's adapter turns it into a [`CompactionPoint`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HostLimits {
    /// The model's context window.
    pub window: Option<u64>,
    /// The compaction window that the user chose in the host.
    pub chosen_window: Option<u64>,
    /// The compaction point as the host itself states it.
    pub reported_point: Option<u64>,
}

impl HostLimits {
    /// Assumed where the host names no window.
    pub const GUESSED_WINDOW: u64 = 200_000;

    pub fn see_window(&mut self, window: Option<u64>) {
        let Some(window) = window.filter(|window| *window > 0) else { return };
        // Another window means another model, for which the reported compaction point does not hold.
        if self.window.replace(window).is_some_and(|earlier| earlier != window) {
            self.reported_point = None;
        }
    }
}

/// The size at which the host compacts.
pub struct CompactionPoint {
    pub tokens: u64,
    pub basis: Basis,
}

/// Where a budget comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Band {
    #[default]
    Quiet,
    Warn,
    Force,
    Hard,
}

impl Band {
    pub fn name(self) -> &'static str {
        ["quiet", "warn", "force", "hard"][self as usize]
    }
}

/// The tokens a session may use, and the size at which each band starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Budget {
    pub tokens: u64,
    pub basis: Basis,
    pub warn: u64,
    pub force: u64,
    pub hard: u64,
}

impl Budget {
    pub fn new(settings: &Settings, of_chain: Option<u64>, point: CompactionPoint) -> Self {
        let chosen = of_chain.or(settings.budget_tokens);
        let cap = chosen.unwrap_or(DEFAULT_BUDGET_TOKENS);
        let beats_guess = point.basis == Basis::Guess && chosen.is_some();
        let chosen_by = if of_chain.is_some() { Basis::Chain } else { Basis::Setting };
        let (tokens, basis) =
            if beats_guess || cap < point.tokens { (cap, chosen_by) } else { (point.tokens.max(1), point.basis) };
        let [warn, force, hard] = [settings.warn_percent, settings.force_percent, settings.hard_percent]
            .map(|percent| (tokens * percent).div_ceil(100));
        Self { tokens, basis, warn, force, hard }
    }

    /// The size at which the quiet band ends.
    pub fn first_band(&self) -> u64 {
        self.warn.min(self.force).min(self.hard)
    }

    pub fn band(&self, tokens: u64) -> Band {
        let starts = [(self.hard, Band::Hard), (self.force, Band::Force), (self.warn, Band::Warn)];
        starts.into_iter().find(|(start, _)| tokens >= *start).map_or(Band::Quiet, |(_, band)| band)
    }

    pub fn percent(&self, tokens: u64) -> u64 {
        tokens.saturating_mul(100) / self.tokens.max(1)
    }
}

/// A known size, with the budget that it is measured against.
#[derive(Clone, Copy)]
pub struct ContextSize {
    pub tokens: u64,
    pub budget: Budget,
}

impl ContextSize {
    pub fn band(&self) -> Band {
        self.budget.band(self.tokens)
    }
}
