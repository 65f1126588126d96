//! A session's `workspace.yaml`, read entry by entry, so that a bad entry does not hide the others.

use std::path::Path;

use serde_json::{Map, Value};

use crate::host::wire::millis;
use crate::sys::files;

pub const FILE: &str = "workspace.yaml";
pub const MAX_BYTES: u64 = 16_000_000;

/// The file's top-level entries that Copilot can read, each with its own text.
#[derive(Default)]
pub struct Workspace(Vec<YamlEntry>);

struct YamlEntry {
    key: String,
    value: Value,
    text: String,
}

impl Workspace {
    pub fn beside(transcript: &Path) -> Self {
        Self::salvage(&files::read(&transcript.with_file_name(FILE), MAX_BYTES).unwrap_or_default())
    }

    pub fn salvage(bytes: &[u8]) -> Self {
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
                workspace.0.push(YamlEntry { key, value, text });
            }
        }
        workspace
    }

    pub fn value(&self, key: &str) -> &Value {
        self.0.iter().find(|entry| entry.key == key).map_or(&Value::Null, |entry| &entry.value)
    }

    pub fn text(&self, key: &str) -> Option<&str> {
        self.value(key).as_str()
    }

    /// JSON's strings and numbers are YAML too.
    pub fn set(&mut self, key: &str, value: Value) {
        let entry = YamlEntry { key: key.into(), text: format!("{key}: {value}\n"), value };
        match self.0.iter_mut().find(|entry| entry.key == key) {
            Some(old) => *old = entry,
            None => self.0.push(entry),
        }
    }

    pub fn into_text(self) -> String {
        self.0.into_iter().map(|entry| entry.text).collect()
    }
}

/// `None` for what Copilot refuses: bad YAML, a repeated key, or a value of the wrong type.
pub fn parse(bytes: &[u8]) -> Option<Map<String, Value>> {
    let options = serde_saphyr::options! { strict_booleans: true };
    let entries: Map<String, Value> = serde_saphyr::from_str_with_options(str::from_utf8(bytes).ok()?, options).ok()?;
    entries.iter().all(|(key, value)| has_right_type(key, value)).then_some(entries)
}

fn has_right_type(key: &str, value: &Value) -> bool {
    match key {
        _ if value.is_null() => true,
        "summary_count" | "fork_count" => value.is_u64(),
        "user_named" => value.is_boolean(),
        "created_at" | "updated_at" => millis(value.as_str()).is_some(),
        "id" | "cwd" | "git_root" | "repository" | "host_type" | "branch" | "client_name" | "name" => value.is_string(),
        _ => true,
    }
}
