//! What has to come of each move, worked out from the manual alone.

mod autopilot;
mod carried;
mod invitations;
mod lineage;
mod rebuilding;
mod swaps;

use super::moves::PIN;
use super::{Move, Seen, Tally, Terminal};
use crate::fuzzing::notes::{delivered, framed};
use crate::rotation::switch::to_agent as agent;
use crate::rotation::{Opening, Order, Reply, Verdict};
use carried::{Carried, Context, without_lessons};
use invitations::{INVITATION, Invitations};
use swaps::{Swap, Swaps};

const WARN: u64 = 65_000;
const FORCE: u64 = 80_000;
const HARD: u64 = 90_000;
const MAX_DENIALS: u32 = 3;
const MAX_REWRITE_REQUESTS: u32 = 3;
/// From the hold-back that reminds the agent of `/rotate write`.
const REMINDER: &str = "you have not written a valid one yet";
const REBUILT: &str = "# Handover (reconstructed)";

pub struct Promises {
    max_rotations: u64,
    leg_tokens: Option<u64>,
    sessions: Vec<Known>,
    pub tally: Tally,
}

/// A move and what came of it.
struct Played<'a> {
    terminal: &'a Terminal,
    next: Move,
    /// What the move wrote.
    text: &'a str,
    verdict: Option<&'a Verdict>,
    /// All that the agent's present context was told.
    said: String,
}

#[derive(Default)]
struct Known {
    /// The latest valid handover.
    note: Option<String>,
    is_ready: bool,
    was_edited: bool,
    /// The user has typed a prompt since a handover was last written or asked for.
    has_moved_on: bool,
    /// The session just before it in its terminal, until that one's handover has been delivered or withheld.
    after: Option<usize>,
    expected: Vec<Expected>,
    heard: String,
    tokens: u64,
    released: bool,
    /// Both are counted since the size last entered their band.
    denials: u32,
    hold_backs: u32,
    /// Each `/rotate write` that went unanswered may keep a turn going once.
    requests: u32,
    /// A handover was written, and no turn has ended since.
    is_unannounced: bool,
    /// A turn has ended on a new handover, and since then the user has not acted and no clear was ordered.
    may_be_cleared: bool,
    /// If work then outdates the handover, a new one is asked for in any band, until the user takes over.
    awaits_clear: bool,
    /// A clear was ordered for its present handover, and the user has not acted since.
    is_ordered_to_clear: bool,
    max_rotations: u64,
    /// The rotations that have led here since the user last typed, and the handover of the last one.
    rotations: u64,
    rotated_with: Option<String>,
    /// Only a command has come since those rotations. The manual says that a prompt ends their streak.
    may_still_count_streak: bool,
    /// The agent has written that same handover again.
    has_repeated: bool,
    awaits_kickoff: bool,
    /// The user has typed `/rotate write`, and no prompt since.
    user_asked: bool,
    has_pin: bool,
    context_has_pin: bool,
    has_draft: bool,
    /// rotate has had the agent end its autopilot run, so that it can clear.
    run_ends_for_clear: bool,
    swaps: Swaps,
    invitations: Invitations,
    carried: Carried,
    context: Context,
    is_planning: bool,
    has_ended_for_plan: bool,
    is_fork: bool,
    /// Its host was lost while the user attended it.
    has_died: bool,
    /// One of its handovers was delivered to a session or dropped, or one was rebuilt.
    has_spent_handover: bool,
}

#[derive(Debug)]
enum Expected {
    Written(String),
    /// With the goal of the handover that it has to quote.
    Rebuilt(Option<String>),
}

impl PartialEq<Expected> for String {
    fn eq(&self, expected: &Expected) -> bool {
        match expected {
            Expected::Written(note) => self.trim_end() == without_lessons(note).trim_end(),
            Expected::Rebuilt(goal) => self.starts_with(REBUILT) && goal.iter().all(|goal| self.contains(goal)),
        }
    }
}

impl Promises {
    pub fn new(max_rotations: u64, leg_tokens: Option<u64>) -> Self {
        Self { max_rotations, leg_tokens, sessions: Vec::new(), tally: Tally::default() }
    }

    pub fn sessions(&self) -> usize {
        self.sessions.len()
    }

