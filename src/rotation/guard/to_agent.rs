//! What the guard tells the agent.

use crate::rotation::base::{Cause, phrases};
use crate::rotation::note::Destination;
use crate::rotation::note::to_agent::{MAY_FINISH, NOT_RUN, directions};
use crate::rotation::size::wording::context;
use crate::rotation::size::{Band, ContextSize};
use crate::rotation::switch::Next;
use crate::text::grouped;

pub const USER_DECIDES: &str = "If the user has told you not to hand over, do as the user says.";

pub fn what_follows(next: Next) -> &'static str {
    match next {
        Next::Swap => {
            "rotate then replaces this conversation with the handover by itself, and you carry on from there."
        }
        Next::Clear => "Then end your turn, and rotate will start a fresh session from the handover.",
        Next::UserClears => "Then end your turn. When the user types /clear, a fresh session gets the handover.",
        Next::Nothing => "No fresh context can take over here, so keep working afterwards.",
    }
}

pub fn invitation(context_size: ContextSize, destination: &Destination) -> String {
    format!(
        "{}There is room left, but every call pays for the whole context again, so a fresh one would cost the user \
         less. This is an offer, and you decide.\n\
         Accept when you have finished a step, and what remains needs no more of this conversation than a note can \
         hold. To accept, write a handover before you start the next step. {}\n\
         Decline while you still need the details of what you have read, as in the middle of one analysis, a search \
         for a bug or a change across files, since you would have to read it all again. To decline, just keep \
         working, with no comment. Nothing will be denied, and you can accept at the end of a later step.\n\
         {MAY_FINISH} {USER_DECIDES}\nIf you accept: {}",
        context(Some(context_size)),
        what_follows(Next::Swap),
        directions(destination)
    )
}

pub fn notice(context_size: ContextSize, enforced: Band, next: Next, destination: &Destination) -> String {
    let advice = match (enforced, next) {
        (_, Next::Nothing) => {
            "This is only for your information, so keep working. When the context is full, this conversation will be \
             replaced by a summary. A handover is of use only to someone who picks up this work later."
        }
        (Band::Quiet, _) => {
            "This is only for your information, and you may keep working. When the context is full, this conversation \
             will be replaced by a summary. To let a fresh context take over instead, write a handover at a good \
             stopping point."
        }
        (Band::Warn, _) => "Finish your current step, and do not start another large one. Then write a handover.",
        (Band::Force, _) => "Write a handover now, before any further work.",
        (Band::Hard, _) => "Write a handover now. Tool calls that do more than read will be denied.",
    };
    let context = context(Some(context_size));
    let next = what_follows(next);
    format!("{context}{advice} {next} {MAY_FINISH} {USER_DECIDES}\n{}", directions(destination))
}

pub fn before_stopping(context_size: ContextSize, destination: &Destination) -> String {
    let context = context(Some(context_size));
    format!(
        "{context}Before you stop, write a handover for a fresh session. {USER_DECIDES}\n{}",
        directions(destination)
    )
}

pub fn rewrite(context_size: Option<ContextSize>, cause: &Cause, destination: &Destination) -> String {
    let context = context(context_size);
    let cause = phrases::cause(cause);
    format!(
        "{context}Your handover is outdated, because {cause} came after it. Update it before you stop.\n{}",
        directions(destination)
    )
}

pub fn denied(context_size: ContextSize, next: Next, destination: &Destination, is_last: bool) -> String {
    let denials = if is_last {
        "No further call will be denied, but this conversation will soon be replaced by a summary."
    } else {
        "You can still read files, though not through the shell. The user can allow all tools again by stopping your turn and typing /rotate release."
    };
    let context = context(Some(context_size));
    format!(
        "{context}{NOT_RUN}, because the context is almost full. Write a handover now. {} {MAY_FINISH} \
         {denials}\n{}",
        what_follows(next),
        directions(destination)
    )
}

pub fn denied_when_ready(context_size: ContextSize, destination: &Destination) -> String {
    format!(
        "{}{NOT_RUN}, because your handover would be outdated after it. End your turn, so that a fresh session can \
         take over. Your handover is in {}, and may have at most {} characters.",
        context(Some(context_size)),
        destination.path.display(),
        grouped(destination.max_chars as u64)
    )
}

pub fn protected(context_size: ContextSize, destination: &Destination) -> String {
    format!(
        "{}{NOT_RUN}, because only the user may change rotate's settings or saved state when the context is this \
         full. They can allow it by typing /rotate release. To get more room, write a handover for a fresh \
         session.\n{}",
        context(Some(context_size)),
        directions(destination)
    )
}
