//! Every sentence that the rules say. `wording.txt` shows them all in one place, and the tests read their texts there.
//!
//! Write for a tired user, and for an agent that knows nothing of rotate.

pub mod agent;
pub mod appendix;
pub mod carry_over;
pub mod clearing;
pub mod frame;
pub mod import;
mod inert;
pub mod list;
pub mod log;
pub mod outlook;
pub mod pins;
pub mod show;
pub mod status;
pub mod steering;
pub mod user;
pub mod warnings;
#[cfg(test)]
mod wording;
pub mod words;

use std::path::PathBuf;

use super::{Basis, Cause, ContextSize, HostLimits, Instructions, Millis, Settings};
use crate::text::{excerpt, grouped};

/// Starts every message to the agent. When a host sends such a message back as a prompt, rotate recognises it by this.
pub const SIGNATURE: &str = "[rotate] ";

/// All that the agent is told outside rotate's tags passes through here, so no message has to escape what it quotes.
pub fn signed(text: &str) -> String {
    format!("{SIGNATURE}{}", inert::inert(text))
}

/// Where the agent is to put its handover.
pub struct Destination {
    pub path: PathBuf,
    pub max_chars: usize,
    pub instructions: Instructions,
    /// The agent cannot write the file, so it has to give the handover as its reply.
    pub as_reply: bool,
    /// This context has just been shown what a handover looks like.
    pub form_is_known: bool,
    /// A swap will follow.
    pub swaps: bool,
    /// The tool that takes the text, in place of the file.
    pub tool: Option<&'static str>,
}

/// What follows a handover that the guard asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Next {
    Swap,
    /// rotate clears once the turn has ended.
    Clear,
    /// The user has to type `/clear`.
    UserClears,
    /// No fresh context can take over, and nothing would start the run again if it ended.
    Nothing,
}

/// Scripts may compare these texts, since they are also the JSON field `outdated_by`.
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

/// A sentence that names the source of a setting, with a space before it. It is empty for a default.
pub fn where_set(key: &str, settings: &Settings) -> String {
    settings.source_of(key).map_or_else(String::new, |source| format!(" {key} is set in {source}."))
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
fn size(ContextSize { tokens, budget }: ContextSize) -> String {
    let guess = match budget.basis {
        Basis::Guess => format!("; a guess, which assumes a window of {}", grouped(HostLimits::GUESSED_WINDOW)),
        _ => String::new(),
    };
    format!("{} of {} tokens ({}%{guess})", grouped(tokens), grouped(budget.tokens), budget.percent(tokens))
}
