//! Copilot's tools, and the files that they change.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::host::wire::{Text, named_handovers, parse_raw};
use crate::rotation::{FileWrite, SEARCH_TOOL, Tool, ToolKind};

/// The tool that rotate's extension gives the agent.
pub const SWAP_TOOL: &str = "rotate_handover";

#[derive(Deserialize)]
struct Arguments {
    #[serde(alias = "file_path")]
    path: Option<PathBuf>,
    skill: Option<String>,
    /// Only a permission request has this.
    diff: Option<Text>,
}

pub fn is_read_only(name: &str) -> bool {
    matches!(name, "view" | "glob" | "grep" | "rg" | "task_complete" | SEARCH_TOOL)
}

/// Classifies a call whose arguments are not known.
pub fn named(name: String) -> Tool {
    classify(name, None, Path::new(""))
}

pub fn classify(name: String, arguments: Option<&RawValue>, cwd: &Path) -> Tool {
    let kind = match name.as_str() {
        "task_complete" => ToolKind::Completion,
        SWAP_TOOL => ToolKind::OwnTool,
        name if is_read_only(name) => ToolKind::ReadOnly,
        "create" | "edit" => ToolKind::Write(edited_files(arguments, cwd, name == "create")),
        "apply_patch" => {
            let patch = parse_raw::<Text>(arguments).unwrap_or_default().0;
            ToolKind::Write(patch.lines().filter_map(|line| patched_file(line, cwd)).collect())
        }
        "skill" if parse_raw::<Arguments>(arguments).and_then(|given| given.skill).as_deref() == Some("rotate") => {
            ToolKind::OwnSkill
        }
        "skill" | "ask_user" | "sql" | "update_todo" => ToolKind::Planning,
        _ => ToolKind::Work,
    };
    Tool { name, kind, named_handovers: named_handovers(arguments) }
}

fn edited_files(arguments: Option<&RawValue>, cwd: &Path, must_be_new: bool) -> Vec<FileWrite> {
    let Some(Arguments { path: Some(path), diff, .. }) = parse_raw(arguments) else { return Vec::new() };
    // The request for a move names only the new path.
    let old = diff.as_ref().and_then(|diff| moved_from(&diff.0, &path));
    std::iter::once(&*path).chain(old).map(|path| FileWrite { path: cwd.join(path), must_be_new }).collect()
}

/// The file that this line of a patch names, if the line is a header.
pub fn patched_file(line: &str, cwd: &Path) -> Option<FileWrite> {
    let (action, path) = line.strip_prefix("*** ")?.split_once(": ")?;
    let is_header = matches!(action, "Add File" | "Update File" | "Delete File" | "Move to");
    is_header.then(|| FileWrite { path: cwd.join(path.trim()), must_be_new: action == "Add File" })
}

fn moved_from<'a>(diff: &'a str, path: &Path) -> Option<&'a Path> {
    let old = Path::new(diff.lines().find_map(|line| line.strip_prefix("--- a"))?.trim());
    (old != Path::new("/dev/null") && old != path).then_some(old)
}
