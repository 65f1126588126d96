//! When the guard keeps a turn going that the agent wants to end.

use super::watch::Watch;
use super::{notice, to_agent, to_user};
use crate::handover;
use crate::rotation::base::Step;
use crate::rotation::note::{self, Destination};
use crate::rotation::size::{Band, ContextSize};
use crate::rotation::switch::{self, Next, clear, hold_back, review};

/// Takes a handover from the reply that ends the turn. If it has none that is valid, the agent may be reminded that one
/// is wanted. `is_quoted` tells whether a text only repeats another session's handover.
pub fn take_handover_from_reply(watch: &mut Watch, is_quoted: impl Fn(&str) -> bool, step: &mut Step) {
    let facts = step.facts;
    let request = &watch.work.note.request;
    if !request.is_open() || watch.work.note.is_ready() {
        return;
    }
    let is_commanded = request.is_commanded();
    let reply = facts.host.last_reply(&watch.work.session).and_then(|reply| handover::within_reply(&reply));
    // An unasked reply may only have such a title.
    let reply = reply.filter(|text| is_commanded || (handover::has_most_sections(text) && !is_quoted(text)));
    let has_tried = reply.is_some();
    let accepted = reply.map(|text| {
        let written = facts.mark_now(&watch.work.session);
        review::accept(watch.switch, watch.work, text, written, facts)
    });
    let prospect = watch.prospect(facts);
    let reminder = match accepted {
        Some(Ok(chars)) => return step.tell_user(note::to_user::valid_from_reply(chars)),
        Some(Err(faults)) if is_commanded || prospect.may_interrupt() => {
            note::to_agent::invalid(&faults, &Destination { as_reply: true, ..prospect.destination() })
        }
        None if is_commanded => note::to_agent::still_missing(&prospect.destination()),
        _ => return,
    };
    if watch.work.note.request.remind(has_tried) {
        hold_back(watch.work, &reminder, step);
    } else {
        watch.guard.spend_hold_back();
        step.tell_user(note::to_user::NONE_SAVED);
    }
}

pub fn at_end_of_turn(watch: &mut Watch, after_hold_back: bool, step: &mut Step) {
    let facts = step.facts;
    let size = watch.measure_after_model_call(step);
    if watch.work.note.is_ready() {
        // The hold-back is there to get a first handover in the force band, and one has come.
        if size.is_some_and(|size| size.band() >= Band::Force) {
            watch.guard.spend_hold_back();
        }
        return;
    }
    if watch.work.note.request.is_clear_postponed() && watch.prospect(facts).may_interrupt() {
        pursue_postponed_clear(watch, size, step);
        if step.has_verdict() {
            return;
        }
    }
    let due = size.filter(|size| watch.needs_handover(*size));
    if let Some(size) = due.filter(|_| watch.prospect(facts).next() == Next::Swap) {
        return leave_to_next_turn(watch, size, step);
    }
    let forced = due.filter(|size| size.band() >= Band::Force && watch.enforced_band(*size, facts) >= Band::Force);
    let is_released = watch.work.session.lifecycle.is_released();
    let rewrite = watch.work.note.request.rewrite();
    if rewrite.is_some_and(|rewrite| forced.is_some() || (rewrite.clear_was_waiting && !is_released)) {
        let agent_just_declined = after_hold_back && watch.work.note.request.is_open();
        if !agent_just_declined && !facts.switch.background_work(&watch.work.session).has_subagents {
            hold_back_for_rewrite(watch, size, step);
        }
    } else if let Some(size) = forced.filter(|_| watch.guard.may_hold_back()) {
        let destination = watch.request_handover(step);
        hold_back(watch.work, &to_agent::before_stopping(size, &destination), step);
    }
    if let Some(size) = forced.filter(|_| step.has_verdict()) {
        watch.guard.spend_hold_back();
        watch.work.note.request.note_notice(size.band());
    }
    if let Some(size) = due {
        notice::tell_user(watch, size, step);
    }
}

/// The work may be finished. If it is not, the next turn can hand over at no extra cost.
fn leave_to_next_turn(watch: &mut Watch, size: ContextSize, step: &mut Step) {
    watch.work.note.request.forget_notices_above(Band::Warn);
    if size.band() < Band::Force {
        notice::tell_user(watch, size, step);
    } else if watch.guard.note_user_told(size.band()) {
        step.tell_user(to_user::next_turn_swaps(size));
    }
}

/// Asks for a fresh handover, so that the clear can follow after all. If that is of no use, the user is told why.
fn pursue_postponed_clear(watch: &mut Watch, size: Option<ContextSize>, step: &mut Step) {
    let why_not = if clear::has_just_answered(&watch.work.session, step.facts) {
        switch::to_user::ANSWER_CAME_LATER
    } else if watch.work.note.request.rewrite().is_some_and(|rewrite| rewrite.is_asked) {
        note::to_user::NONE_SAVED
    } else if hold_back_for_rewrite(watch, size, step) {
        return;
    } else {
        switch::to_user::TURN_NEVER_ENDS
    };
    watch.work.note.request.give_up_postponed_clear();
    step.tell_user(why_not);
}

/// Returns false if rotate has asked too often.
fn hold_back_for_rewrite(watch: &mut Watch, size: Option<ContextSize>, step: &mut Step) -> bool {
    let Some(cause) = watch.work.handover().and_then(|handover| handover.outdated_by()).cloned() else { return false };
    let may_ask = watch.guard.request_rewrite();
    if may_ask {
        let destination = watch.request_handover(step);
        hold_back(watch.work, &to_agent::rewrite(size, &cause, &destination), step);
        watch.work.note.request.note_rewrite_asked();
    }
    may_ask
}
