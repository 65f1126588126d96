//! What rotate remembers. Each piece has one owner type, whose fields only its own methods change.
//!
//! The owners know nothing of each other, and the rules in `rules/` combine them.

pub mod attempt;
pub mod budget;
pub mod guard;
pub mod handover;
pub mod inbox;
pub mod lifecycle;
pub mod lineage;
pub mod meter;
pub mod origin;
pub mod pins;
pub mod request;
pub mod session;
pub mod streak;
pub mod words;
