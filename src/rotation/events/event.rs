//! What can happen in a session, in terms that fit every host.

use crate::rotation::base::{Cause, HostProcess, Millis, Opening, Tool};
use crate::rotation::commands::Command;
use crate::rotation::settings::AfterRotation;
use crate::rotation::switch::{ClearerReport, SwapReport};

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
        let is_kickoff =
            [AfterRotation::Continue, AfterRotation::Wait].map(AfterRotation::first_prompt).contains(&text.trim());
        if is_kickoff { Some(Self::Kickoff) } else { Command::typed(text).map(Self::Command) }
    }
}
