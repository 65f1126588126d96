//! How large the context is, and how large it may get.

mod budget;
mod meter;
pub mod overflow;
mod state;
pub mod wording;

pub use budget::*;
pub use state::Size;
