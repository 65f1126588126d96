//! What the guard has already done since the context entered each band. Falling below a band resets it.

use serde::{Deserialize, Serialize};

use crate::rotation::size::Band;

/// How often an outdated handover is asked for again, until the context has been below the force band.
const MAX_REWRITE_REQUESTS: u8 = 3;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Guard {
    last_band: Band,
    /// The highest band of which the user has had a notice.
    user_told: Band,
    /// The one hold-back of the force band is used, or no longer needed.
    hold_back_spent: bool,
    denials: u64,
    rewrite_requests: u8,
    #[serde(default)]
    pub(super) invitations: Invitations,
}

/// Both sizes sink with the context, as after the host's own compaction or a rewind.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Invitations {
    /// The size from which growth counts. It is looked up once the context is large enough for it to matter.
    pub(super) start: Option<u64>,
    /// The size at the latest invitation.
    pub(super) last_at: Option<u64>,
}

impl Guard {
    pub fn may_hold_back(&self) -> bool {
        !self.hold_back_spent
    }

    pub fn denials(&self) -> u64 {
        self.denials
    }

    /// Returns the band that the context was in before.
    pub fn see_band(&mut self, band: Band) -> Band {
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
        std::mem::replace(&mut self.last_band, band)
    }

    /// Returns whether this band is news to the user.
    pub fn note_user_told(&mut self, band: Band) -> bool {
        let is_news = band > self.user_told;
        self.user_told = self.user_told.max(band);
        is_news
    }

    pub fn spend_hold_back(&mut self) {
        self.hold_back_spent = true;
    }

    pub fn count_denial(&mut self) {
        self.denials += 1;
    }

    /// Counts one more request for a rewrite, if any is left.
    pub fn request_rewrite(&mut self) -> bool {
        let is_left = self.rewrite_requests < MAX_REWRITE_REQUESTS;
        self.rewrite_requests += u8::from(is_left);
        is_left
    }
}
