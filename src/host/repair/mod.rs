//! What repairing and merging sessions need from their host.

mod findings;
mod log_record;
pub mod shared_kinds;

use std::path::{Path, PathBuf};

pub use findings::{Finding, Findings, Kind, Repairability};
pub use log_record::{Object, Record, fingerprint, quoted};

use crate::rotation::SessionId;

/// A session that a host has saved. Its log may be missing.
#[derive(Clone)]
pub struct SessionFiles {
    pub id: SessionId,
    pub transcript: PathBuf,
}

/// How one host saves its sessions, as far as a repair needs to know.
pub trait Repairer {
    /// `None` if no process has the session open.
    fn in_use(&self, saved: &SessionFiles) -> Option<InUse>;
    /// The files and folders beside the log that belong to the session.
    fn companions(&self, saved: &SessionFiles) -> Vec<PathBuf>;
    /// Copies of the log that the host made before it deleted lines from it.
    fn earlier_logs(&self, _saved: &SessionFiles) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The name of the member that holds a record's content.
    fn body_key(&self) -> &'static str;
    /// Whether an object looks like a record of this host, rather than an object nested in a record that was cut off.
    fn is_record(&self, record: &Record) -> bool;
    /// The record's unique id, if it has one.
    fn identity<'a>(&self, record: &Record<'a>) -> Option<&'a str>;
    /// Lets a host replace one of the [`shared_kinds`] with its own, if that damage affects it differently.
    fn kind_of(&self, flaw: &'static Kind) -> &'static Kind;
    fn inspector(&self, saved: &SessionFiles) -> Box<dyn Inspector>;

    /// `None` if the host's sessions cannot be merged.
    fn merger(&self) -> Option<&dyn Merger> {
        None
    }

    /// Whether an object is surely a record of its own. Any other object may be a piece of a record that was split over
    /// several lines.
    fn stands_alone(&self, record: &Record) -> bool {
        self.is_record(record) || self.identity(record).is_some()
    }

    /// Recognises a record in another log: by its id, or by its whole text if it has no id.
    fn fingerprint_of(&self, record: &Record) -> u64 {
        fingerprint(self.identity(record).unwrap_or(record.text))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InUse {
    /// A running process has the session open.
    Certainly { pid: u32 },
    /// The host lists it as open, and this process is old enough to have opened it.
    Possibly { pid: u32 },
    /// The host lists it as open, perhaps in a process that cannot be seen from here, such as another container's.
    OutOfSight,
}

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

    /// Visits the records after the current one.
    pub fn look_ahead(&mut self, visit: Visitor) {
        (self.look_from)(self.next_offset, visit);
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

pub trait Merger {
    fn role(&self, record: &Record) -> Role;
    /// The user's words, if this is a prompt that they typed.
    fn prompt(&self, record: &Record) -> Option<String>;
    /// The repository that the session worked in. `opening` is the first record of its log.
    fn repository(&self, saved: &SessionFiles, opening: &Record) -> Repository;
    /// Whether the host itself manages a file, so that a merge must not copy it. The path is relative to the session's
    /// folder.
    fn is_hosts_own(&self, file: &Path) -> bool;
    /// Where another session's file goes in the target's folder. `taken` is true if a file of that name is there
    /// already.
    fn place_for(&self, file: &Path, from: &SessionFiles, taken: bool) -> PathBuf;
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

/// The folder that holds the session's log.
pub fn folder_of(saved: &SessionFiles) -> &Path {
    saved.transcript.parent().unwrap_or(&saved.transcript)
}
