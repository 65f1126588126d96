//! A summary of a session's transcript, in the same form for every host. It holds the user's messages whole. The size
//! of all else is bounded, however long the transcript is.

use std::collections::{BTreeMap, VecDeque};
use std::path::PathBuf;

use super::conversation::{Conversation, keep_latest};
use super::secrets::{clip, redact};
use super::{FILE_PREFIX, MessageKind, UserMessage};

const LATEST_COMMANDS: usize = 3;
const MAX_EDITS: usize = 5000;
/// For the question or the call that a message answers.
const OCCASION_CHARS: usize = 600;

/// Every text here is redacted.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Oldest first. Each is marked as open, since that depends on when the handover was written.
    pub messages: Vec<UserMessage>,
    /// The times at which the agent ended a turn with an answer.
    pub answers: Vec<i64>,
    /// The edited files, in the order of their last change.
    pub edits: Vec<PathBuf>,
    /// The last shell commands, oldest first, each with whether it succeeded.
    pub latest_commands: Vec<(String, bool)>,
    pub todos: Vec<String>,
    pub plan: Option<PathBuf>,
    pub running: Vec<String>,
    /// Why the transcript was not read to its end, if it was not.
    pub gap: Option<&'static str>,
}

/// Builds a [`History`] while a transcript is read once from start to end.
#[derive(Default)]
pub struct Chronicle {
    pub history: History,
    commands: VecDeque<(String, bool)>,
    edits: BTreeMap<PathBuf, usize>,
    edit_count: usize,
    pub running: BTreeMap<String, String>,
    /// Kept only for a recovery.
    pub conversation: Option<Conversation>,
}

impl Chronicle {
    pub fn for_recovery() -> Self {
        Self { conversation: Some(Conversation::default()), ..Self::default() }
    }

    pub fn typed(&mut self, kind: MessageKind, text: &str, at: Option<i64>) {
        let text = redact(text);
        if let Some(conversation) = &mut self.conversation {
            conversation.asked(text.clone());
        }
        let kind = match kind {
            MessageKind::Dialog(call) => MessageKind::Dialog(clip(&call, OCCASION_CHARS)),
            MessageKind::Answer(question) => MessageKind::Answer(clip(&question, OCCASION_CHARS)),
            other => other,
        };
        self.history.messages.push(UserMessage { kind, text, at, is_open: true });
    }

    /// The agent has ended a turn with this reply. A handover is no answer.
    pub fn turn_ended(&mut self, reply: &str, at: Option<i64>) {
        if super::within_reply(reply).is_none() {
            self.history.answers.extend(at);
        }
    }

    pub fn edited(&mut self, path: PathBuf) {
        self.edit_count += 1;
        if self.edits.len() < MAX_EDITS || self.edits.contains_key(&path) {
            self.edits.insert(path, self.edit_count);
        }
    }

    pub fn ran(&mut self, command: String, succeeded: bool) {
        if is_rotates_own(&command) {
            return;
        }
        if let Some(conversation) = &mut self.conversation {
            conversation.ran(&command, succeeded);
        }
        keep_latest(&mut self.commands, (command, succeeded), LATEST_COMMANDS);
    }

    pub fn finish(self) -> History {
        let mut edits: Vec<_> = self.edits.into_iter().collect();
        edits.sort_by_key(|(_, order)| *order);
        let latest_commands = self.commands.iter().map(|(command, succeeded)| (clip(command, 100), *succeeded));
        History {
            latest_commands: latest_commands.collect(),
            edits: edits.into_iter().map(|(path, _)| path).collect(),
            todos: self.history.todos.iter().map(|todo| clip(todo, 100)).collect(),
            running: self.running.values().map(|work| clip(work, 100)).collect(),
            ..self.history
        }
    }
}

/// Whether a command runs rotate, or touches a handover's file.
fn is_rotates_own(command: &str) -> bool {
    let program = shlex::Shlex::new(command).next().unwrap_or_default();
    program.rsplit('/').next() == Some("rotate") || command.contains(&format!("rotation/{FILE_PREFIX}"))
}
