//! The settings that decide whether Copilot loads extensions, and what to tell the user about them.

use super::setup::own_file;

pub const FLAG: &str = "enabledFeatureFlags.EXTENSIONS";

pub const NEEDS_FLAG: &str = "To rotate in place, run this and restart Copilot:\n\
                              copilot config enabledFeatureFlags.EXTENSIONS true\n\
                              A trusted repository's .github/extensions then run unasked too.";
pub const NEEDS_MODE: &str = "To rotate in place, run this and restart Copilot:\n\
                              copilot config --rm extensions.mode\n\
                              A repository's own .github/extensions can then run unasked too.";

pub const OFFER: &str = "With Copilot's extensions on, rotate replaces the context in the middle of a turn, also with -p. \
                         A repository that you have trusted can then run its own .github/extensions unasked too.";
pub const LOCAL_FOLDER_RISK: &str = "While a plugin from a local folder is installed, as rotate now is, Copilot runs any \
                                     repository's .github/extensions as it starts, even before you trust that repository. \
                                     To avoid that, install rotate from its git URL instead, or run \
                                     `copilot config extensions.mode disabled`, which also ends rotation in place.";

#[derive(Clone, Copy, PartialEq)]
pub enum Extensions {
    On,
    /// They load only in a terminal, and only beside a plugin from a local folder.
    Unset,
    /// The same, but the user has chosen it.
    FlagOff,
    /// None loads at all.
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
