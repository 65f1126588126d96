//! tmux: looking at the session's own pane, and sending keys to it.

mod pane;
mod screen;

pub use pane::{Look, Pane};
pub use screen::{InputBox, Screen};
