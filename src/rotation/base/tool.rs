//! A tool call, in terms that fit every host.

use std::path::PathBuf;

use super::facts::{Facts, Target};
use super::id::SessionId;
use super::session::Session;

#[derive(Debug, PartialEq)]
pub struct Tool {
    pub name: String,
    pub kind: ToolKind,
    /// The sessions whose handover file its arguments name, as a shell command that writes the handover would.
    pub named_handovers: Vec<SessionId>,
}

impl Tool {
    pub fn writes(&self) -> &[FileWrite] {
        if let ToolKind::Write(writes) = &self.kind { writes } else { &[] }
    }

    /// Whether it could write the handover without being a file tool.
    pub fn may_write_handover(&self, session: &SessionId) -> bool {
        self.kind == ToolKind::Work && self.named_handovers.contains(session)
    }

    /// What each of its writes is aimed at.
    pub fn targets(&self, session: &Session, facts: Facts) -> Vec<Target> {
        self.writes().iter().map(|write| facts.files.target(session, &write.path)).collect()
    }

    pub fn writes_only_handover(&self, session: &Session, facts: Facts) -> bool {
        Target::are_only_own_handover(&self.targets(session, facts))
    }
}

#[derive(Debug, PartialEq)]
pub enum ToolKind {
    /// It changes nothing.
    ReadOnly,
    /// The agent declares an autopilot task complete. That changes nothing either.
    Completion,
    /// Questions, skills and todos. They are never denied, since they help the agent to finish.
    Planning,
    /// The agent loads rotate's own skill.
    OwnSkill,
    /// The tool of rotate's extension, with which the agent hands over.
    OwnTool,
    Write(Vec<FileWrite>),
    Work,
}

#[derive(Debug, PartialEq)]
pub struct FileWrite {
    pub path: PathBuf,
    /// The tool refuses a file that exists.
    pub must_be_new: bool,
}
