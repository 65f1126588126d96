//! The core. It is pure: a session, an event, facts and settings go in, and a reply and effects come out. Nothing here
//! reads a file, a clock or an environment variable.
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
//! Each feature is a room, with its state, rules and wording. A room imports only those before it in this order:
//! `settings`, `base`, `size`, `note`, `chain`, `work`, `delivery`, `switch`, `guard`, `records`, `takeover`, `commands`,
//! `events`. `wording.txt` shows every sentence that they say, and the tests read their texts there.

pub mod base;
pub mod chain;
pub mod commands;
pub mod delivery;
pub mod events;
pub mod guard;
pub mod note;
mod records;
mod settings;
pub mod size;
pub mod switch;
pub mod takeover;
#[cfg(test)]
mod wording;
mod work;

pub use crate::handover::Todo;
pub use base::*;
pub use commands::Command;
pub use delivery::{PARTS, Parcel};
pub use events::{Event, Outcome, Prompt, decide};
pub use records::{Record, RecordFacts, Records, Stored};
pub use settings::*;
pub use switch::{ClearerReport, SwapReport};
