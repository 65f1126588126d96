//! What outlives a leg: the user's words, the pins, skills, the plan, lessons and the log.

mod adoption;
mod guidebook;
mod log_entry;
mod logging;
pub mod numbering;
mod pins;
mod state;
pub mod wording;
mod words;

pub use adoption::{NotPinned, adopt_pins};
pub use guidebook::{Guidebook, InForce, LESSON_CHARS, Lesson};
pub use log_entry::*;
pub use logging::{PresentLeg, handed_on};
pub use pins::*;
pub use state::Chain;
pub use words::*;
