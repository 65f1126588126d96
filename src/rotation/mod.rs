//! The core. It is pure: a session, an event, facts and settings go in, and a reply and effects come out. Nothing here
//! knows a file, a clock, an environment variable or a host's name.
//!
//! Each layer uses only those before it: values and settings, `state/`, `messages/`, events, facts and outcomes, `rules/`,
//! and `decide.rs`.

mod budget;
mod carry_over;
mod decide;
mod event;
mod facts;
mod id;
pub mod messages;
mod outcome;
mod rules;
mod settings;
pub mod state;
mod values;

pub use budget::*;
pub use carry_over::*;
pub use decide::decide;
pub use event::*;
pub use facts::*;
pub use id::{SessionId, find_by_prefix};
pub use outcome::*;
pub use rules::*;
pub use settings::*;
pub use state::attempt::{ClearerReport, Order};
pub use state::session::Session;
pub use values::*;
