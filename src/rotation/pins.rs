//! Pins: the user's standing rules, kept in their own words for the whole chain.

use super::words::{frame, pins as words};
use super::{Session, Step, parts};
use crate::handover::{Claims, normalised, secrets};
use crate::text::digest;

/// These limits let all pins fit one hook output, even in emoji.
pub const MAX_PINS: usize = 20;
pub const MAX_PIN_CHARS: usize = 500;
pub const MAX_TOTAL_CHARS: usize = 4000;

pub enum Refusal {
    Empty,
    TooLong,
    Full,
    Secret(&'static str),
}

fn key(rule: &str) -> String {
    digest(normalised(rule).as_bytes())
}

impl Session {
    fn pin_number(&self, rule: &str) -> Option<usize> {
        self.pins.iter().position(|pin| key(pin) == key(rule)).map(|index| index + 1)
    }

    /// Returns the pin's number. No pin ever makes way for another.
    fn add_pin(&mut self, rule: &str) -> Result<usize, Refusal> {
        let chars = rule.chars().count();
        let total = chars + self.pins.iter().map(|pin| pin.chars().count()).sum::<usize>();
        match self.pin_number(rule) {
            Some(number) => Ok(number),
            None if chars == 0 => Err(Refusal::Empty),
            None if chars > MAX_PIN_CHARS => Err(Refusal::TooLong),
            None if self.pins.len() >= MAX_PINS || total > MAX_TOTAL_CHARS => Err(Refusal::Full),
            None => match secrets::find(rule).first() {
                Some((_, kind)) => Err(Refusal::Secret(kind)),
                None => {
                    self.pins.push(rule.to_owned());
                    Ok(self.pins.len())
                }
            },
        }
    }
}

impl Step<'_> {
    pub(super) fn pin(&mut self, rule: &str) {
        match self.session.add_pin(rule) {
            Ok(number) => {
                self.session.unpinned.retain(|unpinned| *unpinned != key(rule));
                // The command never reaches the model.
                self.session.pins_due = true;
                self.answer(words::pinned(number, rule));
            }
            Err(refusal) => self.answer(words::refused(&refusal)),
        }
    }

    pub(super) fn unpin(&mut self, choice: &str) {
        let index = choice.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
        let Some(index) = index.filter(|index| *index < self.session.pins.len()) else {
            return self.answer(words::no_such_pin(&self.session.pins));
        };
        let rule = self.session.pins.remove(index);
        self.session.unpinned.push(key(&rule));
        self.session.pins_due = true;
        self.answer(words::unpinned(&rule, &self.session.pins));
    }

    /// The handover's standing rules that could still become pins.
    pub(super) fn pin_candidates(&self) -> Vec<String> {
        let mut rules = self
            .session
            .handover
            .as_ref()
            .map(|handover| Claims::of(&handover.text).standing_rules())
            .unwrap_or_default();
        rules.retain(|rule| self.session.pin_number(rule).is_none() && !self.session.unpinned.contains(&key(rule)));
        rules
    }

    /// Pins those standing rules that are whole sentences of the user's. A refusal is named at the write alone.
    pub(super) fn adopt_pins(&mut self, name_refusals: bool) {
        let candidates = self.pin_candidates();
        if candidates.is_empty() {
            return;
        }
        for sentence in self.facts.history(self.session, &candidates).typed_sentences {
            match self.session.add_pin(&sentence) {
                Ok(number) => self.tell_user(words::adopted(number, &sentence)),
                Err(refusal) if name_refusals => self.tell_user(words::not_adopted(&sentence, &refusal)),
                Err(_) => {}
            }
        }
    }

    /// Whether the handover lists a rule that the user has unpinned.
    pub(super) fn lists_unpinned(&self, source: &Session, text: &str) -> bool {
        let is_unpinned =
            |rule: &String| [source, self.session].iter().any(|session| session.unpinned.contains(&key(rule)));
        Claims::of(text).standing_rules().iter().any(is_unpinned)
    }

    pub(super) fn inherit_pins(&mut self, source: &Session) {
        let wanted: Vec<_> = source.pins.iter().filter(|rule| !self.session.unpinned.contains(&key(rule))).collect();
        for rule in wanted {
            if let Err(refusal) = self.session.add_pin(rule) {
                self.tell_user(words::not_adopted(rule, &refusal));
            }
        }
        self.session.pins_due = false;
    }

    /// After a compaction or a change, at the first event that reaches the model.
    pub(super) fn restate_pins(&mut self) {
        if std::mem::take(&mut self.session.pins_due)
            && !(self.session.pins.is_empty() && self.session.unpinned.is_empty())
        {
            let list = [(frame::PINS, words::numbered(&self.session.pins))];
            self.out.reply.agent.extend(parts::frame(&words::restated(self.session.pins.is_empty()), &list, None));
        }
    }
}
