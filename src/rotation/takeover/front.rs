//! Which session the user has open in a terminal. No payload links a session to the one before `/clear`; this does.

use std::cmp::Reverse;

use super::{list, to_user};
use crate::rotation::base::{Effect, Facts, ForegroundSession, Opening, Save, Session, Source, Step};
use crate::rotation::records::{Record, Records};
use crate::rotation::work::Work;

pub fn come_to_front(work: &mut Work, step: &mut Step) {
    let session = &work.session;
    if let (Some(handover), Some(process)) = (&mut work.note.handover, &session.process) {
        handover.note_seen_in(process);
    }
    if session.attendance.passes_handover_on()
        && step.facts.store.foreground(session).is_none_or(|front| front.session != session.id)
    {
        step.saves
            .push(Save::Foreground(ForegroundSession { session: session.id.clone(), since: step.facts.event_time }));
    }
}

/// For hosts that first show a session with its first prompt.
pub fn infer_opening(session: &Session, facts: Facts) -> Opening {
    if facts.transcript.usage(session).is_some() {
        Opening::Resume
    } else if facts.store.foreground(session).is_some() {
        Opening::Clear
    } else {
        Opening::Launch
    }
}

/// Links a new session to the one that was cleared for it, or else tells the user of a handover that waits.
pub fn find_earlier_session(record: &mut Record, opening: Opening, records: &mut Records, step: &mut Step) {
    let session = &mut record.work.session;
    if !matches!(opening, Opening::Launch | Opening::Clear) {
        return;
    }
    if !session.attendance.looks_for_handover(opening == Opening::Clear) {
        return step.effects.push(Effect::Prune);
    }
    let front = if opening == Opening::Clear { step.facts.store.foreground(session) } else { None };
    let earlier_id = front.map(|front| front.session).filter(|id| *id != session.id);
    if let Some(earlier) = earlier_id.as_ref().and_then(|id| records.session(id)) {
        session.lifecycle.note_settings_faults(earlier.session().lifecycle.warnings().settings.clone());
        record.inbox.expect_from(earlier.work.session.id);
        record.last_list = earlier.last_list;
        return;
    }
    // This is a fresh launch, or it follows a session that no hook saw in use, such as one that was just resumed.
    if let Some(earlier) = earlier_id.map(Source::Live)
        && records.store.handovers_of_newer_version(&session.project).contains(&earlier)
        && let Some(line) = list::from_newer_version(&[earlier])
    {
        step.tell_user(to_user::not_delivered(&line));
    }
    announce_waiting_handover(session, records, step);
    step.effects.push(Effect::Prune);
}

/// Tells a fresh launch of the newest handover that has become ready in this worktree since the last launch. Another
/// worktree has another task, and its own next launch hears of it.
fn announce_waiting_handover(session: &Session, records: &mut Records, step: &mut Step) {
    let mut waiting = records.store.new_handovers(&session.project);
    waiting.sort_by_key(|parcel| Reverse(parcel.content().written.at));
    let mut has_told = false;
    for parcel in waiting {
        let Some(mut stored) = records.get(&parcel.source) else { continue };
        if !has_told
            && let Some(handover) = stored.clone().reviewed(step.facts).handover().filter(|handover| handover.is_news())
        {
            step.tell_user(to_user::waiting(&parcel.source, handover, step.facts.now));
            has_told = true;
        }
        if let Some(handover) = stored.handover_mut().filter(|handover| handover.is_news()) {
            handover.announce();
            records.save(stored);
        }
    }
}
