//! What happens next in a session. It reads only the record, since a shell or a status line has no hook's facts.

use crate::rotation::messages::outlook::Outlook;
use crate::rotation::state::attempt::Attempt;
use crate::rotation::{Basis, Budget, Session, Settings};

/// `None` before the first prompt, which shows what the host allows.
pub fn outlook(session: &Session, tokens: Option<u64>, budget: Budget, settings: &Settings) -> Option<Outlook> {
    if !settings.enabled {
        return Some(Outlook::Disabled);
    }
    if session.lifecycle.is_off() {
        return Some(Outlook::Off);
    }
    if session.attempts.latest().is_some_and(Attempt::is_open) {
        return Some(Outlook::Rotating);
    }
    if session.has_ready_handover() && session.attendance.passes_handover_on() {
        return Some(Outlook::Ready);
    }
    if session.lifecycle.is_released() {
        return Some(Outlook::Released);
    }
    if let Some(why) = session.chain.streak.obstacle(None, settings.max_rotations) {
        return Some(Outlook::Stopped(why));
    }
    if tokens.is_none() && session.leg.meter.why_blind().is_some() {
        return Some(Outlook::Blind);
    }
    if tokens.is_some() && budget.basis == Basis::Guess {
        return Some(Outlook::Guessing);
    }
    let by_itself = session.method.as_ref()?.method.is_some();
    if !by_itself && !session.attendance.may_interrupt() {
        return Some(Outlook::NoRotation);
    }
    let due =
        budget.first_band().max(tokens.map_or(0, |tokens| session.leg.room_ends_at(tokens, settings.min_work_tokens)));
    let at_percent = tokens.is_none_or(|tokens| tokens < due).then(|| budget.percent(due));
    Some(Outlook::Handover { at_percent, by_itself })
}
