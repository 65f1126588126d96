//! Finds and repairs damage in Copilot's sessions.

mod calls;
mod checkpoints;
mod events;
mod in_use;
mod kinds;
mod merge;
mod shape;
mod workspace;

use std::path::{Path, PathBuf};

use super::Copilot;
use crate::host::repair::{Inspector, Kind, Merger, Record, shared_kinds};
use crate::host::saved::{InUse, Repairer, Saved};
use crate::sys::files;

const DATA: &str = "data";

impl Repairer for Copilot {
    fn in_use(&self, saved: &Saved) -> Option<InUse> {
        in_use::in_use(saved)
    }

    fn companions(&self, saved: &Saved) -> Vec<PathBuf> {
        files::entries(saved.log_folder()).filter(|path| *path != saved.transcript).collect()
    }

    fn earlier_logs(&self, saved: &Saved) -> Vec<PathBuf> {
        let is_backup = |path: &PathBuf| name_of(path).starts_with("events.jsonl.backup-before-recovery-");
        let mut backups: Vec<_> = files::entries(saved.log_folder()).filter(is_backup).collect();
        backups.sort_by_key(|path| files::modified(path));
        backups
    }

    fn body_key(&self) -> &'static str {
        DATA
    }

    fn is_record(&self, record: &Record) -> bool {
        record.kind().contains('.') && record.body.is_some()
            || !record.kind().is_empty() && record.head.get("parentId").is_some()
    }

    fn identity<'a>(&self, record: &Record<'a>) -> Option<&'a str> {
        record.head.word("id").filter(|id| is_uuid(id))
    }

    fn kind_of(&self, flaw: &'static Kind) -> &'static Kind {
        if flaw == shared_kinds::STRAY_BOM { &kinds::STRAY_BOM } else { flaw }
    }

    fn inspector(&self, saved: &Saved) -> Box<dyn Inspector> {
        Box::new(events::Events::new(saved))
    }

    fn merger(&self) -> Option<&dyn Merger> {
        Some(self)
    }
}

fn name_of(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Copilot accepts a UUID only in the form with hyphens.
fn is_uuid(id: &str) -> bool {
    id.len() == 36 && uuid::Uuid::try_parse(id).is_ok()
}

fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}
