//! What may be forgotten.

use crate::rotation::state::handover::Handover;
use crate::rotation::{DAY, Millis, Session};

const KEEP_FOR: Millis = 90 * DAY;

/// Takes one project's sessions, newest handover first, and returns those whose handover can be removed.
pub fn expired_handovers(sessions: Vec<Session>, keep_delivered: usize, now: Millis) -> Vec<Session> {
    let is_delivered = |session: &Session| session.handover().and_then(Handover::delivered_to).is_some();
    let is_old =
        |session: &Session| session.handover().is_some_and(|kept| is_forgettable(kept.content().written.at, now));
    let (delivered, others): (Vec<_>, Vec<_>) = sessions.into_iter().partition(is_delivered);
    delivered.into_iter().skip(keep_delivered).chain(others.into_iter().filter(is_old)).collect()
}

pub fn is_forgettable(last_change: Millis, now: Millis) -> bool {
    now - last_change > KEEP_FOR
}
