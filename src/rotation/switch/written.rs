//! The answer to a handover that the agent has just written: the check's result, and what the agent is to do next.

use super::plan::Plan;
use super::prospect::Prospect;
use super::state::Switch;
use super::{carry_over, review, to_agent};
use crate::handover::{Fault, FirstStep};
use crate::rotation::base::{Effect, Facts, Obstacle, Step};
use crate::rotation::note::warnings::{self, Findings};
use crate::rotation::note::{self, HandoverState};
use crate::rotation::settings::Method;
use crate::rotation::size::Band;
use crate::rotation::work::Work;

/// Answers a write of the handover's file, whether a file tool or a shell command made it.
pub fn check_after_tool(switch: &mut Switch, work: &mut Work, by_file_tool: bool, step: &mut Step) {
    if !by_file_tool && !work.note.expects_write() {
        check_after_other_work(switch, work, step);
    } else if let Some(file) = work.note.take_written_file(by_file_tool, &work.session, step.facts) {
        answer_write(switch, work, file.text, step);
    }
}

/// A script may have written the handover that was asked for, but so may a formatter. Only the agent knows which.
fn check_after_other_work(switch: &mut Switch, work: &mut Work, step: &mut Step) {
    let before = work.note.file.clone();
    review::look_at_file(switch, work, step.facts).tell_user(step);
    let has_changed = before.digest() != work.note.file.digest();
    if work.note.request.is_open() && has_changed && !work.note.is_ready() {
        step.tell_agent(note::to_agent::change_not_taken(&Prospect::of(switch, work, step.facts).destination()));
    }
}

pub fn answer_write(switch: &mut Switch, work: &mut Work, text: Result<String, Fault>, step: &mut Step) {
    let facts = step.facts;
    let chars = match review::accept_file(switch, work, text, facts.mark_now(&work.session), facts) {
        Ok(chars) => chars,
        Err(faults) => {
            work.note.request.refuse_write();
            return step.tell_agent(note::to_agent::invalid(&faults, &Prospect::of(switch, work, facts).destination()));
        }
    };
    // By the end of the turn, the host may take the objective for finished.
    carry_over::record(switch, work, step);
    let not_pinned = work.adopt_pins(step);
    let mut warnings = String::new();
    let next = if consider_swap(switch, work, facts) {
        // The old context is not asked again, so it has no use for warnings.
        to_agent::swap_follows(facts.host.quirks(&work.session).swap_tool)
    } else {
        step.tell_user(note::to_user::valid(chars));
        if let Some(content) = work.note.content() {
            let history = facts.history.summary(&work.session);
            warnings =
                warnings::on_write(&Findings::of(content, &history, not_pinned.invented, work.unknown_drops(facts)));
        }
        instruction_without_swap(switch, work, facts)
    };
    step.tell_agent(note::to_agent::valid(chars, facts.settings.max_chars, &warnings, &next));
    for refusal in not_pinned.refusals {
        step.tell_user(&refusal);
        step.tell_agent(refusal);
    }
    step.effects.push(Effect::RemoveSetAside);
}

/// Starts a swap with the handover that has just become ready, if one is wanted. Returns whether it is under way.
pub fn consider_swap(switch: &mut Switch, work: &mut Work, facts: Facts) -> bool {
    let method =
        work.note.request.asked_by().and_then(|asked_by| Prospect::of(switch, work, facts).method(asked_by, true));
    if method != Some(Method::InPlace) {
        return false;
    }
    let (then, obstacle) = match switch.plan_for_handover(work, true, facts) {
        Plan::Rotate(_, then) => (then, None),
        Plan::GiveUp(obstacle, _, then) => (then, Some(obstacle)),
        Plan::WaitFor(..) | Plan::LeaveToUser => return false,
    };
    switch.attempts.start(Method::InPlace, then, None, facts.now, facts.settings.clear_patience);
    if let Some((obstacle, handover)) = obstacle.zip(work.note.handover.as_mut()) {
        // The chain has run away, which stops a clear at the end of the turn too.
        handover.consider_clear();
        switch.attempts.stop(obstacle);
    }
    switch.attempts.is_swapping()
}

/// What the agent is to do now that its handover is ready, if no swap follows.
pub fn instruction_without_swap(switch: &mut Switch, work: &mut Work, facts: Facts) -> String {
    let user_asked = work.note.request.user_asked();
    let first_step = work.note.content().map_or(FirstStep::Work, |content| content.first_step);
    let in_autopilot = facts.in_autopilot(&work.session);
    let tool = facts.host.quirks(&work.session).tool_names.completion;
    if first_step != FirstStep::Work && !user_asked {
        // That is only rotate's reading of step 1, so the agent decides whether its work is over.
        work.note.request.forget_notices_above(Band::Quiet);
        switch.autopilot.request_completion(in_autopilot && first_step == FirstStep::AskTheUser);
        return if in_autopilot { to_agent::report_and_complete(tool) } else { to_agent::GIVE_ANSWER.into() };
    }
    if !in_autopilot {
        let plan = switch.plan_for_handover(work, true, facts);
        let has_run_away = matches!(plan, Plan::GiveUp(Obstacle::SameHandover | Obstacle::TooManyRotations, ..));
        let was_withdrawn = work.session.lifecycle.is_released() && work.note.request.asked_by().is_none();
        let stops = user_asked || (work.session.attendance.may_interrupt() && !has_run_away && !was_withdrawn);
        return if stops { to_agent::END_TURN } else { to_agent::WORK_ON }.into();
    }
    // A clear is considered only once for a handover, but the agent may offer it again.
    let is_new =
        work.handover().is_some_and(|handover| *handover.state() == HandoverState::Ready { is_considered: false });
    let leads_to_clear = switch.plan_for_handover(work, false, facts).leads_to_rotation() && is_new;
    let stops = leads_to_clear || user_asked;
    switch.autopilot.request_completion(stops);
    if stops { to_agent::declare_complete(tool) } else { to_agent::WORK_ON.into() }
}
