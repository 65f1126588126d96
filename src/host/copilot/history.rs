//! The history in a Copilot session's events.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Copilot, prompt, work};
use crate::handover::{Chronicle, MessageKind};
use crate::host::history::{HistoryReader, Outcome, Pending, Reading};
use crate::host::wire::{Text, millis, parse_line, parse_raw};
use crate::rotation::Cause;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    r#type: &'a str,
    timestamp: Option<&'a str>,
    agent_id: Option<&'a str>,
    #[serde(borrow)]
    data: Data<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    #[serde(alias = "summaryContent")]
    content: Option<Text>,
    source: Option<String>,
    tool_call_id: Option<String>,
    tool_name: Option<&'a str>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    success: Option<bool>,
    shell_execution: Option<Exit>,
    file_edits: Option<Vec<Edit>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Exit {
    exit_code: Option<i64>,
}

#[derive(Deserialize)]
struct Edit {
    path: PathBuf,
}

#[derive(Deserialize)]
struct Shell {
    command: Text,
}

impl HistoryReader for Copilot {
    fn needles(&self) -> &'static [&'static str] {
        &["\"user.message\"", "\"tool.execution_"]
    }

    fn conversation_needles(&self) -> &'static [&'static str] {
        &["\"assistant.message\"", "\"session.compaction_complete\""]
    }

    fn read_line(&self, line: &[u8], reading: &mut Reading) {
        let Some(Line { r#type, timestamp, agent_id, data }) = parse_line(line) else { return };
        match r#type {
            // Any other source is the host, a schedule or an agent.
            "user.message"
                if agent_id.is_none()
                    && matches!(data.source.as_deref(), None | Some("user" | "autopilot-objective")) =>
            {
                let typed = data.content.map(|content| content.0).filter(|text| prompt::cause(text) == Cause::Prompt);
                reading.typed(MessageKind::Prompt, typed.unwrap_or_default(), millis(timestamp));
            }
            "tool.execution_start" if data.tool_name == Some("bash") && agent_id.is_none() => {
                if let Some((id, shell)) = data.tool_call_id.zip(parse_raw::<Shell>(data.arguments)) {
                    reading.called(id, Pending::Command(shell.command.0));
                }
            }
            "tool.execution_complete" => {
                if data.success == Some(true) {
                    for edit in data.file_edits.unwrap_or_default() {
                        reading.chronicle.edited(edit.path);
                    }
                }
                // The host reports success even for a command that fails, so the exit code decides.
                let outcome = || match data.shell_execution {
                    Some(Exit { exit_code: Some(0) }) => Outcome::Succeeded,
                    Some(_) => Outcome::Failed,
                    None => Outcome::Refused,
                };
                if let Some(id) = data.tool_call_id {
                    reading.answered(&id, outcome);
                }
            }
            "assistant.message" | "session.compaction_complete" if agent_id.is_none() => {
                match (&mut reading.chronicle.conversation, data.content) {
                    (Some(conversation), Some(text)) if r#type == "assistant.message" => conversation.replied(text.0),
                    (Some(conversation), Some(text)) => conversation.summary = Some(text.0),
                    _ => {}
                }
            }
            _ => {}
        }
    }

    /// The todos are left out here, since they travel as carry-over.
    fn read_beside(&self, transcript: &Path, chronicle: &mut Chronicle) {
        chronicle.history.plan = Some(transcript.with_file_name("plan.md")).filter(|plan| plan.is_file());
        chronicle.running = work::alive(transcript).names().map(|name| (name.clone(), name)).collect();
    }
}
