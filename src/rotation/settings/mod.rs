//! The settings that the rules read, with their defaults, and the ways to clear that they choose among.

#[cfg(test)]
mod documents;
mod instructions;
mod kinds;
mod source;
mod table;

pub use instructions::Instructions;
pub(super) use kinds::Kind;
pub use source::Source;
pub use table::*;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClearWith {
    Auto,
    InPlace,
    Native,
    Keys,
    Respawn,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Method {
    InPlace,
    Native,
    Keys,
    Respawn,
}

impl Method {
    pub fn name(self) -> &'static str {
        ["in_place", "native", "keys", "respawn"][self as usize]
    }
}

/// The methods that a session's host and terminal offer.
#[derive(Clone, Copy, Default)]
pub struct AvailableMethods {
    pub in_place: bool,
    /// What the user can do to get `in_place`, if it is not offered.
    pub swap_remedy: Option<&'static str>,
    pub native: bool,
    pub keys: bool,
    pub respawn: bool,
}

/// The method that follows a handover which the guard asked for, as a status shows it.
#[derive(Clone, Debug, PartialEq)]
pub struct MethodInUse {
    /// `None` if rotate does not rotate by itself.
    pub method: Option<Method>,
    /// Why the method is not a better one, or what the user can do about that.
    pub remedy: Option<String>,
}

/// What the fresh session is asked to do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum AfterClear {
    Continue,
    Wait,
}

impl AfterClear {
    /// rotate types this into a terminal, and later knows it by these exact words, also in old transcripts.
    pub fn first_prompt(self) -> &'static str {
        match self {
            Self::Continue => "Continue from the handover.",
            Self::Wait => "Sum up the handover in a few lines, then wait for me.",
        }
    }
}
