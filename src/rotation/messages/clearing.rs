//! What the user is told about an automatic clear.

use super::cause;
use crate::rotation::state::attempt::{Attempt, AttemptStage, Failure};
use crate::rotation::{Method, Millis, Obstacle};
use crate::text::excerpt;

pub const IF_GOAL_ALLOWS: &str = "a /goal is set, so rotate clears only if the goal lets this turn end.";
pub const TURN_NEVER_ENDS: &str = "did not clear: after each handover the agent is made to work on, as it is by an \
                                   unmet /goal or a Stop hook that blocks. Turn that off, then type /rotate write.";
pub const ANSWER_CAME_LATER: &str = "did not clear: the agent worked on after its handover, and has given an answer \
                                     that you may not have read. To hand over, type /rotate write.";

pub fn starting(waits_for: Option<&Obstacle>, patience: Millis) -> String {
    match waits_for {
        None => "clearing now. A fresh session will continue from the handover.".into(),
        Some(work) => format!(
            "{}, so the clear waits for up to {} s. If it does not happen, type /clear.",
            obstacle(work),
            patience / 1000
        ),
    }
}

pub fn failed(failure: &Failure, is_ready: bool) -> String {
    let next = match failure {
        Failure::Unprompted(_) => "Type any prompt to continue from the handover.",
        Failure::Stopped(Obstacle::HostGone) => "To get the handover, type /rotate resume in a new session.",
        _ if is_ready => "Type /clear yourself to continue from the handover.",
        _ => "You can still get the handover with /rotate resume.",
    };
    format!("{}. {next}", what_failed(failure))
}

pub fn swap_failed(failure: &Failure) -> String {
    let (Failure::Stopped(why) | Failure::GaveUp(why) | Failure::Unprompted(why)) = failure;
    format!("did not rotate in place, because {}. The conversation stays as it was.", obstacle(why))
}

/// Scripts may compare these texts, obstacles included, since they are also an attempt's JSON field `detail`.
pub fn outcome(attempt: &Attempt) -> String {
    match &attempt.stage {
        AttemptStage::Delivered { .. } if attempt.method == Method::InPlace => "rotated in place".into(),
        AttemptStage::Waiting { .. } | AttemptStage::Clearing => "under way".into(),
        AttemptStage::Delivered { .. } => "cleared and delivered".into(),
        AttemptStage::Failed { failure, .. } => what_failed(failure),
    }
}

pub(super) fn what_failed(failure: &Failure) -> String {
    match failure {
        Failure::Unprompted(why) => format!("cleared and delivered, but sent no prompt: {}", obstacle(why)),
        Failure::Stopped(why) => format!("did not clear: {}", obstacle(why)),
        Failure::GaveUp(why) => format!("gave up waiting to clear: {}", obstacle(why)),
    }
}

pub(super) fn obstacle(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Draft => "there is a draft in the input line",
        Obstacle::Dialog => "a dialog is open",
        Obstacle::RunningTurn => "a turn is running",
        Obstacle::VimNormalMode => "the prompt is in vim's normal mode",
        Obstacle::ShellMode => "the prompt is in ! mode",
        Obstacle::UnknownScreen => "the screen shows no prompt that rotate knows",
        Obstacle::CopyMode => "the pane is in copy mode",
        Obstacle::SynchronisedPanes => "the panes are synchronised",
        Obstacle::InputOff => "the pane's input is turned off",
        Obstacle::OtherProgram => "another program has the pane",
        Obstacle::OtherSession => "another session is in front in this terminal",
        Obstacle::HostGone => "the host has exited",
        Obstacle::Subagent => "a subagent is running",
        Obstacle::BackgroundShell => "a background shell is running that /clear would kill",
        Obstacle::UserActivity => "you acted first",
        Obstacle::Outdated(by) => return format!("the handover was outdated by {}", cause(by)),
        Obstacle::Rewritten => "the handover was written again",
        Obstacle::SameHandover => "the agent wrote the same handover twice in a row",
        Obstacle::TooManyRotations => "max_rotations is reached, with no prompt of yours in between",
        Obstacle::UnreadableObjective => "the autopilot objective cannot be read, and would be lost",
        Obstacle::ObjectiveAtOdds => "an autopilot objective is active, but the session is not in autopilot",
        Obstacle::NeedsAllowAll => "without allow-all, a respawned autopilot would stop at a dialog",
        Obstacle::NoSuccessor => "no fresh session took the handover",
        Obstacle::Abandoned => "the process that was to do it has gone",
        Obstacle::NotSwapped => "the host did not replace the context",
        Obstacle::ToolNotCalled => "the agent ended its turn without calling rotate's tool",
        Obstacle::UnreadAnswer => "the agent's last reply is an answer that you may not have read",
        Obstacle::Fault(fault) => return excerpt(fault, 200),
    }
    .into()
}
