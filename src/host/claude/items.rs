//! The texts in a row of a Claude Code transcript.

use serde_json::value::RawValue;

use super::kinds::is_report;
use super::prompts::{self, Sender};
use super::row::{Block, Row, is_of_conversation};
use crate::handover::MessageKind;
use crate::host::items::{Item, Items, ToolCall, ToolResult};
use crate::host::wire::{Text, parse_raw};

pub fn items(line: &[u8]) -> Option<Items> {
    if !is_of_conversation(line) {
        return None;
    }
    let row = Row::parse(line)?;
    let items = match row.r#type {
        "assistant" => row.blocks().into_iter().filter_map(agents_item).collect(),
        kind if kind == "user" || row.is_queued() => inputs(&row),
        _ => return None,
    };
    Some(Items { row: row.uuid.get(), at: row.at(), is_subagents: row.is_sidechain, items })
}

fn agents_item(block: Block) -> Option<Item> {
    match block.text {
        Some(text) => Some(Item::Reply(text.0)),
        None => Some(Item::Call(ToolCall::new(block.id?, block.name?, block.input))),
    }
}

fn inputs(row: &Row) -> Vec<Item> {
    let mut items = Vec::new();
    let mut texts = Vec::new();
    for block in row.blocks() {
        if let Some(text) = block.text {
            texts.push(text.0);
        } else if let (Some("tool_result"), Some(call_id)) = (block.r#type, block.id) {
            let is_error = block.is_error == Some(true);
            items.push(Item::Result(ToolResult { call_id, text: result_text(block.content), is_error }));
        }
    }
    if !items.is_empty() {
        // The user's words from a dialog stand beside the result, and so do the host's.
        items.extend(texts.into_iter().map(Item::Notice));
    } else if let Some(typed) = typed(row, &texts) {
        items.push(Item::User(typed));
    } else if !texts.is_empty() {
        items.push(Item::Notice(texts.join("\n")));
    }
    items.extend(row.plan_feedback.get().map(|words| Item::User(words.0)));
    items
}

fn typed(row: &Row, texts: &[String]) -> Option<String> {
    let is_hosts = row.is_sidechain || row.is_meta || row.is_compact_summary || row.body()?.is_meta;
    let first = texts.first()?;
    let is_users = match prompts::sender(row, first) {
        Sender::Human => true,
        Sender::AsIfTyped => !is_report(first),
        Sender::Host | Sender::Unmarked => false,
    };
    if is_hosts || !is_users {
        return None;
    }
    let (_, text) = prompts::message(texts, MessageKind::Prompt)?;
    Some(text).filter(|text| !text.is_empty())
}

/// A result is a text, or blocks of which some are pictures.
fn result_text(content: Option<&RawValue>) -> String {
    if content.is_some_and(|content| content.get().starts_with('"')) {
        return parse_raw::<Text>(content).unwrap_or_default().0;
    }
    let blocks = parse_raw::<Vec<Block>>(content).unwrap_or_default();
    Vec::from_iter(blocks.into_iter().filter_map(|block| block.text).map(|text| text.0)).join("\n")
}
