//! The state folder, by default `~/.local/state/rotate`.
//! Records are replaced whole, so reading needs no lock. Every change is made under the one lock.
//!
//! | Name | Holds |
//! |---|---|
//! | `sessions/ID.json` | One session, with its checked handover. `format.rs` has its fields. |
//! | `sessions/ID.N.json` | That session as it was when a swap ended its leg N, with that leg's handover |
//! | `sessions/ID.corrupt` | A record that could not be read, kept for the user |
//! | `words/KEY.json`, `words/KEY.txt` | The user's messages in a chain up to some leg, and the text that a cut names |
//! | `legs/KEY.json` | One ended leg's entry in its chain's log |
//! | `seats/` | For each host process, the session that the user has open there |
//! | `projects/` | For each worktree, an empty file for each session that has a handover there |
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
mod by_digest;
mod envelope;
mod failures;
mod format;
pub mod handover_file;
pub mod inventory;
mod legs;
mod log;
mod model_limits;
mod prune;
mod receipt;
mod words;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::rotation::{ForegroundSession, HostProcess, Millis, Session, SessionId};
use crate::settings::lock_patience;
use crate::sys::{files, folders, git, locks};
use crate::text::digest;
pub use envelope::LoadError;
pub use failures::FailingCaller;
pub use format::SessionRecord;
pub use receipt::Receipt;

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

    pub fn session(&self, id: &SessionId) -> Result<Option<Session>, LoadError> {
        Ok(envelope::load::<SessionRecord>(&self.session_file(id))?.map(Into::into))
    }

    /// For a session other than the hook's own: one that cannot be read is logged and passed over.
    pub fn readable_session(&self, id: &SessionId) -> Option<Session> {
        self.or_logged(self.session(id))
    }

    pub fn session_ids(&self) -> impl Iterator<Item = SessionId> {
        self.record_ids().filter(|id| id.leg().is_none())
    }

    /// Those of the sessions, and of the legs that have ended.
    pub fn record_ids(&self) -> impl Iterator<Item = SessionId> {
        let records = files::entries(&self.root.join("sessions"));
        records.filter_map(|path| path.file_name()?.to_str()?.strip_suffix(".json")?.to_owned().try_into().ok())
    }

    /// From the indexes of these worktrees, which may also list a session whose handover has gone.
    pub fn ids_with_handover(&self, worktrees: &BTreeSet<PathBuf>) -> impl Iterator<Item = SessionId> {
        let entries = worktrees.iter().flat_map(|root| files::entries(&self.index_folder(root)));
        let names: BTreeSet<_> = entries.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect();
        names.into_iter().filter_map(|name| SessionId::try_from(name).ok())
    }

    /// Those of the sessions whose record a newer rotate wrote.
    pub fn of_newer_version(&self, ids: impl Iterator<Item = SessionId>) -> Vec<SessionId> {
        ids.filter(|id| matches!(self.session(id), Err(LoadError::Newer(..)))).collect()
    }

    /// The sessions that have a handover in any of a project's worktrees, or in one that has been removed. Newest
    /// handover first.
    pub fn handovers(&self, project: &Path) -> Vec<Session> {
        let worktrees = git::worktrees(project);
        let mut sessions: Vec<_> =
            self.ids_with_handover(&worktrees).filter_map(|id| self.readable_session(&id)).collect();
        let belongs = |written_in: &PathBuf| worktrees.contains(written_in) || !written_in.exists();
        sessions.retain(|session| session.handover().is_some_and(|handover| belongs(&handover.content().project)));
        sessions.sort_by_key(|session| Reverse(session.handover().map(|handover| handover.content().written.at)));
        sessions
    }

    /// The records that changed last, newest first, each with that time.
    pub fn latest_sessions(&self, most: usize) -> impl Iterator<Item = (Session, Millis)> {
        let changed = |id: SessionId| Some((files::modified(&self.session_file(&id))?, id));
        let mut ids: Vec<_> = self.session_ids().filter_map(changed).collect();
        ids.sort_by_key(|(changed, _)| Reverse(*changed));
        ids.into_iter().take(most).filter_map(|(changed, id)| Some((self.session(&id).ok()??, changed)))
    }

    pub fn foreground(&self, session: &Session) -> Option<ForegroundSession> {
        let load = |process| self.or_logged(envelope::load(&self.foreground_file(&session.host, process)));
        let process = session.process.as_ref()?;
        // A host may have been open since before an upgrade, when this file's name had no namespace.
        let without_space = HostProcess { space: None, ..process.clone() };
        load(process).or_else(|| load(&without_space))
    }

    fn or_logged<T>(&self, loaded: Result<Option<T>, LoadError>) -> Option<T> {
        loaded.inspect_err(|error| self.log(&error.to_string())).ok()?
    }

    fn session_file(&self, id: &SessionId) -> PathBuf {
        self.root.join("sessions").join(format!("{id}.json"))
    }

    fn foreground_file(&self, host: &str, process: &HostProcess) -> PathBuf {
        self.root.join("seats").join(process_file_name(host, process))
    }

    /// A handover is listed under the main worktree too, so that it is still found once its own has been removed.
    fn index_entries(&self, project: &Path, id: &SessionId) -> BTreeSet<PathBuf> {
        [project, &git::main_worktree(project)].map(|root| self.index_folder(root).join(id.to_string())).into()
    }

    /// Holds one empty file for each session with a handover in the project.
    fn index_folder(&self, project: &Path) -> PathBuf {
        self.root.join("projects").join(digest(project.as_os_str().as_encoded_bytes()))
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
        let path = self.store.session_file(id);
        files::move_over(&path, &path.with_extension("corrupt"))
            .with_context(|| format!("cannot move {}", path.display()))
    }
}
