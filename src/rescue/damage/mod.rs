//! The terms in which each host's rules describe damage and its repair.

mod findings;
mod inspector;
mod raw_row;
pub mod shared_kinds;

pub use findings::{Findings, FoundDamage, Kind, Repairability};
pub use inspector::{Content, Cursor, Fate, FileChange, Inspector, Visitor};
pub use raw_row::{Object, RawRow, fingerprint, quoted};
