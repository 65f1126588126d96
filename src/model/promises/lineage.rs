//! The promises about forks and plan mode. A fork and the session for an accepted plan inherit all but the handover.

use super::{HARD, Known, Played, Promises, Swap};
use crate::model::Tally;
use crate::model::moves::Move;

impl Promises {
    /// Returns the new session. Nobody can fork in the middle of a swap.
    pub fn fork(&mut self, parent: usize) -> Option<usize> {
        let from = Some(&self.sessions[parent]).filter(|from| from.swaps.stage == Swap::None)?;
        self.tally.count_if(from.is_ready, "forks beside a ready handover");
        self.tally.count_if(!from.swaps.ended.is_empty(), "forks of a later leg");
        self.sessions.push(Known {
            is_fork: true,
            max_rotations: self.max_rotations,
            tokens: from.tokens,
            has_pin: from.has_pin,
            context_has_pin: from.context_has_pin,
            carried: from.carried.clone(),
            context: from.context.clone(),
            ..Known::default()
        });
        Some(self.sessions.len() - 1)
    }

    /// The host starts the session for a plan at once, so the planning one cannot be opened elsewhere before that.
    pub fn is_plan_on_its_way(&self, session: usize) -> bool {
        self.sessions[session].has_ended_for_plan && self.sessions.iter().any(|known| known.after == Some(session))
    }

    /// For a session that follows a clear with no handover. Unless that was for a plan, it starts with nothing.
    pub(super) fn expect_plan(&mut self, session: usize, earlier: usize) {
        let from = &self.sessions[earlier];
        if from.has_ended_for_plan {
            self.tally.count("accepted plans followed");
            let (has_pin, carried) = (from.has_pin, from.carried.clone());
            self.sessions[session].inherit(has_pin, &carried);
        }
    }
}

impl Known {
    /// That the guard only informs in plan mode is checked with its other bounds.
    pub(super) fn check_plan_mode(&mut self, played: &Played, tally: &mut Tally) {
        let is_in_hard_band = self.is_planning && self.tokens >= HARD;
        tally.count_if(is_in_hard_band && played.next == Move::BeforeShell, "calls in plan mode's hard band");
        if played.next == Move::StopWithHandover {
            assert!(played.verdict.is_none(), "a handover that is given as a reply is not taken");
            tally.count("handovers given as a reply");
            // Its turn has ended in plan mode, so it stays for the user's own `/clear`.
            self.is_unannounced = false;
        }
    }
}
