//! What repairing and merging sessions need from their host.

pub mod kind;
mod log_record;

use std::path::{Path, PathBuf};

pub use kind::{Findings, Flaw, Kind};
pub use log_record::{Object, Record, fingerprint, quoted};

use crate::rotation::SessionId;

/// A session that a host has saved. Its log may be missing.
#[derive(Clone)]
pub struct SessionFiles {
    pub id: SessionId,
    pub transcript: PathBuf,
}

pub trait Repairer {
    /// `None` if no process has the session open.
    fn in_use(&self, saved: &SessionFiles) -> Option<InUse>;
    /// The files and folders beside the log that belong to the session.
    fn companions(&self, saved: &SessionFiles) -> Vec<PathBuf>;
    /// Copies of the log that the host made before it deleted lines from it.
    fn earlier_logs(&self, saved: &SessionFiles) -> Vec<PathBuf>;

    /// The member of a record that holds its content.
    fn body_key(&self) -> &'static str;
    /// Tells a record from an object that was nested in a torn one.
    fn is_record(&self, record: &Record) -> bool;
    fn identity<'a>(&self, record: &Record<'a>) -> Option<&'a str>;
    /// What a flaw in the bytes means to this host.
    fn kind_of(&self, flaw: Flaw) -> &'static Kind;
    fn inspector(&self, saved: &SessionFiles) -> Box<dyn Inspector>;

    fn merger(&self) -> Option<&dyn Merger>;

    /// Whether it is a record whatever stands around it. Any other object may be a piece of a split record.
    fn stands_alone(&self, record: &Record) -> bool {
        self.is_record(record) || self.identity(record).is_some()
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum InUse {
    /// A live process holds it.
    Certainly { pid: u32 },
    /// The host lists it as open, and this process is old enough to have opened it.
    Possibly { pid: u32 },
    /// The host lists it as open, perhaps in a process that cannot be seen from here, such as another container's.
    OutOfSight,
}

/// Follows one log from its first record to its last.
pub trait Inspector {
    fn record(&mut self, record: &Record, place: &mut dyn Place) -> Verdict;
    /// `None` if what the fragment was is lost; otherwise what, if anything, has to stand in its place.
    fn torn(&mut self, fragment: &[u8], place: &mut dyn Place) -> Option<Vec<String>>;
    fn has_seen(&self, identity: &str) -> bool;
    /// Notes what only the end of the log shows.
    fn finish(&mut self, findings: &mut Findings);
    /// Examines the session's other files, once the log is read.
    fn other_files(&self, moved_to: Option<&Path>, findings: &mut Findings) -> Vec<FileChange>;
}

/// Where in the log an inspector is.
pub trait Place {
    fn line(&self) -> u64;
    fn findings(&mut self) -> &mut Findings;
    /// The offset at which the next record starts.
    fn next_offset(&self) -> u64;
    /// Shows the records from an offset on, for as long as `visit` asks for more. Returns where it stopped.
    fn look_from(&mut self, offset: u64, visit: &mut dyn FnMut(&Record) -> bool) -> u64;

    fn note(&mut self, kind: &'static Kind) {
        let line = self.line();
        self.findings().add(kind, Some(line));
    }

    fn look_ahead(&mut self, visit: &mut dyn FnMut(&Record) -> bool) {
        self.look_from(self.next_offset(), visit);
    }
}

#[derive(Default)]
pub struct Verdict {
    /// Records to put before this one.
    pub before: Vec<String>,
    pub fate: Fate,
}

#[derive(Default)]
pub enum Fate {
    #[default]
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
    /// What names the repository that the session worked in: its remote and its folder, where known.
    fn repository(&self, saved: &SessionFiles, opening: &Record) -> Repository;
    /// Whether a file, given by its path in the session's folder, is the host's own and never copied.
    fn is_hosts_own(&self, file: &Path) -> bool;
    /// Where in the target's folder another session's file goes. `taken` says that its own name is.
    fn place_for(&self, file: &Path, from: &SessionFiles, taken: bool) -> PathBuf;
}

/// What a record means to a merge.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// Gives the log its identity.
    Opening,
    History,
    /// Copies of prompts, and other records that the model is not sent.
    Bookkeeping,
    /// Hides the records before it from the model.
    Compaction,
    /// Belongs to a compaction, and means nothing without it.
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
