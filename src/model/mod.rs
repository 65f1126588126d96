//! The model test: terminals of both hosts act at random, one hook event at a time, and the rules' replies are held
//! against [`promises::Promises`], which shares no code with them. `TEST_CASES` sets the number of sequences.

mod episodes;
mod moves;
mod promises;
mod shims;
mod stage;
mod tally;

use std::collections::VecDeque;
use std::sync::Mutex;

use fastrand::Rng;

use crate::rotation::{AvailableMethods, HostProcess, Opening, Order, PARTS, ProcessSpace, Verdict};
use moves::{Move, Seen};
use promises::Promises;
use stage::Stage;
use tally::Tally;

const TERMINALS: usize = 3;
const MOVES: usize = 120;
/// Two invitations fit below the first band.
const LEG_TOKENS: u64 = 24_000;
const QUICK_SEQUENCES: u64 = 500;
const MAX_FAILURES: usize = 20;

struct Terminal {
    host: &'static str,
    process: HostProcess,
    attended: bool,
    autopilot: bool,
    /// The agent's latest valid handover, which it may write once more.
    last_note: Option<String>,
    session: usize,
    due: VecDeque<Move>,
    methods: AvailableMethods,
    /// The session that the mod or a job is at work on, and whether it has been told to clear.
    clearer: Option<(usize, bool)>,
}

struct Run {
    rng: Rng,
    /// Episodes are drawn apart from the other moves, so that changing them leaves the rare sequences as they are.
    episodes: Option<Rng>,
    stage: Stage,
    promises: Promises,
    terminals: Vec<Terminal>,
}

impl Run {
    /// A new process, often with a pid that was used before.
    fn launch(&mut self) -> Terminal {
        let (host, attended) = (["claude", "copilot"][self.rng.usize(..2)], self.rng.u8(..6) > 0);
        // Half of them run in twin containers, where only the namespace tells processes apart.
        let (unique, pid) = (self.rng.u64(..).to_string(), self.rng.u32(..2));
        let (started, namespace) = if self.rng.bool() { (unique, "1".into()) } else { ("0".into(), unique) };
        let process = HostProcess { pid, started, space: Some(ProcessSpace { machine: String::new(), namespace }) };
        let is_closed = |session: &usize| self.terminals.iter().all(|open| open.session != *session);
        let earlier = self.rng.choice(0..self.promises.sessions()).filter(is_closed);
        let resumed = earlier.filter(|session| self.stage.has_worked(*session, host) && attended);
        let resumed = resumed.filter(|session| !self.promises.is_plan_on_its_way(*session));
        let session = resumed.unwrap_or_else(|| self.open(host, None));
        let due = match (host, resumed) {
            ("claude", None) => vec![Move::Start(Opening::Launch, 1)],
            ("claude", Some(_)) => vec![Move::Start(Opening::Resume, 1)],
            _ => vec![Move::Prompt],
        };
        let in_place = self.rng.bool();
        let methods = AvailableMethods {
            in_place,
            swap_remedy: None,
            native: host == "claude" && (in_place || self.rng.bool()),
            keys: self.rng.u8(..4) > 0,
            respawn: false,
        };
        let autopilot = host == "copilot" && self.rng.bool();
        Terminal {
            host,
            process,
            attended,
            autopilot,
            last_note: None,
            session,
            due: due.into(),
            methods,
            clearer: None,
        }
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
        let Terminal { host, session, autopilot, methods, .. } = self.terminals[index];
        let valid = self.rng.u8(..5) > 0;
        match self.rng.u8(..56) {
            0..6 => vec![Move::End],
            6 => {
                self.terminals[index] = self.launch();
                self.terminals[index].due.drain(..).collect()
            }
            7..10 => vec![Move::Prompt],
            10 => vec![Move::AskForHandover],
            11 => vec![[Move::Drop, Move::Release, Move::Status][self.rng.usize(..3)]],
            49 => vec![Move::Pin],
            12..14 => {
                // Of two sessions it takes the one with more legs, since few have any.
                let sources = [(); 2].map(|()| self.rng.usize(..self.promises.sessions()));
                let source = sources.into_iter().max_by_key(|source| self.promises.ended_legs(*source).len()).unwrap();
                let leg = self.rng.choice(1..self.promises.ended_legs(source).len() + 1);
                let leg = if self.rng.u8(..4) > 0 { leg } else { None };
                [vec![Move::Resume { source, leg }], self.parts(host, 2, Move::Collect)].concat()
            }
            // The agent does nothing before its first prompt.
            _ if !self.stage.has_worked(session, host) => {
                vec![[Move::Prompt, Move::Kickoff][self.rng.usize(..4).min(1)]]
            }
            14..22 => shims::hand_over(&mut self.rng, &self.terminals[index], valid),
            22..24 => vec![Move::Read],
            24..27 => [Move::BeforeShell, Move::AfterShell].repeat(self.rng.usize(1..6)),
            27..32 => vec![Move::Stop { after_hold_back: false }],
            32..36 => vec![Move::Grow([20_000, 70_000, 85_000, 95_000, 99_000][self.rng.usize(..5)])],
            36 => vec![Move::Unhooked],
            37 => vec![Move::Report],
            38 => vec![Move::SubagentShell],
            39 => vec![Move::Reformat],
            40 | 41 => vec![Move::Prompt, Move::Reformat, Move::Stop { after_hold_back: false }],
            42 => vec![Move::Edit { valid: self.rng.bool() }],
            43 => {
                let parts = (1..=PARTS).map(|part| Move::Start(Opening::Compacted, part));
                let compact = if host == "claude" { parts.collect() } else { vec![Move::Compacting] };
                [vec![Move::Read, Move::Grow(20_000)], compact].concat()
            }
            45 => {
                let work = [Move::Grow(95_000), Move::BeforeShell, Move::AfterShell];
                [&shims::hand_over(&mut self.rng, &self.terminals[index], valid)[..], &work].concat()
            }
            44 if autopilot => vec![Move::Stop { after_hold_back: false }, Move::Nudge],
            // Chance alone seldom gets as far as a rotation, let alone several in a row.
            _ if methods.in_place && self.rng.u8(..4) > 0 => {
                let mut moves = Vec::new();
                for _ in 0..self.rng.usize(1..5) {
                    moves.extend([Move::Read, Move::Grow(85_000), Move::Read]);
                    moves.extend(shims::hand_over(&mut self.rng, &self.terminals[index], valid));
                }
                moves
            }
            _ => {
                let mut moves =
                    if self.rng.bool() { vec![Move::AskForHandover] } else { vec![Move::Grow(85_000), Move::Read] };
                moves.extend(shims::hand_over(&mut self.rng, &self.terminals[index], valid));
                let stop = Move::Stop { after_hold_back: false };
                moves.extend(match autopilot {
                    true if self.rng.bool() => vec![Move::Draft(true), Move::DeclareComplete, stop, Move::Draft(false)],
                    true => vec![Move::DeclareComplete, stop],
                    false => vec![stop],
                });
                moves
            }
        }
    }

