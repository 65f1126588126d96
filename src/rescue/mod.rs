//! Helps a session that cannot go on: `rotate recover`, `repair` and `merge`.
//!
//! | To change | Go to |
//! |---|---|
//! | What counts as damage in one host's session, and how it is mended | `claude/`, `copilot/` |
//! | How a transcript is cut into rows, and how a repair is backed up, applied and undone | `repair/` |
//! | What the hosts' rules and `repair/` say to each other | `archive.rs`, `damage/`, `merger.rs` |

mod archive;
mod claude;
mod copilot;
pub mod damage;
pub mod merge;
mod merger;
pub mod progress;
pub mod recovery;
pub mod repair;

use anyhow::Result;

use crate::rotation::find_by_prefix;
pub use archive::{Archive, InUse, Indexed, Saved};

pub const ARCHIVES: [&dyn Archive; 2] = [&claude::ClaudeArchive, &copilot::CopilotArchive];

pub fn archive_of(host: &str) -> Option<&'static dyn Archive> {
    ARCHIVES.into_iter().find(|archive| archive.host().name() == host)
}

pub fn saved_sessions() -> Vec<Saved> {
    let mut sessions = Vec::new();
    for archive in ARCHIVES {
        sessions.extend(archive.transcripts().into_iter().map(|(id, path)| Saved::new(archive, id, path)));
    }
    sessions
}

/// The saved session with this id, or with this unique start of one.
pub fn find_saved(prefix: &str) -> Result<Saved> {
    let mut all = saved_sessions();
    let id = find_by_prefix(all.iter().map(|saved| saved.id.clone()), prefix)?;
    all.retain(|saved| saved.id == id);
    Ok(all.swap_remove(0))
}
