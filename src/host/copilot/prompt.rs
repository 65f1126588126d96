//! Tells apart the texts that reach Copilot's prompt hook.

use crate::rotation::tags::{self, SIGNATURE};
use crate::rotation::{Cause, Command, Prompt};

const PLAN_PREFIX: &str = "[[PLAN]] ";
const SKILL_OPENING: &str = "The user explicitly invoked the \"/rotate\" skill.";
const SKILL_CLOSING: &str = "</skill-context>";
const AUTOPILOT_NUDGE: &str = "You have not yet marked the task as complete";

pub fn is_plan(text: &str) -> bool {
    text.starts_with(PLAN_PREFIX)
}

pub fn classify(text: &str) -> Prompt {
    let text = text.strip_prefix(PLAN_PREFIX).unwrap_or(text);
    // Print mode does not expand the skill.
    if let Some(known) = expanded_command(text).map(Prompt::Command).or_else(|| Prompt::known_by_text(text)) {
        known
    } else if text.starts_with(SKILL_OPENING) {
        Prompt::WithSkill
    } else if tags::is_swap_delivery(text) {
        Prompt::SwapDelivery
    } else if text.starts_with(SIGNATURE) || text.starts_with(AUTOPILOT_NUDGE) {
        Prompt::Continuation
    } else {
        Prompt::Input(cause(text))
    }
}

pub fn cause(text: &str) -> Cause {
    if text.starts_with("<system_notification>") {
        Cause::Report
    } else if text.starts_with("[Scheduled prompt #") {
        Cause::Schedule
    } else {
        Cause::Prompt
    }
}

/// A mention further into a prompt expands the skill too, but then the typed text follows the closing tag.
fn expanded_command(text: &str) -> Option<Command> {
    let inside = text.strip_prefix(SKILL_OPENING)?.trim_end().strip_suffix(SKILL_CLOSING)?;
    let (body, arguments) = inside.split_once("\nARGUMENTS: ").unwrap_or((inside, ""));
    (!body.contains(SKILL_CLOSING)).then(|| Command::with_arguments(arguments))
}
