//! Claude Code's hook payloads.

use std::path::PathBuf;

use anyhow::Result;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::kinds::{is_read_only, is_write, prompt_cause};
use super::meter::Counts;
use super::{compaction, launch, lineage};
use crate::handover::RunningWork;
use crate::host::call::{Call, Location, Stated, StatusInput};
use crate::host::wire::{Text, named_handovers, parse_line, parse_raw, required, too_long};
use crate::rotation::{
    BackgroundWork, Cause, ClearerReport, Event, FileWrite, Mode, Obstacle, Opening, Prompt, SessionId, SwapReport,
    Tool, ToolKind,
};
use crate::sys;

#[derive(Deserialize)]
struct Payload<'a> {
    session_id: SessionId,
    transcript_path: Option<PathBuf>,
    cwd: Option<PathBuf>,
    permission_mode: Option<String>,
    context_window: Option<Window>,
    agent_id: Option<String>,
    source: Option<String>,
    reason: Option<String>,
    prompt: Option<Text>,
    prompt_id: Option<String>,
    tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'a RawValue>,
    trigger: Option<String>,
    error_details: Option<Text>,
    stop_hook_active: Option<bool>,
    last_assistant_message: Option<Text>,
    background_tasks: Option<Vec<BackgroundTask>>,
    session_crons: Option<Vec<Cron>>,
    // The mod alone sends these.
    #[serde(borrow)]
    tool_calls: Option<Vec<ToolCall<'a>>>,
    auto_compact_threshold: Option<u64>,
    has_draft: Option<bool>,
}

