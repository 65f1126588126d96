//! Where pins come from, and when the agent is shown them. `state/pins.rs` keeps them.
//!
//! The user pins a rule with `/rotate pin`, or the agent proposes one under `## Standing rules` in its handover. At a
//! rotation the new session inherits the pins, except those that the user has unpinned there or that would break a
//! limit. A swap keeps the session, and so its pins. The delivery shows them all, numbered, beside the handover.

use super::{Step, parts};
use crate::handover::Claims;
use crate::rotation::Session;
use crate::rotation::messages::{frame, pins as message};

impl Step<'_> {
    pub(super) fn pin(&mut self, rule: &str) {
        match self.session.chain.pins.pin_by_command(rule) {
            Ok(number) => self.answer(message::pinned(number, rule)),
            Err(refusal) => self.answer(message::refused(&refusal)),
        }
    }

    pub(super) fn unpin(&mut self, choice: &str) {
        let pins = &mut self.session.chain.pins;
        let answer = match choice.parse().ok().and_then(|number| pins.unpin(number)) {
            Some(rule) => message::unpinned(&rule, pins.rules()),
            None => message::no_such_pin(pins.rules()),
        };
        self.answer(answer);
    }

    /// The handover's standing rules that are not pinned, and that the user has not unpinned.
    pub(super) fn proposed_pins(&self) -> Vec<String> {
        let Some(handover) = self.session.handover() else { return Vec::new() };
        let (mut rules, pins) = (Claims::of(&handover.content().text).standing_rules(), &self.session.chain.pins);
        rules.retain(|rule| pins.number_of(rule).is_none() && !pins.was_unpinned(rule));
        rules
    }

    /// Pins each proposed rule that is a whole sentence which the user typed in this session. This runs at the write
    /// and again at the end of the turn, so the user is told of a refusal only the first time.
    pub(super) fn adopt_pins(&mut self, tell_of_refusals: bool) {
        let proposed = self.proposed_pins();
        if proposed.is_empty() {
            return;
        }
        for sentence in self.facts.history.summary(self.session, &proposed).typed_sentences {
            match self.session.chain.pins.add(&sentence) {
                Ok(number) => self.tell_user(message::adopted(number, &sentence)),
                Err(refusal) if tell_of_refusals => self.tell_user(message::not_adopted(&sentence, &refusal)),
                Err(_) => {}
            }
        }
    }

    /// Runs at every delivery to another session, unasked or by `/rotate resume`. The earlier session keeps its pins,
    /// and its memory of what was unpinned there does not travel.
    pub(super) fn inherit_pins(&mut self, source: &Session) {
        for (rule, refusal) in self.session.chain.pins.inherit(&source.chain.pins) {
            self.tell_user(message::not_adopted(rule, &refusal));
        }
    }

    /// Whether a handover still lists a rule that the user has unpinned. If so, the agent is told to ignore it.
    pub(super) fn lists_unpinned_rule(&self, source: &Session, handover: &str) -> bool {
        let was_unpinned =
            |rule: &String| source.chain.pins.was_unpinned(rule) || self.session.chain.pins.was_unpinned(rule);
        Claims::of(handover).standing_rules().iter().any(was_unpinned)
    }

    pub fn compaction_begins(&mut self) {
        // A host may report a swap as a compaction too, but that delivery has the pins.
        if !self.session.leg.origin.is_just_swapped() {
            self.session.chain.pins.context_was_compacted();
        }
    }

    /// After a compaction or a change to the pins, at the first event that reaches the model.
    pub(super) fn restate_pins(&mut self) {
        if self.session.chain.pins.take_need_to_restate() {
            let rules = self.session.chain.pins.rules();
            let list = [(frame::PINS, message::numbered(rules))];
            self.out.reply.agent.extend(parts::frame(&message::restated(rules.is_empty()), &list, None));
        }
    }
}
