//! What the guard tells the user.

use crate::rotation::base::phrases::where_set;
use crate::rotation::settings::Settings;
use crate::rotation::size::wording::size;
use crate::rotation::size::{Band, ContextSize};
use crate::rotation::switch::Next;

pub const NO_ROTATION: &str = "No fresh context can take over here, so the work goes on until the host compacts.";

pub fn invitation(context_size: ContextSize) -> String {
    format!(
        "context at {}. A fresh one would cost less, so the agent is invited to hand over after this step. It may \
         decline.",
        size(context_size)
    )
}

/// `hears_commands` says that a command which is typed in the middle of a turn takes effect at once.
pub fn notice(context_size: ContextSize, enforced: Band, next: Next, hears_commands: bool) -> String {
    let then = what_follows(next);
    let mut advice = match (enforced, next) {
        (_, Next::Nothing) => NO_ROTATION.into(),
        (Band::Quiet, _) => "To hand over to a fresh session, type /rotate write.".into(),
        (Band::Warn, _) => format!("The agent is asked to hand over after this step. {then}"),
        (Band::Force, _) => format!("The agent is asked to hand over now. {then}"),
        (Band::Hard, _) => format!("Tools that do more than read are denied until the agent hands over. {then}"),
    };
    if hears_commands && enforced >= Band::Force {
        advice += " To stop that, type /rotate release.";
    }
    format!("context at {}. {advice}", size(context_size))
}

pub fn what_follows(next: Next) -> &'static str {
    match next {
        Next::Swap => "The work then goes on by itself in a fresh context.",
        Next::Clear => "rotate then clears by itself.",
        Next::UserClears => "Once the handover is ready, type /clear.",
        Next::Nothing => "",
    }
}

pub fn next_turn_swaps(context_size: ContextSize) -> String {
    format!("context at {}. In the next turn, the agent will hand over to a fresh context.", size(context_size))
}

pub fn disabled(settings: &Settings) -> String {
    format!("rotate is turned off by the setting `enabled`.{}", where_set("enabled", settings))
}

pub fn calls_fail(cause: &str) -> String {
    format!("cannot follow this session, so it may not warn you or hand over. The cause: {cause}.")
}
