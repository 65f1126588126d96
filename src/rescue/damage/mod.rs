//! The terms in which each host's rules describe damage and its repair.

mod findings;
mod inspector;
mod raw_row;
pub mod shared_kinds;

pub use findings::{Finding, Findings, Kind, Repairability};
pub use inspector::{Content, Fate, FileChange, Inspector, Place, Visitor};
pub use raw_row::{Object, Record, fingerprint, quoted};
