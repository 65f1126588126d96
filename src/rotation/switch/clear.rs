//! Rotation by a clear. One is considered once for each ready handover, at the end of the turn. The mod or a job then
//! does the work, and `attempt.rs` has its course.

use super::ask::hold_back;
use super::attempt::{Attempt, AttemptStage, ClearerReport};
use super::plan::Plan;
use super::prospect::Prospect;
use super::state::Switch;
use super::{carry_over, review, to_agent, to_user};
use crate::handover::secrets::redact;
use crate::handover::{self, FirstStep};
use crate::rotation::base::{Effect, Facts, Obstacle, Order, Session, Step, Verdict};
use crate::rotation::note::{AskedBy, Handover};
use crate::rotation::settings::Method;
use crate::rotation::work::Work;
use crate::text::unix_line_ends;

/// A closing reply with more characters than this counts as an answer for the user.
const LONGEST_SIGN_OFF: usize = 300;

fn is_answer(closing_reply: &str) -> bool {
    closing_reply.chars().count() > LONGEST_SIGN_OFF
}

pub fn has_just_answered(session: &Session, facts: Facts) -> bool {
    closing_reply(session, facts).as_deref().is_some_and(is_answer)
}

/// What the agent said as it ended its turn. A handover in it is left out, and so are a few words around that.
fn closing_reply(session: &Session, facts: Facts) -> Option<String> {
    let reply = facts.host.last_reply(session)?;
    match handover::within_reply(&reply).filter(|text| handover::has_most_sections(text)) {
        Some(handover) => Some(unix_line_ends(&reply).replace(&handover, "")).filter(|rest| is_answer(rest)),
        None => Some(reply.trim().to_owned()).filter(|reply| !reply.is_empty()),
    }
}

pub fn consider(switch: &mut Switch, work: &mut Work, step: &mut Step) {
    let facts = step.facts;
    if !work.note.handover.as_mut().is_some_and(Handover::consider_clear) {
        return;
    }
    carry_over::record(switch, work, step);
    // The transcript may have been behind at the write, and a handover given as a reply has had no write.
    work.adopt_pins(step);
    let mut plan = switch.plan_for_handover(work, false, facts);
    if let Plan::Rotate(method, then) | Plan::WaitFor(_, method, then) = plan
        && has_just_answered(&work.session, facts)
    {
        keep_answer_on_screen(work, facts);
        plan = Plan::GiveUp(Obstacle::UnreadAnswer, method, then);
    }
    keep_with_handover(work, matches!(plan, Plan::Rotate(..) | Plan::WaitFor(..)), facts);

    let patience = facts.settings.clear_patience;
    let (method, then, for_work) = match plan {
        Plan::Rotate(method, then) => (method, then, None),
        Plan::WaitFor(running, method, then) => (method, then, Some(running)),
        Plan::GiveUp(obstacle, method, then) => {
            switch.attempts.start(method, then, None, facts.now, patience);
            switch.attempts.stop(obstacle);
            return restart_autopilot(switch, work, step);
        }
        Plan::LeaveToUser => {
            if work.note.content().is_some_and(|content| content.first_step != FirstStep::Work) {
                work.note.request.agent_has_answered();
            }
            return step.tell_user(to_user::OFFER_CLEAR);
        }
    };
    if for_work.is_none() && facts.host.quirks(&work.session).has_goals && switch.autopilot.objective().is_some() {
        step.tell_user(to_user::IF_GOAL_ALLOWS);
    } else {
        step.tell_user(to_user::starting(for_work.as_ref(), patience));
    }
    switch.attempts.start(method, then, for_work, facts.now, patience);
    if method != Method::Native {
        step.effects.push(Effect::StartJob(facts.now));
    }
}

