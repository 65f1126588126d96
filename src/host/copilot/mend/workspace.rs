//! `workspace.yaml`. If Copilot cannot read it, it exits without a word.

use std::io::ErrorKind;
use std::path::Path;

use serde_json::{Map, Value};

use super::checkpoints;
use super::kinds::*;
use crate::host::mend::{Content, FileChange, Findings, Object};
use crate::host::wire::millis;
use crate::sys::{files, git};
use crate::text::excerpt;

const FILE: &str = "workspace.yaml";
const MAX_BYTES: u64 = 16_000_000;
/// Each key with its name in an event's context.
const CONTEXT: [(&str, &str); 5] = [
    ("cwd", "cwd"),
    ("git_root", "gitRoot"),
    ("repository", "repository"),
    ("host_type", "hostType"),
    ("branch", "branch"),
];

/// What the log tells of the things that this file holds.
#[derive(Default)]
pub struct Known {
    context: Map<String, Value>,
    pub created: Option<String>,
    pub first_prompt: Option<String>,
}

impl Known {
    pub fn learn_context(&mut self, context: Option<&Object>) {
        if let Some(context) = context {
            self.context =
                CONTEXT.iter().filter_map(|(key, name)| Some(((*key).into(), context.text(name)?.into()))).collect();
        }
    }
}

/// The file's top-level entries that Copilot can read, each with its own text.
#[derive(Default)]
pub struct Workspace(Vec<Entry>);

struct Entry {
    key: String,
    value: Value,
    text: String,
}

impl Workspace {
    pub fn read(folder: &Path) -> Self {
        Self::salvage(&files::read(&folder.join(FILE), MAX_BYTES).unwrap_or_default())
    }

    fn salvage(bytes: &[u8]) -> Self {
        let mut texts: Vec<String> = Vec::new();
        for line in String::from_utf8_lossy(bytes).replace('\0', "").lines() {
            match texts.last_mut() {
                Some(text) if line.is_empty() || line.starts_with([' ', '\t', '-']) => text.extend([line, "\n"]),
                _ => texts.push(format!("{line}\n")),
            }
        }
        let mut workspace = Self::default();
        for text in texts {
            if let Some((key, value)) = parse(text.as_bytes()).and_then(|entries| entries.into_iter().next())
                && workspace.0.iter().all(|entry| entry.key != key)
            {
                workspace.0.push(Entry { key, value, text });
            }
        }
        workspace
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.iter().find(|entry| entry.key == key)?.value.as_str()
    }

    /// JSON's strings and numbers are YAML too.
    fn set(&mut self, key: &str, value: Value) {
        let entry = Entry { key: key.into(), text: format!("{key}: {value}\n"), value };
        match self.0.iter_mut().find(|entry| entry.key == key) {
            Some(old) => *old = entry,
            None => self.0.push(entry),
        }
    }

    fn complete(&mut self, folder: &Path, session: &str, known: &Known) {
        let name = known.first_prompt.as_deref().map(|prompt| excerpt(prompt, 100));
        let own = [
            ("name", name.into()),
            ("summary_count", checkpoints::count(folder).into()),
            ("created_at", known.created.clone().into()),
        ];
        let context = known.context.iter().map(|(key, value)| (key.as_str(), value.clone()));
        for (key, value) in [("id", session.into())].into_iter().chain(context).chain(own) {
            if !value.is_null() && self.0.iter().all(|entry| entry.key != key || entry.value.is_null()) {
                self.set(key, value);
            }
        }
    }

    /// Points the session at its project's new folder: the one given, or else the one that the log last names.
    fn follow_move(&mut self, known: &Known, moved_to: Option<&Path>, findings: &mut Findings) -> bool {
        let is_gone = self.text("cwd").is_some_and(|cwd| !Path::new(cwd).is_dir());
        let logged = known.context.get("cwd").and_then(Value::as_str).map(Path::new);
        let new = moved_to.or(logged.filter(|logged| is_gone && logged.is_dir()));
        let Some(new) = new.filter(|new| new.to_str() != self.text("cwd")) else {
            if is_gone {
                findings.add(&PROJECT_GONE, None);
            }
            return false;
        };
        findings.add(&MOVED_REPO, None);
        self.set("cwd", new.to_string_lossy().into());
        if self.text("git_root").is_some() {
            self.set("git_root", git::worktree_root(new).to_string_lossy().into());
        }
        true
    }
}

pub fn examine(
    folder: &Path,
    session: &str,
    known: &Known,
    moved_to: Option<&Path>,
    findings: &mut Findings,
) -> Option<FileChange> {
    let path = folder.join(FILE);
    let (bytes, damage) = match files::read(&path, MAX_BYTES) {
        Err(error) => {
            (Vec::new(), Some(if error.kind() == ErrorKind::NotFound { &YAML_MISSING } else { &YAML_BROKEN }))
        }
        Ok(bytes) => {
            let damage = match parse(&bytes) {
                _ if bytes.trim_ascii().is_empty() => Some(&YAML_EMPTY),
                _ if bytes.contains(&0) => Some(&YAML_NUL),
                None => Some(&YAML_BROKEN),
                Some(entries) => entries.get("id").is_none_or(Value::is_null).then_some(&YAML_NO_ID),
            };
            (bytes, damage)
        }
    };
    let mut workspace = Workspace::salvage(&bytes);
    if let Some(kind) = damage {
        findings.add(kind, None);
        workspace.complete(folder, session, known);
    }
    if workspace.text("id").is_some_and(|id| id != session) {
        findings.add(&YAML_WRONG_ID, None);
    }
    let has_moved = workspace.follow_move(known, moved_to, findings);
    let text: String = workspace.0.into_iter().map(|entry| entry.text).collect();
    (has_moved || damage.is_some()).then(|| FileChange { path, content: Content::Bytes(text.into()) })
}

/// `None` for what Copilot refuses: bad YAML, a repeated key, or a value of the wrong type.
fn parse(bytes: &[u8]) -> Option<Map<String, Value>> {
    let options = serde_saphyr::options! { strict_booleans: true };
    let entries: Map<String, Value> = serde_saphyr::from_str_with_options(str::from_utf8(bytes).ok()?, options).ok()?;
    let suits = |(key, value): (&String, &Value)| match key.as_str() {
        _ if value.is_null() => true,
        "summary_count" | "fork_count" => value.is_u64(),
        "user_named" => value.is_boolean(),
        "created_at" | "updated_at" => millis(value.as_str()).is_some(),
        "id" | "cwd" | "git_root" | "repository" | "host_type" | "branch" | "client_name" | "name" => value.is_string(),
        _ => true,
    };
    entries.iter().all(suits).then_some(entries)
}