    /// The text that this move writes, if it writes one.
    fn text(&mut self, index: usize, next: Move, serial: usize) -> String {
        let text = note(serial, self.rng.usize(..3) * 400);
        let last_note = &mut self.terminals[index].last_note;
        match (next.writes(), self.rng.u8(..16)) {
            _ if next == Move::Prompt => format!("Prompt {serial}."),
            _ if next == Move::LoadSkill => format!("Skill {serial}."),
            (None, _) if next != (Move::Edit { valid: false }) => text,
            (None | Some(false), _) => text.replace("## Running", ""),
            (Some(true), 0) => text.replace("1. Go on.", "1. Done"),
            (Some(true), 1) => last_note.get_or_insert(text).clone(),
            (Some(true), _) => last_note.insert(text).clone() + &self.lessons_and_drop(index, serial),
        }
    }

    fn act(&mut self, index: usize) -> (usize, Move) {
        if self.terminals[index].due.is_empty() {
            self.terminals[index].due = self.episode(index).unwrap_or_else(|| self.plan(index)).into();
        }
        (self.terminals[index].session, self.terminals[index].due.pop_front().unwrap())
    }

    /// The mod and the job run beside their terminal, and may still be on a session that the user has left.
    fn look(&mut self, index: usize) -> Option<(usize, Move)> {
        let terminal = &self.terminals[index];
        let (session, has_order) = terminal.clearer.filter(|_| self.rng.bool())?;
        let seen = match self.rng.u8(..8) {
            _ if has_order => (terminal.session == session && terminal.due.is_empty()).then_some(Seen::OwnLine)?,
            0 => Seen::Draft,
            1 | 2 => Seen::RunningTurn,
            _ => Seen::Idle,
        };
        Some((session, Move::Look(seen)))
    }

