//! A row of a Copilot transcript, `events.jsonl`. Copilot calls it an event.

use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::host::wire::{Deferred, Text, millis, parse_line, parse_raw};
use crate::rotation::Millis;

/// Only the meter gives another type for `data`, since it runs at every event and needs few fields.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Row<'a, D = Data<'a>> {
    pub r#type: &'a str,
    pub id: Deferred<'a, &'a str>,
    pub timestamp: Option<&'a str>,
    /// A subagent's rows have this. They are in the same file as the main agent's.
    pub agent_id: Option<&'a str>,
    pub data: D,
}

impl<'a> Row<'a> {
    pub fn parse(line: &'a [u8]) -> Option<Self> {
        parse_line(line)
    }

    pub fn of_main_agent(line: &'a [u8]) -> Option<Self> {
        Self::parse(line).filter(|row| row.agent_id.is_none())
    }
}

impl<D> Row<'_, D> {
    pub fn at(&self) -> Option<Millis> {
        millis(self.timestamp)
    }
}

/// The fields that are read, of all types of row.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Data<'a> {
    // Prompts, replies and summaries have these.
    #[serde(alias = "initialMessage", alias = "summaryContent", alias = "summary")]
    content: Option<Text>,
    /// The prompt as the model got it.
    pub transformed_content: Deferred<'a, Text>,
    pub source: Option<String>,
    /// A prompt that a hook answered lacks this.
    pub delivery: Option<&'a str>,
    #[serde(alias = "newMode")]
    pub agent_mode: Deferred<'a, &'a str>,
    pub is_autopilot_continuation: Deferred<'a, bool>,
    pub phase: Deferred<'a, &'a str>,
    pub tool_requests: Deferred<'a, Vec<ToolRequest<'a>>>,
    /// Older versions mark a subagent's reply only with this.
    pub parent_tool_call_id: Deferred<'a, String>,
    pub attachments: Deferred<'a, Vec<Attachment>>,

    // A skill has these.
    pub name: Deferred<'a, String>,
    pub path: Deferred<'a, PathBuf>,
    pub plugin_name: Deferred<'a, String>,
    pub trigger: Deferred<'a, &'a str>,

    // A tool's start and result have these.
    pub tool_call_id: Option<String>,
    pub tool_name: Option<String>,
    pub arguments: Deferred<'a, Arguments>,
    pub success: Option<bool>,
    /// A tool's result, or the answer in a permission dialog.
    pub result: Option<&'a RawValue>,
    pub shell_execution: Deferred<'a, Exit>,
    pub file_edits: Deferred<'a, Vec<FileEdit>>,

    // A dialog's answer has these.
    #[serde(alias = "decisionSource")]
    pub actor: Deferred<'a, String>,
    pub response: Option<&'a RawValue>,

    // A hook's start and end have these.
    pub hook_type: Deferred<'a, &'a str>,
    pub input: Deferred<'a, HookInput>,
    pub output: Deferred<'a, HookOutput>,

    // A schedule has these.
    pub id: Deferred<'a, u64>,
    pub prompt: Deferred<'a, Text>,
    pub interval_ms: Deferred<'a, Millis>,
    pub cron: Deferred<'a, String>,
    pub at: Deferred<'a, Millis>,
    pub recurring: Deferred<'a, bool>,

    // The host's notes have these.
    pub info_type: Deferred<'a, &'a str>,
    pub message: Deferred<'a, Text>,
    pub kind: Deferred<'a, Notification>,
    pub context: Deferred<'a, Context>,
    pub allow_all_permissions: Deferred<'a, bool>,
    pub agent_name: Deferred<'a, String>,
    pub agent_description: Deferred<'a, Text>,
}

impl Data<'_> {
    /// The text of a prompt, a reply or a summary.
    pub fn content(&self) -> Option<&str> {
        self.content.as_ref().map(|text| text.0.as_str())
    }

    /// Like [`Self::content`], but empty if the row has none.
    pub fn text(&self) -> &str {
        self.content().unwrap_or_default()
    }

    /// What a tool gave back.
    pub fn result_text(&self) -> String {
        #[derive(Deserialize)]
        struct ToolResult {
            content: Text,
        }
        parse_raw::<ToolResult>(self.result).map(|result| without_hooks_text(result.content.0)).unwrap_or_default()
    }
}

/// What any hook adds for the model follows the tool's result, and so hides the last line, which says how a shell ended.
pub fn without_hooks_text(mut result: String) -> String {
    let heading = result.rfind(". Additional guidance from postToolUse");
    let start = heading.and_then(|at| result[..at].rfind('\n')).filter(|at| result[*at..].starts_with("\nTool \""));
    result.truncate(start.map_or(result.len(), |at| result[..at].trim_end_matches('\n').len()));
    result
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub path: Option<String>,
    pub mime_type: Option<String>,
}

#[derive(Deserialize)]
pub struct ToolRequest<'a> {
    pub name: Option<&'a str>,
    pub arguments: Deferred<'a, Arguments>,
}

#[derive(Default, Deserialize)]
pub struct Arguments {
    pub command: Option<Text>,
    #[serde(alias = "url")]
    pub path: Option<Text>,
    pub summary: Option<Text>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Exit {
    pub exit_code: Option<i64>,
}

#[derive(Deserialize)]
pub struct FileEdit {
    pub path: PathBuf,
}

#[derive(Deserialize)]
pub struct HookInput {
    pub prompt: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HookOutput {
    /// What the hook has the host say: why the turn goes on, or the answer to a prompt.
    #[serde(alias = "responseContent")]
    pub reason: Option<Text>,
    pub modified_prompt: Option<IgnoredAny>,
    pub modified_transformed_prompt: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Notification {
    pub r#type: Option<String>,
    pub shell_id: Option<String>,
}

#[derive(Deserialize)]
pub struct Context {
    pub cwd: PathBuf,
}
