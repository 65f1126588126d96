//! Reads a leg's part of a transcript into a [`History`], once and by streaming.

use std::collections::{HashMap, VecDeque};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use memchr::memmem::Finder;

use super::format::{Entry, TranscriptFormat};
use super::rewinds::Rewinds;
use super::wire::has;
use crate::handover::{Chronicle, History, MessageKind, RunningWork};
use crate::rotation::{Command, Millis, Origin, Prompt, TranscriptMark};
use crate::sys::{files, lines};

/// Two rows that belong to one call are only a few rows apart.
const MAX_WAITING: usize = 100;

/// Reads the lines of one host's transcript into a history. With the defaults, the history stays empty.
pub trait HistoryReader {
    /// Only a line that holds one of these substrings is read.
    fn needles(&self) -> &'static [&'static str] {
        &[]
    }

    /// Substrings of the further lines that only a recovery reads: the agent's replies and the host's summaries.
    fn conversation_needles(&self) -> &'static [&'static str] {
        &[]
    }

    fn read_line(&self, _line: &[u8], _reading: &mut Reading) {}

    /// Adds what the host keeps outside its transcripts.
    fn read_beside(&self, _transcript: &Path, _origin: &Origin, _chronicle: &mut Chronicle) {}
}

#[derive(Default)]
pub struct Reading {
    pub chronicle: Chronicle,
    /// Calls whose result has not come yet, by id, each with its tool's name.
    pending: HashMap<String, (String, PendingCall)>,
    early: ByCallId<CallResult>,
    /// The times of words from a dialog whose call has not been read yet.
    early_words: ByCallId<Option<Millis>>,
    /// What hooks have told the host to say, on a host that then stores it as the user's or the agent's message.
    pub hook_texts: Vec<String>,
    /// The prompts that the agent has scheduled, on a host that does not always mark them when it sends them.
    pub scheduled: Vec<String>,
    /// Whether it is certain that no hook has rewritten the coming prompt. A reading that starts in the middle of a
    /// transcript may have missed that hook.
    pub is_prompt_untouched: bool,
    /// The skill that was just typed, whose text is in a coming row.
    pub typed_skill: Option<String>,
    /// The skills that the agent has loaded and whose text is in a coming row, by the call's id.
    pub loaded_skills: ByCallId<String>,
    /// If it is set, it gets the user's messages as they were typed, each with its time.
    pub unmasked: Option<Vec<(Option<Millis>, String)>>,
}

pub enum PendingCall {
    Edit(PathBuf),
    Command(String),
    Subagent(String),
    /// A call on this file or address, whose result adds nothing to the history.
    Named(String),
    /// Any other call whose result adds nothing to the history.
    Other,
}

impl PendingCall {
    fn described(&self, tool: &str) -> String {
        match self {
            Self::Edit(path) => format!("{tool} {}", path.display()),
            Self::Command(detail) | Self::Subagent(detail) | Self::Named(detail) => format!("{tool} {detail}"),
            Self::Other => tool.to_owned(),
        }
    }
}

/// What a result says of its call.
pub enum CallResult {
    Succeeded,
    /// A command ran, and its exit code was not 0.
    Failed,
    /// Nothing ran, as after a denial.
    Refused,
    /// A shell or a subagent with this id works on in the background.
    Running(String),
}

/// The latest values that wait for another row of the same call. A host may even write a result before its call.
pub struct ByCallId<T>(VecDeque<(String, T)>);

impl<T> Default for ByCallId<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T> ByCallId<T> {
    pub fn keep(&mut self, id: String, value: T) {
        if self.0.len() == MAX_WAITING {
            self.0.pop_front();
        }
        self.0.push_back((id, value));
    }

    pub fn take(&mut self, id: &str) -> Option<T> {
        let index = self.0.iter().position(|(known, _)| known == id)?;
        self.0.remove(index).map(|(_, value)| value)
    }
}

impl Reading {
    pub fn new(chronicle: Chronicle) -> Self {
        Self { chronicle, ..Self::default() }
    }

