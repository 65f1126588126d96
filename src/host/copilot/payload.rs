//! Copilot's hook payloads.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::paths::transcript_of;
use super::{prompt, tool};
use crate::host::call::{Call, Location, Stated, StatusInput};
use crate::host::wire::{Text, parse_line, required, too_long};
use crate::rotation::{Event, Millis, Mode, SessionId, Tool};
use crate::sys;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload<'a> {
    session_id: SessionId,
    /// This is set in a subagent, whose own id is then the `sessionId`.
    parent_agent_id: Option<SessionId>,
    timestamp: Option<Millis>,
    cwd: PathBuf,
    reason: Option<String>,
    prompt: Option<Text>,
    transformed_prompt: Option<Text>,
    error: Option<Failure>,
    tool_name: Option<String>,
    #[serde(borrow, alias = "toolInput")]
    tool_args: Option<&'a RawValue>,
    #[serde(rename = "stop_hook_active")]
    stop_hook_active: Option<bool>,
}

#[derive(Deserialize)]
struct Failure {
    message: Text,
}

pub fn decode(event: &str, payload: &[u8]) -> Result<Option<Call>> {
    let payload: Payload = serde_json::from_slice(payload)?;
    let Some(event) = payload.event(event)? else { return Ok(None) };
    let place = match payload.parent_agent_id {
        Some(_) => None,
        None => Some(Location { transcript: transcript_of(&payload.session_id)?, cwd: payload.cwd }),
    };
    let mode = if payload.prompt.is_some_and(|text| prompt::is_plan(&text.0)) { Mode::Plan } else { Mode::Normal };
    Ok(Some(Call {
        at: payload.timestamp.unwrap_or_else(sys::now),
        place,
        stated: Stated { mode, ..Stated::default() },
        ..Call::internal(payload.parent_agent_id.unwrap_or(payload.session_id), event)
    }))
}

impl Payload<'_> {
    /// `sessionStart` is of no use: it overlaps the first prompt, and its context is gone after `--resume`.
    fn event(&self, name: &str) -> Result<Option<Event>> {
        Ok(Some(match (name, self.parent_agent_id.is_some()) {
            ("preToolUse" | "postToolUse", true) => Event::SubagentTool(self.tool()?),
            (_, true) => return Ok(None),
            ("sessionEnd", _) => Event::End { may_clear: required(&self.reason, "reason")? == "user_exit" },
            ("userPromptSubmitted", _) => Event::Prompt(prompt::classify(&required(&self.prompt, "prompt")?.0)),
            ("userPromptTransformed", _) => {
                Event::PromptReady(required(&self.transformed_prompt, "transformedPrompt")?.0.clone())
            }
            ("errorOccurred", _) => return Ok(too_long(&required(&self.error, "error")?.message.0, false)),
            ("preCompact", _) => Event::Compacting,
            ("preToolUse", _) => Event::BeforeTool(self.tool()?),
            ("permissionRequest", _) => Event::Permission(self.tool()?),
            ("postToolUse", _) => Event::AfterTool(self.tool()?),
            ("agentStop", _) => Event::Stop { after_hold_back: self.stop_hook_active == Some(true) },
            _ => return Ok(None),
        }))
    }

    fn tool(&self) -> Result<Tool> {
        let name = required(&self.tool_name, "toolName")?;
        Ok(tool::classify(name.clone(), Some(required(&self.tool_args, "toolArgs")?), &self.cwd))
    }
}

pub fn status_input(input: &[u8]) -> Option<StatusInput> {
    #[derive(Deserialize)]
    struct Input {
        session_id: SessionId,
        cwd: PathBuf,
        context_window: Window,
    }
    /// Its `current_usage` is the sum over all calls, and so of no use.
    #[derive(Deserialize)]
    struct Window {
        context_window_size: Option<u64>,
        last_call_input_tokens: Option<u64>,
    }
    let Input { session_id: session, cwd, context_window: window } = parse_line(input)?;
    Some(StatusInput { session, cwd, tokens: window.last_call_input_tokens, window: window.context_window_size })
}
