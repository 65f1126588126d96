//! What may be forgotten.

use crate::rotation::base::{DAY, Millis};
use crate::rotation::delivery::Parcel;

const KEEP_FOR: Millis = 90 * DAY;

/// Those of one worktree's delivered handovers that can be removed.
pub fn surplus_delivered(mut delivered: Vec<Parcel>, keep: usize) -> Vec<Parcel> {
    delivered.sort_by_key(|parcel| std::cmp::Reverse(parcel.content().written.at));
    delivered.into_iter().skip(keep).collect()
}

/// Delivered handovers go by their number, not by age.
pub fn has_waited_too_long(parcel: &Parcel, now: Millis) -> bool {
    parcel.handover.delivered_to().is_none() && is_forgettable(parcel.content().written.at, now)
}

pub fn is_forgettable(last_change: Millis, now: Millis) -> bool {
    now - last_change > KEEP_FOR
}
