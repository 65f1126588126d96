//! The ways to rotate, which the settings choose among.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ClearWith {
    Auto,
    InPlace,
    Native,
    Keys,
    Respawn,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    InPlace,
    Native,
    Keys,
    Respawn,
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

/// What the fresh context is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AfterRotation {
    Continue,
    Wait,
}

impl AfterRotation {
    /// rotate types this into a terminal, and later knows it by these exact words, also in old transcripts.
    pub fn first_prompt(self) -> &'static str {
        match self {
            Self::Continue => "Continue from the handover.",
            Self::Wait => "Sum up the handover in a few lines, then wait for me.",
        }
    }
}
