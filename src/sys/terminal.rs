//! The terminal that standard output goes to.

/// Its width; `None` for a pipe or a file.
pub fn columns() -> Option<usize> {
    rustix::termios::tcgetwinsize(std::io::stdout()).ok().map(|size| size.ws_col.into()).filter(|columns| *columns > 0)
}
