//! The handover's format, its check, and the session history that it is compared with. Nothing here does any I/O.

mod check;
mod claims;
mod conversation;
mod export;
mod fault;
mod first_step;
mod guidance;
mod history;
pub mod lessons;
mod open_work;
mod outline;
mod reconstruction;
mod recovered;
mod reply;
pub mod secrets;
mod section;
mod step_one;
pub mod words;

pub use check::{Checked, check};
pub use claims::Claims;
pub use export::{Export, ExportedMessage, block_quote};
pub use fault::Fault;
pub use first_step::FirstStep;
pub use guidance::{Excerpt, Guidance, Subject};
pub use history::{Chronicle, History, is_rotates_own};
pub use open_work::{RunningWork, Todo};
pub use reconstruction::{Draft, without_users_words};
pub use recovered::RecoveredSession;
pub use reply::{has_most_sections, within_reply};
pub use section::Section;
pub use words::{MessageKind, UserMessage, normalised};

/// Where a project keeps its handovers. It is the same whatever the host, so that they can cross between hosts.
pub const FOLDER: &str = ".claude/rotation";
pub const FILE_PREFIX: &str = "handover-";

/// A file above this size is refused without being read.
pub const MAX_FILE_BYTES: u64 = 1_000_000;

/// Turns a saved file into the text that [`check`] takes.
pub fn decode(bytes: &[u8]) -> Result<String, Fault> {
    crate::text::decode(bytes).map_err(Fault::not_text)
}
