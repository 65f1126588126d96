//! What rotate remembers. These types are the stored format: a new field needs a default.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::blindness::Meter;
use super::prompt_context::PromptContext;
use super::{Attempt, Band, Budget, Carried, Cause, Chain, Gauge, Origin, SessionId};
use crate::handover::{FILE_PREFIX, FOLDER, FirstStep};

/// Milliseconds since the Unix epoch.
pub type Millis = i64;
pub const DAY: Millis = 24 * 60 * 60 * 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub host: String,
    pub project: PathBuf,
    /// Tells the project's folder from any other, wherever it is moved on its disk.
    #[serde(default)]
    pub project_mark: Option<String>,
    pub transcript: PathBuf,
    pub process: Option<HostProcess>,
    /// False in print mode.
    pub attended: bool,
    /// Whether it is settled how this session came about.
    pub opened: bool,
    pub ended: bool,

    pub gauge: Gauge,
    pub budget: Option<Budget>,
    pub compacted_at: Option<Millis>,
    #[serde(default)]
    pub meter: Meter,
    pub guard: Guard,
    pub told: Told,

    /// Set while rotate waits for a handover.
    pub request: Option<Request>,
    /// The handover's file as last seen. Only a change from this counts as a write.
    pub file_digest: Option<String>,
    #[serde(default)]
    pub file_modified: Option<Millis>,
    /// Set while the agent's last call was aimed at the handover's file, and has not left a valid one.
    #[serde(default)]
    pub writing: Option<Writing>,
    pub handover: Option<Handover>,

    pub pins: Vec<String>,
    /// Digests of the rules that the user has unpinned here. The agent cannot pin them again.
    pub unpinned: Vec<String>,
    /// The agent has not seen the pins as they stand.
    pub pins_due: bool,
    /// The session whose handover this one took last.
    pub follows: Option<SessionId>,
    /// The chain's first prompt, if that was typed in an earlier session.
    pub first_prompt: Option<String>,

    pub origin: Option<Origin>,
    /// The guard spoke in an earlier turn, and the agent has done nothing since the user's prompt.
    pub just_prompted: bool,
    /// The newest attempts to clear, oldest first.
    pub attempts: Vec<Attempt>,
    pub chain: Chain,
    /// The autopilot objective that is still to be reached, this session's own or an inherited one.
    pub objective: Option<String>,
    /// rotate has asked the agent to declare the task complete, so doing that finishes nothing.
    pub completion_requested: bool,
    /// Another session has taken over, and the user has not typed here since.
    pub retired: bool,

    /// The session before this one, until its handover has been dealt with.
    pub awaits: Option<SessionId>,
    pub inherited: Option<Inheritance>,
    /// The parts of a delivery that no hook entry has carried yet.
    pub outbox: Vec<Option<String>>,
    #[serde(default)]
    pub prompt_context: Option<PromptContext>,
    /// The list that `/rotate resume N` refers to.
    pub listed: Vec<SessionId>,
}

impl Session {
    pub fn new(id: SessionId, host: &str, project: PathBuf, transcript: PathBuf) -> Self {
        Self {
            id,
            host: host.to_owned(),
            project,
            project_mark: None,
            transcript,
            process: None,
            attended: true,
            opened: false,
            ended: false,
            gauge: Gauge::default(),
            budget: None,
            compacted_at: None,
            meter: Meter::Working,
            guard: Guard::default(),
            told: Told::default(),
            request: None,
            file_digest: None,
            file_modified: None,
            writing: None,
            handover: None,
            pins: Vec::new(),
            unpinned: Vec::new(),
            pins_due: false,
            follows: None,
            first_prompt: None,
            origin: None,
            just_prompted: false,
            attempts: Vec::new(),
            chain: Chain::default(),
            objective: None,
            completion_requested: false,
            retired: false,
            awaits: None,
            inherited: None,
            outbox: Vec::new(),
            prompt_context: None,
            listed: Vec::new(),
        }
    }

    pub fn handover_path(&self) -> PathBuf {
        self.project.join(FOLDER).join(format!("{FILE_PREFIX}{}.md", self.id))
    }

    /// Whatever the folder's name was then. Another folder of the same name is another project.
    pub(super) fn worked_in(&self, project_mark: Option<&str>) -> bool {
        project_mark.is_some() && self.project_mark.as_deref() == project_mark
    }

    pub fn state(&self) -> Option<State> {
        self.handover.as_ref().map(Handover::state)
    }

    pub fn is_ready(&self) -> bool {
        self.state() == Some(State::Ready)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HostProcess {
    pub pid: u32,
    pub started: String,
    /// `None` in format 1, and on a system without pid namespaces.
    #[serde(default)]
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
        let spaces = self.space.as_ref().zip(other.space.as_ref());
        let in_one_space = spaces.is_none_or(|(one, other)| one.namespace == other.namespace);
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

/// The session in front in one host process. It is the only link across `/clear`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Seat {
    pub session: SessionId,
    pub since: Millis,
}

/// What the guard has done in the present crossing of each band.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Guard {
    pub last_band: Band,
    pub agent_told: Band,
    pub user_told: Band,
    pub held_back: bool,
    pub denials: u64,
    /// Something other than the user outdated the handover.
    pub rewrite_due: bool,
    /// Work in the background has spoken since the handover was written.
    pub background_news: bool,
    /// The handover was outdated while an attempt waited to clear with it.
    pub attempt_interrupted: bool,
    pub rewrite_requests: u8,
    pub released: bool,
}

/// Lines that the user gets only once.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Told {
    /// A digest of the faults that were named.
    pub settings: Option<String>,
    pub crowded_start: bool,
    pub slow_transcript: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// The user typed the command in this turn.
    pub by_user: bool,
    /// How often the turn was kept going to get a valid handover.
    pub reminders: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Writing {
    /// The file may change until the turn ends: the call may run in the background, or fail and raise no event.
    Begun,
    /// The file failed its check, and the user may mend it by hand.
    Refused,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inheritance {
    pub starting_tokens: Option<u64>,
}

/// A checked handover. Only this copy is ever delivered.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handover {
    pub text: String,
    pub goal: String,
    pub first_step: FirstStep,
    pub carried: Carried,
    pub project: PathBuf,
    pub head: Option<Head>,
    /// Each listed path, with the digest of what was there.
    pub files: Vec<(String, Option<String>)>,
    pub written: Mark,
    /// The host processes in which its session has been in front with it. Only there can a successor follow.
    #[serde(default)]
    pub seen_in: Vec<HostProcess>,
    pub outdated: Option<Cause>,
    pub dropped: bool,
    pub delivered_to: Option<SessionId>,
    /// The user has had the line about its present state.
    pub user_told: bool,
    /// A fresh launch has mentioned it.
    pub announced: bool,
}

/// Where a repository stands. It has no branch when detached, and no commit at first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub branch: Option<String>,
    pub commit: Option<String>,
}

impl Handover {
    pub fn was_seen_in(&self, process: &HostProcess) -> bool {
        self.seen_in.iter().any(|seen| seen.is_same_as(process))
    }

    pub fn state(&self) -> State {
        match self {
            Self { delivered_to: Some(_), .. } => State::Delivered,
            Self { dropped: true, .. } => State::Dropped,
            Self { outdated: Some(_), .. } => State::Outdated,
            _ => State::Ready,
        }
    }
}

/// A moment in a transcript. Hosts write late, so the time decides; the offset only says where to start reading.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    pub at: Millis,
    pub offset: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Ready,
    Outdated,
    Dropped,
    Delivered,
}
