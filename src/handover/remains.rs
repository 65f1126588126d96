//! All that a session left on disk, in terms that fit every host. Nothing in it is redacted yet.

use std::collections::VecDeque;
use std::path::PathBuf;

use super::History;
use super::history::keep_latest;

const TURNS: usize = 15;
const FAILED_COMMANDS: usize = 10;

#[derive(Clone, Default)]
pub struct Remains {
    pub history: History,
    pub conversation: Conversation,
    pub plan: Option<String>,
    /// The host's own summaries, newest first, each with its name.
    pub summaries: Vec<(String, String)>,
    /// Files that the agent keeps in the session's folder.
    pub kept_files: Vec<PathBuf>,
    /// Tables that the agent made, besides its todos.
    pub tables: Vec<String>,
    pub mode: Option<&'static str>,
    pub objective: Option<String>,
    pub schedules: Vec<String>,
    /// What could not be read, one sentence each.
    pub gaps: Vec<String>,
}

/// The end of the exchange, which only a recovery needs.
#[derive(Clone, Default)]
pub struct Conversation {
    /// Oldest first.
    pub turns: VecDeque<Turn>,
    /// Those that did not pass on a later run, oldest first.
    pub failed_commands: VecDeque<String>,
    /// Of the newest compaction.
    pub summary: Option<String>,
}

#[derive(Clone, Default)]
pub struct Turn {
    /// Empty where the user typed none, as after a rotation.
    pub prompt: String,
    /// The agent's last words in the turn.
    pub reply: String,
}

impl Conversation {
    pub fn asked(&mut self, prompt: String) {
        keep_latest(&mut self.turns, Turn { prompt, reply: String::new() }, TURNS);
    }

    pub fn replied(&mut self, reply: String) {
        match self.turns.back_mut() {
            _ if reply.trim().is_empty() => {}
            Some(turn) => turn.reply = reply,
            None => self.turns.push_back(Turn { prompt: String::new(), reply }),
        }
    }

    pub fn ran(&mut self, command: &str, succeeded: bool) {
        self.failed_commands.retain(|failed| failed != command);
        if !succeeded {
            keep_latest(&mut self.failed_commands, command.to_owned(), FAILED_COMMANDS);
        }
    }
}
