//! What the user is told about an automatic rotation.

use super::attempt::{Attempt, AttemptStage, Failure};
use crate::rotation::base::phrases::{age, cause, where_set};
use crate::rotation::base::{Millis, Obstacle, Source, SwapNews};
use crate::rotation::settings::{Method, Settings};
use crate::text::{excerpt, grouped, variant_name};

pub const AUTO_CLEAR_IS_OFF: &str = "To rotate in place, set auto_clear to true.";

pub const OTHER_METHOD_IS_CHOSEN: &str = "To rotate in place, set clear_with to auto.";

pub const SWAPS_HAVE_FAILED: &str = "Rotating in place has failed here. The next context tries again.";

pub const FILE_IS_NOT_WRITABLE: &str = "To rotate in place, let the agent write in .claude/rotation.";

pub const OFFER_CLEAR: &str = "type /clear to continue from the handover in a fresh session.";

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
        AttemptStage::Waiting { .. } | AttemptStage::Ordered => "under way".into(),
        AttemptStage::Delivered { .. } => "cleared and delivered".into(),
        AttemptStage::Failed { failure, .. } => what_failed(failure),
    }
}

pub fn what_failed(failure: &Failure) -> String {
    match failure {
        Failure::Unprompted(why) => format!("cleared and delivered, but sent no prompt: {}", obstacle(why)),
        Failure::Stopped(why) => format!("did not clear: {}", obstacle(why)),
        Failure::GaveUp(why) => format!("gave up waiting to clear: {}", obstacle(why)),
    }
}

pub fn obstacle(obstacle: &Obstacle) -> String {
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

pub fn chain_stopped(why: &Obstacle, settings: &Settings) -> String {
    let source = if *why == Obstacle::TooManyRotations { where_set("max_rotations", settings) } else { String::new() };
    format!("no further rotation follows until you type a prompt, because {}.{source}", obstacle(why))
}

/// `kept` is the leg that has ended, if its handover is kept.
pub fn swapped(news: &SwapNews, tokens: Option<u64>, kept: Option<&Source>) -> String {
    let before = news.tokens_before.map_or_else(String::new, |tokens| format!(" from {} tokens", grouped(tokens)));
    let after = tokens.map_or_else(String::new, |tokens| format!(" to {} tokens", grouped(tokens)));
    let command = kept.map_or_else(String::new, |leg| format!(" (/rotate show {})", leg.label()));
    format!("rotated in place{before}{after}{command}. Next: {}", news.first_step)
}

pub fn closing_reply(reply: &str) -> String {
    format!("the agent's last words before the clear: {reply}")
}

pub fn method(method: Option<Method>) -> &'static str {
    match method {
        Some(Method::InPlace) => "in place, in the middle of a turn",
        Some(Method::Native) => "by ending the turn and running /clear",
        Some(Method::Keys) => "by ending the turn and typing /clear in tmux",
        Some(Method::Respawn) => "by ending the turn and restarting the host in tmux",
        None => "not by itself",
    }
}

pub fn attempt(attempt: &Attempt, now: Millis) -> String {
    format!("{} ({}, {})", outcome(attempt), variant_name(&attempt.method), age(attempt.started_at, now))
}
