//! Notices that the size cannot be read, which would otherwise silence the guard without a word.

use serde::{Deserialize, Serialize};

use super::words::user;
use super::{Effect, Step};

/// One call without a size is usual, since hosts write their transcripts late.
const CALLS_BEFORE_TELLING: u8 = 5;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Meter {
    #[default]
    Working,
    /// This many tool calls and turns in a row have had no size.
    Missing(u8),
    /// The user has been told this cause.
    Blind(String),
}

impl Step<'_> {
    /// For an event that follows a model call, and finds no size.
    pub(super) fn miss_size(&mut self) {
        self.session.meter = match self.session.meter {
            Meter::Blind(_) => return,
            Meter::Working => Meter::Missing(1),
            Meter::Missing(calls) if calls + 1 < CALLS_BEFORE_TELLING => Meter::Missing(calls + 1),
            Meter::Missing(_) => self.facts.why_no_size(self.session).map_or(Meter::Working, Meter::Blind),
        };
        if let Meter::Blind(cause) = &self.session.meter {
            let line = user::blind(cause);
            self.tell_user(&line);
            self.out.effects.push(Effect::Log(format!("session {}: {line}", self.session.id.short())));
        }
    }
}
