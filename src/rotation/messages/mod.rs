//! Every sentence that the rules say, by who reads it.

pub mod agent;
pub mod appendix;
pub mod carry_over;
pub mod clearing;
pub mod frame;
pub mod list;
pub mod pins;
pub mod status;
pub mod user;
pub mod warnings;

use std::path::PathBuf;

use super::{Basis, Cause, ContextSize, HostLimits, Millis};
use crate::text::{excerpt, grouped};

/// Opens all that rotate says to the agent. A hold-back that returns as a prompt is known by it.
pub const SIGNATURE: &str = "[rotate] ";

pub fn signed(text: &str) -> String {
    format!("{SIGNATURE}{text}")
}

/// Where the agent is to put its handover.
pub struct Destination {
    pub path: PathBuf,
    pub max_chars: usize,
    /// The agent may write no file.
    pub as_reply: bool,
}

pub fn cause(cause: &Cause) -> String {
    match cause {
        Cause::Prompt => "a new prompt".into(),
        Cause::MidTurnMessage => "a message typed mid-turn".into(),
        Cause::UserShell => "a !command".into(),
        Cause::Schedule => "a scheduled prompt".into(),
        Cause::Report => "a background task's report".into(),
        Cause::Tool(name) => format!("a tool call ({})", excerpt(name, 40)),
        Cause::FileChanged => "a change to its file that fails the check".into(),
        Cause::Rewind => "a rewind".into(),
    }
}

pub fn age(then: Millis, now: Millis) -> String {
    match (now - then) / 60_000 {
        ..1 => "just now".into(),
        minutes @ 1..120 => format!("{minutes} min ago"),
        minutes @ 120..2880 => format!("{} h ago", minutes / 60),
        minutes => format!("{} days ago", minutes / 1440),
    }
}

/// `250,000 of 367,000 tokens (68%)`.
fn size(level: ContextSize) -> String {
    let ContextSize { tokens, budget } = level;
    let guess = match budget.basis {
        Basis::Guess => format!("; the budget is a guess, from a {} window", grouped(HostLimits::GUESSED_WINDOW)),
        _ => String::new(),
    };
    format!("{} of {} tokens ({}%{guess})", grouped(tokens), grouped(budget.tokens), budget.percent(tokens))
}
