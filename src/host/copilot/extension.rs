//! What rotate's extension sends, and whether its tool can be counted on.
//!
//! No hook is told which tools the agent has. So the extension reports that at each turn, and the latest report is kept
//! in the state folder as `extensions/ID.json`. It often comes before the session's first prompt, and so before its
//! record.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::paths::transcript_of;
use super::switch::{self, Extensions};
use super::{launch, prompt, tool};
use crate::host::call::{Call, Location, Stated};
use crate::host::wire::{Text, millis, parse_file, required};
use crate::rotation::{Command, Event, Prompt, SEARCH_TOOL, SearchTool, Session, SessionId, SwapReport};
use crate::sys::{files, folders, process};

const MCP_FLAG: &str = "--allow-all-mcp-server-instructions";

const NEEDS_TOOL: &str =
    "To rotate in place, let the agent have the tool rotate_handover:\nsee its list of tools, and --excluded-tools.";
const NEEDS_RESTART: &str = "To rotate in place, restart Copilot: rotate's extension is not\nrunning in this session.";

#[derive(Deserialize, Serialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct ToolReport {
    /// Whether the main agent has the tool.
    offered: bool,
    /// Whether it has the tool for searching.
    #[serde(default)]
    searches: bool,
    pid: u32,
    host_pid: u32,
}

impl ToolReport {
    /// A resumed session may still have the report from its earlier host process.
    fn is_current(&self, session: &Session) -> bool {
        session.process.as_ref().is_some_and(|host| host.pid == self.host_pid) && process::pid_is_taken(self.pid)
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Payload {
    session_id: SessionId,
    cwd: Option<PathBuf>,
    /// Set if a subagent has called the tool.
    agent_id: Option<String>,
    text: Option<Text>,
    /// The names of the other calls in the same reply.
    #[serde(default)]
    beside: Vec<String>,
    last_message_at: Option<String>,
}

pub fn decode(event: &str, payload: &[u8]) -> Result<Option<Call>> {
    let Payload { session_id, cwd, agent_id, text, beside, last_message_at } = serde_json::from_slice(payload)?;
    let event = match event {
        "extensionTools" => return keep_report(&session_id, serde_json::from_slice(payload)?).map(|()| None),
        "extensionStart" => return answer(json!({ "allowsMcpInstructions": allows_mcp_instructions() })),
        "extensionTyped" => return answer(json!({ "isAnswered": answered_command(text).is_some() })),
        "extensionCommand" => {
            let Some(command) = answered_command(text) else { return Ok(None) };
            // A session has no record while rotate is disabled, and the user still has to get an answer.
            let place = Location { cwd: required(&cwd, "cwd")?.clone(), transcript: transcript_of(&session_id)? };
            let call = Call::internal(session_id, Event::Prompt(Prompt::Command(command)));
            let stated = Stated { is_without_hook: true, ..Stated::default() };
            return Ok(Some(Call { place: Some(place), stated, ..call }));
        }
        "extensionCall" if agent_id.is_some() => Event::SubagentTool(tool::named(tool::SWAP_TOOL.into())),
        "extensionCall" => Event::Swap(SwapReport::ToolCalled {
            // Some models fill every parameter, and give an empty text for none.
            text: text.map(|text| text.0).filter(|text| !text.trim().is_empty()),
            beside: beside.into_iter().map(tool::named).collect(),
        }),
        "extensionFailed" => Event::Swap(SwapReport::Failed),
        _ => return Ok(None),
    };
    let stated = Stated { last_message_at: millis(last_message_at.as_deref()), ..Stated::default() };
    Ok(Some(Call { stated, ..Call::internal(session_id, event) }))
}

/// Answers a question at once, because it needs no session's record and no rule.
fn answer(line: Value) -> Result<Option<Call>> {
    writeln!(io::stdout(), "{line}")?;
    Ok(None)
}

/// The host forgets this flag when an extension joins, and has no call that reads it.
fn allows_mcp_instructions() -> bool {
    launch::describe().process.is_some_and(|host| host.args.iter().any(|arg| arg == MCP_FLAG))
}

/// The command in a message typed in mid-turn, unless it is one that has to reach the agent.
fn answered_command(message: Option<Text>) -> Option<Command> {
    match prompt::classify(&message?.0) {
        Prompt::Command(command) if !command.starts_turn() => Some(command),
        _ => None,
    }
}

pub fn can_swap(session: &Session) -> Result<(), Option<&'static str>> {
    let remedy = match last_report(&session.id).filter(|report| report.is_current(session)) {
        Some(ToolReport { offered: true, .. }) => return Ok(()),
        Some(_) => NEEDS_TOOL,
        None => match Extensions::now() {
            Extensions::On => NEEDS_RESTART,
            Extensions::Disabled => switch::NEEDS_MODE,
            Extensions::Unset | Extensions::FlagOff => switch::NEEDS_FLAG,
        },
    };
    Err(Some(remedy))
}

/// After a clear, the next extension may join later than the delivery goes out.
pub fn search_tool(session: &Session) -> SearchTool {
    match last_report(&session.id).filter(|report| report.is_current(session)) {
        Some(ToolReport { searches: true, .. }) => SearchTool::Offered(SEARCH_TOOL.into()),
        None if matches!(Extensions::now(), Extensions::On) => SearchTool::Expected(SEARCH_TOOL.into()),
        _ => SearchTool::Missing,
    }
}

fn keep_report(session: &SessionId, report: ToolReport) -> Result<()> {
    if last_report(session).as_ref() != Some(&report) {
        files::replace(&report_file(session)?, &serde_json::to_vec(&report)?, files::PRIVATE)?;
    }
    Ok(())
}

fn last_report(session: &SessionId) -> Option<ToolReport> {
    parse_file(&report_file(session).ok()?, 1000)
}

fn report_file(session: &SessionId) -> Result<PathBuf> {
    Ok(folders::state()?.join(format!("extensions/{session}.json")))
}
