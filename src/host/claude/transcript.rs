//! The format of a Claude Code transcript, and what happened in each of its rows.

use std::path::{Path, PathBuf};

use super::kinds::{is_read_only, is_report};
use super::links;
use super::meter::{billed, hit_limit, model, model_call, spent, usage};
use super::prompts::{Sender, is_echo, sender};
use super::row::{Block, Row};
use crate::host::format::{Entry, TimedEntries, TranscriptFormat};
use crate::rotation::Cause;
use crate::sys::files;

pub const FORMAT: TranscriptFormat = TranscriptFormat {
    usage_needles: &["\"assistant\"", "\"compact_boundary\""],
    usage,
    model_call,
    model,
    limit_needles: &["\"assistant\""],
    hit_limit,
    spent,
    billed: |line| billed(line, FORMAT.entries),
    activity_needles: &["\"timestamp\""],
    entries,
    items: super::items::items,
    composed_needles: &["<command-args>"],
    work: Some(&super::Claude),
    subagent_files,
    tree: Some(&links::Rows),
};

fn subagent_files(transcript: &Path) -> Vec<PathBuf> {
    let subagents = files::entries(&transcript.with_extension("").join("subagents"));
    subagents.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")).collect()
}

fn entries(line: &[u8]) -> Option<TimedEntries> {
    let row = Row::parse(line)?;
    let entries = if row.r#type == "assistant" {
        row.blocks().into_iter().filter_map(tool_call).collect()
    } else if row.is_queued() || (row.r#type == "user" && !row.is_meta && !row.is_compact_summary) {
        row.blocks().into_iter().filter_map(|block| user_entry(&row, block)).collect()
    } else {
        Vec::new()
    };
    Some((row.at(), entries))
}

fn tool_call(block: Block) -> Option<Entry> {
    let name = block.name.filter(|name| block.r#type == Some("tool_use") && !is_read_only(name))?;
    Some(Entry::ToolCalled { id: block.id?, name })
}

fn user_entry(row: &Row, block: Block) -> Option<Entry> {
    let text = block.text.unwrap_or_default().0;
    match block.r#type? {
        "tool_result" if block.is_error != Some(true) => Some(Entry::ToolSucceeded { id: block.id? }),
        "text" if !is_echo(&text) => Some(match text.strip_prefix("<bash-input>") {
            Some(command) => Entry::Input(Cause::UserShell, command.trim_end_matches("</bash-input>").to_owned()),
            None if is_report(&text) || sender(row, &text) == Sender::Unmarked => Entry::Input(Cause::Report, text),
            None if row.is_queued() => Entry::Input(Cause::MidTurnMessage, text),
            None => Entry::Input(Cause::Prompt, text),
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::handover::MessageKind;
    use crate::host::claude::prompts::message;

    #[test]
    fn a_prompt_that_only_starts_like_an_echo_is_activity_as_well_as_the_users_words() {
        for (text, is_typed) in [
            ("/compact", false),
            ("/compact the parser", false),
            ("[Request interrupted by user]", false),
            ("/compaction.rs is broken", true),
            ("[Request interrupted by user] is what I keep seeing", true),
        ] {
            let row = json!({ "type": "user", "message": { "content": text } }).to_string();
            let (_, activity) = entries(row.as_bytes()).unwrap();
            assert_eq!(!activity.is_empty(), is_typed, "{text}");
            assert_eq!(message(&[text.into()], MessageKind::Prompt).is_some(), is_typed, "{text}");
        }
    }
}
