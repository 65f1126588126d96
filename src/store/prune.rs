//! Carries out the retention rules. The search needs no lock; it is taken briefly for each record that changes.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::index::Tray;
use super::shelf::unused_on_shelf;
use super::{Store, envelope, handover_file};
use crate::rotation::takeover::retention::{has_waited_too_long, is_forgettable, surplus_delivered};
use crate::rotation::{DAY, Millis, Parcel, ShelfKind, Stored};
use crate::sys::{child, files};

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

/// All that is quick to prune. What has grown old is left to [`sweep`], which this starts in the background once a day.
pub fn prune(store: &Store, worktree: &Path, keep_delivered: usize, now: Millis) -> Result<()> {
    start_sweep_if_due(store, now)?;
    sorted_out(store, Tray::New, worktree)?;
    // Each worktree keeps its own, or a busy one would push out the others'.
    if store.in_tray(Tray::Delivered, worktree).len() > keep_delivered {
        for parcel in surplus_delivered(sorted_out(store, Tray::Delivered, worktree)?, keep_delivered) {
            remove_handover(store, &parcel)?;
        }
    }
    // Only a killed job leaves one of these, and it may hold secrets.
    let is_left_over = |path: &PathBuf| files::modified(path).is_some_and(|written| now - written > RELAUNCH_LIFE);
    let mut left_over = files::entries(&store.relaunch_folder()).filter(is_left_over);
    Ok(left_over.try_for_each(|file| files::remove(&file))?)
}

/// Moves the entries that do not belong in this tray, and returns the handovers that do.
fn sorted_out(store: &Store, tray: Tray, worktree: &Path) -> Result<Vec<Parcel>> {
    let mut belonging = Vec::new();
    for source in store.in_tray(tray, worktree) {
        let Ok(stored) = store.stored(&source) else { continue };
        match stored.and_then(Stored::into_parcel).filter(|parcel| Tray::of(&parcel.handover, worktree) == tray) {
            Some(parcel) => belonging.push(parcel),
            None => {
                let _writer = store.lock()?;
                store.index(&source, store.stored(&source)?.as_ref().and_then(Stored::handover), worktree)?;
            }
        }
    }
    Ok(belonging)
}

fn remove_handover(store: &Store, parcel: &Parcel) -> Result<()> {
    if is_on_its_way(store, parcel) {
        return Ok(());
    }
    let writer = store.lock()?;
    match store.stored(&parcel.source)?.filter(|stored| stored.handover() == Some(&parcel.handover)) {
        None => return Ok(()),
        Some(Stored::Parcel(_)) => files::remove(&store.file_of(&parcel.source))?,
        Some(Stored::Session(mut record)) => {
            record.work.note.handover = None;
            writer.save(&Stored::Session(record))?;
        }
    }
    store.index(&parcel.source, None, &parcel.content().project)?;
    drop(writer);
    if let Some(file) = parcel.file() {
        handover_file::remove_unchanged(&file, &parcel.content().text);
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

fn stamp_file(store: &Store) -> PathBuf {
    store.root.join("swept")
}

fn start_sweep_if_due(store: &Store, now: Millis) -> Result<()> {
    let last = envelope::load::<Sweep>(&stamp_file(store)).ok().flatten();
    let trusted = match &last {
        Some(last) if (0..SWEEP_EVERY).contains(&now.saturating_sub(last.at)) => return Ok(()),
        Some(last) => now.clamp(last.trusted, last.trusted.saturating_add(LONGEST_STEP)),
        None => now,
    };
    store.lock()?.put(&stamp_file(store), &Sweep { at: now, trusted })?;
    // A new state folder holds nothing old.
    if last.is_some() { child::spawn_self(&["sweep"]) } else { Ok(()) }
}

/// Removes what has grown old in any project. It reads every record, so nobody should wait for it.
pub fn sweep(store: &Store, now: Millis) -> Result<()> {
    let Some(last) = envelope::load::<Sweep>(&stamp_file(store))? else { return Ok(()) };
    let now = last.trusted.min(now);
    let is_old = |path: &Path| files::modified(path).is_some_and(|changed| is_forgettable(changed, now));
    for source in store.sources() {
        let file = store.file_of(&source);
        match store.stored(&source).map(|stored| stored?.into_parcel()) {
            Ok(Some(parcel)) if has_waited_too_long(&parcel, now) => remove_handover(store, &parcel)?,
            Ok(None) if is_old(&file) => remove_if_still(store, is_old, &file)?,
            _ => {}
        }
    }
    let others = ["seats", "receipts", "failures", "extensions", "models"]
        .into_iter()
        .flat_map(|name| files::entries(&store.root.join(name)));
    others.filter(|file| is_old(file)).try_for_each(|file| remove_if_still(store, is_old, &file))?;
    let is_stale = |path: &Path| files::modified(path).is_some_and(|used| now - used > UNUSED_LIFE);
    for file in ShelfKind::ALL.into_iter().flat_map(|kind| unused_on_shelf(store, kind, is_stale)) {
        remove_if_still(store, is_stale, &file)?;
    }
    Ok(())
}

/// Looks again under the lock, since a hook may have used the file meanwhile.
fn remove_if_still(store: &Store, is_old: impl Fn(&Path) -> bool, file: &Path) -> Result<()> {
    let _writer = store.lock()?;
    if is_old(file) {
        files::remove(file)?;
    }
    Ok(())
}
