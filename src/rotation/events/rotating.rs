//! The reports of the shims and the job, and what a swap changes outside `switch/`.

use std::path::PathBuf;

use super::event::Prompt;
use crate::rotation::base::{HostProcess, Millis, Obstacle, Session, SessionId, Step};
use crate::rotation::delivery::Parcel;
use crate::rotation::guard::Guard;
use crate::rotation::records::{Record, Records};
use crate::rotation::switch::{AttemptStage, ClearerReport, SwapReport, clear, swap};

pub fn swap_report(record: &mut Record, report: &SwapReport, records: &mut Records, step: &mut Step) {
    let ended = swap::advance(&mut record.switch, &mut record.work, report, step);
    keep_ended_leg(record, ended, records);
}

pub fn settle_swap(record: &mut Record, if_not_made: Obstacle, records: &mut Records, step: &mut Step) {
    let ended = swap::settle(&mut record.switch, &mut record.work, if_not_made, step);
    keep_ended_leg(record, ended, records);
}

/// For a prompt on a host that sends the delivery as one. Returns whether this prompt is the delivery.
pub fn settle_swap_at_prompt(record: &mut Record, prompt: &Prompt, records: &mut Records, step: &mut Step) -> bool {
    let is_answered = matches!(prompt, Prompt::Command(command) if !command.starts_turn());
    if is_answered || !swap::is_by_tool(record.session(), step.facts) {
        return false;
    }
    if !record.switch.attempts.has_ordered_swap() {
        swap::notice_if_unsaved(&record.switch, &mut record.work, step.facts);
    } else if *prompt == Prompt::SwapDelivery {
        swap_report(record, &SwapReport::Done, records, step);
        return true;
    } else {
        // The delivery would have been the first prompt, so something has come between.
        settle_swap(record, Obstacle::NotSwapped, records, step);
    }
    false
}

fn keep_ended_leg(record: &mut Record, ended: Option<Parcel>, records: &mut Records) {
    if let Some(leg) = ended {
        record.guard = Guard::default();
        records.save(leg);
    }
}

/// `job` is `None` for the mod.
pub fn clearer_report(
    record: &mut Record,
    job: Option<&(Millis, HostProcess)>,
    report: &ClearerReport,
    records: &mut Records,
    step: &mut Step,
) {
    // The mod reports at the end of each turn. If a swap is still under way then, the user has pressed Esc.
    settle_swap(record, Obstacle::UserActivity, records, step);
    if !record.switch.attempts.admit_clearer(job) {
        return;
    }
    let is_delivered =
        record.switch.attempts.latest().is_some_and(|attempt| matches!(attempt.stage, AttemptStage::Delivered { .. }));
    if is_delivered && !successor_needs_prompt(record, records) {
        return;
    }
    let is_about_to_clear = clear::advance(&mut record.switch, &mut record.work, report, step);
    if is_about_to_clear && let ClearerReport::AboutToRespawn(id) = report {
        records.save(respawned(id, record.session()));
    }
    // A job can only flash its line in tmux's status line, so the next hook call says it again.
    clear::tell_of_failure(&mut record.switch, &record.work, job.is_none(), step);
}

fn successor_needs_prompt(record: &Record, records: &Records) -> bool {
    let successor = record.handover().and_then(|handover| records.session(handover.delivered_to()?));
    successor.is_some_and(|successor| {
        successor.switch.streak.expects_own_prompt() && !successor.session().lifecycle.has_ended()
    })
}

/// A respawned host is a new process, so nothing else would link its session to the earlier one.
fn respawned(id: &SessionId, earlier: &Session) -> Record {
    let mut successor = Record::new(Session::new(id.clone(), &earlier.host, earlier.project.clone(), PathBuf::new()));
    successor.work.session.lifecycle.open();
    successor.inbox.expect_from(earlier.id.clone());
    successor
}
