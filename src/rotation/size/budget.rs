//! The budget and its three bands.

use serde::{Deserialize, Serialize};

use crate::rotation::base::{Basis, CompactionPoint};
use crate::rotation::settings::{DEFAULT_BUDGET_TOKENS, Settings};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Band {
    #[default]
    Quiet,
    Warn,
    Force,
    Hard,
}

/// The tokens a session may use, and the size at which each band starts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
        if beats_guess || cap < point.tokens {
            Self::of(cap, if of_chain.is_some() { Basis::Chain } else { Basis::Setting }, settings)
        } else {
            Self::of(point.tokens.max(1), point.basis, settings)
        }
    }

    fn of(tokens: u64, basis: Basis, settings: &Settings) -> Self {
        Self {
            tokens,
            basis,
            warn: (tokens * settings.warn_percent).div_ceil(100),
            force: (tokens * settings.force_percent).div_ceil(100),
            hard: (tokens * settings.hard_percent).div_ceil(100),
        }
    }

    /// The budget in characters, at four a token.
    pub fn chars(&self) -> usize {
        self.tokens as usize * 4
    }

    /// The most characters of the user's words in one delivery.
    pub fn words_limit(&self, settings: &Settings) -> usize {
        settings.words_chars.min(self.chars() / 10)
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
