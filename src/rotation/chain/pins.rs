//! Pins: the user's standing rules, in their own words. No pin is ever dropped to make room for another.

use serde::{Deserialize, Serialize};

use crate::handover::{normalised, secrets};
use crate::text::digest;

/// The limits of typed pins. With them, their list fits the 10,000 UTF-16 units that Claude Code takes from one hook.
pub const MAX_PINS: usize = 20;
pub const MAX_PIN_CHARS: usize = 500;
pub const MAX_TOTAL_CHARS: usize = 4000;
/// The limit of one pinned message. There can be [`MAX_PINS`] of those too.
pub const MAX_MESSAGE_CHARS: usize = 4000;
/// A file may name only so many unpinned rules, since every event reads the record that holds them.
const MAX_UNPINNED_IN_FILE: usize = 200;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pins {
    pins: Vec<Pin>,
    /// Digests of what the user has unpinned in this chain. Only the user can pin that again.
    unpinned: Vec<String>,
    /// The agent has not seen the pins as they are now.
    agent_is_behind: bool,
    /// The agent was behind when the last swap was ordered.
    #[serde(default)]
    was_behind_at_swap: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// What followed `/rotate pin`, or a whole message of the user's.
    pub text: String,
    /// For a message: the part of it that the agent quoted as a rule.
    pub quote: Option<String>,
    /// It came with a handover file, so it is not in the user's own words.
    pub from_file: bool,
}

pub enum PinRefusal {
    Empty,
    TooLong,
    Full,
    Secret(&'static str),
    MessageTooLong,
    /// The pinned messages may have this many characters in all.
    MessagesFull(usize),
}

/// Rules that differ only in spacing or a final full stop are the same rule. A file's rule is never the user's, so a
/// file can neither stand in for one of their pins nor block one.
fn key(rule: &str, from_file: bool) -> String {
    digest(normalised(rule).as_bytes()) + if from_file { "-file" } else { "" }
}

impl Pin {
    fn key(&self) -> String {
        key(&self.text, self.from_file)
    }
}

impl Pins {
    /// No pins yet, but the rules that a file says were unpinned.
    pub fn unpinned_in_file<'a>(rules: impl Iterator<Item = &'a String>) -> Self {
        Self { unpinned: rules.take(MAX_UNPINNED_IN_FILE).map(|rule| key(rule, true)).collect(), ..Self::default() }
    }

    pub fn all(&self) -> &[Pin] {
        &self.pins
    }

    pub fn texts(&self) -> Vec<String> {
        self.pins.iter().map(|pin| pin.text.clone()).collect()
    }

    /// The rules that the user typed after `/rotate pin`. A pinned message is no rule by itself, since it may hold a task too.
    pub fn typed_rules(&self) -> Vec<String> {
        self.pins.iter().filter(|pin| !pin.from_file && pin.quote.is_none()).map(|pin| pin.text.clone()).collect()
    }

    pub fn was_unpinned(&self, rule: &str, from_file: bool) -> bool {
        !self.unpinned.is_empty() && self.unpinned.contains(&key(rule, from_file))
    }

    /// Whether a rule was unpinned as the user's or as a file's. A handover does not say whose it is.
    pub fn was_unpinned_anywhere(&self, rule: &str) -> bool {
        self.was_unpinned(rule, false) || self.was_unpinned(rule, true)
    }

    /// Returns the pin's number, counted from 1, also if it was pinned already. All pinned messages together may have
    /// `room` characters.
    pub fn add(&mut self, pin: Pin, room: usize) -> Result<usize, PinRefusal> {
        let chars = pin.text.chars().count();
        let is_message = pin.quote.is_some();
        if is_message && chars > MAX_MESSAGE_CHARS {
            return Err(PinRefusal::MessageTooLong);
        }
        let key = pin.key();
        if let Some(index) = self.pins.iter().position(|known| known.key() == key) {
            return Ok(index + 1);
        }
        if chars == 0 {
            return Err(PinRefusal::Empty);
        }
        let (count, total) = self.size(is_message);
        if is_message {
            if count >= MAX_PINS || total + chars > room {
                return Err(PinRefusal::MessagesFull(room));
            }
        } else if chars > MAX_PIN_CHARS {
            return Err(PinRefusal::TooLong);
        } else if count >= MAX_PINS || total + chars > MAX_TOTAL_CHARS {
            return Err(PinRefusal::Full);
        } else if let Some((_, kind)) = secrets::sure(&pin.text).first() {
            return Err(PinRefusal::Secret(kind));
        }
        self.pins.push(pin);
        Ok(self.pins.len())
    }

