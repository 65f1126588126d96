//! A shell command, and what is known of how it went.

use super::moment::Ending;

#[derive(Clone, Debug, PartialEq)]
pub struct Command {
    pub text: String,
    pub outcome: Outcome,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Outcome {
    Passed,
    /// It has the exit code, if the host gave that.
    Failed(Option<i64>),
    /// It went on in the background. Or the exit code was 0, but a part of the command may have failed all the same, as
    /// in `make test | tail`.
    Unknown,
}

impl Outcome {
    /// `None` if the command did not run.
    pub(super) fn of(command: &str, ending: Ending) -> Option<Self> {
        match ending {
            Ending::Refused => None,
            Ending::Exit(code) => Some(Self::Failed(code)),
            Ending::Done if !may_hide_failure(command) => Some(Self::Passed),
            Ending::Done | Ending::Running | Ending::Unknown => Some(Self::Unknown),
        }
    }
}

/// Quotes are not parsed, since a doubt only costs the word "passed".
fn may_hide_failure(command: &str) -> bool {
    let rest = command.trim().replace("&&", "").replace(">&", "").replace("&>", "").replace("\\\n", "");
    rest.contains(['|', ';', '&', '\n', '`']) || rest.contains("$(")
}
