//! What the guard has already done since the context entered each band. Falling below a band resets it.

use crate::rotation::budget::Band;
use crate::rotation::values::Obstacle;

/// How often an outdated handover is asked for again, until the context has been below the force band.
const MAX_REWRITE_REQUESTS: u8 = 3;
/// After this many handovers that led to no swap, the other methods take over until the context has shrunk.
const MAX_FAILED_SWAPS: u8 = 3;

owner! {
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Guard {
        last_band: Band,
        /// The highest band of which each has had a notice.
        agent_told: Band,
        user_told: Band,
        /// The one hold-back of the force band is used, or no longer needed.
        hold_back_spent: bool,
        denials: u64,
        rewrite_requests: u8,
        failed_swaps: u8,
        /// The provider has refused the context as too long, and no model call has worked since.
        is_refused: bool,
    }
}

impl Guard {
    pub fn has_told_agent(&self, band: Band) -> bool {
        self.agent_told >= band
    }

    pub fn may_hold_back(&self) -> bool {
        !self.hold_back_spent
    }

    pub fn may_swap(&self) -> bool {
        self.failed_swaps < MAX_FAILED_SWAPS
    }

    pub fn is_refused(&self) -> bool {
        self.is_refused
    }

    pub fn note_refusal(&mut self, is_refused: bool) {
        self.is_refused = is_refused;
    }

    pub fn denials(&self) -> u64 {
        self.denials
    }

    pub fn see_band(&mut self, band: Band) {
        self.agent_told = self.agent_told.min(band);
        self.user_told = self.user_told.min(band);
        if band < Band::Force {
            self.hold_back_spent = false;
            if self.last_band >= Band::Force {
                self.rewrite_requests = 0;
            }
        }
        if band < Band::Hard {
            self.denials = 0;
        }
        if band == Band::Quiet && self.last_band > band {
            self.failed_swaps = 0;
        }
        self.last_band = band;
    }

    pub fn tell_agent(&mut self, band: Band) {
        self.agent_told = band;
    }

    /// The agent's handover has led to no rotation, so the notice is due again if the agent works on.
    pub fn ask_again(&mut self) {
        self.agent_told = Band::Quiet;
    }

    /// The agent has ended its turn without a handover. From the force band on, the next turn is asked again.
    pub fn ask_again_next_turn(&mut self) {
        self.agent_told = self.agent_told.min(Band::Warn);
    }

    /// The agent has to be asked again. A swap that the user got in the way of does not count as a failure.
    pub fn swap_fell_through(&mut self, why: &Obstacle) {
        self.ask_again();
        match why {
            Obstacle::UserActivity => {}
            Obstacle::Outdated(cause) if cause.is_users() => {}
            Obstacle::Outdated(_) | Obstacle::ToolNotCalled => self.failed_swaps = self.failed_swaps.saturating_add(1),
            _ => self.failed_swaps = MAX_FAILED_SWAPS,
        }
    }

    /// Returns whether this band is news to the user.
    pub fn tell_user(&mut self, band: Band) -> bool {
        let is_news = band > self.user_told;
        self.user_told = self.user_told.max(band);
        is_news
    }

    pub fn spend_hold_back(&mut self) {
        self.hold_back_spent = true;
    }

    /// A denial also tells the agent of the hard band.
    pub fn count_denial(&mut self) {
        self.denials += 1;
        self.agent_told = Band::Hard;
    }

    /// Counts one more request for a rewrite, if any is left.
    pub fn request_rewrite(&mut self) -> bool {
        let is_left = self.rewrite_requests < MAX_REWRITE_REQUESTS;
        self.rewrite_requests += u8::from(is_left);
        is_left
    }
}