    /// Pins a whole message, so that no lead-in or "never" can be cut off from the rule that is quoted.
    pub fn add_message(&mut self, message: &str, quote: &str, room: usize) -> Result<usize, PinRefusal> {
        self.add(Pin { text: message.to_owned(), quote: Some(quote.to_owned()), from_file: false }, room)
    }

    /// How many pinned messages or typed pins there are, and their characters.
    fn size(&self, of_messages: bool) -> (usize, usize) {
        let pins = self.pins.iter().filter(|pin| pin.quote.is_some() == of_messages);
        pins.fold((0, 0), |(count, chars), pin| (count + 1, chars + pin.text.chars().count()))
    }

    /// `/rotate pin`. The command never reaches the model, so the agent has to be told later.
    pub fn pin_by_command(&mut self, rule: &str) -> Result<usize, PinRefusal> {
        let number = self.add(Pin { text: rule.to_owned(), quote: None, from_file: false }, 0)?;
        self.unpinned.retain(|unpinned| *unpinned != key(rule, false));
        self.agent_is_behind = true;
        Ok(number)
    }

    /// `/rotate unpin`. Returns the text that had this number.
    pub fn unpin(&mut self, number: usize) -> Option<String> {
        let pin = self.pins.remove(number.checked_sub(1).filter(|index| *index < self.pins.len())?);
        self.unpinned.extend(pin.quote.iter().chain([&pin.text]).map(|text| key(text, pin.from_file)));
        self.agent_is_behind = true;
        Some(pin.text)
    }

    /// At a rotation: adds the earlier session's pins after this session's own, word for word. What the user has
    /// unpinned here is left out. The delivery shows the agent all pins. Returns those that were refused.
    pub fn inherit<'a>(&mut self, earlier: &'a Self, room: usize) -> Vec<(&'a str, PinRefusal)> {
        self.agent_is_behind = false;
        // A smaller budget in this session drops nothing that was pinned.
        let room = room.max(earlier.size(true).1);
        let mut refused = Vec::new();
        for pin in &earlier.pins {
            if !self.was_unpinned(&pin.text, pin.from_file) {
                refused.extend(self.add(pin.clone(), room).err().map(|refusal| (pin.text.as_str(), refusal)));
            }
        }
        let is_news = |unpinned: &&String| {
            !self.unpinned.contains(unpinned) && self.pins.iter().all(|pin| pin.key() != **unpinned)
        };
        let news: Vec<_> = earlier.unpinned.iter().filter(is_news).cloned().collect();
        self.unpinned.extend(news);
        refused
    }

    pub fn are_due(&self) -> bool {
        self.agent_is_behind
    }

    pub fn make_due(&mut self) {
        self.agent_is_behind = true;
    }

    pub fn go_with_swap(&mut self) {
        self.was_behind_at_swap = std::mem::take(&mut self.agent_is_behind);
    }

    pub fn delivery_fell_through(&mut self) {
        self.agent_is_behind |= self.was_behind_at_swap;
    }

    pub fn were_delivered(&mut self) {
        self.agent_is_behind = false;
    }

    /// Whether the agent has to be shown the pins now. From here on it counts as shown.
    pub fn take_need_to_restate(&mut self) -> bool {
        std::mem::take(&mut self.agent_is_behind) && !(self.pins.is_empty() && self.unpinned.is_empty())
    }
}
