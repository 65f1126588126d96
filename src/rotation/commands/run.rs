//! Carries out a typed command.

use super::actions::Command;
use super::{answers, export, log, savings, search, show, status};
use crate::rotation::base::{Cause, Errand, Facts, Session, Step, Task, Verdict};
use crate::rotation::chain::{Pins, wording as pins};
use crate::rotation::guard::to_user::disabled;
use crate::rotation::note::Handover;
use crate::rotation::records::{Record, Records};
use crate::rotation::settings::{BUDGET_RANGE, Kind};
use crate::rotation::size::Band;
use crate::rotation::takeover::{self, choice, list, receive};
use crate::rotation::work::Work;

const LIST_LENGTH: usize = 20;

pub fn run(command: &Command, record: &mut Record, records: &mut Records, step: &mut Step) {
    let answer = match command {
        _ if command.must_be_typed() && may_not_be_typed(record.session(), step.facts) => answers::NOT_TYPED.into(),
        Command::Write { focus } => return write(focus, record, records, step),
        Command::Resume { choice } => match choice::resume(record, choice, records, step) {
            Ok(()) => return,
            Err(cause) => with_unreadable(takeover::to_user::cannot_resume(&cause), record, records),
        },
        Command::ResumeList => {
            let choices = list::make(record, LIST_LENGTH, records, step);
            with_unreadable(list::resume_list(&choices, step.facts.now), record, records)
        }
        Command::List => {
            let choices = list::make_whole(record, records, step);
            with_unreadable(list::resume_list(&choices, step.facts.now), record, records)
        }
        Command::Export { arguments } => match export::task(record, arguments, records, step) {
            Ok(task) => return send_on_errand(task, record, step),
            Err(cause) => export::not_exported(&cause),
        },
        Command::Config { arguments } => return send_on_errand(Task::Config(arguments.clone()), record, step),
        Command::Doctor => return send_on_errand(Task::Doctor, record, step),
        Command::Uninstall => return send_on_errand(Task::Uninstall, record, step),
        Command::LogSince { time } => return send_on_errand(Task::LogSince(time.clone()), record, step),
        Command::Log { choice, all } => log::answer(record, choice.as_deref(), *all, records, step.facts),
        Command::Show { choice, full } => show::run(record, choice.as_deref(), *full, records, step),
        Command::Search(request) => search::answer(record, request, records, step.facts),
        Command::Status => status::run(record, step),
        Command::Savings => savings::answer(record, step.facts),
        Command::Release => {
            record.work.session.lifecycle.release();
            record.work.note.request.withdraw_guards_request();
            answers::RELEASED.into()
        }
        Command::Drop => drop_handover(record).into(),
        Command::Pin { rule } => match record.work.chain.pins.pin_by_command(rule) {
            Ok(number) => pins::pinned(number, rule),
            Err(refusal) => pins::refused(&refusal),
        },
        Command::Unpin { choice } => unpin(&mut record.work.chain.pins, choice),
        Command::Budget { size } => budget(&mut record.work, size, step),
        Command::Off => {
            record.work.session.lifecycle.turn_off();
            record.work.note.request.finish();
            // Whichever band the context is in later, its notice is due.
            record.watch().see_band(Band::Quiet);
            answers::TURNED_OFF.into()
        }
        Command::On => {
            record.work.session.lifecycle.turn_on();
            answers::TURNED_ON.into()
        }
        Command::Help => answers::help(&Command::help()),
        Command::Unknown { meant: Some(usage) } => answers::did_you_mean(usage),
        Command::Unknown { meant: None } => format!("{} {}", answers::NO_SUCH_ACTION, answers::help(&Command::help())),
    };
    step.answer(answer);
}

pub fn run_while_disabled(command: &Command, record: &mut Record, records: &mut Records, step: &mut Step) {
    if command.is_for_setup() {
        run(command, record, records, step);
    } else {
        step.answer(disabled(step.facts.settings));
    }
}

fn may_not_be_typed(session: &Session, facts: Facts) -> bool {
    facts.transcript.is_stop_hooks_prompt(session) || facts.transcript.has_scheduled_command(session)
}

/// It is run where the host was started, since the session's settings are that folder's.
fn send_on_errand(task: Task, record: &Record, step: &mut Step) {
    step.reply.verdict = Some(Verdict::Errand(Errand { folder: record.session().start_folder(), task }));
}

fn write(focus: &str, record: &mut Record, records: &mut Records, step: &mut Step) {
    record.outdate_quietly(Cause::Prompt, step.facts);
    receive::receive_handover(record, records, step);
    let first_word = focus.split(|sign: char| !sign.is_alphanumeric()).next().unwrap_or_default();
    record.work.note.request.command(first_word.eq_ignore_ascii_case("continue"));
    let destination = record.request_handover(step);
    let size = record.watch().measure(step);
    step.tell_agent(answers::write_now(size, &destination, focus));
}

/// Adds the handovers that this version cannot read, since the user may be looking for one of them.
fn with_unreadable(answer: String, record: &Record, records: &Records) -> String {
    match list::from_newer_version(&records.store.handovers_of_newer_version(&record.session().project)) {
        Some(line) => format!("{answer}\n{line}"),
        None => answer,
    }
}

fn drop_handover(record: &mut Record) -> &'static str {
    record.work.note.request.finish();
    if !record.work.note.handover.as_mut().is_some_and(Handover::drop_by_command) {
        return answers::NOTHING_TO_DROP;
    }
    record.guard.spend_hold_back();
    answers::DROPPED
}

fn unpin(all: &mut Pins, choice: &str) -> String {
    match choice.parse().ok().and_then(|number| all.unpin(number)) {
        Some(rule) => pins::unpinned(&rule, all.all()),
        None => pins::no_such_pin(all.all()),
    }
}

fn budget(Work { session, size, .. }: &mut Work, typed: &str, step: &Step) -> String {
    if typed.eq_ignore_ascii_case("default") {
        size.choose_budget(None);
    } else if !typed.is_empty() {
        match BUDGET_RANGE.parse(typed) {
            Ok(tokens) => size.choose_budget(Some(tokens)),
            Err(cause) => return answers::bad_budget(&cause),
        }
    }
    let budget = size.refresh_budget(session, step.facts);
    let mut answer = answers::budget(budget, size.chosen_budget(), step.facts.settings);
    if let Some(warning) = size.budget_warning(budget, session, step.facts) {
        size.note_told_too_small();
        answer += &format!("\nBut {warning}");
    }
    answer
}
