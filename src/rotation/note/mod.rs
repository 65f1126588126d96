//! This leg's handover: asked for, written, checked, ready, outdated.

mod files;
mod freshness;
mod handover;
mod request;
mod state;
pub mod to_agent;
pub mod to_user;
pub mod warnings;

pub use files::{left_out, other_worktree_in_use};
pub use freshness::{FileChange, take_late_edit};
pub use handover::{Content, Handover, HandoverState, KnownFile};
pub use request::AskedBy;
pub use state::Note;
pub use to_agent::Destination;
