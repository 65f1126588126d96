//! The promises about rotation in place.

use super::carried::{Context, without_lessons};
use super::{FORCE, Given, Known, Played, Promises, WARN};
use crate::fuzzing::notes::delivered;
use crate::model::moves::{Move, PIN};
use crate::model::stage::OBJECTIVE;
use crate::model::{Tally, Terminal};
use crate::rotation::switch::to_agent as agent;
use crate::rotation::{Opening, Verdict};

const MAX_FAILED_SWAPS: u32 = 3;
/// Words by which the agent knows a request for a handover, the promise of a swap, and a swap that fell through.
const REQUEST: &str = "A handover is a note";
const PROMISE: &str = "rotate then replaces this conversation";
const NOT_REPLACED: &str = "This conversation was not replaced";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Swap {
    #[default]
    None,
    /// The agent has been told that its handover leads to a swap.
    Announced,
    Ordered,
    /// The context has been replaced, and rotate has had no chance to notice.
    Made,
}

#[derive(Default)]
pub struct Swaps {
    pub stage: Swap,
    pub ended: Vec<Given>,
    /// What the context holds once the swap that was ordered last is made.
    delivered: Context,
    /// The swaps that fell through in this leg, and those of them since the context was last small. rotate starts to
    /// count anew only if it sees the small size, so its own count lies between the two.
    failures: u32,
    recent_failures: u32,
    /// The guard has said that a handover leads to a swap, and nothing has changed that since.
    is_promised: bool,
    /// A swap fell through or a turn ended in the force band, and the agent has not been asked since.
    owes_request: bool,
}

impl Swaps {
    /// Subagents work on through a swap, so their calls do not outdate its handover.
    pub fn survives(&self, next: Move) -> bool {
        next == Move::SubagentShell && self.stage != Swap::None
    }

    fn fall_through(&mut self, failures: u32) {
        self.stage = Swap::None;
        self.failures += failures;
        self.recent_failures += failures;
        self.is_promised = false;
        self.owes_request = true;
    }
}

impl Promises {
    pub fn ended_legs(&self, session: usize) -> Vec<&str> {
        self.sessions[session].swaps.ended.iter().map(|leg| leg.note.as_str()).collect()
    }

    /// A leg ends when its context was replaced, and only then. Its handover is kept.
    pub fn check_ended_legs(&self, session: usize, stored: &[&str]) {
        let ended = self.ended_legs(session);
        let may_lag = self.sessions[session].swaps.stage == Swap::Made;
        assert!(stored == ended || (may_lag && stored == &ended[..ended.len() - 1]), "the stored legs are wrong");
    }
}

impl Known {
    pub(super) fn may_swap(&self, terminal: &Terminal) -> bool {
        terminal.methods.in_place
            && !self.released
            && !self.is_planning
            && self.rotations < self.max_rotations
            && self.swaps.recent_failures < MAX_FAILED_SWAPS
    }

    pub(super) fn can_surely_swap(&self, terminal: &Terminal) -> bool {
        let may_have_run_away = self.has_repeated || self.may_still_count_streak;
        self.may_swap(terminal) && !may_have_run_away && self.swaps.failures < MAX_FAILED_SWAPS
    }

    /// Works out what this move does to a swap that is under way.
    pub(super) fn settle_swap(&mut self, played: &Played) {
        let Played { next, terminal, .. } = *played;
        let is_call = matches!(next, Move::Read | Move::BeforeShell | Move::BeforeWrite | Move::BeforeSwapTool);
        let is_stop = matches!(next, Move::Stop { .. });
        let swaps = &mut self.swaps;
        match (swaps.stage, next) {
            (Swap::Ordered, Move::Replace) => self.start_leg(),
            (Swap::Made, Move::ReportSwap | Move::SendDelivery | Move::Esc) => swaps.stage = Swap::None,
            (Swap::Made, Move::DropDelivery) => {
                let dropped = swaps.ended.last().unwrap().clone();
                self.receive(dropped);
            }
            // On Copilot, nothing tells this end of a turn from the one that the tool brings about.
            (Swap::Made, Move::Stop { .. }) if terminal.host == "copilot" => {}
            // There, rotate does not look for the delivery at a command that it answers itself.
            (Swap::Made, Move::Drop | Move::Release | Move::Status | Move::Pin) if terminal.host == "copilot" => {}
            (Swap::Made, _) if is_call || is_stop || next.is_typed() => swaps.stage = Swap::None,
            (Swap::None | Swap::Made, _) | (Swap::Ordered, Move::Meanwhile { .. }) => {}
            (_, Move::Esc | Move::Prompt | Move::AskForHandover | Move::Overtaken { typed: true }) => {
                swaps.fall_through(0)
            }
            (_, Move::Start(Opening::Resume, _)) => swaps.fall_through(0),
            (_, Move::Report | Move::Overtaken { .. }) => swaps.fall_through(1),
            (Swap::Announced, Move::BeforeShell | Move::AfterWrite { valid: false }) => swaps.fall_through(1),
            (Swap::Announced, Move::SwapTool { valid: Some(false), .. }) => swaps.fall_through(1),
            // A command that rotate answers itself does not outdate the handover.
            (Swap::Announced, Move::Status | Move::Pin) => {}
            (Swap::Announced, _) if next.is_typed() || next.writes().is_some() || next == Move::End => {
                swaps.stage = Swap::None;
            }
            (Swap::Announced, Move::Stop { .. }) if terminal.host == "copilot" => swaps.fall_through(1),
            // The host has not made the swap, so it is not tried again.
            (Swap::Ordered, _) if is_call || next == Move::ReportFailure => swaps.fall_through(MAX_FAILED_SWAPS),
            _ if is_stop => swaps.fall_through(MAX_FAILED_SWAPS),
            _ => {}
        }
    }

