//! Which handover the user means in a shell.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{current_project, up_to_date};
use crate::live_facts::LiveFacts;
use crate::rotation::messages::list;
use crate::rotation::{
    Facts, HostProcess, Liveness, Millis, Session, SessionId, default_handover, find_handover, resumable, row_number,
};
use crate::store::Store;
use crate::sys;

/// For this long, a handover that waits in a terminal which has been closed may still be the one that the user means.
const JUST_WRITTEN: Millis = 60 * 60 * 1000;
const CHOICES_SHOWN: usize = 10;

/// The record that holds the handover in this row of `rotate list`, or with this id. By default it is the newest one in
/// the current worktree.
pub fn handover(store: &Store, choice: Option<&str>) -> Result<Session> {
    let live = LiveFacts::new(store, None);
    let listed = |project: &Path| resumable(project, sys::folders::mark(project).as_deref(), &live);
    let session = match choice.map(|choice| (choice, row_number(choice))) {
        None => {
            let project = current_project()?;
            default_handover(listed(&project), &project).with_context(|| list::no_row(1, 0))?
        }
        Some((_, Some(number))) => {
            let listed = listed(&current_project()?);
            let rows = listed.len();
            let row = number.checked_sub(1).and_then(|index| listed.into_iter().nth(index));
            row.with_context(|| list::no_row(number, rows))?
        }
        Some((id, None)) => by_id(store, id)?,
    };
    Ok(up_to_date(session, live.facts()))
}

/// Refuses the newest handover if the user, who has named none, may have meant another terminal's work.
pub fn ensure_no_guess(newest: &Session, facts: Facts) -> Result<()> {
    let project = current_project()?;
    let own = terminals(newest, facts);
    // Only `rotate recover` makes such a one, so the user has chosen it.
    if own.is_empty() && newest.id.is_reconstruction() {
        return Ok(());
    }
    let is_own = |process: &HostProcess| own.iter().any(|own| own.is_same_as(process));
    let is_open = |process: &HostProcess| facts.host.liveness(process) != Liveness::Ended;
    let is_rival = |other: &Session| {
        let theirs = terminals(other, facts);
        let is_apart = other.id.session() != newest.id.session() && !theirs.iter().any(is_own);
        is_apart && other.has_handover_of(&project) && (theirs.iter().any(is_open) || has_just_stopped(other, facts))
    };
    let works_elsewhere = |(other, _): &(Session, Millis)| {
        other.project == project
            && facts.liveness_of(other) != Liveness::Ended
            && !other.process.as_ref().is_some_and(is_own)
            && facts.transcript.usage(other).is_some()
    };
    let mut listed = resumable(&project, sys::folders::mark(&project).as_deref(), facts.store);
    let may_be_anothers =
        !newest.has_handover_of(&project) || facts.store.recent_sessions(&project).iter().any(works_elsewhere);
    let is_guess = listed.iter().any(is_rival) || (own.iter().any(is_open) && may_be_anothers);
    listed.truncate(CHOICES_SHOWN);
    ensure!(
        !is_guess,
        "the newest handover may be another terminal's, so name the one to export: rotate export ID\n{}",
        list::numbered(&listed, facts.now).trim_end()
    );
    Ok(())
}

/// The host processes that have written or taken the session's handover.
fn terminals(session: &Session, facts: Facts) -> Vec<HostProcess> {
    let Some(handover) = session.handover() else { return Vec::new() };
    let taker = handover.delivered_to().and_then(|id| facts.store.session(id)?.process);
    handover.seen_in().iter().cloned().chain(taker).collect()
}

/// Whether its handover is recent, and no later one has continued it.
fn has_just_stopped(session: &Session, facts: Facts) -> bool {
    let Some(handover) = session.handover() else { return false };
    let taker = handover.delivered_to().and_then(|id| facts.store.session(id));
    let was_continued = taker
        .is_some_and(|taker| taker.handover().is_some() || taker.previous_leg().is_some_and(|leg| leg != session.id));
    !was_continued && facts.now - handover.content().written.at < JUST_WRITTEN
}

fn by_id(store: &Store, prefix: &str) -> Result<Session> {
    // A present leg that has no handover yet gets no number, so a bare id means the leg before it.
    let current_leg = |id: &SessionId| {
        store
            .readable_session(id)
            .filter(|session| session.handover().is_some())
            .map(|session| session.leg.origin.number())
    };
    let id = find_handover(&Vec::from_iter(store.record_ids()), prefix, current_leg)?;
    let session = store.session(&id)?.filter(|session| session.handover().is_some());
    session.with_context(|| format!("session {} has no handover", id.short()))
}
