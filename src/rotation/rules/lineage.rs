//! Sessions that the host makes out of another: a fork, and the fresh session for an accepted plan. Both inherit the
//! user's words and pins, and neither takes a handover.

use super::Step;
use crate::handover::UserMessage;
use crate::rotation::{LegEnding, Millis, Session, messages};

/// In a damaged log, forks could name each other in a circle.
const MAX_UNUSED_FORKS: usize = 20;

impl Step<'_> {
    pub(super) fn start_as_fork(&mut self, forked_at: Millis) {
        self.session.lineage.look_for_parent(forked_at);
        self.link_fork();
    }

    /// Runs at each event until the parent is found and the copy is written, since a host may name the parent only in
    /// that copy.
    pub fn link_fork(&mut self) {
        if self.session.lineage.unlinked_since().is_none() && !self.session.lineage.awaits_copy() {
            return;
        }
        let has_copy =
            self.facts.transcript.usage(self.session).is_some() || self.session.leg.meter.why_blind().is_some();
        if let Some(mut parent) = self.missing_parent() {
            // The parent may be a fork that has had no event since its copy was written. Its record is not changed.
            let mut parents_step = Step::new(&mut parent, self.facts, self.settings);
            if let Some(grandparent) = parents_step.missing_parent() {
                parents_step.inherit_from_parent(&grandparent);
            }
            self.out.saves.append(&mut parents_step.out.saves);
            // A parent that is still unlinked gets until this copy is written, by when its own is there too.
            if has_copy || parent.lineage.unlinked_since().is_none() {
                self.inherit_from_parent(&parent);
            }
        }
        if has_copy {
            self.session.lineage.copy_has_arrived();
        }
    }

    /// The parent of a fork that has not inherited from it yet.
    fn missing_parent(&self) -> Option<Session> {
        self.session.lineage.unlinked_since()?;
        let mut child = self.session.clone();
        for _ in 0..MAX_UNUSED_FORKS {
            let parent = self.facts.host.fork(&child).filter(|fork| fork.parent != child.id)?.parent;
            if let Some(known) = self.facts.store.session(&parent) {
                return Some(known);
            }
            // A fork in which nothing was typed may have no record. This transcript names its parent too.
            child.id = parent;
        }
        None
    }

    /// Then the words that the compaction has dropped are not in the transcript yet.
    pub(super) fn has_compacted_before_copy(&self) -> bool {
        self.session.lineage.awaits_copy() && self.session.leg.meter.compacted_at().is_some()
    }

    /// The fork's context is a copy of the parent's, so it is sent only what the parent was still due to get.
    fn inherit_from_parent(&mut self, parent: &Session) {
        let Some(forked_at) = self.session.lineage.stop_looking() else { return };
        // Pins that the fork has by now change the numbers of those in its context.
        let pins_are_due = parent.chain.pins.are_due() || self.session.chain.pins != Default::default();
        let words_are_due =
            parent.chain.words.are_due() || parent.inbox.is_restating() || self.session.chain.words.are_due();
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
        let of_earlier_legs = self.earlier_words(parent).map_or(0, |earlier| earlier.len());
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
