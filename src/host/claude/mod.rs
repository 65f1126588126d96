//! Claude Code.

mod archive;
mod compaction;
mod console;
mod history;
mod launch;
mod mend;
mod output;
mod payload;
mod setup;
mod transcript;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::mend::Mender;
use super::saved::Archive;
use super::setup::Setup;
use super::transcript::Format;
use super::{Call, Console, Host, Launch, StatusInput};
use crate::rotation::{CompactionPoint, Gauge, Mode, Reply};
use crate::sys::{folders, git};

pub struct Claude;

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

    fn encode(&self, event: &str, reply: &Reply) -> String {
        output::encode(event, reply)
    }

    fn status_input(&self, input: &[u8]) -> Option<StatusInput> {
        payload::status_input(input)
    }

    fn context_limit(&self) -> Option<usize> {
        Some(10_000)
    }

    fn project(&self, cwd: &Path) -> PathBuf {
        // After EnterWorktree the variable still names the main checkout.
        let root = git::worktree_root(cwd);
        match folders::from_env("CLAUDE_PROJECT_DIR") {
            Some(launched_in) if !git::is_linked_worktree(&root) => git::worktree_root(&launched_in),
            _ => root,
        }
    }

    fn launch(&self, project: &Path) -> Launch {
        launch::describe(project)
    }

    fn compaction_point(&self, gauge: Gauge) -> CompactionPoint {
        compaction::point(gauge)
    }

    /// The host applies deny rules before it asks anyone. In `dontAsk` mode only the mod can approve.
    fn permits_write(&self, call: &Call, _path: &Path) -> bool {
        !call.stated.never_asks || launch::has_mod()
    }

    fn transcript_format(&self) -> &'static dyn Format {
        &transcript::Rows
    }

    fn slow_transcript_bytes(&self) -> Option<u64> {
        None
    }

    fn mode(&self, call: &Call, _transcript: &Path) -> Mode {
        if call.stated.plan_mode { Mode::Plan } else { Mode::Normal }
    }

    fn last_reply(&self, call: &Call, _transcript: &Path) -> Option<String> {
        call.stated.last_reply.clone()
    }

    fn await_transcript(&self, _call: &Call, _transcript: &Path) {}

    fn setup(&self) -> &dyn Setup {
        self
    }

    fn archive(&self) -> &dyn Archive {
        self
    }

    fn mender(&self) -> &dyn Mender {
        self
    }

    fn console(&self) -> &dyn Console {
        self
    }
}
