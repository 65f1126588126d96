//! Rows of a Claude Code transcript.

mod links;

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::blocks::{Block, blocks};
use super::kinds::{is_read_only, prompt_cause};
use super::prompts::{Sender, sender};
use crate::host::adapter::{Entry, TimedEntries, TranscriptFormat};
use crate::host::wire::{millis, parse_line};
use crate::rotation::{Cause, ModelCall, Spent, Usage};
use crate::sys::files;
use crate::sys::lines::finder;

/// How the `user` rows start that echo the host's own commands and output.
pub const ECHOES: [&str; 5] =
    ["<command-name>", "<local-command-", "<bash-stdout>", "[Request interrupted", "/compact"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    r#type: &'a str,
    subtype: Option<&'a str>,
    timestamp: Option<&'a str>,
    #[serde(default)]
    is_sidechain: bool,
    #[serde(default)]
    is_meta: bool,
    #[serde(default)]
    is_compact_summary: bool,
    #[serde(borrow)]
    message: Option<Message<'a>>,
    #[serde(borrow)]
    attachment: Option<Attachment<'a>>,
    compact_metadata: Option<Compaction>,
}

#[derive(Deserialize)]
struct Message<'a> {
    id: Option<&'a str>,
    model: Option<&'a str>,
    usage: Option<Counts>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
}

#[derive(Deserialize)]
pub struct Counts {
    input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    /// The passes of a reply that took several, as with an advisor. The counts above are then sums.
    iterations: Option<Vec<Counts>>,
    /// The kind of such a pass.
    r#type: Option<String>,
}

impl Counts {
    /// The size of the context, which is that of the agent's own last pass.
    pub fn total(self) -> u64 {
        let is_own = |pass: &&Self| matches!(pass.r#type.as_deref(), Some("message" | "fallback_message"));
        let own_passes = self.iterations.iter().flatten().filter(is_own);
        own_passes.map(Self::input).rfind(|tokens| *tokens > 0).unwrap_or(self.input())
    }

    fn input(&self) -> u64 {
        let counts = [self.input_tokens, self.cache_creation_input_tokens, self.cache_read_input_tokens];
        counts.into_iter().flatten().fold(0, u64::saturating_add)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Compaction {
    post_tokens: Option<u64>,
}

#[derive(Deserialize)]
struct Attachment<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
}

pub const FORMAT: TranscriptFormat = TranscriptFormat {
    usage_needles: &["\"assistant\"", "\"compact_boundary\""],
    usage,
    model_call,
    model,
    limit_needles: &["\"assistant\""],
    hit_limit,
    spent,
    activity_needles: &["\"timestamp\""],
    entries,
    subagent_files,
    tree: Some(&links::Rows),
};

fn subagent_files(transcript: &Path) -> Vec<PathBuf> {
    let subagents = files::entries(&transcript.with_extension("").join("subagents"));
    subagents.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl")).collect()
}

fn usage(line: &[u8]) -> Option<Option<Usage>> {
    let row = parse_line::<Row>(line).filter(|row| !row.is_sidechain)?;
    if row.subtype == Some("compact_boundary") {
        let tokens = row.compact_metadata.and_then(|compaction| compaction.post_tokens);
        return Some(tokens.map(|tokens| Usage { tokens, window: None, at: None }));
    }
    let ("assistant", Some(message)) = (row.r#type, row.message) else { return None };
    let tokens = message.usage?.total();
    // The host's own error messages are rows with no usage.
    (tokens > 0).then(|| Some(Usage { tokens, window: None, at: millis(row.timestamp) }))
}

fn model_call(line: &[u8]) -> Option<String> {
    let message = parse_line::<Row>(line).filter(|row| row.r#type == "assistant" && !row.is_sidechain)?.message?;
    if message.model == Some("<synthetic>") { None } else { message.id.map(str::to_owned) }
}

fn model(line: &[u8]) -> Option<String> {
    model_call(line)?;
    parse_line::<Row>(line)?.message?.model.map(str::to_owned)
}

fn hit_limit(line: &[u8]) -> Option<bool> {
    #[derive(Deserialize)]
    struct Failure<'a> {
        error: &'a str,
    }
    parse_line::<Row>(line).filter(|row| row.r#type == "assistant" && !row.is_sidechain)?;
    match parse_line::<Failure>(line) {
        Some(failure) => Some(matches!(failure.error, "rate_limit" | "billing_error")),
        None => model_call(line).map(|_| false),
    }
}

fn spent(line: &[u8]) -> Option<Spent> {
    // Most of a transcript is copies of whole requests, and those lack this field.
    finder!("\"isSidechain\"").find(line)?;
    let row = parse_line::<Row>(line)?;
    let at = millis(row.timestamp)?;
    if row.subtype == Some("compact_boundary") {
        return (!row.is_sidechain).then_some(Spent::Compaction(at));
    }
    let message = row.message.filter(|message| row.r#type == "assistant" && message.model != Some("<synthetic>"))?;
    let counts = message.usage?;
    Some(Spent::Call(ModelCall {
        id: message.id.or(row.timestamp)?.to_owned(),
        at,
        input: counts.input(),
        cached: counts.cache_read_input_tokens.unwrap_or(0),
        output: counts.output_tokens.unwrap_or(0),
        size: (!row.is_sidechain).then(|| counts.total()),
    }))
}

fn entries(line: &[u8]) -> Option<TimedEntries> {
    let row = parse_line::<Row>(line)?;
    let content = row.message.and_then(|message| message.content);
    let entries = match (row.r#type, row.attachment) {
        ("user", _) if !row.is_meta && !row.is_compact_summary => {
            blocks(content).into_iter().filter_map(|block| user_entry(line, block, Cause::Prompt)).collect()
        }
        ("attachment", Some(Attachment { r#type: "queued_command", prompt })) => {
            blocks(prompt).into_iter().filter_map(|block| user_entry(line, block, Cause::MidTurnMessage)).collect()
        }
        ("assistant", _) => blocks(content).into_iter().filter_map(tool_call).collect(),
        _ => Vec::new(),
    };
    Some((millis(row.timestamp), entries))
}

fn tool_call(block: Block) -> Option<Entry> {
    let name = block.name.filter(|name| block.r#type == Some("tool_use") && !is_read_only(name))?;
    Some(Entry::ToolCalled { id: block.id?, name })
}

fn user_entry(line: &[u8], block: Block, if_typed: Cause) -> Option<Entry> {
    let text = block.text.unwrap_or_default().0;
    match block.r#type? {
        "tool_result" if block.is_error != Some(true) => Some(Entry::ToolSucceeded { id: block.id? }),
        "text" if !ECHOES.iter().any(|echo| text.starts_with(echo)) => Some(match text.strip_prefix("<bash-input>") {
            Some(command) => Entry::Input(Cause::UserShell, command.trim_end_matches("</bash-input>").to_owned()),
            None if prompt_cause(&text) == Cause::Report || sender(line, &text) == Sender::Unmarked => {
                Entry::Input(Cause::Report, text)
            }
            None => Entry::Input(if_typed, text),
        }),
        _ => None,
    }
}
