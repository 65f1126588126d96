//! Carries out the retention rules.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Writer, workspace};
use crate::rotation::{Millis, expired_handovers, is_forgettable};
use crate::sys::files;

const RELAUNCH_LIFE: Millis = 60 * 1000;
const SWEEP_EVERY: Millis = 24 * 60 * 60 * 1000;

impl Writer<'_> {
    pub fn prune(&self, project: &Path, keep_delivered: usize, now: Millis) -> Result<()> {
        for mut session in expired_handovers(self.store.handovers(project), keep_delivered, now) {
            workspace::remove_unchanged(&session);
            session.handover = None;
            self.save(&session)?;
            fs::remove_file(self.store.index_folder(project).join(session.id.to_string()))?;
        }
        // Only a killed job leaves one of these, and it may hold secrets.
        let is_left_over = |path: &PathBuf| files::modified(path).is_some_and(|written| now - written > RELAUNCH_LIFE);
        files::entries(&self.store.relaunch_folder()).filter(is_left_over).try_for_each(fs::remove_file)?;
        self.sweep(now)
    }

    /// Once a day, removes old records that hold no handover.
    fn sweep(&self, now: Millis) -> Result<()> {
        let stamp = self.store.root.join("swept");
        if files::modified(&stamp).is_some_and(|last| (0..SWEEP_EVERY).contains(&(now - last))) {
            return Ok(());
        }
        files::replace(&stamp, b"", files::PRIVATE)?;
        let is_old = |path: &Path| files::modified(path).is_some_and(|changed| is_forgettable(changed, now));
        for id in self.store.session_ids().filter(|id| is_old(&self.store.session_file(id))) {
            if self.store.session(&id).is_ok_and(|session| session.is_some_and(|session| session.handover.is_none())) {
                fs::remove_file(self.store.session_file(&id))?;
            }
        }
        files::entries(&self.store.root.join("seats")).filter(|seat| is_old(seat)).try_for_each(fs::remove_file)?;
        Ok(())
    }
}
