//! How many characters each part of a delivery may take, and which part gives way when a host's cap demands it.

use super::contents::Delivery;
use crate::rotation::chain::LESSON_CHARS;

#[derive(Clone, Copy)]
pub struct Room {
    pub skills: usize,
    pub plan: usize,
    pub words: usize,
    pub open_words: usize,
    pub lessons: usize,
    /// Without it, not even the names of skills and the answers to prompts are given.
    pub has_background: bool,
}

impl Room {
    /// The shares of the budget.
    pub fn of(delivery: &Delivery) -> Self {
        let budget = delivery.budget_chars;
        Self {
            skills: budget / 10,
            plan: budget / 10,
            words: delivery.words_limit,
            // A user who wants no words passed on gets none.
            open_words: if delivery.words_limit == 0 { 0 } else { budget / 5 },
            lessons: LESSON_CHARS.min(budget / 20),
            has_background: true,
        }
    }

    /// A little less room, or `None` if all that may be cut is gone. No part can use more than `total` characters.
    pub fn smaller(mut self, total: usize) -> Option<Self> {
        if self.skills > 0 {
            self.skills = shrunk(self.skills.min(total));
        } else if self.plan > 0 {
            self.plan = 0;
        } else if self.open_words > self.words {
            self.open_words = shrunk(self.open_words.min(total));
        } else if self.words > 0 {
            self.words = shrunk(self.words.min(total));
        } else if self.has_background {
            self.has_background = false;
            self.lessons = 0;
        } else {
            return None;
        }
        Some(self)
    }
}

/// A room that is too small to be of use is given up at once, since each try renders the whole delivery.
fn shrunk(chars: usize) -> usize {
    if chars < 500 { 0 } else { chars * 7 / 8 }
}
