//! The operating system: files, folders, processes, git and the clock. All that is Unix-only lives here.

pub mod child;
pub mod files;
pub mod folders;
pub mod git;
pub mod invocation;
pub mod line_reader;
pub mod lines;
pub mod locks;
pub mod owner;
pub mod process;
pub mod terminal;
pub mod transfer;

use std::time::{SystemTime, UNIX_EPOCH};

/// Milliseconds since the Unix epoch.
pub fn millis(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_millis() as i64)
}

pub fn now() -> i64 {
    millis(SystemTime::now())
}
