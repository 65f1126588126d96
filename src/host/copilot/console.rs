//! Copilot's screen, and how it is cleared.

use std::path::Path;

use anyhow::Result;

use super::{Copilot, belongings, relaunch, work};
use crate::host::{Call, Console};
use crate::rotation::{Belongings, Obstacle, Session, SessionId, ToolNames, Work};
use crate::sys::invocation::Invocation;
use crate::terminal::Screen;

impl Console for Copilot {
    fn obstacle(&self, screen: &Screen, _session: &Session) -> Option<Obstacle> {
        obstacle(screen)
    }

    /// A prompt sent after a bare `/clear` could still reach the old session.
    fn clear_line(&self, prompt: &str) -> String {
        format!("/clear {prompt}")
    }

    fn work(&self, _call: &Call, transcript: &Path) -> Work {
        work::running(transcript)
    }

    fn asks_to_confirm_clear(&self, screen: &Screen) -> bool {
        let framed =
            |words: &str| screen.has_row(|row| row.strip_prefix("│ ").is_some_and(|row| row.starts_with(words)));
        screen.input_box().is_none() && framed("Cancel active schedules?") && framed("❯ 1. Yes, clear")
    }

    fn belongings(&self, transcript: &Path) -> Belongings {
        belongings::read(transcript)
    }

    fn tool_names(&self) -> ToolNames {
        ToolNames { completion: "task_complete", schedules: "manage_schedule" }
    }

    fn copy_named_files(&self, from: &Path, to: &Path, texts: &[String]) -> Result<()> {
        belongings::copy_named_files(from, to, texts)
    }

    fn can_respawn(&self) -> bool {
        Invocation::IS_SUPPORTED
    }

    fn relaunch(
        &self,
        session: &Session,
        successor: &SessionId,
        prompt: &str,
        objective: Option<&str>,
    ) -> Result<Invocation> {
        let seed = objective.map_or_else(|| prompt.to_owned(), |objective| format!("/autopilot {objective}"));
        relaunch::invocation(session, successor, &seed)
    }
}

fn obstacle(screen: &Screen) -> Option<Obstacle> {
    let Some(input) = screen.input_box() else {
        return Some(if screen.has_row(|row| row.starts_with('╭')) {
            Obstacle::Dialog
        } else {
            Obstacle::UnknownScreen
        });
    };
    let footer = input.footer.split_whitespace().collect::<Vec<_>>().join(" ");
    Some(match input.sign {
        '!' => Obstacle::ShellMode,
        '❯' if !input.typed.is_empty() => Obstacle::Draft,
        '❯' if footer.contains("-- ") && footer.contains(" --") && !footer.contains("-- INSERT --") => {
            Obstacle::VimNormalMode
        }
        '❯' if footer.contains("Waiting for background shells") => Obstacle::BackgroundShell,
        '❯' if footer.contains("Waiting for background agents") => Obstacle::Subagent,
        '❯' if footer.split(' ').any(|word| word == "esc") => Obstacle::RunningTurn,
        '❯' if input.is_empty && footer.contains("/ commands") => return None,
        _ => Obstacle::UnknownScreen,
    })
}

#[cfg(test)]
mod tests {
    use Obstacle::*;

    use super::*;

    #[test]
    fn recorded_screens_are_told_apart() {
        for (name, expected) in [
            ("idle", None),
            ("idle-plan", None),
            ("idle-autopilot", None),
            ("idle-with-schedules", None),
            ("draft", Some(Draft)),
            ("slash-menu", Some(Draft)),
            ("busy", Some(RunningTurn)),
            ("busy-autopilot", Some(RunningTurn)),
            ("background-shell", Some(BackgroundShell)),
            ("background-agent", Some(Subagent)),
            ("dialog-permission", Some(Dialog)),
            ("dialog-shell", Some(Dialog)),
            ("dialog-autopilot", Some(Dialog)),
            ("dialog-clear-schedules", Some(Dialog)),
            ("dialog-ask-user", Some(UnknownScreen)),
        ] {
            let screen = Screen::recorded(&format!("copilot/screens/{name}.txt"), 2);
            assert_eq!(obstacle(&screen), expected, "{name}");
            assert_eq!(Copilot.asks_to_confirm_clear(&screen), name == "dialog-clear-schedules", "{name}");
        }
    }
}
