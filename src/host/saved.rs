//! The sessions that the hosts keep on disk, whether or not rotate ever saw them.

use std::ops::Deref;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::adapter::Host;
use super::history::{HistoryReader, Reading};
use super::repair::{Repairer, SessionFiles};
use crate::handover::RecoveredSession;
use crate::rotation::{Millis, SessionId};

/// One host's store of sessions.
pub trait Archive: Host + HistoryReader + Repairer {
    /// Each session with the place of its log, which may be missing.
    fn logs(&self) -> Vec<(SessionId, PathBuf)>;
    /// The folder in which the session was started.
    fn folder(&self, saved: &Saved) -> Option<PathBuf>;
    /// Adds what the log does not hold, such as checkpoints and the mode.
    fn salvage(&self, saved: &Saved, recovered: &mut RecoveredSession);

    /// The sessions in an index that outlasts their logs.
    fn indexed(&self) -> Vec<Indexed> {
        Vec::new()
    }

    /// Reads a session's history from that index, and says whether it was there.
    fn read_index(&self, _id: &SessionId, _reading: &mut Reading, _remains: &mut RecoveredSession) -> Result<bool> {
        Ok(false)
    }
}

pub struct Indexed {
    pub saved: Saved,
    pub folder: Option<PathBuf>,
    pub last_active: Option<Millis>,
}

/// A session's files, with the host that can read them.
#[derive(Clone)]
pub struct Saved {
    pub host: &'static dyn Archive,
    files: SessionFiles,
}

impl Saved {
    pub fn new(host: &'static dyn Archive, id: SessionId, transcript: PathBuf) -> Self {
        Self { host, files: SessionFiles { id, transcript } }
    }
}

impl Deref for Saved {
    type Target = SessionFiles;

    fn deref(&self) -> &SessionFiles {
        &self.files
    }
}

/// A plan or a summary, as the agent or the host saved it.
pub fn read_note(path: &Path) -> Option<String> {
    crate::text::decode(&crate::sys::files::read(path, 16_000_000).ok()?).ok()
}
