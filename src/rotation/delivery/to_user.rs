//! What the user is told about a delivery.

use super::contents::Delivery;
use crate::rotation::base::phrases::{cause, listing};
use crate::rotation::base::{Source, Step};
use crate::rotation::chain::Gap;
use crate::rotation::note::Handover;
use crate::text::grouped;

pub const FILE_IS_LOST: &str = "a file with earlier messages of yours is gone or cannot be read, so the agent has not been given those. Its pins are there.";

pub const TRANSCRIPT_IS_TOO_LONG: &str =
    "the transcript could not be read to its end in time, so the agent may not have been given your latest messages.";

pub const OPEN_MESSAGE_IS_CUT: &str = "a message of yours that the agent is still working on is too long to pass on whole. \
                                       The agent has its start and its end, and is told how to read the rest.";

pub const DISPLACED: &str = "the agent did not get what rotate had added to the last prompt, such as a handover or \
                             pins. Another plugin may have rewritten that prompt. rotate will send its text again \
                             with the agent's next tool call.";

pub fn delivered(handover: &Handover, tokens: Option<u64>, pins: usize) -> String {
    let pins = if pins == 0 { String::new() } else { format!(", with your pins ({pins})") };
    let size = tokens.map_or_else(String::new, |tokens| format!(" from a session of {} tokens", grouped(tokens)));
    let mark = handover.outdated_by().map_or_else(String::new, |by| format!(", marked as outdated by {}", cause(by)));
    format!("handover delivered{size}{pins}{mark}. Goal: {}", handover.content().goal)
}

pub fn drifted(entries: &[String]) -> String {
    listing("since the handover was written", entries, 160).trim_end().to_owned()
}

pub fn interrupted(source: &Source) -> String {
    let id = source.label();
    format!(
        "the delivery was interrupted, so the handover may not have arrived whole. To get it again, type /rotate \
         resume {id}."
    )
}

pub(super) fn tell_what_is_missing(delivery: &Delivery, is_open_message_cut: bool, step: &mut Step) {
    if is_open_message_cut {
        step.tell_user(OPEN_MESSAGE_IS_CUT);
    }
    if delivery.gap == Gap::New {
        step.tell_user(FILE_IS_LOST);
    }
    if delivery.is_partly_unread {
        step.tell_user(TRANSCRIPT_IS_TOO_LONG);
    }
}
