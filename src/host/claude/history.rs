//! The history in a Claude Code transcript.

use std::path::{Path, PathBuf};

use memchr::memmem::Finder;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::kinds::{is_report, is_write};
use super::prompts::Sender;
use super::row::{Block, Body, CONVERSATION_FIELD, Row};
use super::{Claude, carry_over, dialogs, guidance, prompts};
use crate::handover::{Chronicle, Guidance, MessageKind, Todo};
use crate::host::history::{CallResult, HistoryReader, PendingCall, Reading};
use crate::host::wire::{Text, has, parse_raw};
use crate::rotation::Origin;
use crate::rotation::tags::{self, SIGNATURE};
use crate::sys::lines::finder;
use crate::text::between;

#[derive(Default, Deserialize)]
struct ToolInput {
    #[serde(alias = "notebook_path")]
    file_path: Option<PathBuf>,
    command: Option<Text>,
    description: Option<Text>,
    url: Option<Text>,
    prompt: Option<Text>,
    #[serde(alias = "shell_id")]
    task_id: Option<String>,
    todos: Option<Vec<WrittenTodo>>,
}

#[derive(Deserialize)]
struct WrittenTodo {
    content: Text,
    status: String,
}

impl HistoryReader for Claude {
    fn needles(&self) -> &'static [&'static str] {
        &[CONVERSATION_FIELD]
    }

    fn read_line(&self, line: &[u8], reading: &mut Reading) {
        // Results are the bulk of what is left, and few are worth parsing. Within a string, quotes would be escaped.
        if let Some(id) = string_field(line, finder!("\"tool_use_id\":\""))
            && has(line, finder!("\"type\":\"tool_result\""))
        {
            dialogs::read(id, line, reading);
            guidance::read_result(id, line, reading);
            return reading.answered(id, || call_result(line));
        }
        let Some(row) = Row::parse(line) else { return };
        let Some(body) = row.body() else { return };
        if let Some(plan) = body.plan_file_path.get() {
            reading.chronicle.history.plan = Some(plan);
        }
        if let Some(feedback) = row.plan_feedback.get() {
            reading.typed(MessageKind::Dialog("accepting the plan".into()), feedback.0, row.at());
        }
        if let Some(plan) = row.plan_content.get().filter(|_| !row.is_sidechain) {
            reading.chronicle.guided(Guidance::plan(None, &plan.0), row.at());
        }
        match row.r#type {
            // The host makes these up itself, as for an API error.
            "assistant" if body.model.get() == Some("<synthetic>") => {}
            "assistant" => read_reply(&row, body, reading),
            "user" if row.is_compact_summary => read_summary(&row, reading),
            "user" if row.is_meta && row.is_sidechain => {}
            "user" if row.is_meta => {
                guidance::read_addition(&row, reading);
                // rotate's own hook holds a turn back only for a handover, which leaves the agent's answer standing.
                let feedback = body.content.map(RawValue::get).filter(|text| text.starts_with("\"Stop hook feedback:"));
                if feedback.is_some_and(|text| !text.contains(SIGNATURE)) {
                    reading.chronicle.turn_goes_on();
                }
            }
            kind if kind == "user" || row.is_queued() => read_prompt(&row, body, reading),
            _ => {}
        }
    }

    fn read_beside(&self, transcript: &Path, _: &Origin, chronicle: &mut Chronicle) {
        chronicle.history.plan.take_if(|plan| !plan.exists());
        chronicle.history.todos.extend(carry_over::open_tasks(transcript));
    }
}

fn read_summary(row: &Row, reading: &mut Reading) {
    let Some(conversation) = &mut reading.chronicle.conversation else { return };
    let text = row.texts().concat();
    if !row.is_sidechain && !tags::is_swap_delivery(&text) {
        conversation.summary = Some(summary_within(&text).to_owned());
    }
}

/// The host puts instructions to the model before and after a summary.
fn summary_within(text: &str) -> &str {
    let summary = text.split_once("Summary:\n").map_or(text, |(_, summary)| summary);
    let instructions =
        ["\nIf you need specific details from before compaction", "\nContinue the conversation from where"];
    &summary[..instructions.iter().filter_map(|start| summary.rfind(start)).min().unwrap_or(summary.len())]
}

