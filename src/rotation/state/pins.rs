//! Pins: the user's standing rules, in their own words. No pin is ever dropped to make room for another.

use crate::handover::{normalised, secrets};
use crate::text::digest;

/// With these limits, the list of pins always fits the 10,000 UTF-16 units that Claude Code takes from one hook.
pub const MAX_PINS: usize = 20;
pub const MAX_PIN_CHARS: usize = 500;
pub const MAX_TOTAL_CHARS: usize = 4000;

owner! {
    #[derive(Clone, Debug, Default, PartialEq)]
    pub struct Pins {
        rules: Vec<String>,
        /// Digests of the rules that the user has unpinned in this session. Only the user can pin those again here.
        unpinned: Vec<String>,
        /// The agent has not seen the pins as they are now.
        agent_is_behind: bool,
    }
}

pub enum PinRefusal {
    Empty,
    TooLong,
    Full,
    Secret(&'static str),
}

/// Rules that differ only in spacing or a final full stop are the same rule.
fn key(rule: &str) -> String {
    digest(normalised(rule).as_bytes())
}

impl Pins {
    pub fn rules(&self) -> &[String] {
        &self.rules
    }

    pub fn was_unpinned(&self, rule: &str) -> bool {
        self.unpinned.contains(&key(rule))
    }

    /// Pins are numbered from 1.
    pub fn number_of(&self, rule: &str) -> Option<usize> {
        self.rules.iter().position(|pin| key(pin) == key(rule)).map(|index| index + 1)
    }

    /// Returns the pin's number, also if the rule was pinned already.
    pub fn add(&mut self, rule: &str) -> Result<usize, PinRefusal> {
        let chars = rule.chars().count();
        let total = chars + self.rules.iter().map(|pin| pin.chars().count()).sum::<usize>();
        match self.number_of(rule) {
            Some(number) => return Ok(number),
            None if chars == 0 => return Err(PinRefusal::Empty),
            None if chars > MAX_PIN_CHARS => return Err(PinRefusal::TooLong),
            None if self.rules.len() >= MAX_PINS || total > MAX_TOTAL_CHARS => return Err(PinRefusal::Full),
            None => {}
        }
        if let Some((_, kind)) = secrets::find(rule).first() {
            return Err(PinRefusal::Secret(kind));
        }
        self.rules.push(rule.to_owned());
        Ok(self.rules.len())
    }

    /// `/rotate pin`. The command never reaches the model, so the agent has to be told later.
    pub fn pin_by_command(&mut self, rule: &str) -> Result<usize, PinRefusal> {
        let number = self.add(rule)?;
        self.unpinned.retain(|unpinned| *unpinned != key(rule));
        self.agent_is_behind = true;
        Ok(number)
    }

    /// `/rotate unpin`. Returns the rule that had this number.
    pub fn unpin(&mut self, number: usize) -> Option<String> {
        let rule = self.rules.remove(number.checked_sub(1).filter(|index| *index < self.rules.len())?);
        self.unpinned.push(key(&rule));
        self.agent_is_behind = true;
        Some(rule)
    }

    /// At a rotation: adds the earlier session's pins after this session's own, word for word. A rule that the user has
    /// unpinned here is left out. The delivery shows the agent all pins. Returns the rules that were refused.
    pub fn inherit<'a>(&mut self, earlier: &'a Self) -> Vec<(&'a str, PinRefusal)> {
        self.agent_is_behind = false;
        let wanted: Vec<_> = earlier.rules.iter().filter(|rule| !self.was_unpinned(rule)).collect();
        wanted.into_iter().filter_map(|rule| Some((rule.as_str(), self.add(rule).err()?))).collect()
    }

    pub fn came_with_swap(&mut self) {
        self.agent_is_behind = false;
    }

    /// The host's summary may have lost the pins.
    pub fn context_was_compacted(&mut self) {
        self.agent_is_behind = true;
    }

    /// Whether the agent has to be shown the pins now. From here on it counts as shown.
    pub fn take_need_to_restate(&mut self) -> bool {
        std::mem::take(&mut self.agent_is_behind) && !(self.rules.is_empty() && self.unpinned.is_empty())
    }
}
