//! What the agent is told once it has written a handover.

use crate::rotation::base::Cause;
use crate::rotation::base::phrases;
use crate::rotation::note::Destination;
use crate::rotation::note::to_agent::{MAY_FINISH, directions};
use crate::rotation::size::ContextSize;
use crate::rotation::size::wording::context;

pub const END_TURN: &str = "End your turn now, and tell the user that you have handed over. If you owe them an answer \
                            or a question, give it in full. Any tool call that does more than read would make the \
                            handover outdated.";

pub const GIVE_ANSWER: &str = "Nothing is replaced now, since step 1 reads as if you had no work left. If work is left, \
                               go on with it, and rotate will ask for a handover again. Otherwise give the user your \
                               full answer, or ask your question.";

pub const WORK_ON: &str = "rotate cannot start a fresh session here, so keep working on the task.";

/// The agent reads this only if it has to call a tool, or if the swap falls through.
pub fn swap_follows(tool: Option<&str>) -> String {
    match tool {
        Some(tool) => format!("Now call {tool} with no text, and make no other call in that reply."),
        None => "rotate is about to replace this conversation with it. If you can still read this, that did not \
                 happen: go on with the task, and rotate will ask again."
            .into(),
    }
}

pub fn report_and_complete(tool: &str) -> String {
    format!("{GIVE_ANSWER} Only in that case, call {tool}.")
}

pub fn declare_complete(tool: &str) -> String {
    format!(
        "Now call {tool} and nothing else, with the summary \"Handed over\". This only ends your turn. Whatever is \
         left of the task will be continued from the handover."
    )
}

pub fn not_swapped(context_size: Option<ContextSize>, cause: &Cause, destination: &Destination) -> String {
    let context = context(context_size);
    let cause = phrases::cause(cause);
    format!(
        "{context}This conversation was not replaced, because your handover does not know of {cause} that came with \
         or after it. Take that into account, and hand over again. {MAY_FINISH}\n{}",
        directions(destination)
    )
}

pub fn nothing_to_hand_over(destination: &Destination) -> String {
    format!("Nothing was replaced, because no current handover is ready. {}", directions(destination))
}
