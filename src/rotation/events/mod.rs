//! What happens at each event. These files only call the rooms, in the right order.

mod compaction;
mod decide;
mod event;
mod lifecycle;
mod off;
mod prompt;
mod reply;
mod rotating;
pub mod to_user;
mod tools;

pub use decide::{Outcome, decide};
pub use event::{Event, Prompt};
pub use reply::has_room_for_part;
