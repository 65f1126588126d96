//! Where a session stands between its start and its end, and who is there to see it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Attendance {
    Interactive,
    /// A program sends the prompts, as the Agent SDK and editors do. It may send `/clear`, but nothing says that it will.
    Driven,
    /// Print mode and background sessions: nobody reads along, and no `/clear` will follow.
    Unattended,
}

impl Attendance {
    pub fn of(is_attended: bool, is_driven: bool) -> Self {
        if is_attended {
            Self::Interactive
        } else if is_driven {
            Self::Driven
        } else {
            Self::Unattended
        }
    }

    /// Whether the session counts as the one in front in its terminal, so that the next one there takes its handover.
    pub fn passes_handover_on(self) -> bool {
        self != Self::Unattended
    }

    /// Whether a new session takes the handover of the one before it, or is told of a handover that waits.
    pub fn looks_for_handover(self, follows_clear: bool) -> bool {
        self == Self::Interactive || (self == Self::Driven && follows_clear)
    }

    /// Whether rotate may have the agent end its turn. It never ends a run that nothing would start again.
    pub fn may_interrupt(self) -> bool {
        self == Self::Interactive
    }

    pub fn may_clear(self) -> bool {
        self == Self::Interactive
    }

    /// Whether `after_clear: wait` holds.
    pub fn may_wait(self) -> bool {
        self == Self::Interactive
    }

    /// Whether `/rotate resume` offers to rebuild the session after its host has died, or after a clear.
    pub fn is_offered_for_recovery(self) -> bool {
        self == Self::Interactive
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lifecycle {
    /// rotate has worked out whether this is a fresh launch, a session after a clear, or a resumed one.
    opened: bool,
    /// The host has reported the end. A resume undoes that.
    ended: bool,
    /// Another session has taken over the work, and the user has not typed here since.
    replaced: bool,
    /// The user has typed `/rotate release`.
    released: bool,
    /// The user has typed `/rotate off`.
    off: bool,
    warnings: GivenWarnings,
}

/// Warnings that the user gets only once in a session.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct GivenWarnings {
    /// A digest of the faults in the settings that were last named.
    pub settings: Option<String>,
    pub slow_transcript: bool,
}

impl Lifecycle {
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub fn is_replaced(&self) -> bool {
        self.replaced
    }

    pub fn is_released(&self) -> bool {
        self.released
    }

    pub fn is_off(&self) -> bool {
        self.off
    }

    pub fn warnings(&self) -> &GivenWarnings {
        &self.warnings
    }

    /// Notes a start or a prompt. Returns true for the session's first.
    pub fn open(&mut self) -> bool {
        self.ended = false;
        !std::mem::replace(&mut self.opened, true)
    }

    pub fn end(&mut self) {
        self.ended = true;
    }

    pub fn replace(&mut self) {
        self.replaced = true;
    }

    pub fn user_typed(&mut self) {
        self.replaced = false;
    }

    pub fn release(&mut self) {
        self.released = true;
    }

    pub fn turn_off(&mut self) {
        self.off = true;
    }

    /// Ends `/rotate off`. A release still holds after this.
    pub fn end_silence(&mut self) {
        self.off = false;
    }

    pub fn turn_on(&mut self) {
        self.off = false;
        self.released = false;
    }

    /// Returns whether the faults differ from those that were last named.
    pub fn note_settings_faults(&mut self, digest: Option<String>) -> bool {
        std::mem::replace(&mut self.warnings.settings, digest) != self.warnings.settings
    }

    /// Returns true the first time.
    pub fn note_slow_transcript(&mut self) -> bool {
        !std::mem::replace(&mut self.warnings.slow_transcript, true)
    }
}
