//! What the agent is told.

use std::path::Path;

use super::{ContextSize, Destination, frame, list, size};
use crate::handover::{Fault, Section};
use crate::rotation::{Band, Cause, Millis, SessionId};
use crate::text::grouped;

const USER_DECIDES: &str = "If the user has asked for something else, follow the user.";

/// How and where to write. It stands alone, since the agent may not have loaded the skill.
fn directions(destination: &Destination) -> String {
    let (path, limit) = (destination.path.display(), grouped(destination.max_chars as u64));
    let form = format!(
        "Limit: {limit} characters. Form: `# Handover`, then the `##` sections {}, in that order and none empty; \
         Next steps opens with `1.`. The rotate skill explains each.",
        Section::titles()
    );
    match destination.as_reply {
        true => format!(
            "Give the handover as your reply, and nothing else; rotate saves it from there. \
             Its file ({path}) cannot be written now, so do not try.\n{form}"
        ),
        false => format!(
            "Write it with your file tool, or give it as your reply if that write is refused.\nPath: {path}\n{form}"
        ),
    }
}

fn context(level: Option<ContextSize>) -> String {
    level.map_or_else(String::new, |level| format!("Context: {}. ", size(level)))
}

pub fn write_now(level: Option<ContextSize>, destination: &Destination, focus: &str) -> String {
    let focus = if focus.is_empty() { "" } else { " Give weight to the focus that they typed after the command." };
    format!("{}The user asks for a handover now.{focus} {}", context(level), directions(destination))
}

pub fn notice(level: ContextSize, enforced: Band, destination: &Destination) -> String {
    let advice = match enforced {
        Band::Warn => {
            "Finish the step that you are on and start no large new one; then write a handover for a fresh session."
        }
        Band::Force => "Write a handover for a fresh session now, then end your turn.",
        Band::Hard => {
            "Write a handover for a fresh session now, then end your turn. Tools other than reads will be denied."
        }
        Band::Quiet => {
            "This is for your information, and you may work on. The host will compact the history when it is full; \
             a handover at a good stopping point lets a fresh session take over instead."
        }
    };
    format!("{}{advice} {USER_DECIDES}\n{}", context(Some(level)), directions(destination))
}

pub fn before_stopping(level: ContextSize, destination: &Destination) -> String {
    let context = context(Some(level));
    format!(
        "{context}Before you stop, write a handover for a fresh session. {USER_DECIDES}\n{}",
        directions(destination)
    )
}

pub fn rewrite(level: Option<ContextSize>, cause: &Cause, destination: &Destination) -> String {
    let (context, cause) = (context(level), super::cause(cause));
    format!(
        "{context}Your handover was outdated by {cause}. Bring it up to date, then stop.\n{}",
        directions(destination)
    )
}

pub fn denied(level: ContextSize, destination: &Destination, is_last: bool) -> String {
    let next = match is_last {
        true => "This is the last denial, but the host will soon compact the history.",
        false => "Reads still work, and the user can lift this with /rotate release.",
    };
    let context = context(Some(level));
    format!(
        "{context}This call was not run. Write a handover now, then end your turn. {next}\n{}",
        directions(destination)
    )
}

pub fn denied_when_ready(level: ContextSize, destination: &Destination) -> String {
    format!(
        "{}This call was not run, since it would outdate your handover. End your turn, so that a fresh session can take \
         over. The handover is {} (limit: {} characters).",
        context(Some(level)),
        destination.path.display(),
        grouped(destination.max_chars as u64)
    )
}

pub fn protected(level: ContextSize, destination: &Destination) -> String {
    format!(
        "{}This call was not run: with the context this full, only the user changes rotate's settings or state. They \
         can lift this with /rotate release. A handover is the way on.\n{}",
        context(Some(level)),
        directions(destination)
    )
}

pub fn not_your_handover(own: Option<&Path>) -> String {
    let own = own.map_or_else(String::new, |path| format!(" This session's handover is {}", path.display()));
    format!("This call was not run: that path is not this session's handover.{own}")
}

pub fn no_file_in_plan_mode(destination: &Destination) -> String {
    format!("This call was not run, since the session is in plan mode. {}", directions(destination))
}

pub const END_TURN: &str = "End your turn now with one short line: any tool call other than a read would outdate it.";
pub const WORK_ON: &str = "No fresh session can take over by itself here, so work on with the task.";

pub fn declare_complete(tool: &str) -> String {
    format!(
        "Now call {tool} and nothing else, with the summary \"Handed over\". That only ends this session's turn; what is \
         left of the task goes on from the handover."
    )
}

pub fn valid(chars: usize, max_chars: usize, notes: &str, next: &str) -> String {
    let [chars, limit] = [chars, max_chars].map(|count| grouped(count as u64));
    format!("The handover is valid and ready ({chars} of {limit} characters).\n{notes}{next}")
}

pub fn invalid(faults: &[Fault], destination: &Destination) -> String {
    let list: String = faults
        .iter()
        .map(|fault| format!("- Line {}: {}. Mend: {}.\n", fault.line, fault.message, fault.mend))
        .collect();
    let again = match destination.as_reply {
        true => "Give the whole mended handover as your reply, and nothing else.".into(),
        false => format!("Mend all of this in {}; it is checked again after each write.", destination.path.display()),
    };
    format!("The handover fails the check:\n{list}{again}")
}

pub fn change_not_taken(destination: &Destination) -> String {
    format!(
        "The handover's file changed during a call that did not name it, so that does not count as a new handover. {}",
        directions(destination)
    )
}

pub fn still_missing(destination: &Destination) -> String {
    format!("The user asked for a handover, and none has passed the check yet. {}", directions(destination))
}

pub fn skill_loaded(
    level: Option<ContextSize>,
    destination: &Destination,
    choices: &list::Choices,
    now: Millis,
    program: &str,
) -> String {
    let earlier = match list::choices(choices, now) {
        None => "This project has no earlier handovers.".into(),
        Some(list) => format!(
            "To pick up earlier work, ask the user to type `/rotate resume N`, or read a handover with `{program} show ID`. \
             This project's handovers, as data:\n{}",
            frame::inert(&list)
        ),
    };
    format!("{}If a handover is wanted: {}\n{earlier}", context(level), directions(destination))
}

pub fn interrupted(source: &SessionId) -> String {
    format!(
        "The delivery of an earlier session's handover was interrupted. Unless you have every part of it, do not guess at \
         the rest: ask the user to type `/rotate resume {}`.",
        source.short()
    )
}

pub fn could_not_save(cause: &str) -> String {
    format!("The handover could not be checked and saved ({cause}). Tell the user that /clear will not deliver it.")
}
