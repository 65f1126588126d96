//! Carries out the retention rules. The search needs no lock; it is taken briefly for each record that changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::shelf::unused_on_shelf;
use super::{Store, envelope, handover_file};
use crate::rotation::takeover::retention::{expired_handovers, is_forgettable};
use crate::rotation::{DAY, Millis, Parcel, ShelfKind, Stored};
use crate::sys::files;

const RELAUNCH_LIFE: Millis = 60 * 1000;
/// A file on the shelf is written before the record that names it, so a new one is never taken for unused.
const UNUSED_LIFE: Millis = 7 * DAY;
const SWEEP_EVERY: Millis = DAY;
const LONGEST_STEP: Millis = 7 * SWEEP_EVERY;

#[derive(Serialize, Deserialize)]
struct Sweep {
    at: Millis,
    /// The time by which age is judged. It follows the clock by [`LONGEST_STEP`] a sweep at most, so that a clock
    /// which jumps ahead does not make every waiting handover expire.
    trusted: Millis,
}

impl envelope::Storable for Sweep {}

pub fn prune(store: &Store, project: &Path, keep_delivered: usize, now: Millis) -> Result<()> {
    let trusted = sweep(store, now)?;
    prune_handovers(store, project, keep_delivered, trusted)?;
    // Only a killed job leaves one of these, and it may hold secrets.
    let is_left_over = |path: &PathBuf| files::modified(path).is_some_and(|written| now - written > RELAUNCH_LIFE);
    let mut left_over = files::entries(&store.relaunch_folder()).filter(is_left_over);
    Ok(left_over.try_for_each(|file| files::remove(&file))?)
}

fn prune_handovers(store: &Store, project: &Path, keep_delivered: usize, now: Millis) -> Result<()> {
    // Each worktree keeps its own, or a busy one would push out the others'.
    let mut own = store.handovers(project);
    own.retain(|parcel| parcel.is_of(project));
    for parcel in expired_handovers(own, keep_delivered, now).into_iter().filter(|parcel| !is_on_its_way(store, parcel))
    {
        let writer = store.lock()?;
        match store.stored(&parcel.source)?.filter(|stored| stored.handover() == Some(&parcel.handover)) {
            None => continue,
            Some(Stored::Parcel(_)) => files::remove(&store.file_of(&parcel.source))?,
            Some(Stored::Session(mut record)) => {
                record.work.note.handover = None;
                writer.save(&Stored::Session(record))?;
            }
        }
        store.index_entries(project, &parcel.source).iter().try_for_each(|entry| files::remove(entry))?;
        drop(writer);
        if let Some(file) = parcel.file() {
            handover_file::remove_unchanged(&file, &parcel.content().text);
        }
    }
    Ok(())
}

/// Whether the handover counts as delivered, but some of it may not have reached the new session.
fn is_on_its_way(store: &Store, parcel: &Parcel) -> bool {
    parcel.handover.delivered_to().is_some_and(|taker| {
        store.receipt_files(taker).next().is_some()
            || store.readable_record(taker).is_some_and(|taker| taker.inbox.holds_text())
    })
}

/// Once a day, removes what has grown old in any project. Returns the time by which to judge age.
fn sweep(store: &Store, now: Millis) -> Result<Millis> {
    let stamp = store.root.join("swept");
    let trusted = match envelope::load::<Sweep>(&stamp).ok().flatten() {
        Some(last) if (0..SWEEP_EVERY).contains(&now.saturating_sub(last.at)) => return Ok(last.trusted.min(now)),
        Some(last) => now.clamp(last.trusted, last.trusted.saturating_add(LONGEST_STEP)),
        None => now,
    };
    store.lock()?.put(&stamp, &Sweep { at: now, trusted })?;

    let now = trusted.min(now);
    let is_old = |path: &Path| files::modified(path).is_some_and(|changed| is_forgettable(changed, now));
    let mut projects = BTreeSet::new();
    for source in store.sources().filter(|source| is_old(&store.file_of(source))) {
        let Ok(stored) = store.stored(&source) else { continue };
        match stored.as_ref().and_then(Stored::handover) {
            Some(handover) => drop(projects.insert(handover.content().project.clone())),
            None => remove_if_still(store, is_old, &store.file_of(&source))?,
        }
    }
    // Delivered handovers are left alone here: their limit is a setting of each project.
    projects.iter().try_for_each(|project| prune_handovers(store, project, usize::MAX, now))?;
    let others = ["seats", "receipts", "failures", "extensions", "models"]
        .into_iter()
        .flat_map(|name| files::entries(&store.root.join(name)));
    others.filter(|file| is_old(file)).try_for_each(|file| remove_if_still(store, is_old, &file))?;
    let is_stale = |path: &Path| files::modified(path).is_some_and(|used| now - used > UNUSED_LIFE);
    for file in ShelfKind::ALL.into_iter().flat_map(|kind| unused_on_shelf(store, kind, is_stale)) {
        remove_if_still(store, is_stale, &file)?;
    }
    Ok(now)
}

/// Looks again under the lock, since a hook may have used the file meanwhile.
fn remove_if_still(store: &Store, is_old: impl Fn(&Path) -> bool, file: &Path) -> Result<()> {
    let _writer = store.lock()?;
    if is_old(file) {
        files::remove(file)?;
    }
    Ok(())
}
