//! The links between the rows of a Claude Code transcript.

use serde::Deserialize;
use serde::de::IgnoredAny;

use super::prompts::is_interruption;
use super::row::Row;
use crate::host::row_links::{Glance, Link, Parent, RowRole, Tree};
use crate::host::wire::{has, millis, parse_line};
use crate::sys::lines::{finder, holds};

/// The mod's line after a rewind to the first prompt. The host may wrongly link that row to the last undone one.
const REWOUND_TO_START: &str = "rotate: none of the earlier turns count any more.";

/// The meter follows the links at every event, so this leaves a row's content unread.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LinkRow<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    uuid: String,
    parent_uuid: Option<String>,
    /// A compaction has no parent, and names the row before it here.
    logical_parent_uuid: Option<String>,
    timestamp: Option<&'a str>,
    #[serde(default)]
    is_meta: bool,
    #[serde(default)]
    is_compact_summary: bool,
    compact_metadata: Option<CompactedRows>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct CompactedRows {
    /// Set by "Summarize from here", which passes over turns without undoing them.
    messages_summarized: Option<IgnoredAny>,
    preserved_segment: Option<Segment>,
}

/// The rows that a compaction keeps as they are.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Segment {
    tail_uuid: Option<String>,
}

pub struct Rows;

impl Tree for Rows {
    // Within a string the quotes would be escaped, so no text can look like these fields.
    fn glance(&self, line: &[u8]) -> Glance {
        if !has(line, finder!("\"parentUuid\"")) {
            let is_note = has(line, finder!("\"last-prompt\"")) && has(line, finder!("\"explicit\":true"));
            if is_note { Glance::RewindNote } else { Glance::Unlinked }
        } else if has(line, finder!("\"tool_use_id\":")) {
            Glance::ToolResult
        } else if has(line, finder!("\"role\":\"assistant\"")) {
            Glance::Reply
        } else if has(line, finder!("\"isSidechain\":true")) {
            Glance::Unlinked
        } else {
            Glance::Other
        }
    }

    fn has_id(&self, line: &[u8], id: &str) -> bool {
        const OPENING: &str = "\"uuid\":\"";
        let mut after_id =
            finder!(OPENING).find_iter(line).map(|at| line[at + OPENING.len()..].strip_prefix(id.as_bytes()));
        after_id.any(|rest| matches!(rest, Some([b'"', ..])))
    }

    fn plain_parent<'a>(&self, line: &'a [u8]) -> Option<&'a str> {
        // A system row may be a compaction or the mod's line, whose real parents are others.
        let rest = line.strip_prefix(b"{\"parentUuid\":\"").filter(|_| !has(line, finder!("\"subtype\"")))?;
        str::from_utf8(&rest[..memchr::memchr(b'"', rest)?]).ok()
    }

    fn link(&self, line: &[u8]) -> Option<Link> {
        let row = parse_line::<LinkRow>(line)?;
        let role = match row.r#type {
            "user" if !row.is_meta && !row.is_compact_summary && !notes_interruption(line) => RowRole::Prompt,
            "attachment" => RowRole::Attachment,
            _ if row.subtype == Some("compact_boundary") => RowRole::Compaction,
            _ => RowRole::Other,
        };
        let starts_over = row.subtype == Some("informational") && holds(line, &[REWOUND_TO_START]);
        let parent = if starts_over { Parent::Start } else { row.parent(role) };
        Some(Link { parent, role, at: millis(row.timestamp), id: row.uuid })
    }
}

fn notes_interruption(line: &[u8]) -> bool {
    has(line, finder!("\"[Request interrupted"))
        && Row::parse(line).is_some_and(|row| row.texts().iter().any(|text| is_interruption(text)))
}

impl LinkRow<'_> {
    fn parent(&self, role: RowRole) -> Parent {
        match &self.parent_uuid {
            _ if role == RowRole::Compaction => self.last_compacted_row().map_or(Parent::Unknown, Parent::Row),
            _ if self.is_compact_summary || !matches!(self.r#type, "user" | "system" | "attachment") => Parent::Unknown,
            Some(parent) => Parent::Row(parent.clone()),
            None => Parent::StartIfNoted,
        }
    }

    fn last_compacted_row(&self) -> Option<String> {
        match &self.compact_metadata {
            Some(CompactedRows { messages_summarized: Some(_), .. }) => None,
            Some(CompactedRows { preserved_segment: Some(kept), .. }) => kept.tail_uuid.clone(),
            _ => self.logical_parent_uuid.clone(),
        }
    }
}
