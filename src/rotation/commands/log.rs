//! `/rotate log`, and which chain it shows.

use std::path::Path;

use super::chain_log::{ChainLog, stored_entries};
use super::log_text;
use crate::rotation::base::{Facts, Place, SessionId, find_session};
use crate::rotation::records::{Record, Records};

pub fn answer(record: &Record, choice: Option<&str>, all: bool, records: &Records, facts: Facts) -> String {
    let project = &record.session().project;
    let last = match choice {
        Some(choice) => {
            match find_session(recent(project, records).into_iter().map(|other| other.work.session.id), choice) {
                Ok(id) => records.session(&id).map(|named| end_of_chain(named, records, facts)),
                Err(error) => return log_text::no_such_session(&error.to_string()),
            }
        }
        None if has_worked(record, facts) => Some(record.clone()),
        // Someone who has just opened the host wants to know what happened before.
        None => latest_chain(project, records, facts),
    };
    match last {
        Some(last) => text(&ChainLog::up_to(last, records, facts), all, Place::Host, records, facts),
        None => log_text::NO_WORK.into(),
    }
}

/// The log as the user reads it. After a session that never rotated, it names the project's latest chain that did.
pub fn text(log: &ChainLog, all: bool, place: Place, records: &Records, facts: Facts) -> String {
    let recent = if log.legs.len() == 1 { recent(&log.project, records) } else { Vec::new() };
    let other = recent.iter().find(|record| !record.work.chain.log.is_empty());
    log_text::text(log, all, other.map(|record| &record.session().id), place, &facts.host.time_zone())
}

pub fn has_worked(record: &Record, facts: Facts) -> bool {
    let has_taken_over = !record.work.chain.log.is_empty() || record.work.chain.previous.is_some();
    has_taken_over || record.handover().is_some() || facts.transcript.usage(record.session()).is_some()
}

fn recent(project: &Path, records: &Records) -> Vec<Record> {
    records.store.recent_sessions(project).into_iter().map(|(record, _)| record).collect()
}

/// The last session of the chain that has worked most recently in this worktree, or else in another of the repository's.
pub fn latest_chain(project: &Path, records: &Records, facts: Facts) -> Option<Record> {
    let mut recent = recent(project, records);
    recent.sort_by_key(|record| record.session().project != project);
    Some(end_of_chain(recent.into_iter().find(|record| has_worked(record, facts))?, records, facts))
}

/// The session in which this one's work went on last. Where the chain has branched, it is the latest branch.
pub fn end_of_chain(mut last: Record, records: &Records, facts: Facts) -> Record {
    let mut others = recent(&last.session().project, records);
    loop {
        let id = last.session().id.clone();
        let passed = sessions_before(&last, facts);
        others.retain(|other| other.session().id != id && !passed.contains(&other.session().id));
        match others.iter().find(|other| sessions_before(other, facts).contains(&id)) {
            Some(later) => last = later.clone(),
            None => return last,
        }
    }
}

fn sessions_before(record: &Record, facts: Facts) -> Vec<SessionId> {
    stored_entries(record, facts).into_iter().flatten().map(|entry| entry.session).collect()
}
