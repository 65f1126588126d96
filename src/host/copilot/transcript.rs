//! Events in a Copilot session's `events.jsonl`.

use std::path::Path;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Copilot, context, prompt, stop_hook, tool};
use crate::host::adapter::{Entry, TimedEntries, TranscriptFormat};
use crate::host::transcript::TurnReader;
use crate::host::wire::{Text, millis, parse_line, parse_raw};
use crate::rotation::messages::frame;
use crate::rotation::{Cause, Command, Millis, Mode, ModelCall, Spent, Usage};
use crate::sys::lines;

/// Copilot writes its lines up to about 0.3 s late.
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);
/// The source of the message with which a cleared context begins. Its `content` is empty.
const AFTER_CLEAR: &str = "session-memory-rollover";

type Line<'a> = super::line::Line<'a, Data<'a>>;

/// The fields that matter, of all the event types that are read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data<'a> {
    usage: Option<Record>,
    success: Option<bool>,
    post_compaction_tokens: Option<u64>,
    token_limit: Option<u64>,
    #[serde(alias = "initialMessage")]
    content: Option<Text>,
    source: Option<String>,
    info_type: Option<String>,
    error_type: Option<String>,
    /// Absent from a prompt that a hook answered.
    delivery: Option<String>,
    #[serde(alias = "newMode")]
    agent_mode: Option<String>,
    tool_call_id: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    arguments: Option<&'a RawValue>,
    #[serde(borrow)]
    kind: Option<&'a RawValue>,
    #[serde(borrow)]
    tool_requests: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Record {
    model: Option<String>,
    input_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    output_tokens: Option<u64>,
    max_prompt_tokens: Option<u64>,
    interaction_type: Option<String>,
}

impl Record {
    fn is_turn(&self) -> bool {
        self.interaction_type.as_deref().is_none_or(|kind| kind == "conversation-agent")
    }
}

/// A tool's arguments, or a notification's kind.
#[derive(Deserialize)]
struct Detail {
    command: Option<Text>,
    r#type: Option<String>,
}

#[derive(Deserialize)]
struct ToolRequest {
    name: String,
    arguments: serde_json::Value,
}

/// In autopilot the answer may be the summary of `task_complete`, which the user is shown too.
fn reply(data: Data) -> Option<String> {
    let mut requests = parse_raw::<Vec<ToolRequest>>(data.tool_requests).into_iter().flatten();
    let completion = requests.find(|request| request.name == "task_complete");
    let summary = completion.and_then(|request| request.arguments["summary"].as_str().map(str::to_owned));
    data.content.map(|text| text.0).into_iter().chain(summary).max_by_key(String::len)
}

fn main_agents(line: &[u8]) -> Option<Line<'_>> {
    parse_line::<Line>(line).filter(|line| line.agent_id.is_none())
}

pub const FORMAT: TranscriptFormat = TranscriptFormat {
    usage_needles: &[
        "\"session.usage_record\"",
        "\"session.context_cleared\"",
        "\"session.compaction_complete\"",
        "\"assistant.turn_start\"",
    ],
    usage,
    model_call,
    model: |line| main_agents(line)?.data.usage.filter(Record::is_turn)?.model,
    limit_needles: &["\"session.error\"", "\"session.usage_record\""],
    hit_limit,
    spent,
    // The end of the hook that took a handover shows that no rewind has removed its write.
    activity_needles: &[
        "\"user.message\"",
        "\"tool.",
        "\"system.notification\"",
        "\"session.info\"",
        "\"session.context_cleared\"",
        "\"hook.end\"",
    ],
    entries,
    ..TranscriptFormat::UNKNOWN
};

fn usage(line: &[u8]) -> Option<Option<Usage>> {
    let Line { r#type, timestamp, data, .. } = main_agents(line)?;
    match r#type {
        "session.compaction_complete" if data.success != Some(false) => {
            Some(data.post_compaction_tokens.map(|tokens| Usage { tokens, window: data.token_limit, at: None }))
        }
        // After a swap of rotate's own, the meter voids the old size, once that has been noted for the user.
        "session.context_cleared" if !data.content.is_some_and(|text| frame::is_swap_delivery(&text.0)) => Some(None),
        "session.usage_record" => {
            let record = data.usage.filter(Record::is_turn)?;
            let tokens = record.input_tokens.filter(|tokens| *tokens > 0)?;
            Some(Some(Usage { tokens, window: record.max_prompt_tokens, at: millis(timestamp) }))
        }
        _ => None,
    }
}

