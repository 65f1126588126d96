//! GitHub Copilot CLI.

pub mod carry_over;
mod clearing;
mod compaction;
mod context;
pub mod database;
mod dialogs;
mod extension;
mod guidance;
mod history;
mod hooks;
mod items;
mod launch;
mod lineage;
mod meter;
mod output;
mod pastes;
pub mod paths;
mod payload;
pub mod prompt;
mod relaunch;
mod rewrites;
pub mod row;
pub mod setup;
mod stop_hook;
mod switch;
mod tool;
mod transcript;
mod turn;
mod work;
mod working_set;
pub mod workspace;

use std::path::Path;

use anyhow::Result;

use super::adapter::Host;
use super::call::{Call, Launch, StatusInput};
use super::format::TranscriptFormat;
use crate::rotation::{
    Basis, CompactionPoint, Fork, HostLimits, HostQuirks, KeptPrompt, PromptHook, Reply, Restored, SearchTool, Session,
    SessionId, ToolNames,
};

pub struct Copilot;

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "GitHub Copilot CLI"
    }

    fn decode(&self, event: &str, payload: &[u8]) -> Result<Option<Call>> {
        if event.starts_with("extension") { extension::decode(event, payload) } else { payload::decode(event, payload) }
    }

    fn encode(&self, _event: &str, reply: &Reply) -> String {
        output::encode(reply)
    }

    fn status_input(&self, input: &[u8]) -> Option<StatusInput> {
        payload::status_input(input)
    }

    fn quirks(&self) -> HostQuirks {
        HostQuirks {
            has_goals: false,
            restored: Restored::NewestSkill,
            output_limit: None,
            slow_transcript_bytes: Some(500_000_000),
            adds_prompt_text_later: true,
            swap_tool: Some(tool::SWAP_TOOL),
            tool_names: ToolNames { completion: "task_complete", schedules: "manage_schedule" },
        }
    }

    fn launch(&self, _project: &Path) -> Launch {
        launch::describe()
    }

    fn fork(&self, session: &Session, id: &SessionId) -> Option<Fork> {
        lineage::fork(session, id)
    }

    fn kept_prompts(&self, session: &Session) -> Vec<KeptPrompt> {
        compaction::kept_prompts(&session.transcript, session.origin.began().offset)
    }

    fn shares_hook(&self, session: &Session, hook: PromptHook) -> bool {
        let event = match hook {
            PromptHook::First => hooks::SUBMITTED,
            PromptHook::Second => hooks::TRANSFORMED,
        };
        !hooks::files_with(event, &session.project).is_empty()
    }

    fn compaction_point(&self, limits: HostLimits) -> CompactionPoint {
        let (window, basis) =
            limits.window.map_or((HostLimits::GUESSED_WINDOW, Basis::Guess), |window| (window, Basis::Window));
        CompactionPoint { tokens: window.saturating_mul(80) / 100, basis }
    }

    fn permits_write(&self, _call: &Call, path: &Path) -> bool {
        !launch::denies_write(path)
    }

    fn search_tool(&self, session: &Session) -> SearchTool {
        extension::search_tool(session)
    }

    fn transcript_format(&self) -> &'static TranscriptFormat {
        &transcript::FORMAT
    }
}
