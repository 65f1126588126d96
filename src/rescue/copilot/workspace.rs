//! Finds and repairs damage to `workspace.yaml`. If Copilot cannot read that file, it exits without a message.

use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Map, Value};

use super::checkpoints;
use super::kinds::*;
use crate::host::copilot::workspace::{FILE, MAX_BYTES, Workspace, parse};
use crate::rescue::damage::{Content, FileChange, Findings, Object};
use crate::sys::{files, git};
use crate::text::excerpt;

/// Each key in the file, with the name that the same value has in an event's context.
const CONTEXT: [(&str, &str); 5] = [
    ("cwd", "cwd"),
    ("git_root", "gitRoot"),
    ("repository", "repository"),
    ("host_type", "hostType"),
    ("branch", "branch"),
];

/// The values for `workspace.yaml` that can be taken from the transcript.
#[derive(Default)]
pub struct KnownValues {
    context: Map<String, Value>,
    pub created: Option<String>,
    pub first_prompt: Option<String>,
}

impl KnownValues {
    pub fn learn_context(&mut self, context: Option<&Object>) {
        if let Some(context) = context {
            self.context =
                CONTEXT.iter().filter_map(|(key, name)| Some(((*key).into(), context.text(name)?.into()))).collect();
        }
    }
}

/// Fills in the missing entries.
fn complete(workspace: &mut Workspace, folder: &Path, session: &str, known: &KnownValues) {
    let name = known.first_prompt.as_deref().map(|prompt| excerpt(prompt, 100));
    let own = [
        ("name", name.into()),
        ("summary_count", checkpoints::count(folder).into()),
        ("created_at", known.created.clone().into()),
    ];
    let context = known.context.iter().map(|(key, value)| (key.as_str(), value.clone()));
    for (key, value) in [("id", session.into())].into_iter().chain(context).chain(own) {
        if !value.is_null() && workspace.value(key).is_null() {
            workspace.set(key, value);
        }
    }
}

/// Points the session at its project's new folder: `moved_to`, or the folder last named in the transcript if the old
/// one is gone. Returns whether it changed anything.
fn follow_move(
    workspace: &mut Workspace,
    known: &KnownValues,
    moved_to: Option<&Path>,
    findings: &mut Findings,
) -> bool {
    let is_gone = workspace.text("cwd").is_some_and(|cwd| !Path::new(cwd).is_dir());
    let last_named = known.context.get("cwd").and_then(Value::as_str).map(Path::new);
    let new = moved_to.or(last_named.filter(|folder| is_gone && folder.is_dir()));
    let Some(new) = new.filter(|new| new.to_str() != workspace.text("cwd")) else {
        if is_gone {
            findings.add(&PROJECT_GONE, None);
        }
        return false;
    };
    findings.add(&MOVED_REPO, None);
    workspace.set("cwd", new.to_string_lossy().into());
    if workspace.text("git_root").is_some() {
        workspace.set("git_root", git::worktree_root(new).to_string_lossy().into());
    }
    true
}

pub fn examine(
    folder: &Path,
    session: &str,
    known: &KnownValues,
    moved_to: Option<&Path>,
    findings: &mut Findings,
) -> Option<FileChange> {
    let path = folder.join(FILE);
    let read = files::read(&path, MAX_BYTES);
    let damage = match &read {
        Err(error) if error.kind() == ErrorKind::NotFound => Some(&YAML_MISSING),
        Ok(bytes) if bytes.trim_ascii().is_empty() => Some(&YAML_EMPTY),
        Ok(bytes) if bytes.contains(&0) => Some(&YAML_NUL),
        _ => match read.as_deref().ok().and_then(parse) {
            Some(entries) => entries.get("id").is_none_or(Value::is_null).then_some(&YAML_NO_ID),
            None => Some(&YAML_BROKEN),
        },
    };
    let mut workspace = Workspace::salvage(&read.unwrap_or_default());
    if let Some(kind) = damage {
        findings.add(kind, None);
        complete(&mut workspace, folder, session, known);
    }
    if workspace.text("id").is_some_and(|id| id != session) {
        findings.add(&YAML_WRONG_ID, None);
    }
    let has_moved = follow_move(&mut workspace, known, moved_to, findings);
    (has_moved || damage.is_some()).then(|| FileChange { path, content: Content::Bytes(workspace.into_text().into()) })
}
