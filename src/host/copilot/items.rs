//! The texts in a row of a Copilot transcript.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::row::{Row, without_hooks_text};
use super::{pastes, prompt, rewrites};
use crate::host::items::{Item, Items, ToolCall, ToolResult};
use crate::host::wire::{Deferred, Text, parse_line};
use crate::rotation::Cause;

/// The row's usual data has only a few of a call's arguments, and decodes texts that are not needed here.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Texts<'a> {
    #[serde(borrow, alias = "initialMessage", alias = "summaryContent")]
    content: Deferred<'a, Text>,
    transformed_content: Deferred<'a, Text>,
    source: Deferred<'a, String>,
    parent_tool_call_id: Deferred<'a, String>,
    tool_call_id: Option<String>,
    tool_name: Option<String>,
    arguments: Option<&'a RawValue>,
    success: Option<bool>,
    result: Deferred<'a, Output>,
    error: Deferred<'a, Output>,
}

#[derive(Deserialize)]
struct Output {
    #[serde(alias = "message")]
    content: Text,
}

pub fn items(line: &[u8]) -> Option<Items> {
    let row = parse_line::<Row<Texts>>(line)?;
    let at = row.at();
    let data = row.data;
    let is_subagents = row.agent_id.is_some() || data.parent_tool_call_id.is_there();
    let item = match row.r#type {
        "user.message" => message(&data, is_subagents)?,
        // The calls that a reply asks for come again in rows of their own.
        "assistant.message" => Item::Reply(data.content.get().filter(|text| !text.0.is_empty())?.0),
        "tool.execution_start" | "tool.user_requested" => {
            Item::Call(ToolCall::new(data.tool_call_id?, data.tool_name?, data.arguments))
        }
        "tool.execution_complete" => Item::Result(ToolResult {
            text: without_hooks_text(data.result.get().or_else(|| data.error.get())?.content.0),
            call_id: data.tool_call_id?,
            is_error: data.success == Some(false),
        }),
        "system.notification" | "skill.invoked" | "session.compaction_complete" | "session.context_cleared" => {
            Item::Notice(data.content.get()?.0)
        }
        _ => return None,
    };
    Some(Items { row: row.id.get().map(str::to_owned), at, is_subagents, items: vec![item] })
}

fn message(data: &Texts, is_subagents: bool) -> Option<Item> {
    let typed = data.content.get().filter(|text| !text.0.is_empty())?.0;
    let is_users = matches!(data.source.get().as_deref(), None | Some("user" | "autopilot-objective"));
    if is_subagents || !is_users || prompt::cause(&typed) != Cause::Prompt {
        return Some(Item::Notice(typed));
    }
    // One row does not show whether a hook has rewritten the prompt, so a word that the model did not get stays out.
    let words = match data.transformed_content.get() {
        Some(sent) if !sent.0.contains(&typed) => rewrites::surviving_part(&typed, &sent.0),
        _ => typed,
    };
    Some(Item::User(pastes::restored(words.strip_prefix("Autopilot objective: ").unwrap_or(&words))))
}
