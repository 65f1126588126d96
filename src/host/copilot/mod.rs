//! GitHub Copilot CLI.

mod archive;
mod belongings;
mod console;
mod context;
mod database;
mod history;
mod index;
mod launch;
mod mend;
mod output;
mod payload;
mod prompt;
mod relaunch;
mod setup;
mod tool;
mod transcript;
mod work;
mod workspace;

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::mend::Mender;
use super::saved::Archive;
use super::setup::Setup;
use super::transcript::Format;
use super::{Call, Console, Host, Launch, StatusInput};
use crate::rotation::{Basis, CompactionPoint, Gauge, Mode, Reply};
use crate::sys::git;

pub struct Copilot;

impl Host for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn title(&self) -> &'static str {
        "GitHub Copilot CLI"
    }

    fn decode(&self, event: &str, payload: &[u8]) -> Result<Option<Call>> {
        payload::decode(event, payload)
    }

    fn encode(&self, _event: &str, reply: &Reply) -> String {
        output::encode(reply)
    }

    fn status_input(&self, input: &[u8]) -> Option<StatusInput> {
        payload::status_input(input)
    }

    fn context_limit(&self) -> Option<usize> {
        None
    }

    fn project(&self, cwd: &Path) -> PathBuf {
        git::worktree_root(cwd)
    }

    fn launch(&self, _project: &Path) -> Launch {
        launch::describe()
    }

    fn compaction_point(&self, gauge: Gauge) -> CompactionPoint {
        let (window, basis) =
            gauge.window.map_or((Gauge::GUESSED_WINDOW, Basis::Guess), |window| (window, Basis::Window));
        CompactionPoint { tokens: window.saturating_mul(80) / 100, basis }
    }

    fn permits_write(&self, _call: &Call, path: &Path) -> bool {
        !launch::denies_write(path)
    }

    fn transcript_format(&self) -> &'static dyn Format {
        &transcript::Events
    }

    fn slow_transcript_bytes(&self) -> Option<u64> {
        Some(500_000_000)
    }

    fn mode(&self, call: &Call, transcript: &Path) -> Mode {
        if call.stated.plan_mode { Mode::Plan } else { transcript::mode(transcript) }
    }

    fn last_reply(&self, _call: &Call, transcript: &Path) -> Option<String> {
        transcript::last_reply(transcript)
    }

    fn await_transcript(&self, call: &Call, transcript: &Path) {
        transcript::await_flush(transcript, call.at);
    }

    fn adds_context_later(&self) -> bool {
        context::has_second_hook()
    }

    fn agent_received(&self, transcript: &Path, offset: u64, text: &str) -> Option<bool> {
        context::has_arrived(transcript, offset, text)
    }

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
