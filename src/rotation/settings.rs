//! The settings that the rules read, with their defaults, and the ways to clear that they choose among.

pub const DEFAULT_BUDGET_TOKENS: u64 = 400_000;

#[derive(Debug)]
pub struct Settings {
    pub enabled: bool,
    /// `None` until the user sets it: a chosen budget is enforced even where the window is unknown.
    pub budget_tokens: Option<u64>,
    pub warn_percent: u64,
    pub force_percent: u64,
    pub hard_percent: u64,
    pub min_work_tokens: u64,
    pub max_denials: u64,
    pub archive_keep: usize,
    pub max_chars: usize,
    pub words_chars: usize,
    pub auto_clear: bool,
    pub clear_with: ClearWith,
    pub after_clear: AfterClear,
    pub max_rotations: u64,
    /// How long an attempt to clear waits for running work, in milliseconds.
    pub clear_patience: i64,
    /// What was wrong with the sources, one sentence each.
    pub faults: Vec<String>,
}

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

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            budget_tokens: None,
            warn_percent: 65,
            force_percent: 80,
            hard_percent: 90,
            min_work_tokens: 20_000,
            max_denials: 3,
            archive_keep: 50,
            max_chars: 8000,
            words_chars: 24_000,
            auto_clear: true,
            clear_with: ClearWith::Auto,
            after_clear: AfterClear::Continue,
            max_rotations: 25,
            clear_patience: 60_000,
            faults: Vec::new(),
        }
    }
}
