//! The history in a Copilot session's events.

use std::path::Path;

use super::row::{Arguments, Data, Exit, Row};
use super::{Copilot, dialogs, guidance, pastes, prompt, rewrites, work};
use crate::handover::{Chronicle, MessageKind, RunningWork};
use crate::host::history::{CallResult, HistoryReader, PendingCall, Reading};
use crate::host::wire::Text;
use crate::rotation::Origin;
use crate::rotation::tags::SIGNATURE;
use crate::rotation::{Cause, Millis};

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
            "\"session.start\"",
            "\"skill.invoked",
            "\"modifiedPrompt\"",
            "\"modifiedTransformedPrompt\"",
        ]
    }

    fn conversation_needles(&self) -> &'static [&'static str] {
        &["\"assistant.message\"", "\"session.compaction_complete\""]
    }

    fn read_line(&self, line: &[u8], reading: &mut Reading) {
        let Some(row) = Row::parse(line) else { return };
        let at = row.at();
        let Row { r#type, agent_id, data, .. } = row;
        match r#type {
            "session.start" => reading.is_prompt_untouched = true,
            "user.message" if agent_id.is_none() => read_prompt(&data, at, reading),
            "permission.completed" | "human_response.recorded" => dialogs::read(data, at, reading),
            "hook.end" if agent_id.is_none() => read_hook_output(&data, reading),
            "tool.execution_start" => read_call(data, agent_id.is_none(), reading),
            "tool.execution_complete" => read_result(&data, reading),
            "subagent.started" => {
                if let Some((id, description)) = agent_id.zip(data.agent_description.get()) {
                    reading.chronicle.started(RunningWork::new("subagent", id, &description.0));
                }
            }
            _ if agent_id.is_some() || data.parent_tool_call_id.is_there() => {}
            "skill.invoked" | "skill.invoked_ref" => guidance::read_skill(&data, at, reading),
            "assistant.message" => read_reply(&data, at, reading),
            "session.task_complete" if data.success != Some(false) => {
                reading.chronicle.turn_ended(data.text().into(), at)
            }
            "session.compaction_complete" => {
                if let Some((conversation, summary)) = reading.chronicle.conversation.as_mut().zip(data.content()) {
                    conversation.summary = Some(summary.into());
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

fn read_hook_output(data: &Data, reading: &mut Reading) {
    let Some(output) = data.output.get() else { return };
    reading.hook_texts.extend(output.reason.map(|reason| reason.0));
    if output.modified_prompt.is_some() || output.modified_transformed_prompt.is_some() {
        reading.is_prompt_untouched = false;
    }
}

fn read_call(data: Data, is_main_agents: bool, reading: &mut Reading) {
    let Some((id, tool)) = data.tool_call_id.zip(data.tool_name) else { return };
    let is_command = is_main_agents && matches!(&*tool, "bash" | "powershell");
    let call = match data.arguments.get().unwrap_or_default() {
        Arguments { command: Some(command), .. } if is_command => PendingCall::Command(command.0),
        Arguments { command, path, .. } => path.or(command).map_or(PendingCall::Other, |on| PendingCall::Named(on.0)),
    };
    reading.called(id, &tool, call);
}

fn read_result(data: &Data, reading: &mut Reading) {
    if data.success == Some(true) {
        for edit in data.file_edits.get().unwrap_or_default() {
            reading.chronicle.edited(edit.path);
        }
    }
    if let Some(id) = &data.tool_call_id {
        reading.answered(id, || call_result(data));
    }
}

/// The host reports success even for a command that fails, so the exit code decides.
fn call_result(data: &Data) -> CallResult {
    match data.shell_execution.get() {
        Some(Exit { exit_code: Some(0) }) => CallResult::Succeeded,
        Some(_) => CallResult::Failed,
        None => match work::shell_left_running(&data.result_text()) {
            Some(id) => CallResult::Running(id.to_owned()),
            None => CallResult::Refused,
        },
    }
}

fn read_reply(data: &Data, at: Option<Millis>, reading: &mut Reading) {
    let reply = data.text().to_owned();
    if is_from_hook(&reply, reading) {
        return;
    }
    if data.tool_requests.get().is_none_or(|calls| calls.is_empty()) && data.phase.get() != Some("commentary") {
        reading.chronicle.turn_ended(reply, at);
    } else {
        reading.chronicle.replied(reply);
    }
}

fn read_prompt(data: &Data, at: Option<Millis>, reading: &mut Reading) {
    guidance::read_expansion(data, reading);
    let text = data.text();
    let is_from_hook = is_from_hook(text, reading);
    // The host's own commands, such as `/review`, are sent in other words too. So the two texts are compared only if a
    // hook may be the cause. No hook sees a message that is typed in mid-turn, and its row has only one text.
    let rewritten = data.transformed_content.get().filter(|_| !reading.is_prompt_untouched);
    reading.is_prompt_untouched |= data.transformed_content.is_there();
    match data.source.as_deref() {
        // rotate's own hook holds a turn back only for a handover, which leaves the agent's answer standing.
        _ if is_from_hook && text.contains(SIGNATURE) => {}
        source if is_from_hook || source == Some("autopilot") || data.is_autopilot_continuation.get() == Some(true) => {
            reading.chronicle.turn_goes_on();
        }
        Some("autopilot-objective") => {
            if let Some(objective) = text.strip_prefix("Autopilot objective: ") {
                reading.prompted(MessageKind::Goal, users_words(objective, rewritten), at);
            }
        }
        None | Some("user") if prompt::cause(text) == Cause::Prompt => {
            // A queued message waits for the turn's end, and then is the prompt of the next.
            let kind = if data.delivery == Some("steering") { MessageKind::MidTurn } else { MessageKind::Prompt };
            reading.prompted(kind, users_words(text, rewritten), at);
            read_pictures(data, reading);
        }
        // Any other source is the host, a schedule or an agent.
        _ => {}
    }
}

fn read_pictures(data: &Data, reading: &mut Reading) {
    for attachment in data.attachments.get().unwrap_or_default() {
        if let Some(path) = attachment.path
            && attachment.mime_type.is_some_and(|kind| kind.starts_with("image/"))
        {
            reading.chronicle.showed_picture(&path);
        }
    }
}

/// A hook sees only the tag that stands for a large paste, so pastes are put back after the comparison.
fn users_words(typed: &str, rewritten: Option<Text>) -> String {
    match rewritten {
        Some(sent) => pastes::restored(&rewrites::surviving_part(typed, &sent.0)),
        None => pastes::restored(typed),
    }
}

/// Nothing in the message's own row shows that a hook wrote it.
/// Each of a hook's texts accounts for one message.
fn is_from_hook(text: &str, reading: &mut Reading) -> bool {
    let index = reading.hook_texts.iter().position(|known| known.trim() == text.trim());
    index.map(|index| reading.hook_texts.remove(index)).is_some()
}
