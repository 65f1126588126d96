//! The promises about the invitation to hand over before the first band.

use super::{Known, Played, WARN};
use crate::model::Tally;
use crate::model::moves::Move;

pub const INVITATION: &str = "This is an offer";
/// Every context has this size at its first model call.
const START: u64 = 20_000;

#[derive(Default)]
pub struct Invitations {
    /// The size at the last one, and the smallest size since. rotate counts on from the smallest that it has seen.
    last: Option<(u64, u64)>,
    /// The agent may still accept, also in a later turn.
    stands: bool,
    /// rotate learns that a `!command` has outdated a handover only with the prompt that has to follow.
    has_unseen_command: bool,
}

impl Invitations {
    /// Returns whether the handover that was just written accepts one.
    pub fn accept(&mut self) -> bool {
        std::mem::take(&mut self.stands)
    }
}

impl Known {
    pub(super) fn check_invitation(&mut self, played: &Played, leg_tokens: Option<u64>, tally: &mut Tally) {
        let Played { next, terminal, ref said, .. } = *played;
        let has_grown = |last: Option<u64>| {
            leg_tokens.is_some_and(|leg| self.tokens >= (START + leg).max(last.map_or(0, |size| size + leg / 2)))
        };
        let (at, smallest) = self.invitations.last.unzip();
        let is_welcome = self.tokens < WARN && !self.is_ready;
        if said.contains(INVITATION) {
            assert!(is_welcome && self.may_swap(terminal), "an invitation that no swap can follow");
            assert!(has_grown(smallest), "an invitation comes too early");
            tally.count(if self.invitations.stands { "invitations after one was declined" } else { "invitations" });
            self.invitations.last = Some((self.tokens, self.tokens));
            self.invitations.stands = true;
        } else if next == Move::Read {
            let may_wait = self.user_asked || self.awaits_clear || self.invitations.has_unseen_command;
            let is_due = is_welcome && has_grown(at) && self.can_surely_swap(terminal) && !may_wait;
            assert!(!is_due, "the agent is not invited");
        }

        match next {
            Move::Grow(tokens) => {
                self.invitations.last = self.invitations.last.map(|(at, smallest)| (at, smallest.min(tokens)));
                // Only the host's compaction takes a context back to its start, and the invitation goes with that.
                self.invitations.stands &= tokens > START;
            }
            Move::AskForHandover | Move::Drop => self.invitations.stands = false,
            Move::Unhooked | Move::Prompt => self.invitations.has_unseen_command = next == Move::Unhooked,
            _ => {}
        }
    }
}
