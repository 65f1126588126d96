//! The hosts. Each has a folder that turns its payloads, transcripts and commands into the terms of `rotation`.
//!
//! To add a host that warns and delivers:
//! 1. Make a folder here with a type that fills [`Host`] (`adapter.rs`). Its three supertraits may be filled with
//!    empty `impl` blocks at first, since each of their methods has a default.
//! 2. Add it to [`ALL`].
//! 3. Have the host's own hook configuration run `rotate hook NAME EVENT`, with the payload on standard input.

mod adapter;
mod call;
pub mod claude;
mod clearing;
pub mod copilot;
pub mod format;
pub mod history;
pub mod items;
pub mod referenced_files;
pub mod rewinds;
mod row_links;
pub mod setup;
pub mod spending;
pub mod transcript;
pub mod wire;
mod work_reader;
pub mod working_set;

pub use adapter::Host;
pub use call::{Call, Location};
use claude::Claude;
use copilot::Copilot;
pub use format::TranscriptFormat;
use setup::Setup;

pub const ALL: [&dyn Host; 2] = [&Claude, &Copilot];

/// `None` for a name in a record from a version that knows more hosts.
pub fn named(name: &str) -> Option<&'static dyn Host> {
    ALL.into_iter().find(|host| host.name() == name)
}

/// The hosts that `rotate install`, `uninstall` and `doctor` look after.
pub fn with_setup() -> impl Iterator<Item = &'static dyn Setup> {
    [&claude::setup::ClaudeSetup as &dyn Setup, &copilot::setup::CopilotSetup].into_iter()
}
