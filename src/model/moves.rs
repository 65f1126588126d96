//! What can happen in a session, and the hook event that each move raises.

use crate::rotation::{
    Cause, ClearerReport, Command, Event, FileWrite, HostProcess, Millis, Obstacle, Opening, Prompt, SessionId, Tool,
    ToolKind,
};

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
    Resume(usize),
    /// The mod or the job reports. What it saw may be past by then.
    Look(Seen),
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
pub fn event(next: Move, session: usize, job: Option<Millis>) -> Option<(Event, usize)> {
    let tool = |kind| Tool { name: "tool".into(), kind, named_handovers: Vec::new() };
    let write = || tool(ToolKind::Write(vec![FileWrite { path: id(session).to_string().into(), must_be_new: false }]));
    let command = |command| Event::Prompt(Prompt::Command(command));
    let event = match next {
        Move::Start(opening, part) => return Some((Event::Start(opening), part)),
        Move::Collect(part) => return Some((Event::NextPart, part)),
        Move::Settle | Move::Unhooked | Move::Edit { .. } | Move::Reformat | Move::Grow(_) => return None,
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
        Move::Resume(source) => command(Command::Resume { choice: id(source).to_string() }),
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
