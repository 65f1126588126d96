//! What happened in a leg, in the same form for every host. Nothing here is masked yet.

use std::path::{Path, PathBuf};

use crate::handover::{FILE_PREFIX, FOLDER, secrets};
use crate::paths;

pub enum Moment {
    Reply(String),
    Call(Call),
    /// A message from subagents or teammates.
    Reports {
        reports: Vec<Report>,
        text: String,
    },
    /// Any other message, such as the user's. It gives no names, but it may show that some value is a secret.
    Message(String),
}

pub struct Call {
    pub tool: String,
    pub deed: Deed,
    /// Its arguments as lines of `name: value`, since a name such as `password` marks its value as a secret.
    pub arguments: String,
    /// The tool's own names for its arguments, which the agent need not be told.
    pub parameters: Vec<String>,
    pub ending: Ending,
    pub result: String,
}

/// What a call was meant to do.
pub enum Deed {
    Read(PathBuf),
    Edit(Vec<PathBuf>),
    Run(String),
    /// It starts a subagent or a teammate.
    Delegate {
        id: Option<String>,
        task: String,
    },
    /// It fetches the report of the subagent with this id.
    Collect(String),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Ending {
    /// The call succeeded. For a command, the exit code was 0.
    Done,
    /// A command ran, and its exit code was not 0.
    Exit(Option<i64>),
    /// A command or a subagent works on in the background.
    Running,
    /// The call failed or was denied, so it did nothing.
    Refused,
    /// The result is missing, or too large to read.
    Unknown,
}

pub struct Report {
    pub from: String,
    pub task: Option<String>,
}

/// A subagent or a teammate.
#[derive(Clone, Debug, PartialEq)]
pub struct Helper {
    /// What the host's tools call it.
    pub id: Option<String>,
    pub task: Option<String>,
    /// What to search for to find its latest report.
    pub report: Option<String>,
}

pub(super) fn is_handover(path: &Path) -> bool {
    paths::comparable(&path.to_string_lossy()).contains(&format!("{FOLDER}/{FILE_PREFIX}"))
}

impl Moment {
    pub(super) fn texts(&self) -> Vec<&String> {
        match self {
            Self::Reply(text) | Self::Message(text) | Self::Reports { text, .. } => vec![text],
            Self::Call(call) => vec![&call.arguments, &call.result],
        }
    }

    pub(super) fn call(&self) -> Option<&Call> {
        match self {
            Self::Call(call) => Some(call),
            _ => None,
        }
    }

    /// The subagents and teammates that this shows, each with what it tells of them.
    pub(super) fn helpers(&self) -> Vec<Helper> {
        match self {
            Self::Call(call) => Vec::from_iter(call.helper()),
            Self::Reports { reports, .. } => reports.iter().map(Report::sender).collect(),
            Self::Reply(_) | Self::Message(_) => Vec::new(),
        }
    }
}

impl Report {
    fn sender(&self) -> Helper {
        Helper { id: Some(self.from.clone()), task: self.task.clone(), report: Some(self.from.clone()) }
    }
}

impl Call {
    /// The files that it was meant to read or edit.
    pub(super) fn paths(&self) -> &[PathBuf] {
        match &self.deed {
            Deed::Read(path) => std::slice::from_ref(path),
            Deed::Edit(paths) => paths,
            _ => &[],
        }
    }

    pub(super) fn edited(&self) -> &[PathBuf] {
        match &self.deed {
            Deed::Edit(paths) if self.ending != Ending::Refused => paths,
            _ => &[],
        }
    }

    pub(super) fn read(&self) -> Option<&PathBuf> {
        match &self.deed {
            Deed::Read(path) if self.ending != Ending::Refused => Some(path),
            _ => None,
        }
    }

    fn helper(&self) -> Option<Helper> {
        match &self.deed {
            _ if self.ending == Ending::Refused => None,
            Deed::Delegate { id, task } => {
                Some(Helper { id: id.clone(), task: Some(task.clone()), report: self.report(id.as_deref()) })
            }
            Deed::Collect(id) => Some(Helper { id: Some(id.clone()), task: None, report: self.report(Some(id)) }),
            _ => None,
        }
    }

    /// A text that finds the report in this call's result: the subagent's id, or else the report's first line.
    fn report(&self, id: Option<&str>) -> Option<String> {
        if self.ending != Ending::Done {
            return None;
        }
        if let Some(id) = id.filter(|id| self.result.contains(id)) {
            return Some(id.to_owned());
        }
        secrets::redact(&self.result).trim().lines().next().map(str::to_owned)
    }
}
