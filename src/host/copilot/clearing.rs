//! Copilot's screen, and how it is cleared.

use std::path::Path;

use anyhow::Result;

use super::{Copilot, carry_over, extension, relaunch, work};
use crate::host::call::Call;
use crate::host::clearing::Clearing;
use crate::rotation::{BackgroundWork, CarryOverReading, Obstacle, Session, SessionId};
use crate::sys::invocation::Invocation;
use crate::terminal::{InputBox, Screen};

impl Clearing for Copilot {
    fn obstacle(&self, screen: &Screen, _session: &Session) -> Option<Obstacle> {
        obstacle(screen)
    }

    /// A prompt sent after a bare `/clear` could still reach the old session.
    fn clear_line(&self, prompt: &str) -> String {
        format!("/clear {prompt}")
    }

    fn background_work(&self, _call: &Call, session: &Session) -> BackgroundWork {
        work::running(&session.transcript, &session.origin)
    }

    fn can_swap(&self, session: &Session) -> Result<(), Option<&'static str>> {
        extension::can_swap(session)
    }

    fn typed(&self, screen: &Screen) -> Option<String> {
        screen.input_box().filter(|input| wrong_mode(input).is_none()).map(|input| input.typed)
    }

    fn asks_to_confirm_clear(&self, screen: &Screen) -> bool {
        screen.input_box().is_none()
            && has_dialog_row(screen, "Cancel active schedules?")
            && has_dialog_row(screen, "❯ 1. Yes, clear")
    }

    fn carry_over(&self, session: &Session) -> CarryOverReading {
        carry_over::read(&session.transcript, &session.origin)
    }

    fn lasting_lines(&self, session: &Session) -> Vec<u64> {
        let transcript = &session.transcript;
        let origin = &session.origin;
        work::alive(transcript, origin)
            .offsets()
            .chain(carry_over::InEffect::read(transcript, origin).offsets())
            .collect()
    }

    fn copy_referenced_files(&self, from: &Path, to: &Path, texts: &[String]) -> Result<()> {
        carry_over::copy_referenced_files(from, to, texts)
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

fn has_dialog_row(screen: &Screen, start: &str) -> bool {
    screen.has_row(|row| row.strip_prefix("│ ").is_some_and(|row| row.starts_with(start)))
}

/// `None` if Enter would send the text in the input box as a prompt.
fn wrong_mode(input: &InputBox) -> Option<Obstacle> {
    match input.sign {
        '!' => Some(Obstacle::ShellMode),
        // A frame has no sign for the mode, so only the footer tells.
        InputBox::FRAME_SIDE if input.footer.contains(" Shell ·") => Some(Obstacle::ShellMode),
        '❯' | InputBox::FRAME_SIDE => None,
        _ => Some(Obstacle::UnknownScreen),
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
    Some(match wrong_mode(&input) {
        Some(obstacle) => obstacle,
        None if !input.typed.is_empty() => Obstacle::Draft,
        None if footer.contains("-- ") && footer.contains(" --") && !footer.contains("-- INSERT --") => {
            Obstacle::VimNormalMode
        }
        None if footer.contains("Waiting for background shells") => Obstacle::BackgroundShell,
        None if footer.contains("Waiting for background agents") => Obstacle::Subagent,
        None if footer.split(' ').any(|word| word == "esc") => Obstacle::RunningTurn,
        None if input.is_empty && footer.contains("/ commands") => return None,
        None => Obstacle::UnknownScreen,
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

    fn framed(name: &str, column: usize) -> Screen {
        Screen::recorded(&format!("copilot/screens/framed-{name}.ansi.txt"), column)
    }

    #[test]
    fn framed_screens_are_told_apart() {
        for (name, column, expected) in [
            ("idle", 2, None),
            ("idle-plan", 2, None),
            ("idle-autopilot", 2, None),
            ("idle-with-schedules", 2, None),
            ("vim-insert", 2, None),
            ("vim-normal", 2, Some(VimNormalMode)),
            ("draft", 16, Some(Draft)),
            ("draft", 2, Some(Draft)),
            ("draft-multiline", 2, Some(Draft)),
            ("draft-blank-line", 2, Some(UnknownScreen)),
            ("slash-menu", 8, Some(Draft)),
            ("shell-mode", 2, Some(ShellMode)),
            ("shell-mode-busy", 2, Some(ShellMode)),
            ("shell-draft-busy", 4, Some(ShellMode)),
            ("vim-shell", 2, Some(ShellMode)),
            ("busy", 2, Some(RunningTurn)),
            ("background-shell", 2, Some(BackgroundShell)),
            ("background-agent", 2, Some(Subagent)),
            ("dialog-shell", 2, Some(Dialog)),
            ("dialog-clear-schedules", 2, Some(Dialog)),
            ("dialog-ask-user", 2, Some(UnknownScreen)),
            ("sidebar", 39, Some(UnknownScreen)),
        ] {
            let screen = framed(name, column);
            assert_eq!(obstacle(&screen), expected, "{name}");
            assert_eq!(Copilot.asks_to_confirm_clear(&screen), name == "dialog-clear-schedules", "{name}");
        }
    }

    #[test]
    fn a_line_is_read_back_from_a_frame_unless_a_shell_would_run_it() {
        let wrapped = Copilot.typed(&framed("draft-wrapped", 40)).unwrap();
        let words: Vec<_> = wrapped.split_whitespace().collect();
        assert_eq!(words.join(" "), format!("/clear{}", " Continue from the handover.".repeat(5)));
        assert_eq!(Copilot.typed(&framed("shell-draft-busy", 4)), None);
        assert_eq!(Copilot.typed(&framed("shell-draft-narrow", 14)), None);
    }
}
