//! What a merge needs to know of a host's rows and files.

use std::path::{Path, PathBuf};

use super::damage::RawRow;
use crate::rotation::SessionId;

pub trait Merger {
    fn role(&self, row: &RawRow) -> MergeRole;
    /// The user's words, if this is a prompt that they typed.
    fn prompt(&self, row: &RawRow) -> Option<String>;
    /// The repository that the session worked in. `opening` is the first row of its transcript.
    fn repository(&self, transcript: &Path, opening: &RawRow) -> Repository;
    /// Whether the host itself manages a file, so that a merge must not copy it. The path is relative to the session's
    /// folder.
    fn is_hosts_own(&self, file: &Path) -> bool;
    /// The places in the target's folder where another session's file may go. The first free one is taken.
    fn places_for(&self, file: &Path, from: &SessionId) -> Vec<PathBuf>;
}

/// What a row means to a merge.
#[derive(Clone, Copy, PartialEq)]
pub enum MergeRole {
    /// The first row, which names the session.
    Opening,
    History,
    /// Rows that are not sent to the model, such as copies of prompts.
    Bookkeeping,
    /// Hides the rows before it from the model.
    Compaction,
    /// Another row of a compaction. It is dropped together with the compaction.
    CompactionStart,
    /// Sets up a prompt that runs by itself.
    Schedule,
}

#[derive(Default)]
pub struct Repository {
    pub remote: Option<String>,
    pub folder: Option<String>,
}
