//! What rotate has to remember in order to read a context's size correctly.

use serde::{Deserialize, Serialize};

use crate::rotation::base::{Millis, Usage};

/// One call without a size is usual, since hosts write their transcripts late.
const CALLS_BEFORE_TELLING: u8 = 5;
/// By this time after a compaction, the transcript shows it.
const SHOWN_WITHIN: Millis = 60_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Meter {
    health: MeterHealth,
    /// When the host last compacted. Its transcript shows that only later.
    compacted_at: Option<Millis>,
    start: Start,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MeterHealth {
    #[default]
    Working,
    /// This many tool calls and turns in a row have had no size.
    Missing(u8),
    /// The user has been told this cause.
    Blind(String),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    #[default]
    WithoutHandover,
    /// The context began with a handover. Its size is known from the first model call on.
    FromHandover(Option<u64>),
}

impl Meter {
    pub fn start(&self) -> Start {
        self.start
    }

    pub fn compacted_at(&self) -> Option<Millis> {
        self.compacted_at
    }

    pub fn why_blind(&self) -> Option<&str> {
        if let MeterHealth::Blind(cause) = &self.health { Some(cause) } else { None }
    }

    /// A size from before the last compaction no longer holds. Times decide that only until the transcript has caught
    /// up, since a clock can be set back.
    pub fn is_current(&self, usage: &Usage, now: Millis) -> bool {
        match (usage.at, self.compacted_at) {
            (Some(at), Some(compacted)) if (0..SHOWN_WITHIN).contains(&now.saturating_sub(compacted)) => at > compacted,
            _ => true,
        }
    }

    pub fn compacted(&mut self, at: Millis) {
        self.compacted_at = Some(at);
    }

    pub fn start_from_handover(&mut self) {
        self.start = Start::FromHandover(None);
    }

    /// Returns the starting size of a context that began with a handover. `first_size` is used if that is not known.
    pub fn see_size(&mut self, tokens: u64, first_size: Option<u64>) -> Option<u64> {
        self.health = MeterHealth::Working;
        let Start::FromHandover(known) = self.start else { return None };
        let start = known.or(first_size)?;
        // After a compaction, growth counts from the smaller size.
        self.start = Start::FromHandover(Some(start.min(tokens)));
        Some(start)
    }

    /// Returns whether it is time to look for the cause.
    pub fn miss_size(&mut self) -> bool {
        match &mut self.health {
            MeterHealth::Working => self.health = MeterHealth::Missing(1),
            MeterHealth::Missing(calls) => *calls = calls.saturating_add(1),
            MeterHealth::Blind(_) => {}
        }
        matches!(self.health, MeterHealth::Missing(CALLS_BEFORE_TELLING..))
    }

    /// Notes why there is no size. `None` means that the size had only come late.
    pub fn found_cause(&mut self, cause: Option<String>) {
        self.health = cause.map_or(MeterHealth::Working, MeterHealth::Blind);
    }
}
