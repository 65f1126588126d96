//! The history in a Claude Code transcript.

use std::path::{Path, PathBuf};

use memchr::memmem;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::kinds::is_write;
use super::transcript::ECHOES;
use super::{Claude, carry_over};
use crate::handover::{Chronicle, MessageKind};
use crate::host::history::{HistoryReader, Outcome, Pending, Reading};
use crate::host::wire::{Text, millis, parse_line, parse_raw};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    r#type: &'a str,
    timestamp: Option<&'a str>,
    #[serde(default)]
    is_sidechain: bool,
    #[serde(default)]
    is_meta: bool,
    #[serde(default)]
    is_compact_summary: bool,
    #[serde(borrow)]
    origin: Option<Origin<'a>>,
    #[serde(borrow, alias = "attachment")]
    message: Option<Body<'a>>,
}

/// A message, or an attachment.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    r#type: Option<&'a str>,
    #[serde(rename = "stop_reason")]
    stop_reason: Option<&'a str>,
    #[serde(borrow)]
    content: Option<&'a RawValue>,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    #[serde(borrow)]
    origin: Option<Origin<'a>>,
    plan_file_path: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Origin<'a> {
    kind: &'a str,
}

#[derive(Deserialize)]
struct Block<'a> {
    text: Option<Text>,
    id: Option<String>,
    name: Option<&'a str>,
    #[serde(borrow)]
    input: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
struct Input {
    #[serde(alias = "notebook_path")]
    file_path: Option<PathBuf>,
    command: Option<Text>,
    description: Option<Text>,
    #[serde(alias = "shell_id")]
    task_id: Option<String>,
    todos: Option<Vec<Todo>>,
}

#[derive(Deserialize)]
struct Todo {
    content: Text,
    status: String,
}

fn open_todos(todos: impl IntoIterator<Item = Todo>) -> impl Iterator<Item = String> {
    todos
        .into_iter()
        .filter(|todo| todo.status != "completed")
        .map(|todo| format!("{} ({})", todo.content.0, todo.status))
}

impl HistoryReader for Claude {
    fn needles(&self) -> &'static [&'static str] {
        // Most of a transcript is copies of whole requests, and those lack this field.
        &["\"isSidechain\""]
    }

    fn conversation_needles(&self) -> &'static [&'static str] {
        &[]
    }

    fn read_line(&self, line: &[u8], reading: &mut Reading) {
        // Results are the bulk of what is left, and are not worth parsing. Within a string, quotes would be escaped.
        if let Some(id) = string_field(line, "\"tool_use_id\":\"") {
            return reading.answered(id, || outcome(line));
        }
        let Some(Row { r#type, timestamp, is_sidechain, is_meta, is_compact_summary, origin, message: Some(body) }) =
            parse_line(line)
        else {
            return;
        };
        reading.chronicle.history.plan = body.plan_file_path.or(reading.chronicle.history.plan.take());
        let is_human = origin.or(body.origin).is_none_or(|origin| origin.kind == "human") && !is_sidechain;
        match (r#type, body.r#type) {
            ("assistant", _) => {
                if body.stop_reason == Some("end_turn") && !is_sidechain {
                    reading.chronicle.turn_ended(&text_of(body.content).unwrap_or_default(), millis(timestamp));
                }
                for mut block in parse_raw::<Vec<Block>>(body.content).into_iter().flatten() {
                    if let Some((conversation, text)) = reading.chronicle.conversation.as_mut().zip(block.text.take())
                        && !is_sidechain
                    {
                        conversation.replied(text.0);
                    }
                    read_call(block, reading);
                }
            }
            ("user", _) if is_compact_summary => {
                if !is_sidechain && let Some(conversation) = &mut reading.chronicle.conversation {
                    // The text before "Summary:" is the host's instruction to the model.
                    let own_part = |text: String| {
                        text.split_once("Summary:\n").map(|(_, summary)| summary.to_owned()).unwrap_or(text)
                    };
                    conversation.summary = text_of(body.content).map(own_part);
                }
            }
            ("user", _) if !is_meta => read_prompt(body.content, MessageKind::Prompt, is_human, timestamp, reading),
            ("attachment", Some("queued_command")) => {
                read_prompt(body.prompt, MessageKind::MidTurn, is_human, timestamp, reading)
            }
            _ => {}
        }
    }

    fn read_beside(&self, transcript: &Path, chronicle: &mut Chronicle) {
        chronicle.history.plan.take_if(|plan| !plan.exists());
        chronicle.history.todos.extend(carry_over::open_tasks(transcript).iter().map(ToString::to_string));
    }
}

fn text_of(content: Option<&RawValue>) -> Option<String> {
    let in_blocks = || {
        Some(parse_raw::<Vec<Block>>(content)?.into_iter().filter_map(|block| block.text).map(|text| text.0).collect())
    };
    parse_raw::<Text>(content).map(|text| text.0).or_else(in_blocks)
}

fn read_prompt(
    content: Option<&RawValue>,
    kind: MessageKind,
    is_human: bool,
    time: Option<&str>,
    reading: &mut Reading,
) {
    let Some(text) = text_of(content) else { return };
    let tagged = |tag: &str| Some(text.split_once(&format!("<{tag}>"))?.1.split_once(&format!("</{tag}>"))?.0);
    if text.starts_with("<task-notification>") {
        reading.chronicle.running.remove(tagged("task-id").unwrap_or_default());
    } else if is_human && text.starts_with("<command-message>") {
        reading.typed(
            kind,
            format!("{} {}", tagged("command-name").unwrap_or_default(), tagged("command-args").unwrap_or_default()),
            millis(time),
        );
    } else if is_human && !text.starts_with("<bash-input>") && !ECHOES.iter().any(|echo| text.starts_with(echo)) {
        reading.typed(kind, text, millis(time));
    }
}

fn read_call(block: Block, reading: &mut Reading) {
    let Some((id, name)) = block.id.zip(block.name) else { return };
    let input = parse_raw::<Input>(block.input).unwrap_or_default();
    let pending = match name {
        name if is_write(name) => input.file_path.map(Pending::Edit),
        "Bash" => input.command.map(|command| Pending::Command(command.0)),
        "Agent" => input.description.map(|description| Pending::Subagent(description.0)),
        "TaskStop" | "KillShell" => {
            reading.chronicle.running.retain(|id, _| Some(id) != input.task_id.as_ref());
            None
        }
        "TodoWrite" => {
            if let Some(todos) = input.todos {
                reading.chronicle.history.todos = open_todos(todos).collect();
            }
            None
        }
        _ => None,
    };
    reading.called(id, pending.unwrap_or(Pending::Other));
}

fn outcome(result: &[u8]) -> Outcome {
    let has = |field: &str| memmem::find(result, field.as_bytes()).is_some();
    let background_id = if has("\"async_launched\"") { "\"agentId\":\"" } else { "\"backgroundTaskId\":\"" };
    match string_field(result, background_id) {
        Some(id) => Outcome::Running(id.to_owned()),
        None if !has("\"is_error\":true") => Outcome::Succeeded,
        None if has("\"Exit code ") => Outcome::Failed,
        None => Outcome::Refused,
    }
}

/// The plain string that follows `opening`.
fn string_field<'a>(line: &'a [u8], opening: &str) -> Option<&'a str> {
    let value = &line[memmem::find(line, opening.as_bytes())? + opening.len()..];
    std::str::from_utf8(&value[..memchr::memchr(b'"', value)?]).ok()
}