    pub fn open(&mut self, after: Option<usize>) -> usize {
        self.sessions.push(Known { after, max_rotations: self.max_rotations, ..Known::default() });
        self.sessions.len() - 1
    }

    /// Whether the manual says what comes of this move now.
    pub fn can_judge(&self, session: usize, next: Move) -> bool {
        let known = &self.sessions[session];
        match next {
            Move::Edit { .. } => known.is_ready && !known.was_edited && known.swaps.stage == Swap::None,
            // A clearer looks many times in the course of one model call, so it is gone before a swap starts.
            Move::Look(_) | Move::LoadSkill => known.swaps.stage == Swap::None,
            Move::Resume { source, leg: None } if self.sessions[source].may_be_offered_or_not() => false,
            // The swap and the resume race for the same handover.
            Move::Resume { source, .. } if source != session => {
                matches!(self.sessions[source].swaps.stage, Swap::None | Swap::Announced)
            }
            Move::Pin => !known.has_pin,
            Move::Reformat => known.note.is_some() && known.has_moved_on,
            _ => true,
        }
    }

    pub fn ready(&self) -> impl Iterator<Item = (usize, &str)> {
        let ready = self.sessions.iter().enumerate().filter(|(_, known)| known.is_ready);
        ready.filter_map(|(session, known)| Some((session, known.note.as_deref()?)))
    }

    pub fn check(&mut self, session: usize, terminal: &Terminal, next: Move, text: &str, reply: &Reply) {
        let is_kickoff = next == Move::Kickoff;
        let next = if is_kickoff { Move::Prompt } else { next };
        self.sessions[session].follow_host(next, terminal);
        let next = if next == Move::AcceptPlan { Move::End } else { next };
        self.expect_delivery(session, next);
        if next.writes() == Some(true) {
            // It has been resumed elsewhere, so whoever still waits for it is no successor to this handover.
            self.sessions.iter_mut().for_each(|other| other.after = other.after.filter(|earlier| *earlier != session));
        }
        let known = &mut self.sessions[session];
        known.heard += &reply.agent.concat();
        // A clearer may look from the terminal that the session has left, while a delivery is under way in another.
        if (terminal.due.is_empty() && !matches!(next, Move::Look(_))) || next == Move::Settle {
            assert_eq!(delivered(&std::mem::take(&mut known.heard)), std::mem::take(&mut known.expected));
        }

        let mut said = reply.agent.concat();
        if let Some(Verdict::Deny(reason) | Verdict::HoldBack(reason)) = &reply.verdict {
            said += reason;
        }
        let played = Played { terminal, next, text, verdict: reply.verdict.as_ref(), said };
        known.follow_streak(&played, is_kickoff);
        let keeps_handover = known.swaps.survives(next);
        known.settle_swap(&played);

        let only_informs = known.released || known.is_planning;
        let is_enforced = terminal.attended && !only_informs;
        match (&reply.verdict, next) {
            (Some(Verdict::Deny(_)), _) => {
                known.denials += 1;
                self.tally.count("denials");
                let is_enforced = !only_informs && known.may_be_interrupted(terminal);
                assert!(next == Move::BeforeShell && is_enforced && known.tokens >= HARD, "a denial out of place");
                assert!(known.denials <= MAX_DENIALS, "too many denials");
            }
            (Some(Verdict::HoldBack(reason)), _) if reason.contains(REMINDER) => {
                known.requests = known.requests.checked_sub(1).expect("too many reminders");
            }
            (Some(Verdict::HoldBack(reason)), _) if reason.contains(agent::WORK_ON) => {
                assert!(terminal.autopilot && known.is_ready, "a run is restarted that rotate did not end");
            }
            (Some(Verdict::HoldBack(_)), _) => {
                assert!(!known.can_surely_swap(terminal) || known.awaits_clear, "a hold-back in place of a swap");
                known.hold_backs += 1;
                self.tally.count("hold-backs");
                let is_due = known.tokens >= FORCE || known.awaits_clear;
                assert!(is_enforced && is_due && !known.is_ready, "a hold-back out of place");
                let most = 1 + if known.note.is_some() { MAX_REWRITE_REQUESTS } else { 0 };
                assert!(known.hold_backs <= most, "too many hold-backs");
            }
            (Some(Verdict::Order(Order::Clear { .. })), _) => {
                assert!(next == Move::Look(Seen::Idle) && is_enforced && known.is_ready, "a clear out of place");
                assert!(std::mem::take(&mut known.may_be_cleared), "a clear over the user's head, or a second one");
                assert!(known.user_asked || !known.has_run_away(), "too many rotations without the user");
                known.is_ordered_to_clear = true;
            }
            (Some(Verdict::Order(Order::GoAhead)), _) => {
                self.tally.count("clears");
                assert!(known.is_ready && known.is_ordered_to_clear, "a clear is sent that is no longer wanted");
            }
            (_, Move::Read | Move::BeforeShell) if known.tokens < WARN => {
                let is_due = |text: &String| {
                    [PIN, "<words-", "<invoked-", "<lessons-", INVITATION].iter().any(|mark| text.contains(mark))
                };
                assert!(reply.agent.iter().all(is_due), "{reply:?}");
            }
            _ => {}
        }
        if !keeps_handover {
            known.follow(next, text, reply.verdict.is_some());
        }
        known.check_plan_mode(&played, &mut self.tally);
        known.check_pin(&played);
        known.check_carried(&played, is_kickoff, &mut self.tally);
        known.check_invitation(&played, self.leg_tokens, &mut self.tally);
        known.check_swap(&played, &mut self.tally);
        known.check_run_goes_on(&played, &mut self.tally);
    }

