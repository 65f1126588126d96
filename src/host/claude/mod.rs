//! Claude Code.

mod carry_over;
mod clearing;
mod compaction;
mod dialogs;
mod guidance;
mod history;
mod items;
mod kinds;
pub mod launch;
mod lineage;
mod links;
mod meter;
mod notes;
mod output;
mod payload;
mod prompts;
pub mod row;
mod schedules;
pub mod setup;
mod transcript;
mod working_set;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::adapter::Host;
use super::call::{Call, Launch, StatusInput};
use super::format::TranscriptFormat;
use super::transcript::TurnReader;
use crate::rotation::{
    Command, CompactionPoint, Fork, HostLimits, HostQuirks, Reply, Restored, SearchTool, Session, SessionId,
};
use crate::sys::process::Process;
use crate::sys::{folders, git};

pub struct Claude;

impl TurnReader for Claude {}

impl Host for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn title(&self) -> &'static str {
        "Claude Code"
    }

    fn decode(&self, event: &str, payload: &[u8]) -> Result<Option<Call>> {
        payload::decode(event, payload)
    }

    fn look_up(&self, event: &str, payload: &[u8]) -> Result<String> {
        if event == "ModNotes" { notes::answer(payload) } else { Ok(String::new()) }
    }

    fn encode(&self, event: &str, reply: &Reply) -> String {
        output::encode(event, reply)
    }

    fn status_input(&self, input: &[u8]) -> Option<StatusInput> {
        payload::status_input(input)
    }

    fn quirks(&self) -> HostQuirks {
        HostQuirks {
            output_limit: Some(10_000),
            has_goals: true,
            restored: Restored::PlanAndSkillsOfProcess,
            ..HostQuirks::default()
        }
    }

    fn project(&self, cwd: &Path) -> PathBuf {
        // After EnterWorktree the variable still names the main checkout.
        let root = git::worktree_root(cwd);
        match folders::from_env("CLAUDE_PROJECT_DIR") {
            Some(launched_in) if !git::is_linked_worktree(&root) => git::worktree_root(&launched_in),
            _ => root,
        }
    }

    /// `cwd` follows the agent's `cd`.
    fn subfolder(&self, cwd: &Path) -> PathBuf {
        git::subfolder(folders::from_env("CLAUDE_PROJECT_DIR").as_deref().unwrap_or(cwd))
    }

    fn launch(&self, project: &Path) -> Launch {
        let process = Process::named_by("CLAUDE_PID");
        Launch {
            chosen_window: compaction::chosen_window(process.as_ref(), project),
            is_driven: launch::flag(process.as_ref(), "--input-format") == Some("stream-json"),
            process,
            attended: launch::is_attended(),
        }
    }

    fn fork(&self, session: &Session, id: &SessionId) -> Option<Fork> {
        lineage::fork(session, id)
    }

    /// The mod stops such a prompt before any hook runs.
    fn has_scheduled_command(&self, session: &Session, command: &Command) -> bool {
        !launch::has_mod() && schedules::may_have_sent(command, session)
    }

    fn compaction_point(&self, limits: HostLimits) -> CompactionPoint {
        compaction::point(limits)
    }

    fn points_of_models(&self, project: &Path) -> Vec<(String, u64)> {
        compaction::points_of_models(Process::named_by("CLAUDE_PID").as_ref(), project)
    }

    /// The host applies deny rules before it asks anyone. In `dontAsk` mode only the mod can approve.
    fn permits_write(&self, call: &Call, _path: &Path) -> bool {
        !call.stated.never_asks || launch::has_mod()
    }

    /// The mod sets the variable to the tool's name, if the agent has it.
    fn search_tool(&self, _session: &Session) -> SearchTool {
        let name = std::env::var("CLAUDE_ROTATE_SEARCH_TOOL").ok().filter(|name| kinds::is_search(name));
        name.map_or(SearchTool::Missing, SearchTool::Offered)
    }

    fn transcript_format(&self) -> &'static TranscriptFormat {
        &transcript::FORMAT
    }
}
