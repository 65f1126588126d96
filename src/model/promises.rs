//! What has to come of each move, worked out from the manual alone.

use super::{Move, Seen};
use crate::fuzzing::notes::delivered;
use crate::rotation::messages::{Destination, agent, signed};
use crate::rotation::{Opening, Order, Reply, Verdict};

const WARN: u64 = 65_000;
const FORCE: u64 = 80_000;
const HARD: u64 = 90_000;
const MAX_DENIALS: u32 = 3;
const MAX_REWRITE_REQUESTS: u32 = 3;

#[derive(Default)]
pub struct Promises {
    sessions: Vec<Known>,
    /// Unasked deliveries, denials, hold-backs and clears.
    pub tally: [u64; 4],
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
    expected: Vec<String>,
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
    /// It follows an automatic clear, and the user has typed no prompt here.
    follows_clear: bool,
    prompts: u32,
}

impl Promises {
    pub fn sessions(&self) -> usize {
        self.sessions.len()
    }

    pub fn open(&mut self, after: Option<usize>) -> usize {
        self.sessions.push(Known { after, ..Known::default() });
        self.sessions.len() - 1
    }

    /// Whether the manual says what comes of this move now.
    pub fn can_judge(&self, session: usize, next: Move) -> bool {
        let known = &self.sessions[session];
        match next {
            Move::Edit { .. } => known.is_ready && !known.was_edited,
            Move::Reformat => known.note.is_some() && known.has_moved_on,
            _ => true,
        }
    }

    pub fn ready(&self) -> impl Iterator<Item = (usize, &str)> {
        let ready = self.sessions.iter().enumerate().filter(|(_, known)| known.is_ready);
        ready.filter_map(|(session, known)| Some((session, known.note.as_deref()?)))
    }

    /// `settled` says that no further entry of this event is to come.
    pub fn check(&mut self, session: usize, attended: bool, next: Move, text: &str, reply: &Reply, settled: bool) {
        let is_kickoff = next == Move::Kickoff;
        let next = if is_kickoff { Move::Prompt } else { next };
        self.expect_delivery(session, next);
        if next == Move::Prompt && !is_kickoff {
            self.sessions[session].follows_clear = false;
        }
        if next == (Move::AfterWrite { valid: true }) {
            // It has been resumed elsewhere, so whoever still waits for it is no successor to this handover.
            self.sessions.iter_mut().for_each(|other| other.after = other.after.filter(|earlier| *earlier != session));
        }
        let known = &mut self.sessions[session];
        known.heard += &reply.agent.concat();
        if settled {
            assert_eq!(delivered(&std::mem::take(&mut known.heard)), std::mem::take(&mut known.expected));
        }

        let is_enforced = attended && !known.released;
        match (&reply.verdict, next) {
            (Some(Verdict::Deny(_)), _) => {
                known.denials += 1;
                self.tally[1] += 1;
                assert!(next == Move::BeforeShell && is_enforced && known.tokens >= HARD, "a denial out of place");
                assert!(known.denials <= MAX_DENIALS, "too many denials");
            }
            (Some(Verdict::HoldBack(reason)), _) if *reason == reminder(session) => {
                known.requests = known.requests.checked_sub(1).expect("too many reminders");
            }
            (Some(Verdict::HoldBack(_)), _) => {
                known.hold_backs += 1;
                self.tally[2] += 1;
                let is_due = known.tokens >= FORCE || known.awaits_clear;
                assert!(is_enforced && is_due && !known.is_ready, "a hold-back out of place");
                let most = 1 + if known.note.is_some() { MAX_REWRITE_REQUESTS } else { 0 };
                assert!(known.hold_backs <= most, "too many hold-backs");
            }
            (Some(Verdict::Order(Order::Clear { .. })), _) => {
                assert!(next == Move::Look(Seen::Idle) && is_enforced && known.is_ready, "a clear out of place");
                assert!(std::mem::take(&mut known.may_be_cleared), "a clear over the user's head, or a second one");
                assert!(!known.follows_clear || known.prompts > 1, "too many rotations without the user");
                known.is_ordered_to_clear = true;
            }
            (Some(Verdict::Order(Order::GoAhead)), _) => {
                self.tally[3] += 1;
                assert!(known.is_ready && known.is_ordered_to_clear, "a clear is sent that is no longer wanted");
            }
            (_, Move::Read | Move::BeforeShell) if known.tokens < WARN => assert!(reply.agent.is_empty(), "{reply:?}"),
            _ => {}
        }
        known.follow(next, text, reply.verdict.is_some());
    }

    fn expect_delivery(&mut self, session: usize, next: Move) {
        let source = match next {
            Move::Resume(source) if self.sessions[source].note.is_some() => {
                self.sessions[session].after = None;
                self.sessions[session].is_ready = false;
                Some(source)
            }
            Move::Start(Opening::Clear, _) | Move::Prompt | Move::AskForHandover => {
                let earlier = self.sessions[session].after.take().filter(|earlier| self.sessions[*earlier].is_ready);
                earlier.inspect(|_| self.tally[0] += 1)
            }
            _ => None,
        };
        if let Some(source) = source {
            self.sessions[source].is_ready = false;
            self.sessions[session].follows_clear =
                self.sessions[source].is_ordered_to_clear && !matches!(next, Move::Resume(_));
            let note = self.sessions[source].note.clone();
            self.sessions[session].expected.extend(note);
        }
    }
}

/// The hold-back that reminds the agent of `/rotate write`.
fn reminder(session: usize) -> String {
    let path = format!("/p/.claude/rotation/handover-{}.md", super::moves::id(session)).into();
    signed(&agent::still_missing(&Destination { path, max_chars: 8000, as_reply: false, swaps: false, tool: None }))
}

impl Known {
    fn follow(&mut self, next: Move, text: &str, was_stopped: bool) {
        self.was_edited |= matches!(next, Move::Edit { .. });
        self.has_moved_on |= next == Move::Prompt;
        self.has_moved_on &= !matches!(next, Move::AskForHandover | Move::BeforeWrite);
        self.requests += u32::from(next == Move::AskForHandover);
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
            Move::BeforeShell | Move::SubagentShell => self.is_ready = false,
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
        self.follows_clear &= next != Move::AskForHandover;
        self.awaits_clear |= self.is_unannounced && matches!(next, Move::Stop { .. });
        self.awaits_clear &= !matches!(next, Move::Prompt | Move::AskForHandover | Move::Unhooked | Move::Drop);
        match next {
            Move::AfterWrite { valid: true } | Move::Edit { valid: true } => {
                self.is_unannounced = true;
                self.is_ordered_to_clear = false;
            }
            Move::Stop { .. } => self.may_be_cleared |= std::mem::take(&mut self.is_unannounced),
            Move::End | Move::Look(Seen::Draft) => self.may_be_cleared = false,
            Move::Prompt | Move::AskForHandover | Move::Drop | Move::Release | Move::Status | Move::Resume(_) => {
                self.prompts += 1;
                self.may_be_cleared = false;
                self.is_ordered_to_clear = false;
            }
            _ => {}
        }
    }
}