fn model_call(line: &[u8]) -> Option<String> {
    main_agents(line).filter(|line| line.r#type == "assistant.turn_start")?.timestamp.map(str::to_owned)
}

fn hit_limit(line: &[u8]) -> Option<bool> {
    match main_agents(line)? {
        Line { r#type: "session.error", data, .. } => {
            matches!(data.error_type.as_deref(), Some("rate_limit" | "quota")).then_some(true)
        }
        _ => usage(line)?.map(|_| false),
    }
}

fn spent(line: &[u8]) -> Option<Spent> {
    let Line { r#type, id, timestamp, agent_id, data } = parse_line::<Line>(line)?;
    let at = millis(timestamp)?;
    match r#type {
        "session.compaction_complete" if agent_id.is_none() && data.success != Some(false) => {
            Some(Spent::Compaction(at))
        }
        "session.usage_record" => {
            let record = data.usage.filter(|record| agent_id.is_some() || record.is_turn())?;
            let input = record.input_tokens.unwrap_or(0);
            Some(Spent::Call(ModelCall {
                id: parse_raw(id).or(timestamp)?.to_owned(),
                at,
                size: agent_id.is_none().then_some(input),
                input,
                cached: record.cache_read_tokens.unwrap_or(0),
                output: record.output_tokens.unwrap_or(0),
            }))
        }
        _ => None,
    }
}

fn entries(line: &[u8]) -> Option<TimedEntries> {
    let parsed = parse_line::<Line>(line)?;
    let at = millis(parsed.timestamp);
    let entry =
        if parsed.r#type == "hook.end" { stop_hook::reason(line).map(Entry::StopBlocked) } else { entry(parsed) };
    Some((at, Vec::from_iter(entry)))
}

fn entry(Line { r#type, agent_id, data, .. }: Line) -> Option<Entry> {
    let content = data.content.unwrap_or_default().0;
    match r#type {
        "session.context_cleared" if agent_id.is_none() => Some(Entry::Input(Cause::Prompt, content)),
        "user.message" if agent_id.is_none() && !matches!(data.source.as_deref(), Some("autopilot" | AFTER_CLEAR)) => {
            match data.delivery.as_deref() {
                None if Command::typed(&content).is_some() => None,
                Some("steering") if prompt::cause(&content) == Cause::Prompt => {
                    Some(Entry::Input(Cause::MidTurnMessage, content))
                }
                _ => Some(Entry::Input(prompt::cause(&content), content)),
            }
        }
        "system.notification" => {
            let kind = parse_raw::<Detail>(data.kind)?.r#type?;
            (kind.starts_with("shell_") || kind.starts_with("agent_")).then_some(Entry::Input(Cause::Report, content))
        }
        "session.info" if data.info_type.as_deref() == Some("rewind") => Some(Entry::Rewound),
        "tool.user_requested" => {
            let command = parse_raw::<Detail>(data.arguments).and_then(|arguments| arguments.command);
            Some(Entry::Input(Cause::UserShell, command.unwrap_or_default().0))
        }
        "tool.execution_start" => Some(Entry::ToolCalled {
            id: data.tool_call_id?,
            name: data.tool_name.filter(|name| !tool::is_read_only(name) && name != tool::SWAP_TOOL)?,
        }),
        "tool.execution_complete" if data.success == Some(true) => {
            Some(Entry::ToolSucceeded { id: data.tool_call_id? })
        }
        _ => None,
    }
}

impl TurnReader for Copilot {
    fn mode(&self, path: &Path) -> Mode {
        let newest = lines::find_last(path, &["\"session.mode_changed\"", "\"user.message\""], |line| {
            let Line { r#type, data, .. } = main_agents(line)?;
            let names_mode = r#type == "session.mode_changed" || (r#type == "user.message" && data.delivery.is_some());
            names_mode.then_some(data.agent_mode)
        });
        match newest.flatten().as_deref() {
            Some("plan") => Mode::Plan,
            Some("autopilot") => Mode::Autopilot,
            _ => Mode::Normal,
        }
    }

    /// Waits until the file has caught up with the hook raised at `at`, which Copilot records too.
    fn await_transcript(&self, path: &Path, at: Millis) {
        let deadline = Instant::now() + FLUSH_PATIENCE;
        let started =
            |line: &[u8]| millis(parse_line::<Line>(line).filter(|line| line.r#type == "hook.start")?.timestamp);
        let caught_up = || lines::find_last(path, &["\"hook.start\""], started).is_some_and(|newest| newest >= at);
        while !caught_up() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn last_reply(&self, path: &Path) -> Option<String> {
        lines::find_last(path, &["\"assistant.message\"", "\"user.message\""], |line| match main_agents(line)? {
            Line { r#type: "assistant.message", data, .. } => Some(reply(data)),
            Line { r#type: "user.message", .. } => Some(None),
            _ => None,
        })?
    }

    fn is_stop_hooks_prompt(&self, path: &Path) -> bool {
        stop_hook::sent_newest_prompt(path)
    }

    fn agent_received(&self, path: &Path, offset: u64, text: &str) -> Option<bool> {
        context::has_arrived(path, offset, text)
    }
}
