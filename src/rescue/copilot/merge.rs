//! What Copilot's events and files mean to a merge.

use std::path::{Path, PathBuf};

use crate::host::copilot::paths;
use crate::host::copilot::workspace::Workspace;
use crate::rescue::damage::{Object, RawRow};
use crate::rescue::merger::{MergeRole, Merger, Repository};
use crate::rotation::SessionId;

pub struct CopilotMerger;

impl Merger for CopilotMerger {
    fn role(&self, event: &RawRow) -> MergeRole {
        let is_main = event.head.get("agentId").is_none();
        match event.kind() {
            "session.start" => MergeRole::Opening,
            "session.compaction_complete" if is_main && event.body_value("success") == Some("true") => {
                MergeRole::Compaction
            }
            "session.context_cleared" | "session.truncation" if is_main => MergeRole::Compaction,
            "session.compaction_start" | "session.compaction_complete" if is_main => MergeRole::CompactionStart,
            kind if kind.starts_with("session.schedule_") => MergeRole::Schedule,
            kind if kind == "system.message" || kind.starts_with("model.") => MergeRole::Bookkeeping,
            _ => MergeRole::History,
        }
    }

    fn prompt(&self, event: &RawRow) -> Option<String> {
        let is_typed = event.kind() == "user.message"
            && event.head.get("agentId").is_none()
            && matches!(event.body_word("source"), None | Some("user" | "autopilot-objective"));
        if is_typed { event.body.as_ref()?.text("content") } else { None }
    }

    fn repository(&self, transcript: &Path, opening: &RawRow) -> Repository {
        let workspace = Workspace::beside(transcript);
        let context = opening.body_object("context").unwrap_or_default();
        let folder =
            known(&workspace, &context, "git_root", "gitRoot").or_else(|| known(&workspace, &context, "cwd", "cwd"));
        Repository { remote: known(&workspace, &context, "repository", "repository"), folder }
    }

    fn is_hosts_own(&self, file: &Path) -> bool {
        paths::is_hosts_own(file)
    }

    /// Checkpoints always go to a separate folder, because their numbers would collide with the target's own.
    fn places_for(&self, file: &Path, from: &SessionId) -> Vec<PathBuf> {
        let aside = Path::new("files").join(format!("from-{}", from.short())).join(file);
        if file.starts_with("checkpoints") { vec![aside] } else { vec![file.into(), aside] }
    }
}

/// A value from `workspace.yaml`, or else from the opening event's context, where it has another name.
fn known(workspace: &Workspace, context: &Object, key: &str, name_in_context: &str) -> Option<String> {
    workspace.text(key).map(str::to_owned).or_else(|| context.text(name_in_context))
}
