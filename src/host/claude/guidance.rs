//! The skills, slash commands and plans in a Claude Code transcript, and the pictures in the user's messages.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::launch;
use super::row::Row;
use crate::handover::Guidance;
use crate::host::history::{Reading, without_base_directory};
use crate::host::wire::{Text, has, parse_raw};
use crate::sys::lines::finder;

const OWN_SKILLS: [&str; 5] = ["rotate", "context-health", "session-repair", "rotate-doctor", "rotate-recover"];

/// What the host's tools report beside their output.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolReport {
    command_name: Option<String>,
    plan: Option<Text>,
    file_path: Option<PathBuf>,
    is_agent: Option<bool>,
}

/// Reads the result of the call with this id, while that call is still pending.
pub fn read_result(id: &str, line: &[u8], reading: &mut Reading) {
    let tool = reading.tool_of(id);
    let is_skill = tool.is_none_or(|tool| tool == "Skill") && has(line, finder!("\"commandName\":"));
    let is_plan = tool.is_none_or(|tool| tool == "ExitPlanMode") && has(line, finder!("\"isAgent\":"));
    if !is_skill && !is_plan {
        return;
    }
    let Some(row) = Row::parse(line).filter(|row| !row.is_sidechain) else { return };
    match parse_raw(row.tool_use_result) {
        Some(ToolReport { command_name: Some(name), .. }) if is_skill => {
            reading.loaded_skills.keep(id.to_owned(), name);
        }
        Some(ToolReport { plan: Some(plan), is_agent: Some(false), file_path, .. }) if is_plan => {
            reading.chronicle.guided(Guidance::plan(file_path.as_deref(), &plan.0), row.at());
        }
        _ => {}
    }
}

/// Reads a row that the host has added to a prompt or to a tool's result.
pub fn read_addition(row: &Row, reading: &mut Reading) {
    let mut texts = Vec::new();
    for text in row.texts() {
        match picture_in(&text) {
            Some(_) if row.source_tool_use_id.is_there() => {}
            Some(path) => reading.chronicle.showed_picture(path),
            None if is_hosts_remark(&text) => {}
            None => texts.push(text),
        }
    }
    if texts.is_empty() {
        return;
    }
    let name = match row.source_tool_use_id.get() {
        Some(id) => reading.loaded_skills.take(&id),
        None => reading.typed_skill.take(),
    };
    let Some(name) = name else { return };
    let text = texts.join("\n");
    let (folder, text) = without_base_directory(&text);
    if is_rotates_own(&name, folder) {
        return;
    }
    let path = match folder {
        Some(folder) => Some(folder.join("SKILL.md")),
        None => command_file(&name, row.cwd.get().as_deref()),
    };
    let text = Some(text).filter(|text| !is_already_loaded(&name, text));
    reading.chronicle.guided(Guidance::skill(&name, path.as_deref(), text), row.at());
}

/// The agent may name a plugin's skill without the plugin, and the host records the name as it was given.
fn is_rotates_own(name: &str, folder: Option<&Path>) -> bool {
    let is_users = folder.and_then(Path::parent).is_some_and(|skills| skills.ends_with(".claude/skills"));
    name.starts_with("rotate:") || (OWN_SKILLS.contains(&name) && !is_users)
}

/// The path in a note such as `[Image: source: PATH, original 3000x2000, …]`.
fn picture_in(text: &str) -> Option<&str> {
    let note = text.strip_prefix("[Image: source: ").or_else(|| text.strip_prefix("[Image source: "))?;
    let note = note.strip_suffix(']')?;
    Some(note.rsplit_once(", original ").map_or(note, |(path, _)| path))
}

fn is_hosts_remark(text: &str) -> bool {
    ["[Image: ", "(Re-invocation of /", "<local-command-", "<system-reminder>"]
        .iter()
        .any(|start| text.starts_with(start))
}

/// In place of a text that the agent has already, the host puts one sentence that refers to it.
fn is_already_loaded(name: &str, text: &str) -> bool {
    text.starts_with(&format!("Skill /{name} ")) && !text.contains('\n')
}

/// The host does not say where a slash command is from, so this looks where the user's and the project's are kept.
fn command_file(name: &str, cwd: Option<&Path>) -> Option<PathBuf> {
    let file = format!("commands/{}.md", name.replace(':', "/"));
    let projects = cwd.into_iter().flat_map(Path::ancestors).map(|folder| folder.join(".claude"));
    let folders = launch::config_folder().into_iter().chain(projects);
    folders.map(|folder| crate::paths::join(&folder, &file)).find(|path| path.is_file())
}
