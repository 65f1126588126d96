//! The rules, one concern a file. They read the state freely, and change it only through its owners' methods.

mod appendix;
mod autopilot;
mod budget;
mod clearing;
mod commands;
mod delivery;
mod export;
mod freshness;
mod guard;
mod import;
mod lifecycle;
mod lineage;
mod method;
mod off;
mod outlook;
mod parts;
mod pins;
mod recovery;
mod reply;
mod resume;
mod retention;
mod step;
mod swap;
mod tools;
mod words;
mod writing;

pub use commands::{overview, status_text};
pub use export::export;
pub use freshness::reviewed;
pub use outlook::outlook;
pub use parts::{MAX_CHARS_CEILING, PARTS};
pub use recovery::reconstruction;
pub use reply::has_room_for_part;
pub use resume::resumable;
pub use retention::{expired_handovers, is_forgettable};
pub(super) use step::Step;
