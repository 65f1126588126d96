//! What a session has besides its history, which a clear would drop: an objective, schedules, todos and the like. A host
//! leaves at the default what it lacks, and what it keeps by itself.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::values::Millis;
use crate::handover::{RunningWork, Todo};

/// What travels with a handover.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct CarryOver {
    pub autopilot: bool,
    /// Copilot's autopilot objective, or Claude Code's `/goal`.
    pub objective: Option<String>,
    pub schedules: Vec<Schedule>,
    pub todos: Vec<Todo>,
    /// Where the todos can be read, if they do not all fit the delivery.
    pub todo_folder: Option<PathBuf>,
    /// The name of the custom agent that the session runs as.
    pub agent: Option<String>,
    pub shell_folder: Option<PathBuf>,
    /// The background work that outlives a clear.
    pub surviving: Vec<RunningWork>,
    /// The agent's last words before rotate cleared, which the user is shown again.
    pub closing_reply: Option<String>,
}

/// The same things, as just read from the host.
#[derive(Clone, Default)]
pub struct CarryOverReading {
    pub objective: Objective,
    pub schedules: Vec<Schedule>,
    pub todos: Vec<Todo>,
    pub todo_folder: Option<PathBuf>,
    pub agent: Option<String>,
    /// The user has allowed all tools, so a restarted autopilot would not stop at a dialog.
    pub allows_all: bool,
    /// What could not be read.
    pub faults: Vec<String>,
}

#[derive(Clone, Default)]
pub enum Objective {
    /// None is seen, so the one that rotate remembers stands. A goal may have been set in an earlier leg, and autopilot
    /// may take its objective for finished only because rotate had the agent end its run.
    #[default]
    NoneOrFinished,
    Active(String),
    /// It has ended, or is paused.
    Suspended,
    Unreadable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub timing: Timing,
    pub prompt: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    Every(Millis),
    Cron(String),
    Once(Millis),
    SelfPaced,
}

/// The host's names for the tools with which the agent ends an autopilot run, and sets up a schedule.
#[derive(Clone, Copy, Default)]
pub struct ToolNames {
    pub completion: &'static str,
    pub schedules: &'static str,
}
