//! How a host's rules are shown a transcript, and how they answer.

use std::path::{Path, PathBuf};

use super::findings::{Findings, Kind};
use super::raw_row::Record;

/// Checks the records of one log against its host's rules, from the first record to the last.
pub trait Inspector {
    fn record(&mut self, record: &Record, place: &mut Place) -> Fate;
    /// Tries to repair a record that is cut off. If it can, it adds any replacement to `place.inserted` and returns
    /// true, and the fragment is removed.
    fn repair_torn(&mut self, _fragment: &[u8], _place: &mut Place) -> bool {
        false
    }
    fn has_seen(&self, identity: &str) -> bool;
    /// Reports the damage that is only certain once the whole log has been read.
    fn finish(&mut self, findings: &mut Findings);
    /// Examines the session's other files, once the log is read.
    fn other_files(&self, _moved_to: Option<&Path>, _findings: &mut Findings) -> Vec<FileChange> {
        Vec::new()
    }
}

/// Gets one record after another, and returns false to stop.
pub type Visitor<'a> = &'a mut dyn FnMut(&Record) -> bool;

/// The inspector's current place in the log, and what it reports there.
pub struct Place<'a> {
    pub line: u64,
    /// The offset at which the next record starts.
    pub next_offset: u64,
    pub findings: Findings,
    /// New records to put before the current one.
    pub inserted: Vec<String>,
    /// Visits the records from an offset on, and returns the offset at which it stopped.
    pub look_from: &'a mut dyn FnMut(u64, Visitor) -> u64,
}

impl Place<'_> {
    /// Reports damage on the current line.
    pub fn note(&mut self, kind: &'static Kind) {
        self.findings.add(kind, Some(self.line));
    }

    /// The first answer that `pick` gives for a record after the current one.
    pub fn find_ahead<T>(&mut self, mut pick: impl FnMut(&Record) -> Option<T>) -> Option<T> {
        let mut found = None;
        (self.look_from)(self.next_offset, &mut |next| {
            found = pick(next);
            found.is_none()
        });
        found
    }
}

/// What a repair does with one record.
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
