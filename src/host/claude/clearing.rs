//! Claude Code's screen, and how it is cleared.

use super::{Claude, carry_over, launch};
use crate::host::clearing::Clearing;
use crate::rotation::{CarryOverReading, Obstacle, Session};
use crate::terminal::Screen;

const NEEDS_MODS: &str = "To rotate in place, run `claude update`, and have mods allowed.";
const NEEDS_AUTO_COMPACT: &str =
    "To rotate in place, turn auto-compact on in /config,\nand unset DISABLE_AUTO_COMPACT and DISABLE_COMPACT.";

impl Clearing for Claude {
    fn obstacle(&self, screen: &Screen, session: &Session) -> Option<Obstacle> {
        let status = session.process.as_ref().and_then(|process| launch::status(process.pid));
        obstacle(screen, status.as_deref(), launch::uses_vim(&session.project))
    }

    fn can_swap(&self, _session: &Session) -> Result<(), Option<&'static str>> {
        if !launch::has_mod() {
            Err(Some(NEEDS_MODS))
        } else if !launch::mod_can_compact() {
            Err(Some(NEEDS_AUTO_COMPACT))
        } else {
            Ok(())
        }
    }

    fn carry_over(&self, session: &Session) -> CarryOverReading {
        carry_over::read(session)
    }

    fn clears_natively(&self) -> bool {
        launch::has_mod()
    }
}

/// The input box looks the same while a turn runs, and in vim's normal mode, so the host's status is needed too.
fn obstacle(screen: &Screen, status: Option<&str>, uses_vim: bool) -> Option<Obstacle> {
    Some(match (screen.input_box(), status) {
        (_, Some("waiting")) => Obstacle::Dialog,
        (Some(input), _) if input.sign == '!' => Obstacle::ShellMode,
        (Some(input), Some(status)) if input.sign == '❯' => match status {
            _ if !input.typed.is_empty() => Obstacle::Draft,
            _ if uses_vim && !input.footer.contains("-- INSERT --") => Obstacle::VimNormalMode,
            _ if input.footer.contains("esc to interrupt") => Obstacle::RunningTurn,
            "busy" => Obstacle::RunningTurn,
            "idle" | "shell" if input.is_empty => return None,
            _ => Obstacle::UnknownScreen,
        },
        _ => Obstacle::UnknownScreen,
    })
}

#[cfg(any(test, fuzzing))]
impl Screen {
    /// The obstacle that the screen alone shows, when Claude Code's status is idle.
    pub fn obstacle_on_idle_claude(&self) -> Option<Obstacle> {
        obstacle(self, Some("idle"), false)
    }
}

#[cfg(test)]
mod tests {
    use Obstacle::*;

    use super::*;

    #[test]
    fn recorded_screens_are_told_apart() {
        for (name, column, status, vim, expected) in [
            ("idle", 2, "idle", false, None),
            ("idle-fresh", 2, "idle", false, None),
            ("ghost-suggestion", 2, "idle", false, None),
            ("background-shell", 2, "shell", false, None),
            ("vim-insert", 2, "idle", true, None),
            ("vim-normal", 2, "idle", true, Some(VimNormalMode)),
            ("draft", 16, "idle", false, Some(Draft)),
            ("draft", 2, "idle", false, Some(Draft)),
            ("draft-multiline", 2, "idle", false, Some(Draft)),
            ("interrupted", 9, "idle", false, Some(Draft)),
            ("autocomplete", 8, "idle", false, Some(Draft)),
            ("shell-mode", 2, "idle", false, Some(ShellMode)),
            ("busy", 2, "idle", false, Some(RunningTurn)),
            ("busy-queued-clear", 2, "busy", false, Some(RunningTurn)),
            ("background-agent", 2, "busy", false, Some(RunningTurn)),
            ("permission-dialog", 2, "waiting", false, Some(Dialog)),
            ("permission-dialog", 2, "idle", false, Some(UnknownScreen)),
            ("question-dialog", 2, "idle", false, Some(UnknownScreen)),
            ("transcript-view", 2, "idle", false, Some(UnknownScreen)),
            ("idle", 4, "idle", false, Some(UnknownScreen)),
            ("idle", 2, "some new status", false, Some(UnknownScreen)),
        ] {
            let screen = Screen::recorded(&format!("claude/screens/{name}.ansi.txt"), column);
            assert_eq!(obstacle(&screen, Some(status), vim), expected, "{name}");
        }
    }
}
