//! Which handover the user means in a shell.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::{current_project, up_to_date};
use crate::live_facts::LiveFacts;
use crate::rotation::takeover::list;
use crate::rotation::{
    Facts, HostProcess, Liveness, Millis, Parcel, Record, Records, Source, find_handover, row_number,
};
use crate::store::Store;
use crate::sys;

/// For this long, a handover that waits in a terminal which has been closed may still be the one that the user means.
const JUST_WRITTEN: Millis = 60 * 60 * 1000;
const CHOICES_SHOWN: usize = 10;

/// The rows of `rotate list`.
pub fn listed(project: &Path, records: &Records) -> Vec<Parcel> {
    list::resumable(project, sys::folders::mark(project).as_deref(), records)
}

/// The handover in this row of `rotate list`, or with this id. By default it is the newest one in the current worktree.
pub fn handover(live: &LiveFacts, choice: Option<&str>) -> Result<Parcel> {
    let parcel = match choice.map(|choice| (choice, row_number(choice))) {
        None => {
            let project = current_project()?;
            list::default_handover(listed(&project, &live.records()), &project).with_context(|| list::no_row(1, 0))?
        }
        Some((_, Some(number))) => {
            let listed = listed(&current_project()?, &live.records());
            let rows = listed.len();
            let row = number.checked_sub(1).and_then(|index| listed.into_iter().nth(index));
            row.with_context(|| list::no_row(number, rows))?
        }
        Some((id, None)) => by_id(live.store, id)?,
    };
    Ok(up_to_date(parcel, live))
}

/// Refuses the newest handover if the user, who has named none, may have meant another terminal's work.
pub fn ensure_no_guess(newest: &Parcel, records: &Records, facts: Facts) -> Result<()> {
    let project = current_project()?;
    let own = terminals(newest, records);
    // Only `rotate recover` makes such a one, so the user has chosen it.
    if own.is_empty() && newest.is_rebuilt() {
        return Ok(());
    }
    let is_own = |process: &HostProcess| own.iter().any(|own| own.is_same_as(process));
    let is_open = |process: &HostProcess| facts.host.liveness(process) != Liveness::Ended;
    let is_rival = |other: &Parcel| {
        let theirs = terminals(other, records);
        let is_apart = other.source.without_leg() != newest.source.without_leg() && !theirs.iter().any(is_own);
        is_apart && other.is_of(&project) && (theirs.iter().any(is_open) || has_just_stopped(other, records, facts.now))
    };
    let works_elsewhere = |(record, _): &(Record, Millis)| {
        let other = record.session();
        other.project == project
            && facts.liveness_of(other) != Liveness::Ended
            && !other.process.as_ref().is_some_and(is_own)
            && facts.transcript.usage(other).is_some()
    };
    let mut listed = listed(&project, records);
    let may_be_anothers =
        !newest.is_of(&project) || records.store.recent_sessions(&project).iter().any(works_elsewhere);
    let is_guess = listed.iter().any(is_rival) || (own.iter().any(is_open) && may_be_anothers);
    listed.truncate(CHOICES_SHOWN);
    ensure!(
        !is_guess,
        "the newest handover may be another terminal's, so name the one to export: rotate export ID\n{}",
        list::numbered(&list::in_chains(listed, facts), facts.now).trim_end()
    );
    Ok(())
}

/// The host processes that have written or taken the handover.
fn terminals(parcel: &Parcel, records: &Records) -> Vec<HostProcess> {
    let taker = parcel.handover.delivered_to().and_then(|id| records.session(id)?.work.session.process);
    parcel.handover.seen_in().iter().cloned().chain(taker).collect()
}

/// Whether the handover is recent, and no later one has continued it.
fn has_just_stopped(parcel: &Parcel, records: &Records, now: Millis) -> bool {
    let taker = parcel.handover.delivered_to().and_then(|id| records.session(id));
    let was_continued = taker.is_some_and(|taker| {
        taker.handover().is_some() || taker.session().previous_leg().is_some_and(|leg| leg != parcel.source)
    });
    !was_continued && now - parcel.content().written.at < JUST_WRITTEN
}

fn by_id(store: &Store, prefix: &str) -> Result<Parcel> {
    // A present leg that has no handover yet gets no number, so a bare id means the leg before it.
    let present_leg = |source: &Source| Some(store.readable(source)?.parcel()?.leg());
    let source = find_handover(&Vec::from_iter(store.sources()), prefix, present_leg)?;
    let parcel = store.stored(&source)?.and_then(|stored| stored.parcel());
    parcel.with_context(|| format!("session {} has no handover", source.without_leg().label()))
}
