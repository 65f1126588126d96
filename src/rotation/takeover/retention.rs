//! What may be forgotten.

use crate::rotation::base::{DAY, Millis};
use crate::rotation::delivery::Parcel;

const KEEP_FOR: Millis = 90 * DAY;

/// Those of one worktree's handovers that can be removed.
pub fn expired_handovers(mut parcels: Vec<Parcel>, keep_delivered: usize, now: Millis) -> Vec<Parcel> {
    parcels.sort_by_key(|parcel| std::cmp::Reverse(parcel.content().written.at));
    let (delivered, mut waiting): (Vec<_>, Vec<_>) =
        parcels.into_iter().partition(|parcel| parcel.handover.delivered_to().is_some());
    waiting.retain(|parcel| is_forgettable(parcel.content().written.at, now));
    delivered.into_iter().skip(keep_delivered).chain(waiting).collect()
}

pub fn is_forgettable(last_change: Millis, now: Millis) -> bool {
    now - last_change > KEEP_FOR
}
