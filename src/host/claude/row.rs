//! A row of a Claude Code transcript. Only `meter.rs` and `links.rs` have types of their own, since they run at every
//! event and need few fields.

use std::path::PathBuf;

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::host::wire::{Deferred, Text, has, millis, parse_line, parse_raw};
use crate::rotation::{Millis, SessionId};
use crate::sys::lines::finder;

/// Most of a transcript is copies of whole requests, and those lack this field.
pub const CONVERSATION_FIELD: &str = "\"isSidechain\"";

pub fn is_of_conversation(line: &[u8]) -> bool {
    has(line, finder!(CONVERSATION_FIELD))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a> {
    #[serde(default)]
    pub r#type: &'a str,
    pub subtype: Option<&'a str>,
    pub uuid: Deferred<'a, String>,
    timestamp: Option<&'a str>,
    #[serde(default)]
    pub is_sidechain: bool,
    #[serde(default)]
    pub is_meta: bool,
    #[serde(default)]
    pub is_compact_summary: bool,
    pub message: Option<Body<'a>>,
    pub attachment: Option<Body<'a>>,
    pub cwd: Deferred<'a, PathBuf>,
    pub version: Deferred<'a, String>,

    // These say where a prompt came from.
    pub origin: Deferred<'a, PromptOrigin>,
    pub prompt_id: Deferred<'a, String>,
    pub prompt_source: Deferred<'a, String>,
    pub row_source: Deferred<'a, String>,
    /// Before the host named a source, only a prompt that was submitted had this.
    pub permission_mode: Deferred<'a, String>,
    /// The prompt that a schedule has sent.
    pub prompt: Deferred<'a, Text>,

    // These tell of a dialog.
    /// What the user typed while accepting a plan. The rest of that row is the host's.
    pub plan_feedback: Deferred<'a, Text>,
    pub user_feedback: Deferred<'a, Text>,
    pub tool_denial_kind: Deferred<'a, String>,
    pub permission_decision: Deferred<'a, Decision>,
    pub tool_use_result: Option<&'a RawValue>,

    /// The plan that the user accepted with a clear, in the first prompt after that.
    pub plan_content: Deferred<'a, Text>,
    /// The call to whose result the host has added this row.
    #[serde(rename = "sourceToolUseID")]
    pub source_tool_use_id: Deferred<'a, String>,

    // These name the parent of a fork.
    pub forked_from: Deferred<'a, ForkSource>,
    pub request_session_id: Deferred<'a, SessionId>,
}

/// A message, or an attachment.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Body<'a> {
    pub r#type: Option<&'a str>,
    #[serde(rename = "stop_reason")]
    pub stop_reason: Deferred<'a, &'a str>,
    pub model: Deferred<'a, &'a str>,
    #[serde(default)]
    pub is_meta: bool,
    pub content: Option<&'a RawValue>,
    /// The content of a message that was typed in mid-turn.
    pub prompt: Option<&'a RawValue>,
    pub origin: Deferred<'a, PromptOrigin>,
    pub plan_file_path: Deferred<'a, PathBuf>,

    // These give the state of a `/goal`.
    pub condition: Deferred<'a, Text>,
    /// A goal that was cleared counts as met.
    pub met: Deferred<'a, bool>,
    /// The check found the goal impossible, which ends it too.
    pub failed: Deferred<'a, bool>,
}

#[derive(Deserialize)]
pub struct PromptOrigin {
    pub kind: String,
}

#[derive(Deserialize)]
pub struct Decision {
    pub source: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ForkSource {
    pub session_id: SessionId,
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        parse_line(line)
    }

    pub fn at(&self) -> Option<Millis> {
        millis(self.timestamp)
    }

    pub fn body(&self) -> Option<&Body<'a>> {
        self.message.as_ref().or(self.attachment.as_ref())
    }

    /// Whether the row holds a message that was typed in mid-turn, or that came in then.
    pub fn is_queued(&self) -> bool {
        self.r#type == "attachment" && self.body().is_some_and(|body| body.r#type == Some("queued_command"))
    }

    /// The blocks of the row's content. A content that is a plain string stands for one text block.
    pub fn blocks(&self) -> Vec<Block<'a>> {
        let content = self.body().and_then(|body| if self.is_queued() { body.prompt } else { body.content });
        if content.is_some_and(|content| content.get().starts_with('"')) {
            return vec![Block { r#type: Some("text"), text: parse_raw(content), ..Block::default() }];
        }
        parse_raw(content).unwrap_or_default()
    }

    pub fn texts(&self) -> Vec<String> {
        self.blocks().into_iter().filter_map(|block| block.text).map(|text| text.0).collect()
    }
}

/// A text, a tool's call or a tool's result.
#[derive(Default, Deserialize)]
pub struct Block<'a> {
    pub r#type: Option<&'a str>,
    pub text: Option<Text>,
    /// The call's id, in its result too.
    #[serde(alias = "tool_use_id")]
    pub id: Option<String>,
    pub name: Option<String>,
    #[serde(borrow)]
    pub input: Option<&'a RawValue>,
    #[serde(borrow)]
    pub content: Option<&'a RawValue>,
    pub is_error: Option<bool>,
}
