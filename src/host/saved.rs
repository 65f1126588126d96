//! The sessions that the hosts keep on disk, whether or not rotate ever saw them.

use std::path::PathBuf;

use anyhow::Result;

use super::Host;
use crate::rotation::{SessionId, find_by_prefix};

/// One host's store of sessions.
pub trait Archive {
    /// Each session with the place of its log, which may be missing.
    fn logs(&self) -> Vec<(SessionId, PathBuf)>;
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
