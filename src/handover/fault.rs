//! The faults that a handover can have, each with how to fix it.

use serde::Serialize;

use super::{MAX_FILE_BYTES, Section};
use crate::text::{excerpt, grouped};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Fault {
    /// A stable name for scripts.
    pub code: &'static str,
    pub line: usize,
    pub message: String,
    #[serde(rename = "mend")]
    pub fix: String,
}

impl Fault {
    fn new(code: &'static str, line: usize, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { code, line, message: message.into(), fix: fix.into() }
    }

    pub fn oversized_file() -> Self {
        let message = format!("the file is over {} MB, so it was not read", MAX_FILE_BYTES / 1_000_000);
        Self::new("too-large", 1, message, "write a short note in its place")
    }

    pub(super) fn not_text(line: usize) -> Self {
        Self::new("encoding", line, "the file is not UTF-8 text", "save it as UTF-8")
    }

    pub(super) fn export_lacks(heading: &str, line: usize) -> Self {
        let message = format!("the export is incomplete: the line `{heading}` is missing");
        Self::new("incomplete-export", line, message, "get the whole file again")
    }

    pub(super) fn unknown_entry(line: usize) -> Self {
        let fix = "remove it with its quote, or upgrade rotate if a newer one wrote the file";
        Self::new("export-entry", line, "this heading names no entry of an export", fix)
    }

    pub(super) fn outside_entry(line: usize) -> Self {
        let fix = "put a blank line before each `##` heading, and `> ` before each line of the text under it";
        Self::new("export-entry", line, "this line is neither an entry's heading nor part of its quote", fix)
    }

    pub(super) fn no_title(line: usize) -> Self {
        Self::new("missing-title", line, "the title is missing", "start with the line `# Handover`")
    }

    pub(super) fn before_title(line: usize) -> Self {
        Self::new("before-title", line, "there is text before the title", "move it below `# Handover`, or remove it")
    }

    pub(super) fn missing(section: Section, line: usize) -> Self {
        let title = section.title();
        let fix = format!("add `## {title}` here, holding {}", section.holds());
        Self::new("missing-section", line, format!("the section \"{title}\" is missing"), fix)
    }

    pub(super) fn not_a_heading(section: Section, line: usize) -> Self {
        let title = section.title();
        let message = format!("the section \"{title}\" is missing: this line is not a level-2 heading");
        let fix = format!("write exactly `## {title}` after a blank line, outside any code block or quote");
        Self::new("missing-section", line, message, fix)
    }

    pub(super) fn doubled(section: Section, line: usize, first_line: usize) -> Self {
        let message = format!("the section \"{}\" appears more than once", section.title());
        Self::new("doubled-section", line, message, format!("merge it into the one at line {first_line}"))
    }

    pub(super) fn misplaced(section: Section, line: usize) -> Self {
        let message = format!("the section \"{}\" is out of order", section.title());
        Self::new("misplaced-section", line, message, format!("use the order {}", Section::titles()))
    }

    pub(super) fn empty(section: Section, line: usize) -> Self {
        let message = format!("the section \"{}\" is empty", section.title());
        Self::new("empty-section", line, message, format!("write {}", section.holds()))
    }

    pub(super) fn template(section: Section, line: usize) -> Self {
        let message = format!("template text is left in \"{}\"", section.title());
        Self::new("template-text", line, message, "replace it with this session's facts")
    }

    pub(super) fn no_first_step(line: usize) -> Self {
        let fix = "make `1.` and the first action its first line; with nothing to do, `1. Done` or `1. Ask the user`";
        Self::new("first-step", line, "\"Next steps\" does not open with step 1", fix)
    }

    pub(super) fn secret(kind: &str, line: usize) -> Self {
        let message = format!("this line holds a secret ({kind})");
        Self::new("secret", line, message, "remove it, and say where it is kept instead")
    }

    /// This one is only a warning: it refuses nothing.
    pub fn likely_secret(kind: &str, line: usize) -> Self {
        let message = format!("this line may hold a secret ({kind})");
        Self::new("likely-secret", line, message, "if it does, remove it, and say where it is kept instead")
    }

    pub(super) fn too_long(chars: usize, max_chars: usize, longest: Option<(&str, usize, usize)>) -> Self {
        let excess = grouped((chars - max_chars) as u64);
        let chars = grouped(chars as u64);
        let limit = grouped(max_chars as u64);
        let message = format!("the handover has {chars} characters, {excess} over the limit of {limit}");
        let Some((name, size, line)) = longest else { return Self::new("too-long", 1, message, "shorten it") };
        let name = excerpt(&super::secrets::redact(name), 40);
        let fix = format!("shorten it; the longest section is \"{name}\", with {}", grouped(size as u64));
        Self::new("too-long", line, message, fix)
    }
}
