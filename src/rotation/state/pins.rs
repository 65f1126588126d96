//! Pins: the user's standing rules, in their own words. No pin is ever dropped to make room for another.

use crate::handover::{normalised, secrets};
use crate::text::digest;

/// For typed pins. With these limits, their list fits the 10,000 UTF-16 units that Claude Code takes from one hook.
pub const MAX_PINS: usize = 20;
pub const MAX_PIN_CHARS: usize = 500;
pub const MAX_TOTAL_CHARS: usize = 4000;
/// For a pinned message. There can be [`MAX_PINS`] of those too.
pub const MAX_MESSAGE_CHARS: usize = 4000;

owner! {
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Pins {
        pins: Vec<Pin>,
        /// Digests of what the user has unpinned in this chain. Only the user can pin that again.
        unpinned: Vec<String>,
        /// The agent has not seen the pins as they are now.
        agent_is_behind: bool,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    /// What followed `/rotate pin`, or a whole message of the user's.
    pub text: String,
    /// For a message: the part of it that the agent quoted as a rule.
    pub quote: Option<String>,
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

/// Rules that differ only in spacing or a final full stop are the same rule.
fn key(rule: &str) -> String {
    digest(normalised(rule).as_bytes())
}

impl Pins {
    pub fn all(&self) -> &[Pin] {
        &self.pins
    }

    pub fn rules(&self) -> Vec<String> {
        self.pins.iter().map(|pin| pin.text.clone()).collect()
    }

    pub fn was_unpinned(&self, rule: &str) -> bool {
        !self.unpinned.is_empty() && self.unpinned.contains(&key(rule))
    }

    /// Pins are numbered from 1.
    pub fn number_of(&self, rule: &str) -> Option<usize> {
        let wanted = key(rule);
        self.pins.iter().position(|pin| key(&pin.text) == wanted).map(|index| index + 1)
    }

    /// Returns the pin's number, also if the rule was pinned already.
    pub fn add(&mut self, rule: &str) -> Result<usize, PinRefusal> {
        let (chars, (count, total)) = (rule.chars().count(), self.size(false));
        match self.number_of(rule) {
            Some(number) => return Ok(number),
            None if chars == 0 => return Err(PinRefusal::Empty),
            None if chars > MAX_PIN_CHARS => return Err(PinRefusal::TooLong),
            None if count >= MAX_PINS || total + chars > MAX_TOTAL_CHARS => return Err(PinRefusal::Full),
            None => {}
        }
        if let Some((_, kind)) = secrets::sure(rule).first() {
            return Err(PinRefusal::Secret(kind));
        }
        self.pins.push(Pin { text: rule.to_owned(), quote: None });
        Ok(self.pins.len())
    }

    /// Pins a whole message, so that no lead-in or "never" can be cut off from the rule that is quoted. `room` is for
    /// all pinned messages together.
    pub fn add_message(&mut self, message: &str, quote: &str, room: usize) -> Result<usize, PinRefusal> {
        let (chars, (count, total)) = (message.chars().count(), self.size(true));
        if chars > MAX_MESSAGE_CHARS {
            return Err(PinRefusal::MessageTooLong);
        }
        if let Some(number) = self.number_of(message) {
            return Ok(number);
        }
        if count >= MAX_PINS || total + chars > room {
            return Err(PinRefusal::MessagesFull(room));
        }
        self.pins.push(Pin { text: message.to_owned(), quote: Some(quote.to_owned()) });
        Ok(self.pins.len())
    }

    /// How many pinned messages or typed pins there are, and their characters.
    fn size(&self, of_messages: bool) -> (usize, usize) {
        let pins = self.pins.iter().filter(|pin| pin.quote.is_some() == of_messages);
        pins.fold((0, 0), |(count, chars), pin| (count + 1, chars + pin.text.chars().count()))
    }

    /// `/rotate pin`. The command never reaches the model, so the agent has to be told later.
    pub fn pin_by_command(&mut self, rule: &str) -> Result<usize, PinRefusal> {
        let number = self.add(rule)?;
        self.unpinned.retain(|unpinned| *unpinned != key(rule));
        self.agent_is_behind = true;
        Ok(number)
    }

    /// `/rotate unpin`. Returns the text that had this number.
    pub fn unpin(&mut self, number: usize) -> Option<String> {
        let pin = self.pins.remove(number.checked_sub(1).filter(|index| *index < self.pins.len())?);
        self.unpinned.extend(pin.quote.iter().chain([&pin.text]).map(|text| key(text)));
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
            let added = match &pin.quote {
                _ if self.was_unpinned(&pin.text) => continue,
                Some(quote) => self.add_message(&pin.text, quote, room),
                None => self.add(&pin.text),
            };
            refused.extend(added.err().map(|refusal| (pin.text.as_str(), refusal)));
        }
        let is_news = |unpinned: &&String| {
            !self.unpinned.contains(unpinned) && self.pins.iter().all(|pin| key(&pin.text) != **unpinned)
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

    pub fn were_delivered(&mut self) {
        self.agent_is_behind = false;
    }

    /// Whether the agent has to be shown the pins now. From here on it counts as shown.
    pub fn take_need_to_restate(&mut self) -> bool {
        std::mem::take(&mut self.agent_is_behind) && !(self.pins.is_empty() && self.unpinned.is_empty())
    }
}
