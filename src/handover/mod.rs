//! The handover's format. Pure: text in, findings out.

mod check;
mod fault;
mod outline;
mod reply;
mod section;

pub use check::{Checked, check};
pub use fault::Fault;
pub use reply::{has_most_sections, within_reply};
pub use section::Section;

/// A file above this size is refused without being read.
pub const MAX_FILE_BYTES: u64 = 1_000_000;

/// Turns a saved file into the text that [`check`] takes.
pub fn decode(bytes: &[u8]) -> Result<String, Fault> {
    crate::text::decode(bytes).map_err(Fault::not_text)
}
