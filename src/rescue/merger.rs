//! What a merge needs to know of a host's rows and files.

use std::path::{Path, PathBuf};

use super::damage::Record;
use crate::rotation::SessionId;

pub trait Merger {
    fn role(&self, record: &Record) -> Role;
    /// The user's words, if this is a prompt that they typed.
    fn prompt(&self, record: &Record) -> Option<String>;
    /// The repository that the session worked in. `opening` is the first record of its log.
    fn repository(&self, transcript: &Path, opening: &Record) -> Repository;
    /// Whether the host itself manages a file, so that a merge must not copy it. The path is relative to the session's
    /// folder.
    fn is_hosts_own(&self, file: &Path) -> bool;
    /// Where another session's file goes in the target's folder. `taken` is true if a file of that name is there
    /// already.
    fn place_for(&self, file: &Path, from: &SessionId, taken: bool) -> PathBuf;
}

/// What a record means to a merge.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// The first record, which names the session.
    Opening,
    History,
    /// Records that are not sent to the model, such as copies of prompts.
    Bookkeeping,
    /// Hides the records before it from the model.
    Compaction,
    /// Another record of a compaction. It is dropped together with the compaction.
    CompactionStart,
    /// Sets up a prompt that runs by itself.
    Schedule,
}

#[derive(Default)]
pub struct Repository {
    pub remote: Option<String>,
    pub folder: Option<String>,
}
