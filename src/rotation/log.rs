//! What a chain's log says of each leg. `None` always means that something is not known.

use std::collections::HashSet;
use std::path::PathBuf;

use super::id::SessionId;
use super::values::Millis;

/// One leg. It is stored when the leg ends, because only the present leg's part of a transcript is ever read.
#[derive(Clone, Debug, PartialEq)]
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
    /// Its last model call, or the write of its handover.
    pub ended: Option<Millis>,
    pub spending: Option<Spending>,
    pub compactions: Vec<Compaction>,
    pub commits: Option<Vec<Commit>>,
    /// What the file tools or the commits changed, relative to the project.
    pub files: Option<Vec<String>>,
    pub handed_on: Option<HandedOn>,
    pub ending: LegEnding,
}

#[derive(Clone, Copy, Debug, PartialEq)]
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

#[derive(Clone, Debug, PartialEq)]
pub struct HandedOn {
    /// The handover's id, as lists show it.
    pub id: SessionId,
    pub written: Millis,
    pub goal: String,
    pub first_step: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Commit {
    pub at: Millis,
    pub hash: String,
    pub subject: String,
}

/// One that the host made by itself or for `/compact`. It does not end the leg.
#[derive(Clone, Debug, PartialEq)]
pub struct Compaction {
    pub at: Millis,
    pub tokens_before: u64,
}

/// A line of a transcript that the log counts.
#[derive(Clone)]
pub enum Spent {
    Call(ModelCall),
    Compaction(Millis),
}

#[derive(Clone)]
pub struct ModelCall {
    pub id: String,
    pub at: Millis,
    /// The main agent's context at this call. `None` for a subagent's call.
    pub size: Option<u64>,
    /// With those that came from the cache.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}

/// The sums of some model calls. The tokens are 0 where a gateway reports none.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spending {
    /// With the subagents' calls, like the tokens.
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

/// A chain's legs, oldest first, up to the present leg of one session.
pub struct ChainLog {
    pub project: PathBuf,
    pub legs: Vec<LoggedLeg>,
    /// Some earlier legs are missing.
    pub has_gap: bool,
    /// Why the last leg did not rotate, if it tried to.
    pub not_rotated: Option<String>,
}

pub struct LoggedLeg {
    pub entry: LogEntry,
    /// Its handover is still there to be shown.
    pub kept: Option<KeptHandover>,
}

pub struct KeptHandover {
    pub state: &'static str,
    /// The session whose delivery is kept with it.
    pub taker: Option<SessionId>,
}

/// The sums of what is known.
pub struct LogTotals {
    pub duration: Option<Millis>,
    pub spending: Option<Spending>,
    pub commits: Option<usize>,
    /// Each counts once.
    pub files: Option<usize>,
    pub compactions: usize,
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

impl ChainLog {
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &LogEntry> {
        self.legs.iter().map(|leg| &leg.entry)
    }

    /// As the newest handover states it.
    pub fn goal(&self) -> Option<&str> {
        self.entries().rev().find_map(|entry| Some(entry.handed_on.as_ref()?.goal.as_str()))
    }

    pub fn totals(&self) -> LogTotals {
        let mut files = self.entries().filter_map(|entry| entry.files.as_ref()).peekable();
        LogTotals {
            duration: self.entries().filter_map(LogEntry::duration).reduce(Millis::saturating_add),
            spending: self.entries().filter_map(|entry| entry.spending.clone()).reduce(Spending::plus),
            commits: self.entries().filter_map(|entry| Some(entry.commits.as_ref()?.len())).reduce(|sum, n| sum + n),
            files: files.peek().is_some().then(|| files.flatten().collect::<HashSet<_>>().len()),
            compactions: self.entries().map(|entry| entry.compactions.len()).sum(),
        }
    }
}
