//! Prompts: typed, scheduled, or sent by rotate itself.

use super::event::Prompt;
use super::{lifecycle, rotating, tools};
use crate::rotation::base::{Cause, Obstacle, Step};
use crate::rotation::commands::{self, Command};
use crate::rotation::guard::notice;
use crate::rotation::records::{Record, Records};
use crate::rotation::settings::AfterRotation;
use crate::rotation::switch::{Attempt, clear, review, swap};
use crate::rotation::takeover::{self, fork, front, receive};

pub fn route(record: &mut Record, prompt: &Prompt, records: &mut Records, step: &mut Step) {
    let facts = step.facts;
    if record.work.session.lifecycle.open() {
        match facts.host.fork(record.session(), &record.session().id) {
            Some(fork) => fork::start(&mut record.work, fork.at, records, step),
            None => front::find_earlier_session(record, front::infer_opening(record.session(), facts), records, step),
        }
    }
    if rotating::settle_swap_at_prompt(record, prompt, records, step) {
        return;
    }
    lifecycle::name_settings_faults(&mut record.work.session, step);
    lifecycle::mention_slow_transcript(&mut record.work.session, step);
    if record.session().transcript_began.is_none() {
        record.work.session.transcript_began = facts.transcript.first_time(record.session());
    }
    review::look_at_file(&mut record.switch, &mut record.work, facts).tell_user(step);
    record.switch.note_method(&record.work, facts);
    match prompt {
        // It either follows into the next leg, or the shim reports that it has reached the old one.
        Prompt::Input(cause) if record.switch.attempts.has_ordered_swap() => {
            if cause.is_users() {
                note_who_typed(record, false, records);
            }
        }
        Prompt::Command(command) => typed_command(record, command, records, step),
        Prompt::Input(Cause::Prompt) if clear::is_delayed_by_stop_hook(&record.switch, &record.work, facts) => {}
        Prompt::Input(cause) if cause.is_users() => typed_prompt(record, cause.clone(), false, records, step),
        Prompt::SwapDelivery => typed_prompt(record, Cause::Prompt, false, records, step),
        Prompt::Kickoff => typed_prompt(record, Cause::Prompt, true, records, step),
        Prompt::WithSkill => {
            typed_prompt(record, Cause::Prompt, false, records, step);
            tools::brief_on_skill(record, records, step);
        }
        Prompt::Input(Cause::Schedule) if record.session().lifecycle.is_replaced() => {
            step.answer(takeover::to_user::REPLACED)
        }
        Prompt::Input(cause) => record.outdate(cause.clone(), facts),
        Prompt::Continuation => {}
    }
}

/// A command that rotate answers leaves a running turn as it is.
fn typed_command(record: &mut Record, command: &Command, records: &mut Records, step: &mut Step) {
    front::come_to_front(&mut record.work, step);
    let attempts = &mut record.switch.attempts;
    // A host that swaps by a tool has already been told to replace the context.
    let is_too_late = attempts.has_ordered_swap() && swap::is_by_tool(&record.work.session, step.facts);
    // A clear would wipe any command's answer from the screen, but a swap does not.
    if !attempts.is_swapping() || (command.calls_off_swap() && !is_too_late) {
        attempts.stop(Obstacle::UserActivity);
    }
    commands::run(command, record, records, step);
    // After a clear, any command takes the place of rotate's own first prompt.
    if command.starts_turn() || record.switch.streak.expects_own_prompt() {
        record.work.note.request.move_past_prompt();
        note_who_typed(record, false, records);
    } else {
        record.work.session.lifecycle.user_typed();
    }
}

fn typed_prompt(record: &mut Record, cause: Cause, has_kickoff_text: bool, records: &mut Records, step: &mut Step) {
    front::come_to_front(&mut record.work, step);
    record.outdate(cause, step.facts);
    receive::receive_handover(record, records, step);
    note_who_typed(record, has_kickoff_text, records);
    record.work.note.request.user_prompted();
    notice::at_prompt(&mut record.watch(), step);
    record.work.note.request.start_turn();
}

/// A typed prompt shows that the user is there, unless it is the one that rotate sent to start this session off.
fn note_who_typed(record: &mut Record, has_kickoff_text: bool, records: &Records) {
    let is_rotates_own =
        record.switch.streak.expects_own_prompt() && (has_kickoff_text || was_started_with_objective(record, records));
    let then = record.switch.streak.see_prompt(is_rotates_own);
    record.work.session.lifecycle.user_typed();
    // In autopilot, a fresh session that is told to wait can do so only by declaring the task complete.
    record.switch.autopilot.request_completion(then == Some(AfterRotation::Wait));
}

/// A session may be started with the user's objective, in place of rotate's own prompt.
fn was_started_with_objective(record: &Record, records: &Records) -> bool {
    let earlier = record.work.chain.previous.as_ref().and_then(|source| records.get(source)?.into_record());
    earlier.is_some_and(|earlier| {
        earlier.switch.attempts.latest().is_some_and(Attempt::sets_objective)
            && earlier.handover().is_some_and(|handover| handover.carry_over().objective.is_some())
    })
}
