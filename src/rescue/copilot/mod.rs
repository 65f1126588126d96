//! Finds and repairs damage in Copilot's sessions. A new kind of damage gets a name in `kinds.rs`, and a check:
//!
//! | If the damage is in | The check goes in |
//! |---|---|
//! | The fields of one event | `fields.rs`, or the table `shapes.json` |
//! | The order of events, or an event that is cut off | `events.rs`, and `calls.rs` for tool calls |
//! | Another file of the session | `Events::other_files`, and `workspace.rs` for `workspace.yaml` |

mod archive;
mod calls;
mod checkpoints;
mod database;
mod envelope;
mod events;
mod fields;
mod in_use;
mod index;
mod kinds;
mod merge;
mod shape;
mod workspace;

use std::path::PathBuf;

use super::archive::{InUse, Repairer, Saved, name_of};
use super::damage::{Inspector, Kind, RawRow, shared_kinds};
use super::merger::Merger;
use crate::sys::files;
pub use archive::CopilotArchive;
use envelope::{DATA, is_uuid};

impl Repairer for CopilotArchive {
    fn in_use(&self, saved: &Saved) -> Option<InUse> {
        in_use::in_use(saved)
    }

    fn companions(&self, saved: &Saved) -> Vec<PathBuf> {
        files::entries(saved.folder()).filter(|path| *path != saved.transcript).collect()
    }

    fn earlier_copies(&self, saved: &Saved) -> Vec<PathBuf> {
        let mut backups: Vec<_> = files::entries(saved.folder()).collect();
        backups.retain(|path| name_of(path).starts_with("events.jsonl.backup-before-recovery-"));
        backups.sort_by_key(|path| files::modified(path));
        backups
    }

    fn body_key(&self) -> &'static str {
        DATA
    }

    fn is_row(&self, row: &RawRow) -> bool {
        row.kind().contains('.') && row.body.is_some() || !row.kind().is_empty() && row.head.get("parentId").is_some()
    }

    fn identity<'a>(&self, row: &RawRow<'a>) -> Option<&'a str> {
        row.head.word("id").filter(|id| is_uuid(id))
    }

    fn kind_of(&self, flaw: &'static Kind) -> &'static Kind {
        if flaw == shared_kinds::STRAY_BOM { &kinds::STRAY_BOM } else { flaw }
    }

    fn inspector(&self, saved: &Saved) -> Box<dyn Inspector> {
        Box::new(events::Events::new(saved))
    }

    fn merger(&self) -> Option<&dyn Merger> {
        Some(&merge::CopilotMerger)
    }
}
