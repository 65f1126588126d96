//! What a chain's log says of each leg. `None` always means that something is not known.
//!
//! An entry is stored when its leg ends, and names the entries before it. A session names the newest ones of its chain,
//! so the log outlives the handovers, and goes only with the chain's last record.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::rotation::base::{Commit, Millis, ModelCall, SessionId, ShelfKind, Shelved, Source};

/// One leg. It is stored when the leg ends, because only the present leg's part of a transcript is ever read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LogEntry {
    /// The keys of the entries just before this one. There are several if a session with a past took a handover.
    pub earlier: Vec<String>,
    /// The leg continues a session that left no entry.
    pub follows_gap: bool,
    pub session: SessionId,
    /// Its number within the session.
    pub leg: u32,
    pub host: String,
    pub began: Option<Millis>,
    /// The time of its last model call, or of the write of its handover.
    pub ended: Option<Millis>,
    pub spending: Option<Spending>,
    pub compactions: Vec<Compaction>,
    pub commits: Option<Vec<Commit>>,
    /// What the file tools or the commits changed, relative to the project.
    pub files: Option<Vec<String>>,
    pub handed_on: Option<HandedOn>,
    pub ending: LegEnding,
    #[serde(default)]
    pub transcript: Option<PathBuf>,
    /// What its session did after this time is no part of the leg.
    #[serde(default)]
    pub made_at: Option<Millis>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LegEnding {
    Swap,
    OwnClear,
    UsersClear,
    Resumed,
    Rebuilt,
    Plan,
    // The others are for the chain's last leg, which no other has taken over.
    Open,
    PerhapsOpen,
    UsageLimit,
    Closed,
    Died,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct HandedOn {
    /// The handover's id, as lists show it.
    pub id: Source,
    pub written: Millis,
    pub goal: String,
    pub first_step: String,
}

/// A compaction that the host made by itself or for `/compact`. It does not end the leg.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Compaction {
    pub at: Millis,
    pub tokens_before: u64,
}

/// The sums of some model calls. The tokens are 0 where a gateway reports none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    /// The calls and the tokens include the subagents'.
    pub calls: u64,
    pub subagent_calls: u64,
    pub input: u64,
    pub cached: u64,
    pub output: u64,
    /// The main agent's largest context.
    pub peak: u64,
    /// The time and the id of the latest call.
    pub last_call: (Millis, String),
}

impl Spending {
    pub fn of(call: &ModelCall) -> Self {
        Self {
            calls: 1,
            subagent_calls: call.size.is_none().into(),
            input: call.input,
            cached: call.cached,
            output: call.output,
            peak: call.size.unwrap_or(0),
            last_call: (call.at, call.id.clone()),
        }
    }

    pub fn plus(self, other: Self) -> Self {
        Self {
            calls: self.calls.saturating_add(other.calls),
            subagent_calls: self.subagent_calls.saturating_add(other.subagent_calls),
            input: self.input.saturating_add(other.input),
            cached: self.cached.saturating_add(other.cached),
            output: self.output.saturating_add(other.output),
            peak: self.peak.max(other.peak),
            last_call: self.last_call.max(other.last_call),
        }
    }
}

impl LogEntry {
    pub fn duration(&self) -> Option<Millis> {
        Some(self.ended?.saturating_sub(self.began?).max(0))
    }

    /// The command that opens its session in the host again. A host's name is also its program's.
    pub fn reopening(&self) -> String {
        format!("{} --resume={}", self.host, self.session)
    }
}

impl Shelved for LogEntry {
    const KIND: ShelfKind = ShelfKind::LogEntry;

    fn earlier(&self) -> &[String] {
        &self.earlier
    }
}
