//! A session's start, the ends of its turns, and its own end.

use super::{rotating, to_user};
use crate::rotation::base::{Effect, ForegroundSession, Obstacle, Opening, Session, Step};
use crate::rotation::guard::stop;
use crate::rotation::records::{Record, Records};
use crate::rotation::switch::{clear, swap};
use crate::rotation::takeover::{fork, front, receive};
use crate::text::digest;

pub fn start(record: &mut Record, opening: Opening, records: &mut Records, step: &mut Step) {
    // Every hook entry that carries a part raises this event, and a prompt may overtake them all.
    if record.work.session.lifecycle.open() {
        front::find_earlier_session(record, opening, records, step);
    }
    if opening == Opening::Resume {
        swap::notice_if_unsaved(&record.switch, &mut record.work, step.facts);
    }
    // The host may have been ended in the middle of a swap.
    rotating::settle_swap(record, Obstacle::UserActivity, records, step);
    if opening == Opening::Fork {
        record.work.session.lineage.expect_copy();
        fork::start(&mut record.work, step.facts.event_time, records, step);
    }
    receive::receive_handover(record, records, step);
    front::come_to_front(&mut record.work, step);
    name_settings_faults(&mut record.work.session, step);
}

pub fn end_for_plan(record: &mut Record, step: &mut Step) {
    end(record, true, step);
    record.work.session.lineage.end(true);
}

pub fn end(record: &mut Record, may_clear: bool, step: &mut Step) {
    let facts = step.facts;
    record.work.session.lifecycle.end();
    record.work.session.lineage.end(false);
    record.switch.attempts.session_ended();
    record.inbox.discard_parts();
    // A session that was never used shows itself only now, and has to be noted as the one before the next. But a host
    // may report an end late, when the next is already in front. A time in the future means a clock was set back.
    let came_later = |front: ForegroundSession| front.since > facts.event_time && front.since <= facts.now;
    if may_clear && !facts.store.foreground(record.session()).is_some_and(came_later) {
        front::come_to_front(&mut record.work, step);
    }
}

pub fn stop(record: &mut Record, after_hold_back: bool, records: &mut Records, step: &mut Step) {
    let is_by_tool = swap::is_by_tool(record.session(), step.facts);
    // The tool that makes a swap ends the turn, and the host then starts another with the delivery.
    if is_by_tool && record.switch.attempts.has_ordered_swap() {
        return;
    }
    rotating::settle_swap(
        record,
        if is_by_tool { Obstacle::ToolNotCalled } else { Obstacle::NotSwapped },
        records,
        step,
    );
    record.inbox.discard_parts();
    name_settings_faults(&mut record.work.session, step);
    mention_slow_transcript(&mut record.work.session, step);
    clear::renew_if_waiting(&mut record.switch, &mut record.work, step);
    record.review(step);
    record.work.note.request.end_turn();
    let session = record.session().clone();
    stop::take_handover_from_reply(&mut record.watch(), |text| quotes_another_handover(text, &session, records), step);
    if !step.has_verdict() {
        stop::at_end_of_turn(&mut record.watch(), after_hold_back, step);
    }
    swap::tell_user(&mut record.work.session, None, step);
    clear::consider(&mut record.switch, &mut record.work, step);
}

fn quotes_another_handover(text: &str, session: &Session, records: &Records) -> bool {
    let mut others = records.handovers(&session.project).into_iter().filter(|other| !other.source.is_live(&session.id));
    others.any(|other| text.contains(other.content().text.trim()))
}

pub fn name_settings_faults(session: &mut Session, step: &mut Step) {
    let faults = &step.facts.settings.faults;
    let current = (!faults.is_empty()).then(|| digest(faults.concat().as_bytes()));
    if session.lifecycle.note_settings_faults(current) && !faults.is_empty() {
        let line = to_user::settings_faults(faults);
        step.tell_user(&line);
        step.effects.push(Effect::NoteFault(line));
    }
}

pub fn mention_slow_transcript(session: &mut Session, step: &mut Step) {
    let facts = step.facts;
    let Some(limit) = facts.host.quirks(session).slow_transcript_bytes else { return };
    let bytes = facts.transcript.bytes(session);
    if bytes > limit && session.lifecycle.note_slow_transcript() {
        step.tell_user(to_user::slow_transcript(bytes));
    }
}