    fn step(&mut self, story: &mut Vec<(usize, Move)>) {
        let index = self.rng.usize(..TERMINALS);
        let (session, next) = self.look(index).unwrap_or_else(|| self.act(index));
        let Terminal { host, attended, .. } = self.terminals[index];
        if !self.promises.can_judge(session, next) {
            return;
        }
        story.push((session, next));

        let text = self.text(index, next, story.len());
        let terminal = &self.terminals[index];
        let call = moves::event(next, session, &text, self.stage.job(session));
        let reply = self.stage.play(session, next, &text, call.map(|(event, part)| (event, part, terminal)));
        self.promises.check(session, terminal, next, &text, &reply);
        self.promises.check_ended_legs(session, &self.stage.ended_legs(session));
        let due = &mut self.terminals[index].due;
        if let Some(Verdict::Swap(..)) = reply.verdict {
            for next in shims::after_order(&mut self.rng, host).into_iter().rev() {
                due.push_front(next);
            }
        }
        match next {
            Move::BeforeShell if reply.verdict.is_some() => drop(due.pop_front()),
            Move::Stop { .. } if reply.verdict.is_some() && self.rng.bool() => {
                due.push_back(Move::Stop { after_hold_back: true })
            }
            Move::Stop { .. } | Move::StopWithHandover if reply.verdict.is_none() => {
                let terminal = &mut self.terminals[index];
                terminal.clearer =
                    (terminal.methods.native || self.stage.job(session).is_some()).then_some((session, false));
            }
            Move::Look(_) => {
                let order = reply
                    .verdict
                    .and_then(|verdict| if let Verdict::Order(order) = verdict { Some(order) } else { None });
                due.extend((order == Some(Order::GoAhead)).then_some(Move::End));
                self.terminals[index].clearer = match order {
                    Some(Order::Wait) => Some((session, false)),
                    Some(Order::Clear { .. }) => Some((session, true)),
                    _ => None,
                };
            }
            Move::Die => self.start_over(index),
            Move::End | Move::AcceptPlan => {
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

/// The error tells the story up to a broken promise.
fn run_sequence(seed: u64, has_episodes: bool) -> Result<Tally, String> {
    let max_rotations = 1 + seed % 3;
    let leg_tokens = (has_episodes && !seed.is_multiple_of(4)).then_some(LEG_TOKENS);
    let (stage, promises) = (Stage::new(max_rotations, leg_tokens), Promises::new(max_rotations, leg_tokens));
    let episodes = has_episodes.then(|| Rng::with_seed(!seed));
    let mut run = Run { rng: Rng::with_seed(seed), episodes, stage, promises, terminals: Vec::new() };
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
    if let Err(panic) = played {
        let why = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        return Err(format!("a promise is broken with seed {seed}: {why:?}\n  by session and move: {story:?}"));
    }
    Ok(run.promises.tally)
}

#[test]
fn no_interleaving_breaks_a_promise() {
    let sequences = std::env::var("TEST_CASES").ok().and_then(|cases| cases.parse().ok()).unwrap_or(QUICK_SEQUENCES);
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    // A long run goes on after a failure, so that it finds the rarer ones too.
    let max_failures = if sequences > QUICK_SEQUENCES { MAX_FAILURES } else { 1 };
    let stories = &Mutex::new(Vec::new());
    let run = |seed| run_sequence(seed, true).map_err(|story| stories.lock().unwrap().push(story)).ok();
    let goes_on = |_: &u64| stories.lock().unwrap().len() < max_failures;
    let tally = std::thread::scope(|scope| {
        let seeds = |first| (first..sequences).step_by(threads).take_while(goes_on);
        let share = |first| move || seeds(first).filter_map(run).sum::<Tally>();
        let workers: Vec<_> = (0..threads as u64).map(|first| scope.spawn(share(first))).collect();
        workers.into_iter().map(|worker| worker.join().unwrap()).sum::<Tally>()
    });
    let stories = stories.lock().unwrap();
    assert!(stories.is_empty(), "{}", stories.join("\n"));
    assert!(tally.rarest() * 50 > sequences, "the sequences are too tame: {tally}");
    #[allow(clippy::print_stdout)]
    {
        println!("{sequences} sequences: {tally}");
    }
}

/// Rare sequences, each of which once broke a promise. They mean something only while the moves are drawn as they are.
#[test]
fn rare_sequences_keep_the_promises() {
    for seed in [13_085, 13_810, 22_047, 24_485, 42_788, 80_550, 93_162, 93_606, 123_803] {
        run_sequence(seed, false).unwrap();
    }
    for seed in [68_562, 75_206, 174_082, 498_132, 583_371, 946_160] {
        run_sequence(seed, true).unwrap();
    }
}