/// The words are stored now, since a host may delete the transcript before the handover is used.
fn keep_with_handover(work: &mut Work, is_clearing: bool, facts: Facts) {
    let words = work.words(facts).keep(facts);
    let closing_reply = closing_reply(&work.session, facts).filter(|_| is_clearing);
    let surviving = facts.switch.background_work(&work.session).surviving;
    let Some(handover) = &mut work.note.handover else { return };
    handover.set_words(words);
    handover.carry_over_mut().surviving = surviving.iter().map(|running| running.clipped(200)).collect();
    handover.carry_over_mut().closing_reply = closing_reply.as_deref().map(redact);
}

/// For a turn that ends again while a clear waits: something has kept it going, but the agent has only talked.
pub fn renew_if_waiting(switch: &mut Switch, work: &mut Work, step: &mut Step) {
    let facts = step.facts;
    if !switch.attempts.is_clear_waiting() {
        return;
    }
    switch.attempts.wait_until(facts.now + facts.settings.clear_patience);
    let Some(reply) = closing_reply(&work.session, facts) else { return };
    if is_answer(&reply) {
        keep_answer_on_screen(work, facts);
        switch.attempts.stop(Obstacle::UnreadAnswer);
        restart_autopilot(switch, work, step);
    } else if let Some(handover) = &mut work.note.handover {
        handover.carry_over_mut().closing_reply = Some(redact(&reply));
    }
}

/// Whether this event's prompt only passes on what another Stop hook has said, while a clear is due.
pub fn is_delayed_by_stop_hook(switch: &Switch, work: &Work, facts: Facts) -> bool {
    let is_due = switch.attempts.is_clear_waiting() || work.note.request.is_clear_postponed();
    is_due && facts.transcript.is_stop_hooks_prompt(&work.session)
}

/// Autopilot is started again instead, since nobody may be there to read the answer and go on.
fn keep_answer_on_screen(work: &mut Work, facts: Facts) {
    if !facts.in_autopilot(&work.session) {
        work.note.request.agent_has_answered();
    }
}

/// Sends the agent back to work if the clear has fallen through after the guard had it end its run.
fn restart_autopilot(switch: &mut Switch, work: &mut Work, step: &mut Step) {
    let guard_asked = work.note.request.asked_by() == Some(AskedBy::Guard);
    if guard_asked && step.facts.in_autopilot(&work.session) && switch.autopilot.is_completion_requested() {
        switch.autopilot.request_completion(false);
        hold_back(work, to_agent::WORK_ON, step);
    }
}

/// Answers the report of the clearer that has the latest attempt. Until the clear is sent, anything that outdates the
/// handover stops the attempt. Returns whether the clear is about to be sent.
pub fn advance(switch: &mut Switch, work: &mut Work, report: &ClearerReport, step: &mut Step) -> bool {
    let facts = step.facts;
    if switch.attempts.latest().is_some_and(Attempt::is_open) {
        review::review(switch, work, facts).tell_user(step);
    }
    if switch.attempts.is_clear_waiting() && Prospect::of(switch, work, facts).is_behind_other_session() {
        switch.attempts.stop(Obstacle::OtherSession);
    }
    let was_ordered = switch.attempts.latest().is_some_and(|attempt| attempt.stage == AttemptStage::Ordered);
    let objective = work.handover().and_then(|handover| handover.carry_over().objective.clone());
    let order = switch.attempts.advance(report, facts.now, objective);
    let is_about_to_clear = was_ordered && order == Some(Order::GoAhead);
    if is_about_to_clear {
        // The user can add a schedule without raising a hook.
        carry_over::record(switch, work, step);
    }
    step.reply.verdict = order.map(Verdict::Order);
    is_about_to_clear
}

/// Tells the user why the latest attempt has failed. With `counts_as_told`, that is not said again.
pub fn tell_of_failure(switch: &mut Switch, work: &Work, counts_as_told: bool, step: &mut Step) {
    let Some(failure) = switch.attempts.untold_failure(counts_as_told) else { return };
    if switch.attempts.latest().is_some_and(|attempt| attempt.method == Method::InPlace) {
        step.tell_user(to_user::swap_failed(&failure));
    } else {
        step.tell_user(to_user::failed(&failure, work.note.is_ready()));
    }
}