    pub fn called(&mut self, id: String, tool: &str, call: PendingCall) {
        if let Some(at) = self.early_words.take(&id) {
            self.chronicle.name_call_of_dialog(at, &call.described(tool));
        }
        match self.early.take(&id) {
            Some(result) => self.conclude(call, result),
            None => drop(self.pending.insert(id, (tool.to_owned(), call))),
        }
    }

    /// The tool of a call whose result has not been taken yet.
    pub fn tool_of(&self, id: &str) -> Option<&str> {
        self.pending.get(id).map(|(tool, _)| tool.as_str())
    }

    /// `result` is asked only if it may matter, since a result can be huge.
    pub fn answered(&mut self, id: &str, result: impl FnOnce() -> CallResult) {
        match self.pending.remove(id) {
            Some((_, PendingCall::Named(_) | PendingCall::Other)) => {}
            Some((_, call)) => self.conclude(call, result()),
            None => self.early.keep(id.to_owned(), result()),
        }
    }

    fn conclude(&mut self, call: PendingCall, result: CallResult) {
        let chronicle = &mut self.chronicle;
        match (call, result) {
            (PendingCall::Edit(path), CallResult::Succeeded) => chronicle.edited(path),
            (PendingCall::Command(command), CallResult::Succeeded) => chronicle.ran(command, true),
            (PendingCall::Command(command), CallResult::Failed) => chronicle.ran(command, false),
            (PendingCall::Command(command), CallResult::Running(id)) => {
                chronicle.started(RunningWork::new("shell", &id, &command));
            }
            (PendingCall::Subagent(description), CallResult::Running(id)) => {
                chronicle.started(RunningWork::new("subagent", &id, &description));
            }
            _ => {}
        }
    }

    /// Takes a prompt that the host attributes to the user, unless rotate sent it or answered it.
    pub fn prompted(&mut self, kind: MessageKind, prompt: String, at: Option<Millis>) {
        let is_for_agent = match Prompt::known_by_text(&prompt) {
            Some(Prompt::Command(Command::Write { focus })) => !matches!(&*focus, "" | "continue"),
            Some(_) => false,
            None => true,
        };
        if is_for_agent {
            self.typed(kind, prompt, at);
        }
    }

    pub fn typed(&mut self, kind: MessageKind, text: String, at: Option<Millis>) {
        if !text.trim().is_empty() {
            self.chronicle.typed(kind, &text, at);
            self.unmasked.iter_mut().for_each(|unmasked| unmasked.push((at, text.clone())));
        }
    }

    /// Takes words from the dialog for the call with this id.
    pub fn typed_in_dialog(&mut self, id: &str, words: String, at: Option<Millis>) {
        let call = self.pending.get(id).map(|(tool, call)| call.described(tool));
        if call.is_none() {
            self.early_words.keep(id.to_owned(), at);
        }
        self.typed(MessageKind::Dialog(call.unwrap_or_else(|| "a tool call".into())), words, at);
    }
}

/// Both hosts put a line with the skill's folder before its text.
pub fn without_base_directory(text: &str) -> (Option<&Path>, &str) {
    match text.strip_prefix("Base directory for this skill: ").and_then(|rest| rest.split_once('\n')) {
        Some((folder, text)) => (Some(Path::new(folder)), text),
        None => (None, text),
    }
}

/// Gets one line after another with its offset, and returns false to stop.
pub type LineVisitor<'a> = &'a mut dyn FnMut(u64, &[u8]) -> bool;

/// One pass over what is live in a transcript, and then over its subagents' files.
pub struct Pass<'a> {
    pub format: &'a TranscriptFormat,
    pub reader: &'a dyn HistoryReader,
    pub transcript: &'a Path,
    pub since: TranscriptMark,
    /// Up to half of this time goes to the search for rewinds.
    pub patience: Option<Duration>,
    pub stops_at_first_message: bool,
}

pub struct PassEnd {
    pub rewinds: Rewinds,
    /// If the pass stopped early, the offset from which the transcript has still to be read.
    pub unread_from: Option<u64>,
}