fn read_reply(row: &Row, body: &Body, reading: &mut Reading) {
    reading.typed_skill = None;
    for mut block in row.blocks() {
        match block.text.take() {
            None => read_call(block, reading),
            Some(_) if row.is_sidechain => {}
            Some(text) if body.stop_reason.get() == Some("end_turn") => {
                reading.chronicle.turn_ended(text.0, row.at());
            }
            Some(text) => reading.chronicle.replied(text.0),
        }
    }
}

fn read_prompt(row: &Row, body: &Body, reading: &mut Reading) {
    let kind = if row.is_queued() { MessageKind::MidTurn } else { MessageKind::Prompt };
    let blocks = row.texts();
    let sender = prompts::sender(row, blocks.first().map_or("", String::as_str));
    if sender != Sender::Human
        && let Some(report) = blocks.first().filter(|text| is_report(text))
    {
        reading.chronicle.running.remove(between(report, "<task-id>", "<").unwrap_or_default());
        return;
    }
    if !row.is_sidechain {
        reading.typed_skill = prompts::skill_in(&blocks);
    }
    let is_hosts = row.is_sidechain || body.is_meta || matches!(sender, Sender::Host | Sender::Unmarked);
    if !is_hosts
        && let Some((kind, text)) = prompts::message(&blocks, kind)
        && (sender == Sender::Human || !(text.starts_with(SIGNATURE) || reading.scheduled.contains(&text)))
    {
        reading.prompted(kind, text, row.at());
    }
}

fn read_call(block: Block, reading: &mut Reading) {
    let Some((id, name)) = block.id.zip(block.name) else { return };
    let input = parse_raw::<ToolInput>(block.input).unwrap_or_default();
    let pending = match name.as_str() {
        name if is_write(name) => input.file_path.map(PendingCall::Edit),
        "Bash" | "PowerShell" => input.command.map(|command| PendingCall::Command(command.0)),
        "Agent" => input.description.map(|description| PendingCall::Subagent(description.0)),
        "TaskStop" | "KillShell" => {
            reading.chronicle.running.retain(|id, _| Some(id) != input.task_id.as_ref());
            None
        }
        "CronCreate" | "ScheduleWakeup" => {
            reading.scheduled.extend(input.prompt.map(|prompt| prompt.0));
            None
        }
        "TodoWrite" => {
            if let Some(todos) = input.todos {
                let open = todos.into_iter().filter(|todo| todo.status != "completed");
                let open = open.map(|todo| Todo { title: todo.content.0, status: todo.status, ..Todo::default() });
                reading.chronicle.history.todos = open.collect();
            }
            None
        }
        _ => input
            .url
            .map(|url| url.0)
            .or(input.file_path.map(|path| path.display().to_string()))
            .map(PendingCall::Named),
    };
    reading.called(id, &name, pending.unwrap_or(PendingCall::Other));
}

pub(super) fn call_result(result: &[u8]) -> CallResult {
    let background_id = if has(result, finder!("\"async_launched\"")) {
        finder!("\"agentId\":\"")
    } else {
        finder!("\"backgroundTaskId\":\"")
    };
    match string_field(result, background_id) {
        Some(id) => CallResult::Running(id.to_owned()),
        // The host reports no error when a program such as `diff` or `grep` exits with 1, but explains the code.
        None if has(result, finder!("\"returnCodeInterpretation\":\"")) => CallResult::Failed,
        None if !has(result, finder!("\"is_error\":true")) => CallResult::Succeeded,
        None if has(result, finder!("\"Exit code ")) => CallResult::Failed,
        None => CallResult::Refused,
    }
}

/// The plain string that follows `opening`.
fn string_field<'a>(line: &'a [u8], opening: &Finder) -> Option<&'a str> {
    let value = &line[opening.find(line)? + opening.needle().len()..];
    std::str::from_utf8(&value[..memchr::memchr(b'"', value)?]).ok()
}
