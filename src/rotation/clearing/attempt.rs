//! The terms of an attempt to clear. Those that are serialised are part of the stored format.

use serde::{Deserialize, Serialize};

use crate::rotation::{Cause, HostProcess, Millis, SessionId};

/// Who asked for the handover, which decides what follows it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Guard,
    User,
    UserToContinue,
    /// The agent had already ended its turn, so an answer is on the screen.
    HoldBack,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    Native,
    Keys,
    Respawn,
}

/// What the successor is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Then {
    Continue,
    Wait,
}

/// The run of automatic rotations since the user last typed a prompt.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    pub rotations: u64,
    /// The digest of the handover that this session was given.
    pub last_handover: Option<String>,
    /// Set while the next prompt is rotate's own, and no sign of a user.
    pub kickoff: Option<Then>,
    pub stopped_by: Option<Obstacle>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub method: Method,
    pub then: Then,
    /// Also names the attempt to its job.
    pub started_at: Millis,
    /// When the present stage has taken too long.
    pub deadline: Millis,
    pub stage: Stage,
    pub waits_for: Option<Obstacle>,
    pub idle_since: Option<Millis>,
    pub job: Option<HostProcess>,
    pub ending: Option<Ending>,
    pub user_told: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Waiting,
    /// The clear has been ordered. That happens once.
    Clearing,
    /// The successor's first prompt has been ordered.
    Prompting,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ending {
    Delivered,
    /// The successor has the handover, but its first prompt could not be sent.
    Unprompted(Obstacle),
    Stopped(Obstacle),
    GaveUp(Obstacle),
}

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
    Fault(String),
}

impl Obstacle {
    /// Whether it passes without the user.
    pub fn passes(&self) -> bool {
        matches!(self, Self::RunningTurn | Self::Subagent | Self::BackgroundShell)
    }
}

/// What whoever carries out an attempt has to report.
#[derive(Clone, Debug, PartialEq)]
pub enum Sight {
    /// An idle, empty prompt.
    Idle,
    Blocked(Obstacle),
    /// The last moment before Enter.
    AboutToSend,
    /// The last moment before the host is replaced by one that runs this session.
    AboutToRespawn(SessionId),
    /// An order could not be carried out.
    Failed(Obstacle),
}

/// What it is to do next. With no order, it stops.
#[derive(Clone, Debug, PartialEq)]
pub enum Order {
    Wait,
    Clear { method: Method, prompt: &'static str, objective: Option<String> },
    Prompt(&'static str),
    GoAhead,
}
