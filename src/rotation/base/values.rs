//! Plain values that events, facts and state have in common.

use serde::{Deserialize, Serialize};

use super::id::SessionId;
use crate::handover::Fault;

/// Milliseconds since the Unix epoch, or a length of time in milliseconds.
pub type Millis = i64;
pub const DAY: Millis = 24 * 60 * 60 * 1000;

/// Something that happened after a handover was written, and outdates it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    Prompt,
    MidTurnMessage,
    /// A `!command`.
    UserShell,
    Schedule,
    /// A subagent or a background shell has reported.
    Report,
    Tool(String),
    /// The handover's file was changed, and now fails the check.
    FileChanged,
    /// The user rewound the conversation to before the handover was written.
    Rewind,
}

impl Cause {
    pub fn is_users(&self) -> bool {
        matches!(self, Self::Prompt | Self::MidTurnMessage | Self::UserShell | Self::Rewind)
    }
}

/// Why an automatic rotation has to wait, or cannot happen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Obstacle {
    Draft,
    Dialog,
    RunningTurn,
    VimNormalMode,
    ShellMode,
    UnknownScreen,
    CopyMode,
    SynchronisedPanes,
    InputOff,
    OtherProgram,
    OtherSession,
    HostGone,
    Subagent,
    BackgroundShell,
    UserActivity,
    Outdated(Cause),
    Rewritten,
    SameHandover,
    TooManyRotations,
    UnreadableObjective,
    ObjectiveAtOdds,
    NeedsAllowAll,
    NoSuccessor,
    Abandoned,
    /// The host went on without replacing the context.
    NotSwapped,
    /// The agent wrote the file, and then ended its turn in place of calling the tool that makes the swap.
    ToolNotCalled,
    /// The agent's last reply is long enough to be an answer, which a clear would wipe from the screen.
    UnreadAnswer,
    Fault(String),
}

impl Obstacle {
    pub fn ends_by_itself(&self) -> bool {
        matches!(self, Self::RunningTurn | Self::Subagent | Self::BackgroundShell)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostProcess {
    pub pid: u32,
    pub started: String,
    /// `None` in format 1, and on a system without pid namespaces.
    pub space: Option<ProcessSpace>,
}

/// Where a pid means something. Twin containers can give two processes the same pid and the same start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProcessSpace {
    pub machine: String,
    pub namespace: String,
}

impl HostProcess {
    pub fn is_same_as(&self, other: &Self) -> bool {
        let in_one_space = match (&self.space, &other.space) {
            (Some(own), Some(others)) => own.namespace == others.namespace,
            _ => true,
        };
        self.pid == other.pid && self.started == other.started && in_one_space
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Liveness {
    Running,
    Ended,
    /// It ran in another container or on another machine, or a sandbox hides it.
    Unknown,
}

/// The session that is in front in one host process. No payload links a session to the one before `/clear`; this does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ForegroundSession {
    pub session: SessionId,
    pub since: Millis,
}

/// The branch is `None` when detached, and the commit is `None` in a new repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GitHead {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

/// A moment in a transcript. Hosts write late, so the time decides what came after it. Reading starts at the offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TranscriptMark {
    pub at: Millis,
    pub offset: u64,
}

/// The context's size at one model call.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Usage {
    pub tokens: u64,
    pub window: Option<u64>,
    /// When the call was recorded. `None` for the size that the host gives after a compaction.
    pub at: Option<Millis>,
}

/// Something that a transcript shows after a handover was written.
#[derive(Clone, Debug, PartialEq)]
pub struct Activity {
    pub cause: Cause,
    /// The start of what was typed or reported.
    pub excerpt: String,
}

/// The handover's file as it is on disk now.
pub struct FileSnapshot {
    pub digest: String,
    pub modified: Millis,
    pub text: Result<String, Fault>,
}

/// How a session comes to be open.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Opening {
    Launch,
    Clear,
    /// A resumed session, which has a history already.
    Resume,
    /// A new session that starts with a copy of another's history.
    Fork,
    /// The same session, after a compaction.
    Compacted,
}
