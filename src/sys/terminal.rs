//! The terminal that output goes to.

use super::native::Stream;

/// The terminal's width. `None` if standard output is a pipe or a file.
pub fn columns() -> Option<usize> {
    columns_of(std::io::stdout())
}

pub fn columns_of(stream: impl Stream) -> Option<usize> {
    terminal_size::terminal_size_of(stream).map(|(width, _)| width.0.into())
}
