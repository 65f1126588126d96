//! The settings that decide whether Copilot loads extensions, and what to tell the user about them.

use serde_json::Value;

use super::paths;
use crate::host::setup::read_config;

pub const FLAG: &str = "enabledFeatureFlags.EXTENSIONS";

pub const NEEDS_FLAG: &str = "To rotate in place, run this and restart Copilot:\n\
                              copilot config enabledFeatureFlags.EXTENSIONS true\n\
                              A trusted repository's .github/extensions then run unasked too.";
pub const NEEDS_MODE: &str = "To rotate in place, run this and restart Copilot:\n\
                              copilot config --rm extensions.mode\n\
                              A repository's own .github/extensions can then run unasked too.";

pub const OFFER: &str = "rotate needs Copilot's extensions to replace the context in the middle of a turn. Without them it \
                         has to end the turn and type /clear, which it can do only in tmux. Elsewhere the work waits \
                         until you type /clear, and a run with -p is never rotated. With them, a repository that you \
                         have trusted can run its own .github/extensions unasked too.";
pub const LOCAL_MARKETPLACE_HARM: &str = "comes from a marketplace in a local folder. That makes Copilot run any \
                                          repository's .github/extensions before it asks whether you trust that repository";

#[derive(Clone, Copy, PartialEq)]
pub enum Extensions {
    On,
    /// Extensions load only in a terminal, and only beside a plugin from a marketplace in a local folder.
    Unset,
    /// Extensions load as with `Unset`, but the user has chosen that.
    FlagOff,
    /// No extension loads at all.
    Disabled,
}

impl Extensions {
    pub fn now() -> Self {
        let settings = own_file("settings.json");
        let named = std::env::var("COPILOT_CLI_ENABLED_FEATURE_FLAGS").unwrap_or_default();
        match settings["enabledFeatureFlags"]["EXTENSIONS"].as_bool() {
            _ if settings["extensions"]["mode"] == "disabled" => Self::Disabled,
            Some(true) => Self::On,
            Some(false) => Self::FlagOff,
            None if settings["experimental"] == true || named.split(',').any(|flag| flag == "EXTENSIONS") => Self::On,
            None => Self::Unset,
        }
    }
}

/// Reads a JSON file in Copilot's own folder.
pub fn own_file(name: &str) -> Value {
    paths::root().map(|root| read_config(&root.join(name))).unwrap_or_default()
}
