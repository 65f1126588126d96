//! When a handover is asked for. The guard, the status and `rotate savings` all go by this.

use crate::rotation::base::{Basis, HostLimits};
use crate::rotation::settings::{ClearWith, DEFAULT_LEG_TOKENS, Settings};
use crate::rotation::size::Budget;

/// What the rule needs to know of a context.
#[derive(Clone, Copy)]
pub struct Growth {
    /// Its size at its first model call.
    pub start: u64,
    /// Below this size it is asked for nothing.
    pub room_ends_at: u64,
    /// Its size when it was last invited.
    pub invited_at: Option<u64>,
}

/// The next request for a handover, with the size at which it comes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Due {
    Invitation(u64),
    /// The first band's notice.
    Notice(u64),
}

impl Due {
    /// Only growth brings an invitation, so a context that starts large cannot loop.
    pub fn next(growth: Growth, leg_tokens: Option<u64>, budget: Budget) -> Self {
        let notice = budget.first_band().max(growth.room_ends_at);
        let Some(leg_tokens) = leg_tokens else { return Self::Notice(notice) };
        let first = growth.start.saturating_add(leg_tokens).max(growth.room_ends_at);
        let again = growth.invited_at.map_or(0, |size| size.saturating_add(leg_tokens.div_ceil(2)));
        let invitation = first.max(again);
        if invitation < notice { Self::Invitation(invitation) } else { Self::Notice(notice) }
    }

    pub fn tokens(self) -> u64 {
        let (Self::Invitation(tokens) | Self::Notice(tokens)) = self;
        tokens
    }
}

/// How much a context grows before it is invited. `None` if the settings allow no invitation.
pub fn leg_tokens(settings: &Settings, chains_budget: Option<u64>, limits: HostLimits, budget: Budget) -> Option<u64> {
    let may_swap = settings.auto_clear && matches!(settings.clear_with, ClearWith::Auto | ClearWith::InPlace);
    // Someone who has chosen a size has said when they want a fresh context.
    let has_chosen_size = chains_budget.or(settings.budget_tokens).is_some()
        || limits.chosen_window.is_some()
        || limits.is_point_chosen
        || budget.basis == Basis::ChosenWindow;
    let by_default = (!has_chosen_size).then_some(DEFAULT_LEG_TOKENS);
    settings.leg_tokens.or(by_default).filter(|tokens| may_swap && *tokens > 0)
}