    fn expect_delivery(&mut self, session: usize, next: Move) {
        match next {
            Move::Resume { source, leg: None } if self.sessions[source].is_offered() => {
                self.expect_rebuilt(session, source)
            }
            Move::Resume { source, leg } => {
                let from = &mut self.sessions[source];
                // The newest ended leg comes with the pins and the words from after it.
                let newest = from.swaps.ended.last().map(|given| Given {
                    has_pin: from.has_pin,
                    carried: from.carried.clone(),
                    ..given.clone()
                });
                let found = match (leg, &from.note) {
                    (Some(leg), _) if leg < from.swaps.ended.len() => Some(from.swaps.ended[leg - 1].clone()),
                    (Some(_), _) | (None, None) => newest,
                    (None, Some(_)) => Some(from.give_handover()),
                };
                self.tally.count_if(leg.is_some(), "ended legs resumed");
                if let Some(given) = found {
                    let known = &mut self.sessions[session];
                    known.after = None;
                    known.is_ready = false;
                    known.receive(given);
                }
            }
            Move::Start(Opening::Clear, _) | Move::Prompt | Move::AskForHandover => {
                let Some(earlier) = self.sessions[session].after.take() else { return };
                let from = &mut self.sessions[earlier];
                if !from.is_ready {
                    return self.expect_plan(session, earlier);
                }
                self.tally.count("unasked deliveries");
                let (given, is_rotation, rotations) = (from.give_handover(), from.is_ordered_to_clear, from.rotations);
                let may_still_count_streak = from.may_still_count_streak;
                let known = &mut self.sessions[session];
                if is_rotation {
                    known.may_still_count_streak = may_still_count_streak;
                    known.rotations = rotations + 1;
                    known.rotated_with = Some(given.note.clone());
                    known.awaits_kickoff = true;
                }
                known.receive(given);
            }
            _ => {}
        }
    }
}

/// What a delivery holds.
#[derive(Clone)]
struct Given {
    note: String,
    has_pin: bool,
    carried: Carried,
}

impl Known {
    fn give_handover(&mut self) -> Given {
        self.is_ready = false;
        self.swaps.stage = Swap::None;
        self.has_spent_handover = true;
        let note = self.note.clone().unwrap();
        Given { carried: self.carried.after(&note), note, has_pin: self.has_pin }
    }

    fn receive(&mut self, given: Given) {
        self.expected.push(Expected::Written(given.note));
        self.inherit(given.has_pin, &given.carried);
    }

    fn inherit(&mut self, has_pin: bool, carried: &Carried) {
        self.has_pin |= has_pin;
        self.context_has_pin = false;
        self.carried.join(carried);
        self.context.await_again(carried);
    }

