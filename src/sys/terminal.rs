//! The terminal that output goes to.

use std::os::fd::AsFd;

/// The terminal's width. `None` if standard output is a pipe or a file.
pub fn columns() -> Option<usize> {
    columns_of(std::io::stdout())
}

pub fn columns_of(stream: impl AsFd) -> Option<usize> {
    rustix::termios::tcgetwinsize(stream).ok().map(|size| size.ws_col.into()).filter(|columns| *columns > 0)
}
