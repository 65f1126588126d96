//! What a Copilot transcript says about the turn. Its payloads say little.

use std::path::Path;
use std::time::{Duration, Instant};

use super::row::{Data, Row};
use super::{Copilot, context, stop_hook};
use crate::host::transcript::TurnReader;
use crate::rotation::{Millis, Mode};
use crate::sys::lines;

/// Copilot writes its lines up to about 0.3 s late.
const FLUSH_PATIENCE: Duration = Duration::from_secs(1);

impl TurnReader for Copilot {
    fn mode(&self, path: &Path) -> Mode {
        let newest = lines::find_last(path, &["\"session.mode_changed\"", "\"user.message\""], |line| {
            let Row { r#type, data, .. } = Row::of_main_agent(line)?;
            let names_mode = r#type == "session.mode_changed" || (r#type == "user.message" && data.delivery.is_some());
            names_mode.then(|| match data.agent_mode.get() {
                Some("plan") => Mode::Plan,
                Some("autopilot") => Mode::Autopilot,
                _ => Mode::Normal,
            })
        });
        newest.unwrap_or(Mode::Normal)
    }

    /// Waits until the file has caught up with the hook raised at `at`, which Copilot records too.
    fn await_transcript(&self, path: &Path, at: Millis) {
        let deadline = Instant::now() + FLUSH_PATIENCE;
        while newest_hook_start(path).is_none_or(|newest| newest < at) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    fn last_reply(&self, path: &Path) -> Option<String> {
        lines::find_last(path, &["\"assistant.message\"", "\"user.message\""], |line| {
            let row = Row::of_main_agent(line)?;
            match row.r#type {
                "assistant.message" => Some(reply(&row.data)),
                "user.message" => Some(None),
                _ => None,
            }
        })?
    }

    fn is_stop_hooks_prompt(&self, path: &Path, is_command: bool) -> bool {
        stop_hook::sent_newest_prompt(path, is_command)
    }

    fn agent_received(&self, path: &Path, offset: u64, text: &str) -> Option<bool> {
        context::has_arrived(path, offset, text)
    }
}

fn newest_hook_start(path: &Path) -> Option<Millis> {
    lines::find_last(path, &["\"hook.start\""], |line| Row::parse(line).filter(|row| row.r#type == "hook.start")?.at())
}

/// In autopilot the answer may be the summary of `task_complete`, which the user is shown too.
fn reply(data: &Data) -> Option<String> {
    let requests = data.tool_requests.get().unwrap_or_default();
    let completion = requests.iter().find(|request| request.name == Some("task_complete"));
    let summary = completion.and_then(|request| Some(request.arguments.get()?.summary?.0));
    data.content().map(str::to_owned).into_iter().chain(summary).max_by_key(String::len)
}