    fn follow_host(&mut self, next: Move, terminal: &Terminal) {
        self.has_died = next == Move::Die && terminal.attended;
        match next {
            Move::PlanMode(is_on) => self.is_planning = is_on,
            Move::End | Move::AcceptPlan => {
                self.is_planning = false;
                self.has_ended_for_plan = next == Move::AcceptPlan;
            }
            _ => {}
        }
    }

    fn is_finished(&self) -> bool {
        self.note.as_ref().is_some_and(|note| note.contains("1. Done"))
    }

    fn has_run_away(&self) -> bool {
        self.rotations >= self.max_rotations || (self.is_ready && self.note == self.rotated_with)
    }

    /// Only the user ends a streak of rotations. A delivery and rotate's own prompt do not.
    fn follow_streak(&mut self, played: &Played, is_kickoff: bool) {
        if played.next.is_typed() && !(std::mem::take(&mut self.awaits_kickoff) && is_kickoff) {
            self.may_still_count_streak =
                played.next != Move::Prompt && (self.may_still_count_streak || self.rotations > 0);
            self.rotations = 0;
            self.rotated_with = None;
            self.has_repeated = false;
        }
        self.has_repeated |= played.next.writes().is_some() && self.rotated_with.as_deref() == Some(played.text);
    }

    /// Each context is shown the pin once, before it does any work.
    fn check_pin(&mut self, played: &Played) {
        self.has_pin |= played.next == Move::Pin;
        if matches!(played.next, Move::Compacting | Move::Start(Opening::Compacted, 1)) {
            self.context_has_pin = false;
        }
        // A rebuilt handover names the pins too, as its standing rules.
        for _ in framed("pins", &played.said).concat().matches(PIN) {
            assert!(self.has_pin && !self.context_has_pin, "a pin arrives twice");
            self.context_has_pin = true;
        }
        if matches!(played.next, Move::Read | Move::BeforeShell) && played.verdict.is_none() {
            assert_eq!(self.context_has_pin, self.has_pin, "a pin is lost");
        }
    }

    fn follow(&mut self, next: Move, text: &str, was_stopped: bool) {
        self.was_edited |= matches!(next, Move::Edit { .. });
        self.has_moved_on |= next == Move::Prompt;
        self.has_moved_on &= !matches!(next, Move::AskForHandover | Move::BeforeWrite | Move::BeforeSwapTool);
        self.user_asked = next == Move::AskForHandover || (self.user_asked && next != Move::Prompt);
        self.has_spent_handover |= next == Move::Drop;
        self.requests += u32::from(next == Move::AskForHandover);
        let next = next.writes().map_or(next, |valid| Move::AfterWrite { valid });
        self.follow_clearing(next);
        match next {
            Move::AfterWrite { valid: true } | Move::Edit { valid: true } => {
                self.note = Some(text.into());
                self.is_ready = true;
                self.was_edited &= next == Move::Edit { valid: true };
            }
            Move::BeforeShell if was_stopped => {}
            Move::AfterWrite { .. } | Move::Edit { .. } | Move::Drop => self.is_ready = false,
            Move::Prompt | Move::AskForHandover | Move::Report | Move::Unhooked => self.is_ready = false,
            Move::Draft(is_there) => self.has_draft = is_there,
            Move::BeforeShell | Move::SubagentShell | Move::Overtaken { .. } => self.is_ready = false,
            Move::Release => self.released = true,
            Move::Grow(tokens) => {
                self.tokens = tokens;
                self.denials *= u32::from(tokens >= HARD);
                self.hold_backs *= u32::from(tokens >= FORCE);
            }
            _ => {}
        }
    }

    fn follow_clearing(&mut self, next: Move) {
        self.awaits_clear |= self.is_unannounced && matches!(next, Move::Stop { .. });
        self.awaits_clear &= !matches!(next, Move::Prompt | Move::AskForHandover | Move::Unhooked | Move::Drop);
        match next {
            Move::AfterWrite { valid: true } | Move::Edit { valid: true } => {
                self.is_unannounced = true;
                self.is_ordered_to_clear = false;
            }
            Move::Stop { .. } => self.may_be_cleared |= std::mem::take(&mut self.is_unannounced),
            Move::End | Move::Look(Seen::Draft) => self.may_be_cleared = false,
            _ if next.is_typed() => {
                self.may_be_cleared = false;
                self.is_ordered_to_clear = false;
            }
            _ => {}
        }
    }
}
