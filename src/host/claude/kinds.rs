//! The kinds of tools and prompts, which payloads and transcripts have in common.

use crate::rotation::{Cause, SEARCH_TOOL};

pub fn is_write(tool: &str) -> bool {
    matches!(tool, "Write" | "Edit" | "MultiEdit" | "NotebookEdit")
}

pub fn is_read_only(tool: &str) -> bool {
    matches!(tool, "Read" | "Glob" | "Grep" | "ToolSearch") || is_search(tool)
}

pub fn is_search(tool: &str) -> bool {
    tool.strip_prefix("mcp__rotate__").unwrap_or(tool) == SEARCH_TOOL
}

/// Only the transcript marks a scheduled prompt. In a hook's payload it looks typed.
pub fn prompt_cause(text: &str) -> Cause {
    if is_report(text) { Cause::Report } else { Cause::Prompt }
}

/// Whether a prompt is the host's notice that background work has ended.
pub fn is_report(text: &str) -> bool {
    text.starts_with("<task-notification>")
}
