//! Changes to several records, which take effect together or not at all.
//!
//! The new files are first written in `staged/`, so a full disk fails before anything has changed. Renaming that folder
//! to `committed/` makes the change final. The files are then moved into place; after a kill, the next writer does
//! that.

use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::envelope::{self, Storable};
use super::{Store, Writer};
use crate::paths;
use crate::rotation::{ForegroundSession, Session, SessionId, Stored};
use crate::sys::files;

const STAGED: &str = "staged";
const COMMITTED: &str = "committed";
/// Stands for the slash in a staged file's name.
const SEPARATOR: &str = "+";

pub struct Batch<'a> {
    pub(super) store: &'a Store,
    is_empty: bool,
}

impl Writer<'_> {
    pub fn batch(&self) -> Batch<'_> {
        Batch { store: self.store, is_empty: true }
    }

    pub fn save(&self, stored: &Stored) -> Result<()> {
        let mut batch = self.batch();
        batch.save(stored)?;
        batch.commit()
    }

    pub(super) fn put(&self, path: &Path, record: &impl Storable) -> Result<()> {
        let mut batch = self.batch();
        batch.put(path, record)?;
        batch.commit()
    }
}

impl Batch<'_> {
    pub fn save(&mut self, stored: &Stored) -> Result<()> {
        // The index comes first: an extra entry does no harm, but a missing one would hide a handover.
        if let Some(handover) = stored.handover() {
            let indexed = self.store.index(&stored.source(), Some(handover), &handover.content().project);
            indexed.with_context(|| cannot_write(&self.store.root.join("projects")))?;
        }
        self.put(&self.store.file_of(&stored.source()), stored)
    }

    pub fn set_foreground(&mut self, session: &Session, front: &ForegroundSession) -> Result<()> {
        let Some(process) = &session.process else { return Ok(()) };
        self.put(&self.store.foreground_file(&session.host, process), front)
    }

    /// The caller locks the receipt after the commit, because Windows renames no folder that holds an open file.
    pub fn add_receipt(&mut self, session: &SessionId) -> Result<PathBuf> {
        let path = self.store.new_receipt_file(session);
        self.stage(&path).and_then(|staged| files::append(&staged)).with_context(|| cannot_write(&path))?;
        Ok(path)
    }

    pub(super) fn put(&mut self, path: &Path, record: &impl Storable) -> Result<()> {
        self.stage(path)
            .and_then(|staged| files::write_durably(&staged, &envelope::encode(record)?))
            .with_context(|| cannot_write(path))
    }

    pub fn commit(self) -> Result<()> {
        if self.is_empty {
            return Ok(());
        }
        let committed = self.store.root.join(COMMITTED);
        // Anything still at that path would make the rename fail.
        self.store.finish_batch()?;
        files::rename(&self.store.root.join(STAGED), &committed).with_context(|| cannot_write(&committed))?;
        // The change is final from here on, so a failure must not keep the reply back.
        if let Err(error) = self.store.finish_batch() {
            self.store.note_fault(&format!("{error:#}"));
        }
        Ok(())
    }

    /// Returns the staged file's path. It fails now if the file could not be moved to `path` later.
    fn stage(&mut self, path: &Path) -> io::Result<PathBuf> {
        let staged = self.store.root.join(STAGED);
        if std::mem::take(&mut self.is_empty) {
            files::remove(&staged)?;
        }
        files::make_parent(path)?;
        if !files::can_create(path) {
            return Err(io::ErrorKind::PermissionDenied.into());
        }
        let name = path.strip_prefix(&self.store.root).map_err(io::Error::other)?;
        Ok(staged.join(name.to_string_lossy().replace(std::path::is_separator, SEPARATOR)))
    }
}

impl Store {
    /// Whether a committed change has not reached all its records yet.
    pub fn has_unfinished_batch(&self) -> bool {
        self.root.join(COMMITTED).symlink_metadata().is_ok()
    }

    /// Only for the holder of the lock.
    pub(super) fn finish_batch(&self) -> Result<()> {
        let committed = self.root.join(COMMITTED);
        let Ok(metadata) = committed.symlink_metadata() else { return Ok(()) };
        let mut waiting: Vec<_> = if metadata.is_dir() { files::entries(&committed).collect() } else { Vec::new() };
        // In this order, whoever sees a session's new record also sees its receipt, and that it is in front.
        waiting.sort();
        for file in waiting {
            let path = self.root.join(paths::file_name(&file).replace(SEPARATOR, "/"));
            files::move_over(&file, &path).with_context(|| cannot_write(&path))?;
        }
        files::remove(&committed).with_context(|| format!("cannot remove {}", committed.display()))
    }
}

fn cannot_write(path: &Path) -> String {
    format!("cannot write {}", path.display())
}
