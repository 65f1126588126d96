//! The part of a `/rotate` command that needs files or other programs. The rules decide that it may be done, and the
//! shell's own command then does it.

use std::fmt;
use std::path::PathBuf;

#[derive(Debug)]
pub struct Errand {
    /// Where the user would stand in a shell.
    pub folder: PathBuf,
    pub task: Task,
}

#[derive(Debug)]
pub enum Task {
    /// It holds the words that follow `/rotate config`.
    Config(String),
    Doctor,
    Uninstall,
    /// It holds the time as the user typed it.
    LogSince(String),
    /// Write a new file, and give this answer if that succeeds.
    Export {
        file: PathBuf,
        text: String,
        answer: String,
    },
}

/// Where the user reads a text. It prints as the first word of a command there.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    Shell,
    Host,
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Shell => "rotate",
            Self::Host => "/rotate",
        })
    }
}
