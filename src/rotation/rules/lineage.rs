//! Sessions that the host makes out of another: a fork, and the fresh session for an accepted plan. Both inherit the
//! user's words and pins, and neither takes a handover.

use super::Step;
use super::words::earlier_words;
use crate::handover::UserMessage;
use crate::rotation::{LegEnding, Millis, Session, messages};

impl Step<'_> {
    pub(super) fn start_as_fork(&mut self, forked_at: Millis) {
        self.session.lineage.look_for_parent(forked_at);
        self.link_fork();
    }

    /// Runs at each event until the parent is found, since a host may name it only once it has written the transcript.
    pub fn link_fork(&mut self) {
        let Some(forked_at) = self.session.lineage.unlinked_since() else { return };
        let has_copied_rows =
            self.facts.transcript.usage(self.session).is_some() || self.session.leg.meter.why_blind().is_some();
        let parent = self.facts.host.fork(self.session).and_then(|fork| self.facts.store.session(&fork.parent));
        if let Some(parent) = &parent {
            self.inherit_from_parent(parent, forked_at);
        }
        if parent.is_some() || has_copied_rows {
            self.session.lineage.stop_looking();
        }
    }

    /// The fork's context is a copy of the parent's, so it is sent only what the parent was still due to get.
    fn inherit_from_parent(&mut self, parent: &Session, forked_at: Millis) {
        // Pins that the fork has by now change the numbers of those in its context.
        let pins_are_due = parent.chain.pins.are_due() || self.session.chain.pins != Default::default();
        let words_are_due = parent.chain.words.are_due() || self.session.chain.words.are_due();
        self.inherit_budget_and_pins(parent);
        self.inherit_ended_legs(parent);
        self.add_earlier_words(self.words_not_copied(parent, forked_at));
        if pins_are_due {
            self.session.chain.pins.make_due();
        }
        if words_are_due {
            self.session.chain.words.context_was_compacted();
        }
    }

    /// The parent's words that the fork's transcript may lack: those of earlier legs, and those from before a
    /// compaction. The rest are read from that transcript, so that a rewind in the fork drops them.
    fn words_not_copied(&self, parent: &Session, forked_at: Millis) -> Vec<UserMessage> {
        let mut words = self.words_of(parent);
        let of_earlier_legs = earlier_words(parent, self.facts).map_or(0, |earlier| earlier.len());
        let of_present_leg = words.split_off(of_earlier_legs);
        if let Some(compacted_at) = parent.leg.meter.compacted_at() {
            words.extend(of_present_leg.into_iter().filter(|message| message.at.is_some_and(|at| at < compacted_at)));
        }
        words.retain(|message| message.at.is_none_or(|at| at <= forked_at));
        words
    }

    /// The host has cleared the planning session, and is about to send the plan as this session's first message.
    pub(super) fn follow_plan(&mut self, planner: &Session) {
        self.inherit_budget_and_pins(planner);
        self.inherit_log(planner, LegEnding::Plan);
        let words = self.inherit_words(planner);
        let parts = self.framed_words_and_pins(messages::words::AFTER_PLAN, planner, words);
        if !parts.is_empty() {
            self.session.inbox.fill(parts);
        }
    }
}
