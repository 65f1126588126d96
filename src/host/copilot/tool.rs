//! Copilot's tools, and the files that they change.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::extension;
use crate::host::wire::{Text, named_handovers, parse_raw};
use crate::rotation::{FileWrite, Tool, ToolKind};

#[derive(Deserialize)]
struct Arguments {
    #[serde(alias = "file_path")]
    path: Option<PathBuf>,
    skill: Option<String>,
    /// In a permission request only.
    diff: Option<Text>,
}

pub fn is_read_only(name: &str) -> bool {
    matches!(name, "view" | "glob" | "grep" | "rg" | "task_complete")
}

/// For a call whose arguments are not known.
pub fn named(name: String) -> Tool {
    classify(name, None, Path::new(""))
}

pub fn classify(name: String, arguments: Option<&RawValue>, cwd: &Path) -> Tool {
    let named = || parse_raw::<Arguments>(arguments);
    let write = |(path, must_be_new): (&Path, bool)| FileWrite { path: cwd.join(path), must_be_new };
    let kind = match name.as_str() {
        "task_complete" => ToolKind::Completion,
        extension::TOOL => ToolKind::OwnTool,
        name if is_read_only(name) => ToolKind::ReadOnly,
        "create" | "edit" => {
            let (path, diff) = named().map_or((None, None), |arguments| (arguments.path, arguments.diff));
            // The request for a move names only the new path.
            let moved_from = path.as_deref().zip(diff.as_ref()).and_then(|(path, diff)| moved_from(&diff.0, path));
            let paths = path.as_deref().into_iter().chain(moved_from);
            ToolKind::Write(paths.map(|path| write((path, name == "create"))).collect())
        }
        "apply_patch" => {
            let patch = parse_raw::<Text>(arguments).unwrap_or_default().0;
            ToolKind::Write(patch.lines().filter_map(patched_file).map(write).collect())
        }
        "skill" if named().and_then(|arguments| arguments.skill).as_deref() == Some("rotate") => ToolKind::OwnSkill,
        "skill" | "ask_user" | "sql" | "update_todo" => ToolKind::Planning,
        _ => ToolKind::Work,
    };
    Tool { name, kind, named_handovers: named_handovers(arguments) }
}

/// The path in a patch's header line, and whether the file must be new.
fn patched_file(line: &str) -> Option<(&Path, bool)> {
    let (action, path) = line.strip_prefix("*** ")?.split_once(": ")?;
    matches!(action, "Add File" | "Update File" | "Delete File" | "Move to")
        .then(|| (Path::new(path.trim()), action == "Add File"))
}

fn moved_from<'a>(diff: &'a str, path: &Path) -> Option<&'a Path> {
    let old = Path::new(diff.lines().find_map(|line| line.strip_prefix("--- a"))?.trim());
    (old != Path::new("/dev/null") && old != path).then_some(old)
}
