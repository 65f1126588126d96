//! What happens next in a session. It asks nothing that only a hook knows, since a shell and a status line use it too.

use crate::rotation::messages::outlook::Outlook;
use crate::rotation::messages::user;
use crate::rotation::state::attempt::Attempt;
use crate::rotation::{Basis, Budget, Facts, Session, Settings};

/// `None` before the first prompt, which shows what the host allows.
pub fn outlook(
    session: &Session,
    tokens: Option<u64>,
    budget: Budget,
    facts: Facts,
    settings: &Settings,
) -> Option<Outlook> {
    if !settings.enabled {
        return Some(Outlook::Disabled(user::disabled(settings)));
    }
    if session.lifecycle.is_off() {
        return Some(Outlook::Off);
    }
    if let Some(cause) = facts.store.why_cannot_save() {
        return Some(Outlook::CannotSave(cause));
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
    let method = session.method.as_ref().and_then(|in_use| in_use.method);
    if let Some(why) = method.and_then(|method| session.chain.streak.obstacle(method, None, settings.max_rotations)) {
        return Some(Outlook::Stopped(why));
    }
    if tokens.is_none() && session.leg.meter.why_blind().is_some() {
        return Some(Outlook::Blind);
    }
    if tokens.is_some() && budget.basis == Basis::Guess {
        return Some(Outlook::Guessing);
    }
    session.method.as_ref()?;
    let by_itself = method.is_some();
    if !by_itself && !session.attendance.may_interrupt() {
        return Some(Outlook::NoRotation);
    }
    let due =
        budget.first_band().max(tokens.map_or(0, |tokens| session.leg.room_ends_at(tokens, settings.min_work_tokens)));
    if due >= facts.host.compaction_point(session).tokens && due > budget.tokens {
        return Some(Outlook::NoRoom);
    }
    let at_percent = tokens.is_none_or(|tokens| tokens < due).then(|| budget.percent(due));
    Some(Outlook::Handover { at_percent, by_itself })
}
