//! What may be forgotten.

use super::{DAY, Millis, Session, State};

const KEEP_FOR: Millis = 90 * DAY;

/// Picks from one project's sessions, newest handover first, those whose handover has had its time.
pub fn expired_handovers(sessions: Vec<Session>, keep_delivered: usize, now: Millis) -> Vec<Session> {
    let (delivered, others): (Vec<_>, Vec<_>) =
        sessions.into_iter().partition(|session| session.state() == Some(State::Delivered));
    let is_old = |session: &Session| session.handover.as_ref().is_some_and(|note| now - note.written.at > KEEP_FOR);
    delivered.into_iter().skip(keep_delivered).chain(others.into_iter().filter(is_old)).collect()
}

/// Whether a record that holds no handover can go.
pub fn is_forgettable(last_change: Millis, now: Millis) -> bool {
    now - last_change > KEEP_FOR
}
