//! The notices during a turn, to the agent and to the user.

use super::watch::Watch;
use super::{invitation, to_agent, to_user};
use crate::rotation::base::{Basis, Step};
use crate::rotation::size::{self, Band, ContextSize};
use crate::rotation::switch::{self, Next};

pub fn at_prompt(watch: &mut Watch, step: &mut Step) {
    if watch.work.size.is_refused {
        step.tell_user(size::wording::way_out(&watch.work.session.id));
    }
    // Some hosts name the window only with tool events, so a guess made now could be a false alarm.
    let size = watch.measure(step).filter(|size| size.budget.basis != Basis::Guess);
    give(watch, size, step);
}

/// Asks for a handover if one is due at this size, and the agent has not been asked yet.
pub fn give(watch: &mut Watch, size: Option<ContextSize>, step: &mut Step) {
    let facts = step.facts;
    let Some(size) = size else { return };
    invitation::offer(watch, size, step);
    if !watch.needs_handover(size) {
        return;
    }
    let request = &watch.work.note.request;
    // The user's own request comes up again at the turn's end. A notice would make it the guard's.
    if size.band() < Band::Hard && request.is_clear_postponed() && request.user_asked() {
        return;
    }
    if !request.has_had_notice(size.band()) && !watch.needs_room_to_work(size, facts) {
        let enforced = watch.enforced_band(size, facts);
        let destination = watch.request_handover(step);
        let next = watch.prospect(facts).next();
        step.tell_agent(to_agent::notice(size, enforced, next, &destination));
        watch.work.note.request.note_notice(size.band());
        watch.work.note.request.guard_asked(next == Next::Swap);
    }
    tell_user(watch, size, step);
}

/// Tells the user of each band once.
pub fn tell_user(watch: &mut Watch, size: ContextSize, step: &mut Step) {
    let facts = step.facts;
    if !watch.guard.note_user_told(size.band()) {
        return;
    }
    let session = &watch.work.session;
    // Only a shim hears a command in the middle of a turn, and only from a terminal.
    let methods = facts.switch.methods(session);
    let hears_commands = (methods.in_place || methods.native) && session.attendance.may_interrupt();
    let next = watch.prospect(facts).next();
    step.tell_user(to_user::notice(size, watch.enforced_band(size, facts), next, hears_commands));
    // A chain's first context is looked at only now, so that ordinary events need not read its start.
    if let Some(start) = watch.work.size.starting_size(session, facts) {
        watch.work.size.tell_if_too_small(start, size.budget, session, step);
    }
    if let Some(why) = watch.prospect(facts).runaway() {
        step.tell_user(switch::to_user::chain_stopped(&why, facts.settings));
    }
}
