//! The last turns of a session, which only a recovery needs.

use std::collections::VecDeque;

use super::{MessageKind, UserMessage};
use crate::text::excerpt;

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
    began: Option<i64>,
    has_ended: bool,
}

impl Conversation {
    pub fn asked(&mut self, message: &UserMessage) {
        let prompt = match &message.kind {
            MessageKind::Dialog(call) => format!("(in the dialog for: {}) {}", excerpt(call, 100), message.text),
            MessageKind::Answer(question) => format!("(asked: {}) {}", excerpt(question, 100), message.text),
            MessageKind::Goal => format!("(set as the goal) {}", message.text),
            MessageKind::Prompt | MessageKind::MidTurn => message.text.clone(),
        };
        let mut place = self.turns.len();
        // Words from a subagent's dialog are read last, whenever they were typed.
        if matches!(message.kind, MessageKind::Dialog(_)) && message.at.is_some() {
            place = self.turns.iter().position(|turn| turn.began > message.at).unwrap_or(place);
        }
        self.turns.insert(place, Turn { prompt, began: message.at, ..Turn::default() });
        self.turns.drain(..self.turns.len().saturating_sub(TURNS));
    }

    /// The answer to a prompt stays. Of all that the agent says after it, as to a schedule, only the last is kept.
    pub fn replied(&mut self, reply: String, ends_turn: bool) {
        match self.turns.back_mut() {
            _ if reply.trim().is_empty() => {}
            Some(turn) if !turn.has_ended || turn.prompt.is_empty() => {
                turn.reply = reply;
                turn.has_ended = ends_turn;
            }
            _ => keep_latest(&mut self.turns, Turn { reply, ..Turn::default() }, TURNS),
        }
    }

    pub fn turn_goes_on(&mut self) {
        if let Some(turn) = self.turns.back_mut() {
            turn.has_ended = false;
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
