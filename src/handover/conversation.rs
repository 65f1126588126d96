//! The last turns of a session, which only a recovery needs.

use std::collections::VecDeque;

const TURNS: usize = 15;
const FAILED_COMMANDS: usize = 10;

#[derive(Clone, Default)]
pub struct Conversation {
    /// Oldest first.
    pub turns: VecDeque<Turn>,
    /// The commands that failed and did not pass on a later run, oldest first.
    pub failed_commands: VecDeque<String>,
    /// The summary from the newest compaction.
    pub summary: Option<String>,
}

#[derive(Clone, Default)]
pub struct Turn {
    /// Empty if the user typed no prompt, as in the first turn after a rotation.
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

pub(super) fn keep_latest<T>(queue: &mut VecDeque<T>, item: T, most: usize) {
    queue.push_back(item);
    queue.drain(..queue.len().saturating_sub(most));
}
