//! What the user is told when work passes to another session, or cannot.

use std::path::Path;

use crate::handover::Fault;
use crate::rotation::base::phrases::{age, cause};
use crate::rotation::base::{Millis, SessionId, Source};
use crate::rotation::chain::{PinRefusal, wording as pins};
use crate::rotation::note::Handover;
use crate::text::excerpt;

const NAMED_FAULTS: usize = 5;

pub const REPLACED: &str = "This scheduled prompt was skipped, because another session has taken over. \
                            Type a prompt here to use this one again.";

pub fn withheld(id: &SessionId, handover: &Handover) -> String {
    let why = match (handover.delivered_to(), handover.outdated_by()) {
        (Some(taker), _) => format!("session {} has already received it", taker.short()),
        (None, Some(by)) => format!("{} made it outdated", cause(by)),
        (None, None) => "it was written in another terminal".into(),
    };
    format!("the handover was not delivered, because {why}. To get it anyway, type /rotate resume {}.", id.short())
}

pub fn waiting(id: &Source, handover: &Handover, now: Millis) -> String {
    let age = age(handover.content().written.at, now);
    let goal = excerpt(&handover.content().goal, 60);
    format!(
        "this project has an unused handover, written {age}. To continue from it, type /rotate resume {}. Goal: {goal}",
        id.label()
    )
}

pub fn cannot_resume(cause: &str) -> String {
    format!("Nothing was resumed: {cause}. To list this project's handovers, type /rotate resume.")
}

pub fn no_number(number: usize) -> String {
    format!("the list has no number {number}")
}

pub fn gone(id: &Source) -> String {
    format!("the handover {} is no longer kept", id.label())
}

pub fn not_delivered(cause: &str) -> String {
    format!("no handover was delivered. {cause}")
}

pub fn taken(file: &Path, messages: usize) -> String {
    format!("took {}. Its messages ({messages}) count as the file's, and not as yours.", file.display())
}

/// It shows the pin's whole text, since that is what the agent gets.
pub fn pinned_from_file(number: usize, text: &str) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    format!("pinned from the file (/rotate unpin {number} removes it): {line}")
}

pub fn pins_left_out(count: usize, first: &PinRefusal) -> String {
    format!("some of the file's pins ({count}) could not be taken: {}.", pins::reason(first))
}

pub fn missing(file: &Path) -> String {
    format!("there is no file {}", file.display())
}

pub fn unreadable(file: &Path, cause: &str) -> String {
    format!("{} cannot be read ({cause})", file.display())
}

pub fn faulty(file: &Path, faults: &[Fault]) -> String {
    let named = faults.iter().take(NAMED_FAULTS).map(|fault| format!("line {}: {}", fault.line, fault.message));
    let named = named.collect::<Vec<_>>().join("; ");
    format!("{} is not a valid handover ({named})", file.display())
}
