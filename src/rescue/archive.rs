//! The sessions that the hosts keep on disk, whether or not rotate ever saw them.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::damage::{Inspector, Kind, RawRow, fingerprint};
use super::merger::Merger;
use crate::handover::RecoveredSession;
use crate::host::Host;
use crate::host::history::Reading;
use crate::rotation::{Millis, SessionId};

/// One host's store of sessions.
pub trait Archive: Repairer {
    fn host(&self) -> &'static dyn Host;
    /// Each session with the place of its transcript, which may be missing.
    fn transcripts(&self) -> Vec<(SessionId, PathBuf)>;
    /// The folder in which the session was started.
    fn folder(&self, saved: &Saved) -> Option<PathBuf>;
    /// Adds what the transcript does not hold, such as checkpoints and the mode.
    fn salvage(&self, saved: &Saved, recovered: &mut RecoveredSession);

    /// The sessions in an index that outlasts their transcripts.
    fn indexed(&self) -> Vec<Indexed> {
        Vec::new()
    }

    /// Reads a session's history from that index, and says whether it was there.
    fn read_index(&self, _id: &SessionId, _reading: &mut Reading, _recovered: &mut RecoveredSession) -> Result<bool> {
        Ok(false)
    }
}

/// How one host saves its sessions, as far as a repair needs to know.
pub trait Repairer {
    /// `None` if no process has the session open.
    fn in_use(&self, saved: &Saved) -> Option<InUse>;
    /// The files and folders beside the transcript that belong to the session.
    fn companions(&self, saved: &Saved) -> Vec<PathBuf>;
    /// Copies of the transcript that the host made before it deleted lines from it.
    fn earlier_copies(&self, _saved: &Saved) -> Vec<PathBuf> {
        Vec::new()
    }

    /// The name of the member that holds a row's content.
    fn body_key(&self) -> &'static str;
    /// Whether an object looks like a row of this host, rather than an object nested in a row that was cut off.
    fn is_row(&self, row: &RawRow) -> bool;
    /// The row's unique id, if it has one.
    fn identity<'a>(&self, row: &RawRow<'a>) -> Option<&'a str>;
    /// Lets a host replace one of the shared kinds with its own, if that damage affects it differently.
    fn kind_of(&self, flaw: &'static Kind) -> &'static Kind;
    fn inspector(&self, saved: &Saved) -> Box<dyn Inspector>;

    /// `None` if the host's sessions cannot be merged.
    fn merger(&self) -> Option<&dyn Merger> {
        None
    }

    /// Whether an object is surely a row of its own. Any other object may be a piece of a row that was split over
    /// several lines.
    fn stands_alone(&self, row: &RawRow) -> bool {
        self.is_row(row) || self.identity(row).is_some()
    }

    /// Recognises a row in another transcript: by its id, or by its whole text if it has no id.
    fn fingerprint_of(&self, row: &RawRow) -> u64 {
        fingerprint(self.identity(row).unwrap_or(row.text))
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

pub struct Indexed {
    pub saved: Saved,
    pub folder: Option<PathBuf>,
    pub last_active: Option<Millis>,
}

/// A session that a host has saved. Its transcript may be missing.
#[derive(Clone)]
pub struct Saved {
    pub host: &'static dyn Host,
    pub archive: &'static dyn Archive,
    pub id: SessionId,
    pub transcript: PathBuf,
}

impl Saved {
    pub fn new(archive: &'static dyn Archive, id: SessionId, transcript: PathBuf) -> Self {
        Self { host: archive.host(), archive, id, transcript }
    }

    pub fn in_use(&self) -> Option<InUse> {
        self.archive.in_use(self)
    }

    pub fn folder(&self) -> &Path {
        self.transcript.parent().unwrap_or(&self.transcript)
    }
}

/// A plan or a summary, as the agent or the host saved it.
pub fn read_note(path: &Path) -> Option<String> {
    crate::text::decode(&crate::sys::files::read(path, 16_000_000).ok()?).ok()
}

/// A file's name. It is empty if it is not UTF-8.
pub fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}
