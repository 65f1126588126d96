//! The core. It is pure: a session, an event, facts and settings go in, and a reply and effects come out. Nothing here
//! knows a file, a clock, an environment variable or a host's name.
//!
//! Some words have a fixed meaning here:
//! - The *guard* watches the context's size. Its *bands* are warn, force and hard.
//! - A *hold-back* keeps a turn going that the agent wanted to end.
//! - A *leg* is one context, and a *chain* is the legs that rotations link.
//! - A *swap* is a rotation in place: the host replaces the context in the middle of a turn, and the session goes on.
//! - A *shim* makes the swap: the mod, or the *extension*, which is rotate's JavaScript inside Copilot.
//! - The *mod* is rotate's JavaScript inside Claude Code. The *job* is a rotate process that types into tmux.
//! - A session is *in front* if it is the one that the user has open in its host process.
//!
//! Each layer uses only those before it: values and settings, `state/`, `messages/`, events, facts and outcomes,
//! `rules/`, and `decide.rs`.

#[macro_use]
mod owner;

mod actions;
mod budget;
mod carry_over;
mod decide;
mod event;
mod facts;
mod id;
mod log;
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
pub use id::{SessionId, find_by_prefix, find_handover, find_session, row_number};
pub use log::*;
pub use outcome::*;
pub use rules::*;
pub use settings::*;
pub use state::attempt::{ClearerReport, Order};
pub use state::session::Session;
pub use values::*;
