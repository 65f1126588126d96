//! The state folder, by default `~/.local/state/rotate`.
//! Records are replaced whole, so reading needs no lock. Every change is made under the one lock.
//!
//! | Name | Holds |
//! |---|---|
//! | `sessions/ID.json` | One session's `Record`, with its checked handover |
//! | `sessions/ID.N.json`, `r-ID.json`, `f-DIGEST.json` | The `Parcel` of an ended leg, of a rebuilt handover, and of a file |
//! | `sessions/ID.corrupt` | A record that could not be read, kept for the user |
//! | `words/KEY.json` | What the user said in one leg. It names the files before it. |
//! | `legs/KEY.json` | One ended leg's entry in its chain's log |
//! | `seats/` | For each host process, the session that the user has open there |
//! | `projects/` | For each worktree, an empty file for each handover there, sorted into trays |
//! | `failures/` | For each host process, how many hook calls could not be used, and why |
//! | `extensions/` | For each Copilot session, whether its agent has rotate's tool. The host's adapter keeps these. |
//! | `receipts/` | An empty file for each part of a delivery that is on its way to the host |
//! | `staged/`, `committed/` | Records that change together, while they do |
//! | `relaunch/` | The arguments and environment of a host that is being respawned |
//! | `backups/` | Saved sessions as they were before a repair or a merge |
//! | `faults.log`, `swept` | What went wrong in hooks, and the time of the last pruning |
//! | `lock`, `turn` | The lock for changes, and one that makes the hook calls of one delivery take turns |
//!
//! Each JSON record is wrapped as `{"format": N, "record": …}`. Outside this folder there is only the file that the
//! agent writes, `.claude/rotation/handover-ID.md` in the project. A swap renames that to `handover-ID.N.md`.

mod batch;
mod earlier_formats;
mod envelope;
mod failures;
mod faults;
pub mod handover_file;
mod index;
pub mod inventory;
mod model_limits;
mod prune;
mod receipt;
mod shelf;

use std::cmp::Reverse;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::rotation::{ForegroundSession, HostProcess, Millis, Record, Session, SessionId, Source, Stored};
use crate::settings::lock_patience;
use crate::sys::{files, folders, locks};
pub use envelope::LoadError;
use envelope::Storable;
pub use failures::FailingCaller;
pub use prune::{prune, sweep};
pub use receipt::Receipt;

impl Storable for Stored {
    const FORMAT: u32 = 3;

    fn upgrade(old: &serde_json::Value) -> Option<serde_json::Value> {
        earlier_formats::record(old)
    }
}

impl Storable for ForegroundSession {}

pub struct Store {
    root: PathBuf,
}

/// Holds the lock. Only a writer can change the store.
pub struct Writer<'a> {
    store: &'a Store,
    _lock: File,
}

impl Store {
    pub fn open() -> Result<Self> {
        Ok(Self { root: folders::state()? })
    }

    #[cfg(any(test, fuzzing))]
    pub fn at(root: PathBuf) -> Self {
        Self { root }
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// For the files through which a respawned host gets its arguments and environment.
    pub fn relaunch_folder(&self) -> PathBuf {
        self.root.join("relaunch")
    }

    pub fn lock(&self) -> Result<Writer<'_>> {
        let path = self.root.join("lock");
        let lock = locks::take(&path, lock_patience()).with_context(|| format!("cannot lock {}", path.display()))?;
        self.finish_batch()?;
        Ok(Writer { store: self, _lock: lock })
    }

    /// Lets hook entries that would all do the same slow work take turns. No data depends on it, so it may fail.
    pub fn wait_turn(&self) -> Option<File> {
        locks::take(&self.root.join("turn"), lock_patience()).ok()
    }

    pub fn stored(&self, source: &Source) -> Result<Option<Stored>, LoadError> {
        envelope::load(&self.file_of(source))
    }

    pub fn record(&self, id: &SessionId) -> Result<Option<Record>, LoadError> {
        Ok(self.stored(&Source::Live(id.clone()))?.and_then(Stored::into_record))
    }

    /// For a record other than the hook's own: one that cannot be read is noted as a fault and passed over.
    pub fn readable(&self, source: &Source) -> Option<Stored> {
        self.or_noted(self.stored(source))
    }

    pub fn readable_record(&self, id: &SessionId) -> Option<Record> {
        self.or_noted(self.record(id))
    }

    pub fn session_ids(&self) -> impl Iterator<Item = SessionId> {
        self.sources().filter_map(|source| if let Source::Live(id) = source { Some(id) } else { None })
    }

    pub fn sources(&self) -> impl Iterator<Item = Source> {
        let records = files::entries(&self.root.join("sessions"));
        records.filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".json")?.to_owned().try_into().ok())
    }

    /// Those of the sources whose record a newer rotate wrote.
    pub fn of_newer_version(&self, sources: impl IntoIterator<Item = Source>) -> Vec<Source> {
        sources.into_iter().filter(|source| matches!(self.stored(source), Err(LoadError::Newer(..)))).collect()
    }

    /// The sessions whose records changed last, newest first, each with that time.
    pub fn latest_sessions(&self, most: usize) -> impl Iterator<Item = (Record, Millis)> {
        let changed = |id: SessionId| Some((files::modified(&self.file_of(&Source::Live(id.clone())))?, id));
        let mut ids: Vec<_> = self.session_ids().filter_map(changed).collect();
        ids.sort_by_key(|(changed, _)| Reverse(*changed));
        ids.into_iter().take(most).filter_map(|(changed, id)| Some((self.record(&id).ok()??, changed)))
    }

    pub fn foreground(&self, session: &Session) -> Option<ForegroundSession> {
        let process = session.process.as_ref()?;
        let earlier_name = earlier_formats::seat_name(&session.host, process.pid, &process.started);
        let names = [process_file_name(&session.host, process), earlier_name];
        names.iter().find_map(|name| self.or_noted(envelope::load(&self.root.join("seats").join(name))))
    }

    pub fn or_noted<T>(&self, loaded: Result<Option<T>, LoadError>) -> Option<T> {
        loaded.inspect_err(|error| self.note_fault(&error.to_string())).ok()?
    }

    fn file_of(&self, source: &Source) -> PathBuf {
        self.root.join("sessions").join(format!("{source}.json"))
    }

    fn foreground_file(&self, host: &str, process: &HostProcess) -> PathBuf {
        self.root.join("seats").join(process_file_name(host, process))
    }
}

fn process_file_name(host: &str, HostProcess { pid, started, space }: &HostProcess) -> String {
    match space {
        Some(space) => format!("{host}-{}-{pid}-{started}.json", space.namespace),
        None => format!("{host}-{pid}-{started}.json"),
    }
}

impl Writer<'_> {
    /// Keeps a corrupt record for the user, who may still find a handover in it.
    pub fn set_aside(&self, id: &SessionId) -> Result<()> {
        let path = self.store.file_of(&Source::Live(id.clone()));
        files::move_over(&path, &path.with_extension("corrupt"))
            .with_context(|| format!("cannot move {}", path.display()))
    }
}
