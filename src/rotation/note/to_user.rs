//! What the user is told about a handover's state.

use std::path::Path;

use super::handover::Handover;
use crate::rotation::base::phrases::{age, cause};
use crate::rotation::base::{Cause, Millis};
use crate::text::grouped;

pub const NONE_SAVED: &str =
    "the agent wrote no valid handover, so a fresh session would get none. Type /rotate write to try again.";

pub fn valid(chars: usize) -> String {
    format!("the handover is valid and ready ({} characters).", grouped(chars as u64))
}

pub fn valid_from_reply(chars: usize) -> String {
    format!("the handover in the reply is valid and ready ({} characters).", grouped(chars as u64))
}

pub fn outdated(by: &Cause) -> String {
    format!(
        "the handover is outdated, because {} came after it. /clear will not deliver it. Type /rotate write for a new \
         one.",
        cause(by)
    )
}

pub fn state(handover: &Handover, now: Millis) -> String {
    let cause = handover.outdated_by().map_or_else(String::new, |by| format!(", followed by {}", cause(by)));
    format!("{}, written {}{cause}", handover.state_name(), age(handover.content().written.at, now))
}

pub fn edit_taken(file: &Path) -> String {
    format!("{} was edited after the handover was written, and the edited text is used.", file.display())
}

pub fn edit_refused(file: &Path) -> String {
    format!(
        "the edit of {0} fails the check, so the text from before it is used. To see why, type /rotate resume {0}",
        file.display()
    )
}

pub fn edit_ignored(file: &Path) -> String {
    format!(
        "{} was changed after the handover became outdated, so the text from before is used. To take the file as it is, \
         give its path to /rotate resume.",
        file.display()
    )
}
