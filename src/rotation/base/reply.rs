//! What an event leads to: a reply to the host, and work for the caller.

use std::path::PathBuf;

use super::errand::Errand;
use super::inert::inert;
use super::tags::SIGNATURE;
use super::values::{ForegroundSession, Millis};
use crate::rotation::settings::Method;
use crate::text::printable;

/// All that the agent is told outside rotate's tags passes through here, so no message has to escape what it quotes.
pub fn signed(text: &str) -> String {
    format!("{SIGNATURE}{}", inert(text))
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
        self.agent.push(signed(text));
    }

    pub fn context(&self) -> Option<String> {
        (!self.agent.is_empty()).then(|| self.agent.join("\n\n"))
    }
}

#[derive(Debug)]
pub enum Verdict {
    /// Show this in place of a model call.
    Answer(String),
    /// The same, with the text that this errand gives. The hook entry runs it, so no host sees this.
    Errand(Errand),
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

/// What the mod or a job is to do next in an attempt to clear.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    Wait,
    Clear {
        method: Method,
        prompt: &'static str,
        objective: Option<String>,
    },
    Prompt(&'static str),
    /// Starts the fresh session with `/goal` and this text, in place of a prompt.
    SetGoal(String),
    /// The answer to `AboutToSend` and `AboutToRespawn`.
    GoAhead,
}

/// What the caller saves together with the records.
#[derive(Debug)]
pub enum Save {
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
    NoteFault(String),
}
