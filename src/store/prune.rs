//! Carries out the retention rules. The search needs no lock; it is taken briefly for each record that changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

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

impl Store {
    pub fn prune(&self, project: &Path, keep_delivered: usize, now: Millis) -> Result<()> {
        let trusted = self.sweep(now)?;
        self.prune_handovers(project, keep_delivered, trusted)?;
        // Only a killed job leaves one of these, and it may hold secrets.
        let is_left_over = |path: &PathBuf| files::modified(path).is_some_and(|written| now - written > RELAUNCH_LIFE);
        let mut left_over = files::entries(&self.relaunch_folder()).filter(is_left_over);
        Ok(left_over.try_for_each(|file| files::remove(&file))?)
    }

    fn prune_handovers(&self, project: &Path, keep_delivered: usize, now: Millis) -> Result<()> {
        // Each worktree keeps its own, or a busy one would push out the others'.
        let mut own = self.handovers(project);
        own.retain(|parcel| parcel.is_of(project));
        for parcel in
            expired_handovers(own, keep_delivered, now).into_iter().filter(|parcel| !self.is_on_its_way(parcel))
        {
            let writer = self.lock()?;
            match self.stored(&parcel.source)?.filter(|stored| stored.handover() == Some(&parcel.handover)) {
                None => continue,
                Some(Stored::Parcel(_)) => files::remove(&self.file_of(&parcel.source))?,
                Some(Stored::Session(mut record)) => {
                    record.work.note.handover = None;
                    writer.save(&Stored::Session(record))?;
                }
            }
            self.index_entries(project, &parcel.source).iter().try_for_each(|entry| files::remove(entry))?;
            drop(writer);
            if let Some(file) = parcel.file() {
                handover_file::remove_unchanged(&file, &parcel.content().text);
            }
        }
        Ok(())
    }

    /// Whether the handover counts as delivered, but some of it may not have reached the new session.
    fn is_on_its_way(&self, parcel: &Parcel) -> bool {
        parcel.handover.delivered_to().is_some_and(|taker| {
            self.receipt_files(taker).next().is_some()
                || self.readable_record(taker).is_some_and(|taker| taker.inbox.holds_text())
        })
    }

    /// Once a day, removes what has grown old in any project. Returns the time by which to judge age.
    fn sweep(&self, now: Millis) -> Result<Millis> {
        let stamp = self.root.join("swept");
        let trusted = match envelope::load::<Sweep>(&stamp).ok().flatten() {
            Some(last) if (0..SWEEP_EVERY).contains(&now.saturating_sub(last.at)) => return Ok(last.trusted.min(now)),
            Some(last) => now.clamp(last.trusted, last.trusted.saturating_add(LONGEST_STEP)),
            None => now,
        };
        self.lock()?.put(&stamp, &Sweep { at: now, trusted })?;

        let now = trusted.min(now);
        let is_old = |path: &Path| files::modified(path).is_some_and(|changed| is_forgettable(changed, now));
        let mut projects = BTreeSet::new();
        for source in self.sources().filter(|source| is_old(&self.file_of(source))) {
            let Ok(stored) = self.stored(&source) else { continue };
            match stored.as_ref().and_then(Stored::handover) {
                Some(handover) => drop(projects.insert(handover.content().project.clone())),
                None => self.remove_if_still(is_old, &self.file_of(&source))?,
            }
        }
        // Delivered handovers are left alone here: their limit is a setting of each project.
        projects.iter().try_for_each(|project| self.prune_handovers(project, usize::MAX, now))?;
        let others = ["seats", "receipts", "failures", "extensions", "models"]
            .into_iter()
            .flat_map(|name| files::entries(&self.root.join(name)));
        others.filter(|file| is_old(file)).try_for_each(|file| self.remove_if_still(is_old, &file))?;
        let is_stale = |path: &Path| files::modified(path).is_some_and(|used| now - used > UNUSED_LIFE);
        for file in ShelfKind::ALL.into_iter().flat_map(|kind| self.unused_on_shelf(kind, is_stale)) {
            self.remove_if_still(is_stale, &file)?;
        }
        Ok(now)
    }

    /// Looks again under the lock, since a hook may have used the file meanwhile.
    fn remove_if_still(&self, is_old: impl Fn(&Path) -> bool, file: &Path) -> Result<()> {
        let _writer = self.lock()?;
        if is_old(file) {
            files::remove(file)?;
        }
        Ok(())
    }
}
