//! The promises to runs that nobody would start again: those in autopilot, and unattended ones.

use super::{Known, Played};
use crate::model::moves::Move;
use crate::model::{Tally, Terminal};
use crate::rotation::Verdict;
use crate::rotation::switch::to_agent as agent;

impl Known {
    fn may_clear(&self, terminal: &Terminal) -> bool {
        terminal.attended && terminal.methods.keys && !self.released && !self.has_draft && !self.has_run_away()
    }

    /// Whether the work goes on if the guard stands in its way.
    pub(super) fn may_be_interrupted(&self, terminal: &Terminal) -> bool {
        (terminal.attended && !terminal.autopilot) || self.may_swap(terminal) || self.may_clear(terminal)
    }

    pub(super) fn check_run_goes_on(&mut self, played: &Played, tally: &mut Tally) {
        let Played { next, terminal, ref said, .. } = *played;
        if terminal.attended && !terminal.autopilot {
            return;
        }
        let asks_to_complete = said.contains(&agent::declare_complete("task_complete"));
        let asks_to_stop = asks_to_complete || said.to_lowercase().contains("end your turn");
        let is_rotates_wish = !self.user_asked && !self.is_finished();
        if asks_to_stop && is_rotates_wish {
            assert!(self.may_clear(terminal), "a run is ended that no rotation can continue: {said}");
        }

        if asks_to_complete && is_rotates_wish {
            self.run_ends_for_clear = true;
        } else if !self.is_ready
            || next.is_typed()
            || next.writes().is_some()
            || matches!(next, Move::Edit { .. } | Move::End)
        {
            self.run_ends_for_clear = false;
        } else if matches!(next, Move::Stop { .. }) && std::mem::take(&mut self.run_ends_for_clear) {
            let is_restarted = matches!(played.verdict, Some(Verdict::HoldBack(_)));
            assert_eq!(is_restarted, !self.may_clear(terminal), "a run that rotate has ended gets a clear or goes on");
            tally.count(if is_restarted { "autopilot runs restarted" } else { "autopilot runs ended for a clear" });
        }
    }
}