impl Pass<'_> {
    /// `each_line` cuts a file into lines from an offset on. A recovery has its own way, for files that are damaged.
    pub fn run(&self, reading: &mut Reading, mut each_line: impl FnMut(&Path, u64, LineVisitor)) -> PassEnd {
        let Self { format, reader, transcript, since, patience, .. } = *self;
        let start = Instant::now();
        let mut needles = reader.needles().to_vec();
        if reading.chronicle.conversation.is_some() {
            needles.extend(reader.conversation_needles());
        }
        let finders: Vec<_> = needles.into_iter().map(Finder::new).collect();
        let mut read_file = |file: &Path, from: u64, rewinds: &mut Rewinds| {
            let mut stopped_at = None;
            each_line(file, from, &mut |offset, line| {
                if rewinds.is_live(format, line) && finders.iter().any(|finder| has(line, finder)) {
                    reader.read_line(line, reading);
                }
                stopped_at = self.should_stop(reading, start).then_some(offset);
                stopped_at.is_none()
            });
            stopped_at
        };

        let size = transcript.metadata().map_or(0, |metadata| metadata.len());
        let mut rewinds = Rewinds::find(format, transcript, since.offset, patience.map(|time| start + time / 2));
        let mut unread_from = read_file(transcript, since.offset, &mut rewinds);
        if unread_from.is_none() && !self.stops_at_first_message {
            let mut subagents = rewinds.live_subagent_files(format, transcript);
            subagents.retain(|file| files::modified(file).is_none_or(|at| at >= since.at));
            if subagents.iter().any(|file| read_file(file, 0, &mut Rewinds::default()).is_some()) {
                unread_from = Some(size);
            }
        }
        PassEnd { rewinds, unread_from }
    }

    fn should_stop(&self, reading: &Reading, start: Instant) -> bool {
        let has_enough = self.stops_at_first_message && !reading.chronicle.history.messages.is_empty();
        has_enough || self.patience.is_some_and(|patience| start.elapsed() > patience)
    }
}

pub fn read(
    format: &TranscriptFormat,
    reader: &dyn HistoryReader,
    transcript: &Path,
    origin: &Origin,
    patience: Duration,
) -> History {
    let mut reading = Reading::default();
    for work in origin.running() {
        reading.chronicle.started(work.clone());
    }
    let began = origin.began();
    let since = TranscriptMark { offset: lines::checked_offset(transcript, began.offset), ..began };
    let pass = Pass { format, reader, transcript, since, patience: Some(patience), stops_at_first_message: false };
    let PassEnd { rewinds, unread_from } = pass.run(&mut reading, each_whole_line);
    if unread_from.is_none() {
        reader.read_beside(transcript, origin, &mut reading.chronicle);
    }

    let gap = if !transcript.is_file() {
        Some("the earlier session's transcript is not there")
    } else if unread_from.is_some() {
        Some("the transcript could not be read to its end within the time limit, so its later part is missing")
    } else if rewinds.ran_out_of_time {
        Some("time ran out in the search for rewinds, so undone turns may be listed")
    } else {
        None
    };
    let undone = if since == began { rewinds.spans_from_before_start() } else { removed_spans(format, transcript) };
    History { gap, unread_from, undone, ..reading.chronicle.finish() }
}

fn each_whole_line(file: &Path, from: u64, visit: LineVisitor) {
    lines::find_with_offset(file, from, lines::EVERY_LINE, |offset, line| (!visit(offset, line)).then_some(()));
}

/// The spans of time whose rows a rewind has taken out of the transcript, on a host that rewrites the file for that.
fn removed_spans(format: &TranscriptFormat, transcript: &Path) -> Vec<Range<Millis>> {
    let mut spans = Vec::new();
    let mut last_kept = 0;
    lines::each_from(transcript, 0, format.activity_needles, |line| {
        let Some((Some(at), entries)) = (format.entries)(line) else { return };
        if entries.iter().any(|entry| matches!(entry, Entry::Rewound)) {
            spans.push(last_kept + 1..at);
        } else if !entries.is_empty() {
            last_kept = at;
        }
    });
    spans
}
