//! Where a leg stands in its session. The first one begins with the session, and each later one with a swap.

use serde::{Deserialize, Serialize};

use super::values::TranscriptMark;
use crate::handover::RunningWork;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    earlier_legs: u32,
    /// Where the leg begins in the transcript. What stands before it need not be read again.
    began: TranscriptMark,
    /// The background work that was running then.
    running: Vec<RunningWork>,
    /// The offsets of the lines before it that are still in effect, such as the one that set up a schedule.
    lasting_lines: Vec<u64>,
    untold: Option<SwapNews>,
}

/// What the user is to hear of the swap. It waits for the leg's first model call, which shows the new size.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SwapNews {
    pub tokens_before: Option<u64>,
    pub first_step: String,
}

impl Origin {
    /// For a reading that takes up a transcript at this mark.
    pub fn at(began: TranscriptMark) -> Self {
        Self { began, ..Self::default() }
    }

    /// Legs are numbered from 1.
    pub fn number(&self) -> u32 {
        self.earlier_legs + 1
    }

    pub fn is_swap(&self) -> bool {
        self.earlier_legs > 0
    }

    pub fn began(&self) -> TranscriptMark {
        self.began
    }

    pub fn running(&self) -> &[RunningWork] {
        &self.running
    }

    pub fn lasting_lines(&self) -> &[u64] {
        &self.lasting_lines
    }

    /// Whether the swap was so recent that no size has been seen since.
    pub fn is_just_swapped(&self) -> bool {
        self.untold.is_some()
    }

    pub fn next(
        &self,
        began: TranscriptMark,
        running: Vec<RunningWork>,
        mut lasting_lines: Vec<u64>,
        news: SwapNews,
    ) -> Self {
        lasting_lines.retain(|offset| *offset < began.offset);
        lasting_lines.sort_unstable();
        Self { earlier_legs: self.number(), began, running, lasting_lines, untold: Some(news) }
    }

    pub fn take_news(&mut self) -> Option<SwapNews> {
        self.untold.take()
    }
}