#[derive(Deserialize)]
struct ToolCall<'a> {
    tool_name: String,
    #[serde(borrow)]
    tool_input: &'a RawValue,
    #[serde(borrow)]
    tool_response: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Window {
    context_window_size: Option<u64>,
    /// Only the status line's input has this.
    current_usage: Option<Counts>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BackgroundTask {
    id: String,
    r#type: String,
    status: String,
    command: Option<Text>,
    description: Option<Text>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cron {
    id: String,
    schedule: String,
    prompt: Text,
}

impl BackgroundTask {
    fn as_work(&self) -> RunningWork {
        let what = self.command.as_ref().or(self.description.as_ref()).map_or("", |text| &text.0);
        RunningWork::new(&self.r#type, &self.id, what)
    }
}

impl Cron {
    fn as_work(&self) -> RunningWork {
        RunningWork { timing: Some(self.schedule.clone()), ..RunningWork::new("cron", &self.id, &self.prompt.0) }
    }
}

pub fn decode(event: &str, payload: &[u8]) -> Result<Option<Call>> {
    let payload: Payload = serde_json::from_slice(payload)?;
    let may_come_from_mod = event.starts_with("Mod") || event == "PermissionRequest";
    let is_only_for_answer = event == "ModCommand";
    let Some(event) = payload.event(event)? else { return Ok(None) };
    if !may_come_from_mod {
        required(&payload.cwd, "cwd")?;
        required(&payload.transcript_path, "transcript_path")?;
    }
    // A subagent has a model and a folder of its own.
    let from_main = payload.agent_id.is_none();
    let work = payload.work();
    let place = payload.cwd.zip(payload.transcript_path).map(|(cwd, transcript)| Location { cwd, transcript });
    Ok(Some(Call {
        session: payload.session_id,
        event,
        at: sys::now(),
        place: if from_main { place } else { None },
        window: if from_main { payload.context_window.and_then(|window| window.context_window_size) } else { None },
        reported_point: payload.auto_compact_threshold,
        is_only_for_answer,
        stated: Stated {
            mode: if payload.permission_mode.as_deref() == Some("plan") { Mode::Plan } else { Mode::Normal },
            never_asks: payload.permission_mode.as_deref() == Some("dontAsk"),
            last_reply: payload.last_assistant_message.map(|reply| reply.0),
            work,
            ..Stated::default()
        },
    }))
}

impl Payload<'_> {
    fn event(&self, name: &str) -> Result<Option<Event>> {
        Ok(Some(match (name, self.agent_id.is_some()) {
            ("PreToolUse" | "PostToolUse", true) => Event::SubagentTool(self.tool()?),
            (_, true) => return Ok(None),
            ("SessionStart", _) => Event::Start(match required(&self.source, "source")?.as_str() {
                "startup" => Opening::Launch,
                "clear" => Opening::Clear,
                "compact" => Opening::Compacted,
                "fork" => Opening::Fork,
                _ => Opening::Resume,
            }),
            ("SessionEnd", _) if self.clears_for_plan() => Event::EndForPlan,
            ("SessionEnd", _) => Event::End { may_clear: required(&self.reason, "reason")? == "clear" },
            ("UserPromptSubmit" | "ModCommand", _) => {
                let text = &required(&self.prompt, "prompt")?.0;
                Event::Prompt(Prompt::known_by_text(text).unwrap_or_else(|| Prompt::Input(prompt_cause(text))))
            }
            ("UserPromptExpansion", _) => Event::NextPart,
            ("PreToolUse", _) => Event::BeforeTool(self.tool()?),
            ("PermissionRequest", _) => Event::Permission(self.tool()?),
            ("PostToolUse", _) => Event::AfterTool(self.tool()?),
            ("Stop", _) => Event::Stop { after_hold_back: self.stop_hook_active == Some(true) },
            ("StopFailure" | "ModStopFailure", _) => {
                return Ok(self.error_details.as_ref().and_then(|error| too_long(&error.0, true)));
            }
            ("PreCompact", _) if self.trigger.as_deref() == Some("auto") && launch::has_gateway() => {
                Event::CompactingBehindGateway
            }
            ("ModUsage", _) if !compaction::is_overridden() => Event::LimitsReported,
            ("ModCallsDone", _) => Event::Swap(self.calls_done()?),
            ("ModOvertaken", _) => {
                let is_report = required(&self.prompt, "prompt")?.0.contains("<task-notification>");
                Event::Swap(SwapReport::Overtaken(if is_report { Cause::Report } else { Cause::MidTurnMessage }))
            }
            ("ModEarlySummary", _) => Event::EarlySummary,
            ("ModAboutToSwap", _) => Event::Swap(SwapReport::AboutToSwap),
            ("ModSwapped", _) => Event::Swap(SwapReport::Done),
            ("ModInterrupted", _) => {
                Event::Clearing { job: None, report: ClearerReport::Blocked(Obstacle::UserActivity) }
            }
            ("ModClear", _) if self.has_draft == Some(true) => {
                Event::Clearing { job: None, report: ClearerReport::Blocked(Obstacle::Draft) }
            }
            ("ModClear", _) => Event::Clearing { job: None, report: ClearerReport::Idle },
            _ => return Ok(None),
        }))
    }

    fn clears_for_plan(&self) -> bool {
        let Some(transcript) = &self.transcript_path else { return false };
        let Some(prompt_id) = &self.prompt_id else { return false };
        self.reason.as_deref() == Some("clear") && lineage::clears_for_plan(transcript, prompt_id)
    }

    /// All background work outlives a clear here. Only subagents are waited for, since their work would be missing from
    /// the handover.
    fn work(&self) -> BackgroundWork {
        let running: Vec<_> = self.background_tasks.iter().flatten().filter(|task| task.status == "running").collect();
        let crons = self.session_crons.iter().flatten().map(Cron::as_work);
        BackgroundWork {
            has_subagents: running.iter().any(|task| task.r#type == "subagent"),
            has_shells_that_clear_kills: false,
            surviving: running.into_iter().map(BackgroundTask::as_work).chain(crons).collect(),
        }
    }

    fn calls_done(&self) -> Result<SwapReport> {
        #[derive(Deserialize)]
        struct Input {
            content: Text,
        }
        let calls = required(&self.tool_calls, "tool_calls")?;
        Ok(SwapReport::CallsDone {
            text: calls.last().and_then(|call| parse_raw::<Input>(Some(call.tool_input))).map(|input| input.content.0),
            calls: calls.iter().map(|call| self.classify_finished(call)).collect(),
        })
    }

    fn classify_finished(&self, call: &ToolCall) -> Tool {
        let mut tool = self.classify(call.tool_name.clone(), call.tool_input);
        // A command that has printed something may have done more than write the handover.
        let output = parse_raw::<Text>(call.tool_response).unwrap_or_default().0;
        if !matches!(output.trim(), "" | "(Bash completed with no output)" | "(PowerShell completed with no output)") {
            tool.named_handovers.clear();
        }
        tool
    }

    fn tool(&self) -> Result<Tool> {
        Ok(self.classify(required(&self.tool_name, "tool_name")?.clone(), required(&self.tool_input, "tool_input")?))
    }

    fn classify(&self, name: String, arguments: &RawValue) -> Tool {
        #[derive(Deserialize)]
        struct Input {
            #[serde(alias = "notebook_path")]
            file_path: Option<PathBuf>,
            skill: Option<String>,
        }
        let kind = match name.as_str() {
            name if is_read_only(name) => ToolKind::ReadOnly,
            name if is_write(name) => {
                let path = parse_raw::<Input>(Some(arguments)).and_then(|input| input.file_path);
                let path = path.map(|path| self.cwd.clone().unwrap_or_default().join(path));
                ToolKind::Write(Vec::from_iter(path.map(|path| FileWrite { path, must_be_new: false })))
            }
            "Skill" => {
                let skill = parse_raw::<Input>(Some(arguments)).and_then(|input| input.skill);
                match skill.as_deref().map(|skill| skill.trim_start_matches('/')) {
                    Some("rotate" | "rotate:rotate") => ToolKind::OwnSkill,
                    _ => ToolKind::Planning,
                }
            }
            "AskUserQuestion" | "TodoWrite" | "TaskCreate" | "TaskUpdate" | "TaskGet" | "TaskList" => {
                ToolKind::Planning
            }
            _ => ToolKind::Work,
        };
        Tool { name, kind, named_handovers: named_handovers(Some(arguments)) }
    }
}

pub fn status_input(input: &[u8]) -> Option<StatusInput> {
    #[derive(Deserialize)]
    struct Input {
        session_id: SessionId,
        cwd: PathBuf,
        transcript_path: PathBuf,
        context_window: Option<Window>,
    }
    let input = parse_line::<Input>(input)
        .filter(|input| input.transcript_path.extension().is_some_and(|end| end == "jsonl"))?;
    let (window, usage) =
        input.context_window.map_or((None, None), |window| (window.context_window_size, window.current_usage));
    Some(StatusInput { session: input.session_id, cwd: input.cwd, tokens: usage.map(Counts::total), window })
}
