//! What Copilot's events and files mean to a merge.

use std::path::{Path, PathBuf};

use crate::host::copilot::paths;
use crate::host::copilot::workspace::Workspace;
use crate::rescue::damage::Record;
use crate::rescue::merger::{Merger, Repository, Role};
use crate::rotation::SessionId;

pub struct CopilotMerger;

impl Merger for CopilotMerger {
    fn role(&self, event: &Record) -> Role {
        let is_main = event.head.get("agentId").is_none();
        match event.kind() {
            "session.start" => Role::Opening,
            "session.compaction_complete" if is_main && event.body_value("success") == Some("true") => Role::Compaction,
            "session.context_cleared" | "session.truncation" if is_main => Role::Compaction,
            "session.compaction_start" | "session.compaction_complete" if is_main => Role::CompactionStart,
            kind if kind.starts_with("session.schedule_") => Role::Schedule,
            kind if kind == "system.message" || kind.starts_with("model.") => Role::Bookkeeping,
            _ => Role::History,
        }
    }

    fn prompt(&self, event: &Record) -> Option<String> {
        let is_typed = event.kind() == "user.message"
            && event.head.get("agentId").is_none()
            && matches!(event.body_word("source"), None | Some("user" | "autopilot-objective"));
        if is_typed { event.body.as_ref()?.text("content") } else { None }
    }

    fn repository(&self, transcript: &Path, opening: &Record) -> Repository {
        let workspace = Workspace::beside(transcript);
        let context = opening.body_object("context").unwrap_or_default();
        let known = |key, name| workspace.text(key).map(str::to_owned).or_else(|| context.text(name));
        Repository {
            remote: known("repository", "repository"),
            folder: known("git_root", "gitRoot").or_else(|| known("cwd", "cwd")),
        }
    }

    fn is_hosts_own(&self, file: &Path) -> bool {
        paths::is_hosts_own(file)
    }

    /// Checkpoints always go to a separate folder, because their numbers would collide with the target's own.
    fn place_for(&self, file: &Path, from: &SessionId, taken: bool) -> PathBuf {
        let aside = || Path::new("files").join(format!("from-{}", from.short())).join(file);
        if taken || file.starts_with("checkpoints") { aside() } else { file.into() }
    }
}
