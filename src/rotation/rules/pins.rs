//! Where pins come from, and when the agent is shown them. `state/pins.rs` keeps them.
//!
//! The user pins a rule with `/rotate pin`. Or the agent quotes one under `## Standing rules` in its handover, which
//! pins the whole message that it comes from. At a rotation the new session inherits the pins, except those that the
//! user has unpinned there or that would break a limit. A swap keeps the session, and so its pins. The delivery shows
//! them all, numbered: typed ones in a list, and messages among the user's words.

use memchr::memmem;

use super::{Step, parts};
use crate::handover::{Claims, normalised};
use crate::rotation::Session;
use crate::rotation::messages::{frame, import, pins as message};

/// What became of a handover's standing rules that were not pinned.
#[derive(Default)]
pub(super) struct NotPinned {
    /// The rules that quote no message of the user's.
    pub invented: Vec<String>,
    /// One sentence for each rule whose message would break a limit.
    pub refusals: Vec<String>,
}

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
            Some(rule) => message::unpinned(&rule, pins.all()),
            None => message::no_such_pin(pins.all()),
        };
        self.answer(answer);
    }

    /// Pins the message that each of the handover's standing rules quotes. Of several, both the oldest and the
    /// newest are pinned, since one may have set the rule and the other made an exception.
    pub(super) fn adopt_pins(&mut self) -> NotPinned {
        let mut not_pinned = NotPinned::default();
        let rules = self.session.handover().map(|handover| Claims::of(&handover.content().text).standing_rules());
        let Some(rules) = rules.filter(|rules| !rules.is_empty()) else { return not_pinned };
        let (mut messages, room) = (self.words_of(self.session), self.room_for_pinned_messages());
        messages.retain(|message| !message.from_file);
        let searchable: Vec<_> = messages.iter().map(|message| normalised(&message.text)).collect();
        let pins = &self.session.chain.pins;
        let was_unpinned: Vec<_> = messages.iter().map(|message| pins.was_unpinned(&message.text, false)).collect();
        for rule in rules {
            let (quote, pins) = (normalised(&rule), &self.session.chain.pins);
            let is_pinned = |from_file: bool| {
                pins.all().iter().any(|pin| pin.from_file == from_file && normalised(&pin.text).contains(&quote))
            };
            if pins.was_unpinned(&rule, false) || is_pinned(false) {
                continue;
            }
            let finder = memmem::Finder::new(&quote);
            let has_quote = |text: &String| finder.find(text.as_bytes()).is_some();
            let Some(oldest) = searchable.iter().position(has_quote).filter(|_| quote.contains(char::is_alphanumeric))
            else {
                not_pinned.invented.extend((!is_pinned(true)).then_some(rule));
                continue;
            };
            let newest =
                searchable.iter().rposition(has_quote).filter(|index| searchable[*index] != searchable[oldest]);
            for index in [oldest].into_iter().chain(newest).filter(|index| !was_unpinned[*index]) {
                let (text, pins) = (&messages[index].text, &mut self.session.chain.pins);
                match pins.add_message(text, &rule, room) {
                    Ok(number) => self.tell_user(message::adopted(number, text, &rule)),
                    Err(refusal) => not_pinned.refusals.push(message::not_adopted(&rule, &refusal)),
                }
            }
        }
        not_pinned.refusals.truncate(5);
        not_pinned
    }

    /// Runs at every delivery to another session, unasked or by `/rotate resume`. The earlier session keeps its pins.
    pub(super) fn inherit_budget_and_pins(&mut self, source: &Session) {
        // The room depends on the budget.
        self.session.chain.budget.inherit(&source.chain.budget);
        let room = self.room_for_pinned_messages();
        for (rule, refusal) in self.session.chain.pins.inherit(&source.chain.pins, room) {
            self.tell_user(message::not_adopted(rule, &refusal));
        }
    }

    /// Whether a handover still lists a rule that the user has unpinned. If so, the agent is told to ignore it.
    pub(super) fn lists_unpinned_rule(&self, source: &Session, handover: &str) -> bool {
        let was_unpinned = |rule: &String| {
            source.chain.pins.was_unpinned_anywhere(rule) || self.session.chain.pins.was_unpinned_anywhere(rule)
        };
        Claims::of(handover).standing_rules().iter().any(was_unpinned)
    }

    /// After a compaction or a change to the pins, at the first event that reaches the model.
    pub(super) fn restate_pins(&mut self) {
        let pins_have_changed = self.session.chain.pins.take_need_to_restate();
        let words_are_due = !self.has_compacted_before_copy() && self.session.chain.words.take_need_to_restate();
        let restated = if words_are_due { self.restated_words_and_pins() } else { Vec::new() };
        if restated.len() > 1 {
            // This hook call has room for one part at most, so the next ones carry the rest.
            self.session.inbox.restate(restated);
        } else if !restated.is_empty() {
            self.out.reply.agent.extend(restated);
        } else if pins_have_changed {
            let rules = self.session.chain.pins.all();
            let list = [(frame::IMPORTED, message::of(rules, true)), (frame::PINS, message::of(rules, false))];
            let mut preface = message::restated(rules.is_empty());
            if rules.iter().any(|pin| pin.from_file) {
                preface += import::NOT_THE_USERS;
            }
            self.out.reply.agent.extend(parts::frame(&preface, &list, None));
        }
    }
}
