//! The operating system: files, folders, processes, git and the clock. All that differs between systems
//! lives here.

pub mod child;
mod clock;
pub mod files;
pub mod folders;
pub mod git;
pub mod invocation;
pub mod line_reader;
pub mod lines;
pub mod locks;
#[cfg_attr(unix, path = "native/unix.rs")]
#[cfg_attr(windows, path = "native/windows.rs")]
mod native;
#[cfg_attr(unix, path = "owner/unix.rs")]
#[cfg_attr(windows, path = "owner/windows.rs")]
pub mod owner;
pub mod process;
pub mod shell;
pub mod terminal;
pub mod transfer;

pub use clock::{millis, now};
