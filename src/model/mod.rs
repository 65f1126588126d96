//! The model test: terminals of both hosts act at random, one hook event at a time, and the rules' replies are held
//! against [`promises::Promises`], which shares no code with them. `TEST_CASES` sets the number of sequences.

mod promises;
mod stage;

use std::collections::VecDeque;

use fastrand::Rng;

use crate::rotation::{Cause, Command, Event, FileWrite, HostProcess, Opening, PARTS, Prompt, Tool, ToolKind};
use promises::Promises;
use stage::Stage;

const TERMINALS: usize = 3;
const MOVES: usize = 120;

/// The smallest thing that happens in a session. Other terminals move between any two.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Move {
    Start(Opening, usize),
    /// A further entry of a delivering event.
    Collect(usize),
    /// All entries have run.
    Settle,
    End,
    Prompt,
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
    /// A formatter goes over the project, and so over a handover that is out of date.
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
}

struct Terminal {
    host: &'static str,
    process: HostProcess,
    attended: bool,
    session: usize,
    due: VecDeque<Move>,
}

struct Run {
    rng: Rng,
    stage: Stage,
    promises: Promises,
    terminals: Vec<Terminal>,
}

impl Run {
    /// A new process, often with a pid that was used before.
    fn launch(&mut self) -> Terminal {
        let (host, attended) = (["claude", "copilot"][self.rng.usize(..2)], self.rng.u8(..8) > 0);
        let process = HostProcess { pid: self.rng.u32(..2), started: self.rng.u64(..).to_string() };
        let is_closed = |session: &usize| self.terminals.iter().all(|open| open.session != *session);
        let earlier = self.rng.choice(0..self.promises.sessions()).filter(is_closed);
        let resumed = earlier.filter(|session| self.stage.has_worked(*session, host) && attended);
        let session = resumed.unwrap_or_else(|| self.open(host, None));
        let due = match (host, resumed) {
            ("claude", None) => vec![Move::Start(Opening::Launch, 1)],
            ("claude", Some(_)) => vec![Move::Start(Opening::Resume, 1)],
            _ => vec![Move::Prompt],
        };
        Terminal { host, process, attended, session, due: due.into() }
    }

    fn open(&mut self, host: &'static str, after: Option<usize>) -> usize {
        self.stage.open(host);
        self.promises.open(after)
    }

    /// Claude Code raises an entry for each part, in any order.
    fn parts(&mut self, host: &str, first: usize, entry: fn(usize) -> Move) -> Vec<Move> {
        let mut entries: Vec<_> = (first..=PARTS).filter(|_| host == "claude").map(entry).collect();
        self.rng.shuffle(&mut entries);
        [entries, vec![Move::Settle]].concat()
    }

    fn plan(&mut self, index: usize) -> Vec<Move> {
        let Terminal { host, session, .. } = self.terminals[index];
        let valid = self.rng.u8(..5) > 0;
        match self.rng.u8(..42) {
            0..6 => vec![Move::End],
            6 => {
                self.terminals[index] = self.launch();
                self.terminals[index].due.drain(..).collect()
            }
            7..10 => vec![Move::Prompt],
            10 => vec![Move::AskForHandover],
            11 => vec![[Move::Drop, Move::Release, Move::Status][self.rng.usize(..3)]],
            12..14 => {
                let source = self.rng.usize(..self.promises.sessions());
                [vec![Move::Resume(source)], self.parts(host, 2, Move::Collect)].concat()
            }
            // The agent does nothing before its first prompt.
            _ if !self.stage.has_worked(session, host) => vec![Move::Prompt],
            14..22 => vec![Move::BeforeWrite, Move::AfterWrite { valid }],
            22..24 => vec![Move::Read],
            24..27 => [Move::BeforeShell, Move::AfterShell].repeat(self.rng.usize(1..6)),
            27..32 => vec![Move::Stop { after_hold_back: false }],
            32..36 => vec![Move::Grow([20_000, 70_000, 85_000, 95_000, 99_000][self.rng.usize(..5)])],
            36 => vec![Move::Unhooked],
            37 => vec![Move::Report],
            38 => vec![Move::SubagentShell],
            39 | 40 => vec![Move::Reformat],
            _ => vec![Move::Edit { valid: self.rng.bool() }],
        }
    }

