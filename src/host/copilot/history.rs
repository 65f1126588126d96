//! The history in a Copilot session's events.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::line::Line;
use super::{Copilot, dialogs, pastes, prompt, work};
use crate::handover::{Chronicle, MessageKind, RunningWork};
use crate::host::history::{HistoryReader, Outcome, Pending, Reading};
use crate::host::wire::{Text, millis, parse_line, parse_raw};
use crate::rotation::messages::SIGNATURE;
use crate::rotation::state::origin::Origin;
use crate::rotation::{Cause, Millis};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    #[serde(alias = "summaryContent", alias = "summary")]
    content: Option<Text>,
    source: Option<String>,
    delivery: Option<&'a str>,
    #[serde(default)]
    is_autopilot_continuation: bool,
    tool_requests: Option<Vec<IgnoredAny>>,
    phase: Option<&'a str>,
    /// Older versions mark a subagent's reply only with this.
    parent_tool_call_id: Option<IgnoredAny>,
    #[serde(borrow)]
    output: Option<&'a RawValue>,
    tool_call_id: Option<String>,
    tool_name: Option<&'a str>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    success: Option<bool>,
    #[serde(borrow)]
    result: Option<&'a RawValue>,
    shell_execution: Option<Exit>,
    file_edits: Option<Vec<Edit>>,
    agent_description: Option<Text>,
}

#[derive(Deserialize)]
struct ToolResult {
    content: Text,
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

#[derive(Default, Deserialize)]
struct Arguments {
    command: Option<Text>,
    #[serde(alias = "url")]
    path: Option<Text>,
}

/// What a hook has the host say: why the turn goes on, or the answer to a prompt.
#[derive(Deserialize)]
struct HookOutput {
    #[serde(alias = "responseContent")]
    reason: Text,
}

impl HistoryReader for Copilot {
    fn needles(&self) -> &'static [&'static str] {
        &[
            "\"user.message\"",
            "\"tool.execution_",
            "\"toolRequests\":[]",
            "\"session.task_complete\"",
            "\"human_response",
            "\"denied-interactively-by-user\"",
            "\"decision\":\"block\"",
            "\"responseContent\"",
            "\"subagent.started\"",
        ]
    }

    fn conversation_needles(&self) -> &'static [&'static str] {
        &["\"assistant.message\"", "\"session.compaction_complete\""]
    }

    fn read_line(&self, line: &[u8], reading: &mut Reading) {
        let Some(Line { r#type, timestamp, agent_id, data, .. }) = parse_line::<Line<Data>>(line) else { return };
        match r#type {
            "user.message" if agent_id.is_none() => read_prompt(data, millis(timestamp), reading),
            "permission.completed" | "human_response.recorded" => dialogs::read(line, reading),
            "hook.end" if agent_id.is_none() => {
                reading.hook_texts.extend(parse_raw::<HookOutput>(data.output).map(|output| output.reason.0));
            }
            "tool.execution_start" => {
                let Some((id, tool)) = data.tool_call_id.zip(data.tool_name) else { return };
                let call = match parse_raw(data.arguments).unwrap_or_default() {
                    Arguments { command: Some(command), .. }
                        if matches!(tool, "bash" | "powershell") && agent_id.is_none() =>
                    {
                        Pending::Command(command.0)
                    }
                    Arguments { command, path } => path.or(command).map_or(Pending::Other, |on| Pending::Named(on.0)),
                };
                reading.called(id, tool, call);
            }
            "tool.execution_complete" => {
                if data.success == Some(true) {
                    for edit in data.file_edits.unwrap_or_default() {
                        reading.chronicle.edited(edit.path);
                    }
                }
                if let Some(id) = data.tool_call_id {
                    reading.answered(&id, || outcome(data.shell_execution, data.result));
                }
            }
            "subagent.started" => {
                if let Some((id, description)) = agent_id.zip(data.agent_description) {
                    reading.chronicle.started(RunningWork::new("subagent", id, &description.0));
                }
            }
            _ if agent_id.is_some() || data.parent_tool_call_id.is_some() => {}
            "assistant.message" => {
                let reply = data.content.unwrap_or_default().0;
                if is_from_hook(&reply, reading) {
                    return;
                }
                if data.tool_requests.is_none_or(|calls| calls.is_empty()) && data.phase != Some("commentary") {
                    reading.chronicle.turn_ended(reply, millis(timestamp));
                } else {
                    reading.chronicle.replied(reply);
                }
            }
            "session.task_complete" if data.success != Some(false) => {
                reading.chronicle.turn_ended(data.content.unwrap_or_default().0, millis(timestamp));
            }
            "session.compaction_complete" => {
                if let Some((conversation, summary)) = reading.chronicle.conversation.as_mut().zip(data.content) {
                    conversation.summary = Some(summary.0);
                }
            }
            _ => {}
        }
    }

    /// The todos are left out here, since they travel as carry-over.
    fn read_beside(&self, transcript: &Path, origin: &Origin, chronicle: &mut Chronicle) {
        chronicle.history.plan = Some(transcript.with_file_name("plan.md")).filter(|plan| plan.is_file());
        // The lines that were read say what each piece of work is, but not whether it has ended.
        let mut started = std::mem::take(&mut chronicle.running);
        for (id, kind) in work::alive(transcript, origin).kinds() {
            chronicle.started(started.remove(id).unwrap_or_else(|| RunningWork::new(kind, id, "")));
        }
    }
}

/// The host reports success even for a command that fails, so the exit code decides.
fn outcome(exit: Option<Exit>, result: Option<&RawValue>) -> Outcome {
    match exit {
        Some(Exit { exit_code: Some(0) }) => Outcome::Succeeded,
        Some(_) => Outcome::Failed,
        None => {
            let result = parse_raw::<ToolResult>(result).map(|result| result.content.0).unwrap_or_default();
            work::shell_left_running(&result).map_or(Outcome::Refused, |id| Outcome::Running(id.to_owned()))
        }
    }
}

fn read_prompt(data: Data, at: Option<Millis>, reading: &mut Reading) {
    let text = data.content.unwrap_or_default().0;
    let is_from_hook = is_from_hook(&text, reading);
    match data.source.as_deref() {
        // rotate's own hook holds a turn back only for a handover, which leaves the agent's answer standing.
        _ if is_from_hook && text.contains(SIGNATURE) => {}
        source if is_from_hook || source == Some("autopilot") || data.is_autopilot_continuation => {
            reading.chronicle.turn_goes_on();
        }
        Some("autopilot-objective") => {
            if let Some(objective) = text.strip_prefix("Autopilot objective: ") {
                reading.prompted(MessageKind::Goal, pastes::restored(objective), at);
            }
        }
        None | Some("user") if prompt::cause(&text) == Cause::Prompt => {
            // A queued message waits for the turn's end, and then is the prompt of the next.
            let kind = if data.delivery == Some("steering") { MessageKind::MidTurn } else { MessageKind::Prompt };
            reading.prompted(kind, pastes::restored(&text), at);
        }
        // Any other source is the host, a schedule or an agent.
        _ => {}
    }
}

/// Nothing in the message's own event shows it. Each of a hook's texts accounts for one message.
fn is_from_hook(text: &str, reading: &mut Reading) -> bool {
    let index = reading.hook_texts.iter().position(|known| known.trim() == text.trim());
    index.map(|index| reading.hook_texts.remove(index)).is_some()
}
