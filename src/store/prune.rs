//! Carries out the retention rules. The search needs no lock; it is taken briefly for each record that changes.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{Store, envelope, handover_file};
use crate::rotation::{DAY, Millis, Session, expired_handovers, is_forgettable};
use crate::sys::files;

const RELAUNCH_LIFE: Millis = 60 * 1000;
/// An agent may still have been told where a cut message is.
const UNUSED_WORDS_LIFE: Millis = 7 * DAY;
const SWEEP_EVERY: Millis = DAY;
const LONGEST_STEP: Millis = 7 * SWEEP_EVERY;

#[derive(Serialize, Deserialize)]
struct Sweep {
    at: Millis,
    /// The time by which age is judged. It follows the clock by [`LONGEST_STEP`] a sweep at most, so that a clock
    /// which jumps ahead does not make every waiting handover expire.
    trusted: Millis,
}

impl envelope::Record for Sweep {}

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
        own.retain(|session| session.has_handover_of(project));
        let expired = expired_handovers(own, keep_delivered, now);
        for mut session in expired.into_iter().filter(|session| !self.is_on_its_way(session)) {
            let (file, text) = (session.handover_path(), session.handover().map(|kept| kept.content().text.clone()));
            let writer = self.lock()?;
            if self.session(&session.id)?.as_ref() != Some(&session) {
                continue;
            }
            session.leg.handover = None;
            match session.id.leg() {
                Some(_) => files::remove(&self.session_file(&session.id))?,
                None => writer.save(&session)?,
            }
            self.index_entries(project, &session.id).iter().try_for_each(|entry| files::remove(entry))?;
            drop(writer);
            handover_file::remove_unchanged(&file, &text.unwrap_or_default());
        }
        Ok(())
    }

    /// Whether the session's handover counts as delivered, but some of it may not have reached the new session.
    fn is_on_its_way(&self, session: &Session) -> bool {
        session.handover().and_then(|handover| handover.delivered_to()).is_some_and(|taker| {
            self.receipt_files(taker).next().is_some()
                || self.readable_session(taker).is_some_and(|taker| taker.inbox.holds_text())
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
        for id in self.record_ids().filter(|id| is_old(&self.session_file(id))) {
            match self.session(&id).ok().flatten().map(|session| session.leg.handover) {
                Some(Some(handover)) => drop(projects.insert(handover.content().project.clone())),
                Some(None) => self.remove_if_still(is_old, &self.session_file(&id))?,
                None => {}
            }
        }
        // Delivered handovers are left alone here: their limit is a setting of each project.
        projects.iter().try_for_each(|project| self.prune_handovers(project, usize::MAX, now))?;
        let others = ["seats", "receipts", "failures", "extensions", "models"]
            .into_iter()
            .flat_map(|name| files::entries(&self.root.join(name)));
        others.filter(|file| is_old(file)).try_for_each(|file| self.remove_if_still(is_old, &file))?;
        // A chain that goes on names a new file at each leg in which the user typed, so most are soon unused.
        let is_stale = |path: &Path| files::modified(path).is_some_and(|used| now - used > UNUSED_WORDS_LIFE);
        for file in self.unused_words(is_stale).into_iter().chain(self.unused_log_entries(is_stale)) {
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
