//! The sessions that the hosts keep on disk, whether or not rotate ever saw them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::Host;
use super::history::Reading;
use crate::handover::Remains;
use crate::rotation::{Millis, SessionId, find_by_prefix};

/// One host's store of sessions.
pub trait Archive {
    /// Each session with the place of its log, which may be missing.
    fn logs(&self) -> Vec<(SessionId, PathBuf)>;
    /// The folder in which the session was started.
    fn folder(&self, saved: &Saved) -> Option<PathBuf>;
    /// Adds what the history readers do not see.
    fn salvage(&self, saved: &Saved, remains: &mut Remains);

    /// The sessions in an index that outlasts their logs.
    fn indexed(&self) -> Vec<Indexed> {
        Vec::new()
    }

    /// Reads a session's history from that index, and says whether it was there.
    fn read_index(&self, _id: &SessionId, _reading: &mut Reading, _remains: &mut Remains) -> Result<bool> {
        Ok(false)
    }
}

pub struct Indexed {
    pub saved: Saved,
    pub folder: Option<PathBuf>,
    pub last_active: Option<Millis>,
}

#[derive(Clone)]
pub struct Saved {
    pub host: &'static dyn Host,
    pub id: SessionId,
    pub transcript: PathBuf,
}

pub fn all() -> Vec<Saved> {
    let of = |host: &'static dyn Host| {
        host.archive().logs().into_iter().map(move |(id, transcript)| Saved { host, id, transcript })
    };
    super::ALL.into_iter().flat_map(of).collect()
}

/// The session with this id, or this unique start of one.
pub fn find(prefix: &str) -> Result<Saved> {
    let mut all = all();
    let id = find_by_prefix(all.iter().map(|saved| saved.id.clone()), prefix)?;
    all.retain(|saved| saved.id == id);
    Ok(all.swap_remove(0))
}

/// A plan or a summary, as the agent or the host saved it.
pub fn read_note(path: &Path) -> Option<String> {
    crate::text::decode(&crate::sys::files::read(path, 16_000_000).ok()?).ok()
}
