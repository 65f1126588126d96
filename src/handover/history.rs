//! A summary of a session's transcript, in the same form for every host. It holds the user's messages whole. The size
//! of all else is bounded, however long the transcript is.

use std::collections::{BTreeMap, HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::path::PathBuf;

use super::conversation::{Conversation, keep_latest};
use super::secrets::{clip, plan_path, redact};
use super::{Excerpt, FILE_PREFIX, Guidance, MessageKind, RunningWork, Subject, Todo, UserMessage};
use crate::paths;
use crate::text::digest;

const MAX_EDITS: usize = 5000;
/// For the question or the call that a message answers.
const OCCASION_CHARS: usize = 600;
/// For the end of the agent's answer that a prompt replies to.
const ANSWER_CHARS: usize = 1500;
/// An answer may be followed by short ones, such as the word that a handover is ready.
const LATEST_ANSWERS: usize = 3;
const MAX_GUIDANCE: usize = 200;
const MAX_PICTURES: usize = 50;

/// Every text here is redacted.
#[derive(Clone, Debug, Default)]
pub struct History {
    /// Oldest first. Each is marked as open, since that depends on when the handover was written.
    pub messages: Vec<UserMessage>,
    /// The times at which the agent ended a turn with an answer.
    pub answers: Vec<i64>,
    /// The start of the newest of those answers.
    pub last_answer: Option<String>,
    /// The end of what the agent has answered since the last prompt.
    pub closing_answer: Option<String>,
    /// Each use of a skill or a slash command and each approved plan, oldest first, with its time.
    pub guidance: Vec<(Guidance, Option<i64>)>,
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
    /// What the agent has said since the last prompt: its answers, and after them its last words in mid-turn.
    latest_answers: VecDeque<String>,
    latest_remark: Option<String>,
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
        let follows = if kind == MessageKind::Prompt { self.take_end_of_answer() } else { None };
        let messages = &mut self.history.messages;
        // The dialog may have been for a subagent's call, and a subagent's file is read after the main one.
        let place = match kind {
            MessageKind::Dialog(_) if at.is_some() => {
                messages.iter().rposition(|earlier| earlier.at <= at).map_or(0, |index| index + 1)
            }
            _ => messages.len(),
        };
        let message = UserMessage { kind, text, at, is_open: true, follows, ..UserMessage::default() };
        if let Some(conversation) = &mut self.conversation {
            conversation.asked(&message);
        }
        messages.insert(place, message);
        self.has_just_answered = false;
    }

    fn take_end_of_answer(&mut self) -> Option<String> {
        let remark = self.latest_remark.take().filter(|remark| super::within_reply(remark).is_none());
        let said: Vec<_> = self.latest_answers.drain(..).chain(remark).collect();
        let text = redact(said.join("\n\n").trim());
        match text.char_indices().nth_back(ANSWER_CHARS) {
            Some((offset, _)) => Some(format!("…{}", String::from_iter(text[offset..].chars().skip(2)))),
            None => Some(text).filter(|text| !text.is_empty()),
        }
    }

    /// The user's newest message came with this picture.
    pub fn showed_picture(&mut self, path: &str) {
        let path = clip(path, 500);
        if let Some(message) = self.history.messages.last_mut()
            && message.pictures.len() < MAX_PICTURES
            && !message.pictures.contains(&path)
        {
            message.pictures.push(path);
        }
    }

    pub fn guided(&mut self, mut guidance: Guidance, at: Option<i64>) {
        let known = &mut self.history.guidance;
        let same_subject = known.iter().rev().filter(|(earlier, _)| earlier.subject == guidance.subject);
        guidance.text = guidance.text.or_else(|| same_subject.filter_map(|(earlier, _)| earlier.text.clone()).next());
        if known.len() == MAX_GUIDANCE {
            // A loop may use one skill again and again, which must not push out the others.
            let repeated = known.iter().position(|(earlier, _)| earlier.subject == guidance.subject);
            known.remove(repeated.unwrap_or(0));
        }
        known.push((guidance, at));
    }

    /// The skill that was just typed has reached the agent as this text.
    pub fn expanded(&mut self, name: &str, text: &str) {
        if let Some((guidance, _)) = self.history.guidance.last_mut()
            && guidance.subject == Subject::Skill(name.to_owned())
        {
            guidance.text = Some(Excerpt::masked(text));
        }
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
        if !reply.trim().is_empty() {
            self.latest_remark = Some(reply.clone());
        }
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
            self.latest_remark = None;
            keep_latest(&mut self.latest_answers, reply.clone(), LATEST_ANSWERS);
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

    pub fn finish(mut self) -> History {
        self.latest_remark = None;
        self.history.closing_answer = self.take_end_of_answer();
        // A host may name the plan's file apart from the approval.
        for (plan, _) in self.history.guidance.iter_mut().filter(|(guidance, _)| guidance.subject == Subject::Plan) {
            plan.path = plan.path.take().or_else(|| self.history.plan.as_deref().map(plan_path));
        }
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
