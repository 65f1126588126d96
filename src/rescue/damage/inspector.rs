//! How a host's rules are shown a transcript, and how they answer.

use std::path::{Path, PathBuf};

use super::findings::{Findings, Kind};
use super::raw_row::RawRow;

/// Checks the rows of one transcript against its host's rules, from the first row to the last.
pub trait Inspector {
    fn row(&mut self, row: &RawRow, cursor: &mut Cursor) -> Fate;
    /// Tries to repair a row that is cut off. If it can, it adds any replacement to `cursor.inserted` and returns
    /// true, and the fragment is removed.
    fn repair_torn(&mut self, _fragment: &[u8], _cursor: &mut Cursor) -> bool {
        false
    }
    fn has_seen(&self, identity: &str) -> bool;
    /// Reports the damage that is only certain once the whole transcript has been read.
    fn finish(&mut self, findings: &mut Findings);
    /// Examines the session's other files, once the transcript is read.
    fn other_files(&self, _moved_to: Option<&Path>, _findings: &mut Findings) -> Vec<FileChange> {
        Vec::new()
    }
}

/// Gets one row after another, and returns false to stop.
pub type Visitor<'a> = &'a mut dyn FnMut(&RawRow) -> bool;

/// The inspector's current place in the transcript, and what it reports there.
pub struct Cursor<'a> {
    pub line: u64,
    /// The offset at which the next row starts.
    pub next_offset: u64,
    pub findings: Findings,
    /// New rows to put before the current one.
    pub inserted: Vec<String>,
    /// Visits the rows from an offset on, and returns the offset at which it stopped.
    pub look_from: &'a mut dyn FnMut(u64, Visitor) -> u64,
}

impl Cursor<'_> {
    /// Reports damage on the current line.
    pub fn note(&mut self, kind: &'static Kind) {
        self.findings.add(kind, Some(self.line));
    }

    /// The first answer that `pick` gives for a row after the current one.
    pub fn find_ahead<T>(&mut self, mut pick: impl FnMut(&RawRow) -> Option<T>) -> Option<T> {
        let mut found = None;
        (self.look_from)(self.next_offset, &mut |next| {
            found = pick(next);
            found.is_none()
        });
        found
    }
}

/// What a repair does with one row.
pub enum Fate {
    Keep,
    Replace(String),
    Remove,
}

pub struct FileChange {
    pub path: PathBuf,
    pub content: Content,
}

pub enum Content {
    Bytes(Vec<u8>),
    CopyOf(PathBuf),
    Gone,
}