    fn step(&mut self, story: &mut Vec<(usize, Move)>) {
        let index = self.rng.usize(..TERMINALS);
        if self.terminals[index].due.is_empty() {
            self.terminals[index].due = self.plan(index).into();
        }
        let next = self.terminals[index].due.pop_front().unwrap();
        let Terminal { host, session, attended, .. } = self.terminals[index];
        if !self.promises.can_judge(session, next) {
            return;
        }
        story.push((session, next));

        let text = note(story.len(), self.rng.usize(..3) * 400);
        let call = event(next, session).map(|(event, part)| (event, part, &self.terminals[index]));
        let reply = self.stage.play(session, next, &text, call);
        let due = &mut self.terminals[index].due;
        self.promises.check(session, attended, next, &text, &reply, due.is_empty() || next == Move::Settle);
        match next {
            Move::BeforeShell if reply.verdict.is_some() => drop(due.pop_front()),
            Move::Stop { .. } if reply.verdict.is_some() && self.rng.bool() => {
                due.push_back(Move::Stop { after_hold_back: true })
            }
            Move::End => {
                self.terminals[index].session = self.open(host, Some(session).filter(|_| attended));
                self.terminals[index].due = self.parts(host, 1, |part| Move::Start(Opening::Clear, part)).into();
            }
            _ => {}
        }
    }
}

fn note(serial: usize, padding: usize) -> String {
    let state = "Words and more words.\n".repeat(padding / 20);
    format!(
        "# Handover\n## Goal\nNote {serial}.\n## Current state\n{state}End.\n## Running\nnone\n## Next steps\n1. Go on.\n\
         ## Files touched\nnone\n## Open risks\nnone\n"
    )
}

/// With the part that its entry carries.
fn event(next: Move, session: usize) -> Option<(Event, usize)> {
    let tool = |kind| Tool { name: "tool".into(), kind, mentions_handover: false };
    let write = || tool(ToolKind::Write(vec![FileWrite { path: session.to_string().into(), must_be_new: false }]));
    let command = |command| Event::Prompt(Prompt::Command(command));
    let event = match next {
        Move::Start(opening, part) => return Some((Event::Start(opening), part)),
        Move::Collect(part) => return Some((Event::Collect, part)),
        Move::Settle | Move::Unhooked | Move::Edit { .. } | Move::Reformat | Move::Grow(_) => return None,
        Move::End => Event::End { may_clear: true },
        Move::Prompt => Event::Prompt(Prompt::News(Cause::Prompt)),
        Move::Report => Event::Prompt(Prompt::News(Cause::Report)),
        Move::Read => Event::BeforeTool(tool(ToolKind::Passive)),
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
        Move::Resume(source) => command(Command::Resume { choice: stage::id(source).to_string() }),
    };
    Some((event, 1))
}

/// Returns how often a handover was delivered unasked, a tool denied, and a turn held back.
fn run_sequence(seed: u64) -> [u64; 3] {
    let mut run =
        Run { rng: Rng::with_seed(seed), stage: Stage::new(), promises: Promises::default(), terminals: Vec::new() };
    let mut story = Vec::new();
    let played = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        for _ in 0..TERMINALS {
            let terminal = run.launch();
            run.terminals.push(terminal);
        }
        (0..MOVES).for_each(|_| run.step(&mut story));
        for (session, text) in run.promises.ready() {
            assert_eq!(run.stage.ready_text(session).as_deref(), Some(text), "session {session} lost its handover");
        }
    }));
    assert!(played.is_ok(), "a promise is broken with seed {seed}, by session and move: {story:?}");
    run.promises.tally
}

#[test]
fn no_interleaving_breaks_a_promise() {
    let sequences = std::env::var("TEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(500u64);
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let add = |sum: [u64; 3], tally: [u64; 3]| std::array::from_fn(|index| sum[index] + tally[index]);
    let tally = std::thread::scope(|scope| {
        let share = |first| move || (first..sequences).step_by(threads).map(run_sequence).fold([0; 3], add);
        let workers: Vec<_> = (0..threads as u64).map(|first| scope.spawn(share(first))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).fold([0; 3], add)
    });
    assert!(tally.iter().all(|count| count * 10 > sequences), "the sequences are too tame: {tally:?}");
    #[allow(clippy::print_stdout)]
    {
        println!("{sequences} sequences; unasked deliveries, denials, hold-backs: {tally:?}");
    }
}
