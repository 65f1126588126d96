//! The terminal that standard output goes to.

/// The terminal's width. `None` if standard output is a pipe or a file.
pub fn columns() -> Option<usize> {
    rustix::termios::tcgetwinsize(std::io::stdout()).ok().map(|size| size.ws_col.into()).filter(|columns| *columns > 0)
}
