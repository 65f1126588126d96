//! Where Copilot keeps its files.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::paths::{join, with_slashes};
use crate::rotation::SessionId;
use crate::sys::folders;

/// Whether a path within a session's folder holds the host's state rather than the agent's work.
pub fn is_hosts_own(file: &Path) -> bool {
    let names = ["events.jsonl", "session.db", "workspace.yaml", "autopilot-objective.json", "checkpoints/index.md"];
    let file = file.to_string_lossy();
    names.iter().chain(&["inuse.", "rewind-file-snapshots", "."]).any(|start| with_slashes(&file).starts_with(start))
}

pub fn root() -> Result<PathBuf> {
    folders::from_env("COPILOT_HOME").map_or_else(|| Ok(folders::home()?.join(".copilot")), Ok)
}

pub fn transcript_of(session: &SessionId) -> Result<PathBuf> {
    Ok(join(&root()?, &format!("session-state/{session}/events.jsonl")))
}
