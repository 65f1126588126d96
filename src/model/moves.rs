//! What can happen in a session, and the hook event that each move raises.

use crate::rotation::{
    Cause, ClearerReport, Command, Event, FileWrite, HostProcess, Millis, Obstacle, Opening, Prompt, SessionId,
    SwapReport, Tool, ToolKind,
};

pub const PIN: &str = "Never push to main.";

/// The smallest thing that happens in a session. Other terminals move between any two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Move {
    Start(Opening, usize),
    /// A further entry of a delivering event.
    Collect(usize),
    /// All entries have run.
    Settle,
    End,
    Prompt,
    /// The prompt that rotate sends after its clear. It may never come.
    Kickoff,
    Report,
    /// A `!command`, which raises no hook.
    Unhooked,
    Read,
    BeforeShell,
    AfterShell,
    SubagentShell,
    BeforeWrite,
    AfterWrite {
        valid: bool,
    },
    /// The user changes the file, which raises no hook either.
    Edit {
        valid: bool,
    },
    /// A search and replace goes over the project, and so over a handover that is out of date.
    Reformat,
    Stop {
        after_hold_back: bool,
    },
    Grow(u64),
    AskForHandover,
    Drop,
    Release,
    Status,
    Pin,
    Resume {
        source: usize,
        /// Without one, it is the newest handover.
        leg: Option<usize>,
    },
    /// The user starts or deletes a draft in the input line.
    Draft(bool),
    /// Copilot compacts by itself. Claude Code reports that as a start.
    Compacting,
    /// Autopilot urges the agent on.
    Nudge,
    DeclareComplete,
    /// The mod or the job reports. What it saw may be past by then.
    Look(Seen),

    /// The agent loads a skill, which only the transcript shows.
    LoadSkill,
    /// The user turns plan mode on or off.
    PlanMode(bool),
    /// The agent ends its turn with a valid handover as its reply.
    StopWithHandover,
    /// Claude Code clears the session, and takes the plan to a fresh one.
    AcceptPlan,
    /// The host is lost without an exit.
    Die,

    /// The mod reports that all the calls of a reply with a write have run.
    CallsDone {
        beside: bool,
    },
    BeforeSwapTool,
    /// The extension reports the call of its tool. `valid` is `None` if the call has no text.
    SwapTool {
        valid: Option<bool>,
        beside: bool,
    },
    /// The end of the turn that a successful call of that tool brings about.
    ToolEndsTurn,
    /// A message of the user's or a background task's report is queued after the order for a swap.
    Meanwhile {
        typed: bool,
    },
    /// That message has reached the old context, so the mod gives the swap up.
    Overtaken {
        typed: bool,
    },
    /// The host replaces the context, which raises no hook.
    Replace,
    /// The user has pressed Ctrl+C at that moment, so Copilot leaves the context empty.
    DropDelivery,
    ReportSwap,
    /// Copilot sends the delivery as a prompt.
    SendDelivery,
    /// Claude Code reports a swap as a compaction too.
    SwapAsCompaction,
    ReportFailure,
    /// The mod reports the end of a turn that the user has cut short.
    Esc,
}

impl Move {
    /// Whether the text that the agent hands over with this move is valid, if it hands one over.
    pub fn writes(self) -> Option<bool> {
        match self {
            Self::AfterWrite { valid } => Some(valid),
            Self::SwapTool { valid, .. } => valid,
            Self::StopWithHandover => Some(true),
            _ => None,
        }
    }

