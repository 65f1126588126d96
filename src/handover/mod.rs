//! The handover's format, and what it is held against. Pure: text in, findings out.

mod check;
mod claims;
mod conversation;
mod draft;
mod fault;
mod history;
mod outline;
mod recovered;
mod reply;
pub mod secrets;
mod section;
mod sentences;

pub use check::{Checked, FirstStep, check};
pub use claims::Claims;
pub use draft::{Draft, quoted};
pub use fault::Fault;
pub use history::{Chronicle, History};
pub use recovered::RecoveredSession;
pub use reply::{has_most_sections, within_reply};
pub use section::Section;
pub use sentences::normalised;

/// Where a project keeps its handovers. It is the same whatever the host, so that they can cross between hosts.
pub const FOLDER: &str = ".claude/rotation";
pub const FILE_PREFIX: &str = "handover-";

/// A file above this size is refused without being read.
pub const MAX_FILE_BYTES: u64 = 1_000_000;

/// Turns a saved file into the text that [`check`] takes.
pub fn decode(bytes: &[u8]) -> Result<String, Fault> {
    crate::text::decode(bytes).map_err(Fault::not_text)
}
