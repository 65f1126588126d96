//! A summary of a session's transcript, in the same form for every host. It holds the user's messages whole. The size
//! of all else is bounded, however long the transcript is.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::PathBuf;

use super::conversation::Conversation;
use super::secrets::{clip, redact};
use super::{FILE_PREFIX, MessageKind, RunningWork, Todo, UserMessage};
use crate::paths;
use crate::text::digest;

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
    /// The start of the newest of those answers.
    pub last_answer: Option<String>,
    /// The edited files, in the order of their last change.
    pub edits: Vec<PathBuf>,
    pub has_run_commands: bool,
    pub todos: Vec<Todo>,
    pub plan: Option<PathBuf>,
    pub running: Vec<RunningWork>,
    /// Why the transcript was not read to its end, if it was not.
    pub gap: Option<&'static str>,
    /// If time ran out: the offset from which the transcript has still to be read.
    pub unread_from: Option<u64>,
    /// The spans of time that a rewind has undone, where it went back to before the part that was read.
    pub undone: Vec<Range<i64>>,
}

/// Builds a [`History`] while a transcript is read once from start to end.
#[derive(Default)]
pub struct Chronicle {
    pub history: History,
    edits: HashMap<PathBuf, usize>,
    edit_count: usize,
    /// The time and a digest of each message, since a host may write a row twice.
    seen: HashSet<(i64, String)>,
    /// The newest of the answers is the last thing that was said.
    has_just_answered: bool,
    /// The background work that has not been seen to end, by its id.
    pub running: BTreeMap<String, RunningWork>,
    /// Kept only for a recovery.
    pub conversation: Option<Conversation>,
}

impl Chronicle {
    pub fn for_recovery() -> Self {
        Self { conversation: Some(Conversation::default()), ..Self::default() }
    }

    pub fn typed(&mut self, kind: MessageKind, text: &str, at: Option<i64>) {
        let text = redact(text);
        let (kind, occasion) = match kind {
            MessageKind::Dialog(call) => (MessageKind::Dialog(clip(&call, OCCASION_CHARS)), String::new()),
            MessageKind::Answer(question) => (MessageKind::Answer(clip(&question, OCCASION_CHARS)), question),
            other => (other, String::new()),
        };
        if at.is_some_and(|at| !self.seen.insert((at, digest((occasion + &text).as_bytes())))) {
            return;
        }
        let messages = &mut self.history.messages;
        // The dialog may have been for a subagent's call, and a subagent's file is read after the main one.
        let place = match kind {
            MessageKind::Dialog(_) if at.is_some() => {
                messages.iter().rposition(|earlier| earlier.at <= at).map_or(0, |index| index + 1)
            }
            _ => messages.len(),
        };
        let message = UserMessage { kind, text, at, is_open: true, from_file: false };
        if let Some(conversation) = &mut self.conversation {
            conversation.asked(&message);
        }
        messages.insert(place, message);
        self.has_just_answered = false;
    }

    /// For a call that the host wrote down after its dialog.
    pub fn name_call_of_dialog(&mut self, at: Option<i64>, call: &str) {
        let is_it = |message: &&mut UserMessage| message.at == at && matches!(message.kind, MessageKind::Dialog(_));
        if let Some(message) = self.history.messages.iter_mut().rfind(is_it) {
            message.kind = MessageKind::Dialog(clip(call, OCCASION_CHARS));
        }
    }

    /// The agent has said this in the middle of a turn.
    pub fn replied(&mut self, reply: String) {
        self.has_just_answered = false;
        if let Some(conversation) = &mut self.conversation {
            conversation.replied(reply, false);
        }
    }

    /// The agent has ended a turn with this reply. A handover is no answer.
    pub fn turn_ended(&mut self, reply: String, at: Option<i64>) {
        let is_answer = !reply.trim().is_empty() && super::within_reply(&reply).is_none();
        self.has_just_answered = is_answer && at.is_some();
        if is_answer {
            self.history.answers.extend(at);
            self.history.last_answer = Some(reply.clone());
        }
        if let Some(conversation) = &mut self.conversation {
            conversation.replied(reply, true);
        }
    }

    /// A hook or autopilot has sent the agent back to work, so its last reply has not ended the turn after all.
    pub fn turn_goes_on(&mut self) {
        if std::mem::take(&mut self.has_just_answered) {
            self.history.answers.pop();
            if let Some(conversation) = &mut self.conversation {
                conversation.turn_goes_on();
            }
        }
    }

    pub fn started(&mut self, work: RunningWork) {
        self.running.insert(work.id.clone(), work);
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
        self.history.has_run_commands = true;
    }

    pub fn finish(self) -> History {
        let mut edits: Vec<_> = self.edits.into_iter().collect();
        edits.sort_by_key(|(_, order)| *order);
        History {
            last_answer: self.history.last_answer.as_deref().map(|answer| clip(answer, 400)),
            edits: edits.into_iter().map(|(path, _)| path).collect(),
            todos: self.history.todos.iter().map(title_and_status).collect(),
            running: self.running.values().map(|work| work.clipped(100)).collect(),
            ..self.history
        }
    }
}

fn title_and_status(todo: &Todo) -> Todo {
    Todo { title: clip(&todo.title, 100), status: clip(&todo.status, 40), ..Todo::default() }
}

/// Whether a command runs rotate, or touches a handover's file.
pub fn is_rotates_own(command: &str) -> bool {
    paths::program_of(command) == "rotate" || paths::comparable(command).contains(&format!("rotation/{FILE_PREFIX}"))
}
