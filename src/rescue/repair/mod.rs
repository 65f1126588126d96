//! Finds damage in a saved session, plans the repair, and applies it.

pub(super) mod apply;
pub(super) mod backup;
mod damaged_json;
mod deleted_rows;
pub(super) mod edit;
pub mod open_file;
pub(super) mod pieces;
pub mod plan;
pub(super) mod refusal;
mod scan;
mod staged_file;
mod undo;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::archive::Saved;
use super::damage::Findings;
use super::progress;
use apply::Change;
use backup::Backups;
pub use plan::Plan;
pub use refusal::Refusal;
use refusal::refuse_if_in_use;
pub use undo::undo;

/// Repairs as much as possible. Returns what was wrong, and the backup's folder if anything changed.
pub fn repair_session(saved: &Saved, moved_to: Option<&Path>, force: bool) -> Result<(Findings, Option<PathBuf>)> {
    let backups = Backups::lock(&saved.id)?;
    refuse_if_in_use(saved, force)?;
    let Plan { findings, transcript, edits, files } = Plan::make(saved, moved_to, &progress::bar)?;
    if edits.is_empty() && files.is_empty() {
        return Ok((findings, None));
    }
    let parts = match &transcript {
        Some(transcript) if !edits.is_empty() => edits.parts(transcript, 0).collect(),
        _ => Vec::new(),
    };
    let change =
        Change { saved, merged_from: None, transcript: transcript.as_ref(), edits: &edits, parts, files: &files };
    let staged = change.stage(&backups, force)?;
    drop(transcript);
    Ok((findings, Some(staged.put_in_place()?)))
}
