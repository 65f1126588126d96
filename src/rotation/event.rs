//! What can happen in a session, in terms that fit every host.

use std::path::PathBuf;

use super::id::SessionId;
use super::settings::AfterClear;
use super::state::attempt::ClearerReport;
use super::values::{Cause, HostProcess, Millis};

#[derive(Debug, PartialEq)]
pub enum Event {
    Start(Opening),
    End {
        /// A fresh session may follow in the same process.
        may_clear: bool,
    },
    /// The session ends because the user has accepted its plan, which the host takes to a fresh session.
    EndForPlan,
    Prompt(Prompt),
    /// The host is about to send this prompt to the model, with all that other hooks have added.
    PromptReady(String),
    BeforeTool(Tool),
    /// The host is about to ask the user whether the tool may run.
    Permission(Tool),
    AfterTool(Tool),
    SubagentTool(Tool),
    /// The main agent wants to end its turn.
    Stop {
        after_hold_back: bool,
    },
    /// A compaction begins, on a host that raises no event after it. What the agent is told from now on survives it.
    Compacting,
    /// The host means to summarise the context now, for a compaction that is still to come.
    EarlySummary,
    /// The provider has refused the main agent's context as too long.
    TooLong {
        /// The most tokens that it takes, if it has said so.
        limit: Option<u64>,
        /// The host has given up. Otherwise it may still get on by compacting.
        ends_turn: bool,
    },
    /// The host starts a compaction by itself, behind a gateway. It does that after a refusal too, and then tells no
    /// hook of the refusal.
    CompactingBehindGateway,
    /// The host has stated its limits.
    LimitsReported,
    /// The mod or a job reports on an attempt to clear, and asks what to do. A job names its attempt and its own
    /// process.
    Clearing {
        job: Option<(Millis, HostProcess)>,
        report: ClearerReport,
    },
    Swap(SwapReport),
    /// A hook entry that only carries one more part of a delivery.
    NextPart,
}

/// What a shim reports about a swap.
#[derive(Debug, PartialEq)]
pub enum SwapReport {
    /// All the calls of one reply have run, and one of them named a handover's file.
    CallsDone {
        calls: Vec<Tool>,
        /// The whole text that the last of them was to write.
        text: Option<String>,
    },
    /// The agent has called rotate's own tool. It gives no text if the file is ready.
    ToolCalled {
        text: Option<String>,
        /// The other calls in the same reply.
        beside: Vec<Tool>,
    },
    /// The shim has left the old context as it is, because this reached it after the order.
    Overtaken(Cause),
    /// The last moment before the shim replaces the context. It does so only if that is approved.
    AboutToSwap,
    /// The host would not make the swap.
    Failed,
    /// The delivery has replaced the old context.
    Done,
}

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

#[derive(Debug, PartialEq)]
pub enum Prompt {
    Command(Command),
    /// Something that the agent will act on.
    Input(Cause),
    /// A typed prompt that mentions the command further in, so that the host has loaded the skill with it.
    WithSkill,
    /// rotate's own request to keep the turn going, or the host urging the agent on. It tells the agent nothing new.
    Continuation,
    /// The prompt with which rotate starts a fresh session.
    Kickoff,
    /// A swap's delivery, on a host that sends it as a prompt. The user may also have pasted a copy of one.
    SwapDelivery,
}

impl Prompt {
    /// A typed command, or rotate's own prompt.
    pub fn known_by_text(text: &str) -> Option<Self> {
        let is_kickoff = [AfterClear::Continue, AfterClear::Wait].map(AfterClear::first_prompt).contains(&text.trim());
        if is_kickoff { Some(Self::Kickoff) } else { Command::typed(text).map(Self::Command) }
    }
}

/// A typed `/rotate …`. `actions.rs` says how each is spelled.
#[derive(Debug, PartialEq)]
pub enum Command {
    Write { focus: String },
    List,
    Resume { choice: String },
    Log { choice: Option<String>, all: bool },
    Show { choice: Option<String>, full: bool },
    Release,
    Drop,
    Status,
    Pin { rule: String },
    Unpin { choice: String },
    Budget { size: String },
    Off,
    On,
    Help,
    Unknown,
}

impl Command {
    /// rotate answers the others itself, so they can come in the middle of a turn.
    pub fn starts_turn(&self) -> bool {
        matches!(self, Self::Write { .. } | Self::Resume { .. })
    }
}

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
