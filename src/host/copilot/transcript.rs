//! The format of a Copilot transcript, and what happened in each of its rows.

use super::meter::{billed, hit_limit, model, model_call, spent, usage};
use super::row::Row;
use super::{prompt, stop_hook, tool};
use crate::host::format::{Entry, TimedEntries, TranscriptFormat};
use crate::rotation::{Cause, Command};

/// The source of the message with which a cleared context begins. Its `content` is empty.
const AFTER_CLEAR: &str = "session-memory-rollover";

pub const FORMAT: TranscriptFormat = TranscriptFormat {
    usage_needles: &[
        "\"session.usage_record\"",
        "\"session.context_cleared\"",
        "\"session.compaction_complete\"",
        "\"assistant.turn_start\"",
    ],
    usage,
    model_call,
    model,
    limit_needles: &["\"session.error\"", "\"session.usage_record\""],
    hit_limit,
    spent,
    billed: |line| billed(line, FORMAT.entries),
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
    items: super::items::items,
    composed_needles: &["<pasted_content file="],
    work: Some(&super::Copilot),
    ..TranscriptFormat::UNKNOWN
};

fn entries(line: &[u8]) -> Option<TimedEntries> {
    let row = Row::parse(line)?;
    Some((row.at(), Vec::from_iter(entry(row))))
}

fn entry(Row { r#type, agent_id, data, .. }: Row) -> Option<Entry> {
    let content = data.text().to_owned();
    match r#type {
        "session.context_cleared" if agent_id.is_none() => Some(Entry::Input(Cause::Prompt, content)),
        "user.message" if agent_id.is_none() && !matches!(data.source.as_deref(), Some("autopilot" | AFTER_CLEAR)) => {
            match data.delivery {
                None if Command::typed(&content).is_some() => None,
                Some("steering") if prompt::cause(&content) == Cause::Prompt => {
                    Some(Entry::Input(Cause::MidTurnMessage, content))
                }
                _ => Some(Entry::Input(prompt::cause(&content), content)),
            }
        }
        "system.notification" => {
            let kind = data.kind.get()?.r#type?;
            (kind.starts_with("shell_") || kind.starts_with("agent_")).then_some(Entry::Input(Cause::Report, content))
        }
        "hook.end" => stop_hook::reason(&data).map(Entry::StopBlocked),
        "session.info" if data.info_type.get() == Some("rewind") => Some(Entry::Rewound),
        "tool.user_requested" => {
            let command = data.arguments.get().and_then(|arguments| arguments.command);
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
