//! What an event leads to.

use std::path::PathBuf;

use super::log::LogEntry;
use super::messages;
use super::state::attempt::Order;
use super::state::session::Session;
use super::values::{ForegroundSession, Millis};
use crate::handover::UserMessage;
use crate::text::printable;

#[derive(Debug, Default)]
pub struct Outcome {
    pub reply: Reply,
    pub saves: Vec<Save>,
    pub effects: Vec<Effect>,
}

/// What goes back to the host.
#[derive(Debug, Default)]
pub struct Reply {
    /// Lines that only the user sees.
    pub user: Vec<String>,
    /// Paragraphs that only the agent sees.
    pub agent: Vec<String>,
    pub verdict: Option<Verdict>,
}

impl Reply {
    pub fn tell_user(&mut self, line: &str) {
        self.user.push(printable(&format!("rotate: {line}")));
    }

    pub fn tell_agent(&mut self, text: &str) {
        self.agent.push(messages::signed(text));
    }

    pub fn context(&self) -> Option<String> {
        (!self.agent.is_empty()).then(|| self.agent.join("\n\n"))
    }
}

#[derive(Debug)]
pub enum Verdict {
    /// Show this in place of a model call.
    Answer(String),
    Deny(String),
    Approve,
    /// Keep the turn going, with this as the agent's next instruction.
    HoldBack(String),
    Order(Order),
    /// For a shim: replace the context with this text. The prompt follows it on a host that needs one.
    Swap(String, &'static str),
    /// Send this prompt, followed by the text for the agent.
    Extend(String),
}

/// What the caller saves together with the session itself.
#[derive(Debug)]
pub enum Save {
    /// Another session, whose handover this event looked at or took.
    Session(Box<Session>),
    /// The user's messages, under a key that is their digest.
    Words(String, Vec<UserMessage>),
    /// The same as a text for the agent to read, since a delivery has cut them.
    FullText(String, String),
    /// A leg's entry in the log, under a key that is its digest.
    LogEntry(String, Box<LogEntry>),
    Foreground(ForegroundSession),
    /// The most tokens that the provider takes for the session's model.
    ModelLimit(u64),
}

/// Work for the caller, once all is saved.
#[derive(Debug)]
pub enum Effect {
    /// Make the handover's folder.
    MakeFolder,
    /// Move the handover's file aside, for a tool that refuses to overwrite a file.
    MoveFileAside,
    /// Remove the file that was moved aside. It is no longer needed, and may hold a secret that the check refused.
    RemoveSetAside,
    /// Give the handover's file this name, so that the next leg can write a new one.
    KeepFileAs(PathBuf),
    /// Start the job for the attempt that began at this time.
    StartJob(Millis),
    /// Copy the files that the texts name from the folder of the session with this transcript.
    CopyReferencedFiles {
        from: PathBuf,
        texts: Vec<String>,
    },
    /// Apply the retention rules.
    Prune,
    Log(String),
}