    /// A prompt or a command.
    pub fn is_typed(self) -> bool {
        use Move::*;
        matches!(
            self,
            Prompt
                | Kickoff
                | Meanwhile { typed: true }
                | AskForHandover
                | Drop
                | Release
                | Status
                | Pin
                | Resume { .. }
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Seen {
    Idle,
    RunningTurn,
    Draft,
    /// Its own line, ready to be sent.
    OwnLine,
}

/// With the part that its entry carries.
pub fn event(next: Move, session: usize, text: &str, job: Option<Millis>) -> Option<(Event, usize)> {
    let tool = |kind| Tool { name: "tool".into(), kind, named_handovers: Vec::new() };
    let write = || tool(ToolKind::Write(vec![FileWrite { path: id(session).to_string().into(), must_be_new: false }]));
    let command = |command| Event::Prompt(Prompt::Command(command));
    let cause = |typed| if typed { Cause::MidTurnMessage } else { Cause::Report };
    let reads = |beside: bool| if beside { vec![tool(ToolKind::ReadOnly)] } else { Vec::new() };
    let event = match next {
        Move::Start(opening, part) => return Some((Event::Start(opening), part)),
        Move::Collect(part) => return Some((Event::NextPart, part)),
        Move::Settle | Move::Unhooked | Move::Edit { .. } | Move::Reformat | Move::Grow(_) => return None,
        Move::Draft(_) | Move::Replace | Move::DropDelivery => return None,
        Move::LoadSkill | Move::PlanMode(_) | Move::Die => return None,
        Move::AcceptPlan => Event::EndForPlan,
        Move::End => Event::End { may_clear: true },
        Move::Prompt => Event::Prompt(Prompt::Input(Cause::Prompt)),
        Move::Kickoff => Event::Prompt(Prompt::Kickoff),
        Move::Report => Event::Prompt(Prompt::Input(Cause::Report)),
        Move::Read => Event::BeforeTool(tool(ToolKind::ReadOnly)),
        Move::BeforeShell => Event::BeforeTool(tool(ToolKind::Work)),
        Move::AfterShell => Event::AfterTool(tool(ToolKind::Work)),
        Move::SubagentShell => Event::SubagentTool(tool(ToolKind::Work)),
        Move::BeforeWrite => Event::BeforeTool(write()),
        Move::AfterWrite { .. } => Event::AfterTool(write()),
        Move::Stop { after_hold_back } => Event::Stop { after_hold_back },
        Move::AskForHandover => command(Command::Write { focus: String::new() }),
        Move::Drop => command(Command::Drop),
        Move::Release => command(Command::Release),
        Move::Status => command(Command::Status),
        Move::Pin => command(Command::Pin { rule: PIN.into() }),
        Move::Resume { source, leg: None } => command(Command::Resume { choice: id(source).to_string() }),
        Move::Resume { source, leg: Some(leg) } => command(Command::Resume { choice: format!("{}.{leg}", id(source)) }),
        Move::Compacting => Event::Compacting,
        Move::Nudge => Event::Prompt(Prompt::Continuation),
        Move::DeclareComplete => Event::AfterTool(tool(ToolKind::Completion)),
        Move::CallsDone { beside } => {
            let mut calls = reads(beside);
            calls.push(write());
            Event::Swap(SwapReport::CallsDone { calls, text: None })
        }
        Move::BeforeSwapTool => Event::BeforeTool(tool(ToolKind::OwnTool)),
        Move::SwapTool { valid, beside } => {
            Event::Swap(SwapReport::ToolCalled { text: valid.map(|_| text.into()), beside: reads(beside) })
        }
        Move::ToolEndsTurn | Move::StopWithHandover => Event::Stop { after_hold_back: false },
        Move::Meanwhile { typed } => Event::Prompt(Prompt::Input(if typed { Cause::Prompt } else { Cause::Report })),
        Move::Overtaken { typed } => Event::Swap(SwapReport::Overtaken(cause(typed))),
        Move::ReportSwap => Event::Swap(SwapReport::Done),
        Move::SendDelivery => Event::Prompt(Prompt::SwapDelivery),
        Move::SwapAsCompaction => Event::Start(Opening::Compacted),
        Move::ReportFailure => Event::Swap(SwapReport::Failed),
        Move::Esc => Event::Clearing { job: None, report: ClearerReport::Blocked(Obstacle::UserActivity) },
        Move::Look(seen) => {
            let report = match seen {
                Seen::Idle => ClearerReport::Idle,
                Seen::RunningTurn => ClearerReport::Blocked(Obstacle::RunningTurn),
                Seen::Draft => ClearerReport::Blocked(Obstacle::Draft),
                Seen::OwnLine => ClearerReport::AboutToSend,
            };
            Event::Clearing {
                job: job.map(|attempt| (attempt, HostProcess { pid: 9, started: String::new(), space: None })),
                report,
            }
        }
    };
    Some((event, 1))
}

pub fn id(session: usize) -> SessionId {
    format!("s{session:04}").try_into().unwrap()
}

/// The skill whose text is `Skill 7.` is called `skill-7`.
pub fn name_of_skill(text: &str) -> String {
    text.trim_end_matches('.').replace("Skill ", "skill-")
}
