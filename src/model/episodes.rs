//! Runs of moves around one subject each: skills, invitations, forks, plan mode, and a host that dies.

use fastrand::Rng;

use super::moves::Move;
use super::{Run, Terminal, shims};
use crate::rotation::Opening;

const STOP: Move = Move::Stop { after_hold_back: false };

impl Run {
    /// `None` if the terminal is to make one of its usual moves.
    pub(super) fn episode(&mut self, index: usize) -> Option<Vec<Move>> {
        let terminal = &self.terminals[index];
        let rng = self.episodes.as_mut().filter(|_| self.stage.has_worked(terminal.session, terminal.host))?;
        match rng.u8(..40) {
            0..3 => Some(vec![Move::Read, Move::LoadSkill]),
            3..6 => Some(grow_below_the_bands(rng, terminal)),
            6 | 7 if terminal.attended && !terminal.autopilot => Some(plan_mode(rng, terminal)),
            8 | 9 => self.fork(index),
            10 if rng.u8(..4) == 0 => {
                Some(vec![Move::Prompt, Move::BeforeWrite, Move::AfterWrite { valid: true }, Move::Die])
            }
            10 => Some(vec![Move::Prompt, Move::Die]),
            _ => None,
        }
    }

    /// Claude Code reports a fork at once, and Copilot shows it with its first prompt.
    fn fork(&mut self, index: usize) -> Option<Vec<Move>> {
        let terminal = &mut self.terminals[index];
        let parent = terminal.session;
        terminal.session = self.promises.fork(parent)?;
        self.stage.fork(parent);
        let start = (terminal.host == "claude").then_some(Move::Start(Opening::Fork, 1));
        Some(start.into_iter().chain([Move::Prompt, Move::Read]).collect())
    }

    /// The user starts a host in place of the one that died, and asks for the lost session's handover.
    pub(super) fn start_over(&mut self, index: usize) {
        let source = self.terminals[index].session;
        self.terminals[index] = self.launch();
        let parts = self.parts(self.terminals[index].host, 2, Move::Collect);
        self.terminals[index].due.extend([vec![Move::Resume { source, leg: None }], parts, vec![Move::Read]].concat());
    }

    /// The optional end of a handover. The agent drops only what its context shows.
    pub(super) fn lessons_and_drop(&mut self, index: usize, serial: usize) -> String {
        let Some(rng) = &mut self.episodes else { return String::new() };
        let lesson = format!("## Lessons\n- Lesson {serial}.\n");
        match (rng.u8(..4), rng.choice(self.promises.entries_to_drop(self.terminals[index].session))) {
            (0, Some(entry)) => format!("{lesson}## Drop\n- {entry}\n"),
            (0 | 1, _) => lesson,
            _ => String::new(),
        }
    }
}

fn grow_below_the_bands(rng: &mut Rng, terminal: &Terminal) -> Vec<Move> {
    let mut moves = Vec::new();
    for sizes in [[43_999, 44_000], [55_999, 56_000]].into_iter().take(rng.usize(1..3)) {
        moves.extend([Move::Grow(sizes[rng.usize(..2)]), Move::Read]);
    }
    if rng.u8(..3) == 0 {
        moves.extend([STOP, Move::Prompt]);
    }
    if rng.bool() {
        moves.extend(shims::hand_over(rng, terminal, true));
    }
    moves
}

fn plan_mode(rng: &mut Rng, terminal: &Terminal) -> Vec<Move> {
    let size = Move::Grow([50_000, 85_000, 95_000][rng.usize(..3)]);
    let mut moves = vec![Move::Prompt, Move::PlanMode(true), size, Move::BeforeShell, Move::AfterShell, STOP];
    if rng.u8(..3) == 0 {
        moves.extend([Move::AskForHandover, Move::StopWithHandover]);
    }
    moves.push(if terminal.host == "claude" && rng.bool() { Move::AcceptPlan } else { Move::PlanMode(false) });
    moves
}