    fn start_leg(&mut self) {
        let has_spent_handover = self.has_spent_handover;
        let given = self.give_handover();
        let mut ended = std::mem::take(&mut self.swaps.ended);
        ended.push(given.clone());
        *self = Self {
            swaps: Swaps { stage: Swap::Made, ended, ..Swaps::default() },
            max_rotations: self.max_rotations,
            rotations: self.rotations + 1,
            rotated_with: Some(given.note),
            may_still_count_streak: self.may_still_count_streak,
            released: self.released,
            has_pin: self.has_pin,
            context_has_pin: self.has_pin,
            has_draft: self.has_draft,
            carried: given.carried,
            context: self.swaps.delivered.clone(),
            is_fork: self.is_fork,
            has_spent_handover,
            ..Self::default()
        };
    }

    pub(super) fn check_swap(&mut self, played: &Played, tally: &mut Tally) {
        let Played { next, terminal, ref said, .. } = *played;
        let (asks_for_swap, is_alone) = match next {
            Move::CallsDone { beside } | Move::SwapTool { beside, .. } => (true, !beside),
            _ => (false, false),
        };
        let is_announced =
            [None, Some("rotate_handover")].iter().any(|tool| said.contains(&agent::swap_follows(*tool)));
        let is_ordered = matches!(played.verdict, Some(Verdict::Swap(..)));
        let is_put_off = said.contains(NOT_REPLACED);
        let is_taken_up = is_announced || is_ordered || is_put_off;
        if is_taken_up {
            assert!(self.is_ready && self.may_swap(terminal), "a swap out of place");
            assert!(!self.has_run_away() && !self.is_finished(), "a swap with a repeated or a finished handover");
        }
        if next.writes() == Some(true) {
            let is_invited = self.invitations.accept();
            tally.count_if(is_invited && is_taken_up, "invitations accepted");
            let is_due =
                (self.swaps.is_promised || is_invited) && self.can_surely_swap(terminal) && !self.is_finished();
            assert!(is_taken_up || !is_due, "the swap that the guard promised does not follow");
            tally.count_if(is_due, "promises of a swap kept");
            self.swaps.is_promised = false;
        }
        if asks_for_swap && self.swaps.stage == Swap::Announced && self.is_ready {
            assert!(is_ordered || is_put_off, "the swap that was announced does not follow");
        }

        if let Some(Verdict::Swap(delivery, _)) = played.verdict {
            assert!(is_alone, "a swap over something that the handover does not know");
            assert!(matches!(self.swaps.stage, Swap::None | Swap::Announced), "a swap is ordered twice");
            self.check_delivery(delivery, terminal, tally);
            self.swaps.delivered = self.context_after_swap(delivery, tally);
            self.swaps.stage = Swap::Ordered;
        } else if is_put_off {
            assert!(!is_alone, "a swap is put off for nothing");
            self.is_ready = false;
            self.swaps.fall_through(1);
        } else if is_announced {
            self.swaps.stage = Swap::Announced;
        }
        assert!(next != Move::SwapAsCompaction || said.is_empty(), "a swap's words and pins come again");
        if next == Move::ToolEndsTurn {
            assert!(played.verdict.is_none() && said.is_empty(), "the end of the turn gets in the way of a swap");
        }
        self.check_agent_is_asked(played, tally);
    }

    fn check_delivery(&self, delivery: &str, terminal: &Terminal, tally: &mut Tally) {
        assert!(delivery.starts_with("[rotate] This message is from rotate, not from the user."), "{delivery}");
        assert_eq!(delivered(delivery), [without_lessons(self.note.as_ref().unwrap())]);
        assert_eq!(delivery.matches(PIN).count(), usize::from(self.has_pin), "a swap's delivery has the pin once");
        assert!(!terminal.autopilot || delivery.contains(OBJECTIVE), "a swap loses the objective");
        tally.count(if terminal.host == "claude" { "swaps by the mod" } else { "swaps by the tool" });
        tally.count_if(self.rotations > 0 && !self.swaps.ended.is_empty(), "swaps in a row");
        tally.count_if(!terminal.attended, "unattended swaps");
        tally.count_if(terminal.autopilot, "swaps in autopilot");
        tally.count_if(self.has_pin, "swaps with a pin");
    }

    fn check_agent_is_asked(&mut self, played: &Played, tally: &mut Tally) {
        let Played { next, terminal, ref said, .. } = *played;
        let is_needed = self.tokens >= WARN && !self.is_ready && !self.user_asked && self.can_surely_swap(terminal);
        let swaps = &mut self.swaps;
        if said.contains(REQUEST) {
            tally.count_if(swaps.owes_request && swaps.failures > 0, "requests after a swap fell through");
            swaps.owes_request = false;
        }
        // What the user does changes who has asked.
        swaps.is_promised = !self.user_asked && (said.contains(PROMISE) || (swaps.is_promised && !next.is_typed()));
        match next {
            Move::Read | Move::BeforeShell => {
                assert!(!(is_needed && swaps.owes_request), "the agent is not asked again")
            }
            Move::Stop { .. } => {
                swaps.is_promised = false;
                let has_ended = played.verdict.is_none() && swaps.stage == Swap::None;
                swaps.owes_request |= is_needed && self.tokens >= FORCE && has_ended;
            }
            // rotate learns of it only with the prompt that has to follow.
            Move::Unhooked => swaps.owes_request = false,
            Move::Grow(WARN..FORCE) => swaps.owes_request = false,
            Move::PlanMode(_) => swaps.is_promised = false,
            _ => {}
        }
        if self.tokens < WARN {
            swaps.recent_failures = 0;
        }
    }
}
