//! The user's own words, which travel whole from each leg to the next.
//!
//! A leg's messages are read from its transcript. When it hands over, what it has added is stored once, as [`LegWords`]
//! that name the ones before them. A chain's words are these, applied oldest first. The changes to its [`Guidebook`]
//! are stored in the same items.

use std::collections::HashSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::guidebook::{Change, Guidebook, Lesson};
use crate::handover::{FirstStep, Guidance, History, MessageKind, UserMessage};
use crate::rotation::base::{
    Facts, Millis, Session, SessionId, ShelfKind, Shelved, TranscriptMark, Unread, oldest_first, tags,
};
use crate::rotation::note::{Content, Handover};

/// Where the words of the legs before the present one are stored. An ordinary event need not read them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EarlierWords {
    keys: Vec<String>,
    /// All that format 1 kept: the start of the chain's first prompt.
    first_prompt: Option<String>,
    /// The host has compacted, and the agent has not been given the words and the pins since.
    pub are_due: bool,
}

/// What one leg changes in its chain's words.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct LegWords {
    earlier: Vec<String>,
    /// `None` for a file's messages, and for those that format 2 stored.
    session: Option<SessionId>,
    /// What was typed in this session within these spans of time has been taken back by a rewind.
    undone: Vec<Range<Millis>>,
    /// Parts of transcripts that earlier legs left unread, and that this leg has taken up.
    read_on: Vec<Unread>,
    /// The messages in those parts, each with the session in which it was typed.
    found_late: Vec<(SessionId, UserMessage)>,
    messages: Vec<UserMessage>,
    /// The agent's last answer closes every message before it.
    last_answer: Option<Millis>,
    /// How far the transcripts have been read, where that is not to their end.
    unread: Vec<Unread>,
    /// Some messages before these are lost.
    follows_gap: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    guidebook: Vec<Change>,
    /// The end of the agent's last answer, to which a later leg's prompt may reply. If empty, it voids the one before.
    #[serde(skip_serializing_if = "Option::is_none")]
    closing_answer: Option<String>,
}

type TimedGuidance = Vec<(Guidance, Option<Millis>)>;

impl Shelved for LegWords {
    const KIND: ShelfKind = ShelfKind::Words;

    fn earlier(&self) -> &[String] {
        &self.earlier
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Gap {
    #[default]
    None,
    /// An earlier rotation has told the user.
    Known,
    New,
}

/// All that the user has said in a chain.
#[derive(Default)]
pub struct Words {
    /// Oldest first.
    pub messages: Vec<UserMessage>,
    /// Whether some are lost.
    pub gap: Gap,
    pub guidebook: Guidebook,
    /// The end of the agent's last answer, if no prompt has followed it.
    closing_answer: Option<String>,
    /// The session in which each message was typed, if that is known.
    typed_in: Vec<Option<SessionId>>,
    known: HashSet<u64>,
    last_answer: Option<Millis>,
    unread: Vec<Unread>,
    /// The stored words that these were made from.
    keys: Vec<String>,
    /// What was read beyond that.
    unsaved: Option<LegWords>,
}

impl EarlierWords {
    pub fn keys(&self) -> &[String] {
        &self.keys
    }

    /// Adds another chain's words to this one's.
    pub fn join(&mut self, keys: Vec<String>) {
        self.are_due = false;
        for key in keys {
            if !self.keys.contains(&key) {
                self.keys.push(key);
            }
        }
    }

    /// Takes the words that were stored with a handover of this very chain. They include all that were kept so far.
    pub fn replace(&mut self, keys: &[String]) {
        *self = Self { keys: keys.to_vec(), ..Self::default() };
    }

    /// Only what is stored. A rewind in the present leg may have taken some of it back.
    pub fn of_ended_legs(&self, facts: Facts) -> Words {
        Words::stored(self.keys.clone(), facts)
    }

    /// The user's first message, if that was typed before the present leg.
    pub fn first_prompt(&self, facts: Facts) -> Option<String> {
        let first = Words::stored(self.keys.clone(), facts).messages.into_iter().find(|message| !message.from_file);
        self.first_prompt.clone().or(first.map(|message| message.text))
    }

    /// The lessons that this chain has once `other` is joined to it. They are numbered as a later `## Drop` is read.
    pub fn lessons_joined_with(&self, other: &Words, facts: Facts) -> Vec<Lesson> {
        if self.keys.iter().all(|key| other.keys.contains(key)) {
            return other.guidebook.all_lessons().to_vec();
        }
        let mut joined = Words::stored([&self.keys[..], &other.keys].concat(), facts);
        if let Some(leg) = &other.unsaved {
            joined.drop_undone(leg);
            joined.apply_to_guidebook(leg);
        }
        joined.guidebook.all_lessons().to_vec()
    }

    /// These words, followed by those in the transcript of the session's present leg.
    pub fn with_present_leg(&self, session: &Session, handover: Option<&Handover>, facts: Facts) -> Words {
        let history = facts.history.summary(session);
        let has_snapshot = handover.is_some_and(|kept| !kept.words().is_empty() && kept.outdated_by().is_none());
        let has_lost_rows = match (session.transcript_began, facts.transcript.first_time(session)) {
            (Some(then), Some(now)) => now > then,
            (Some(_), None) => !has_snapshot,
            (None, _) => false,
        };
        self.with_history(history, has_lost_rows, session, handover, facts)
    }

    /// These words, followed by those in `history`. `has_lost_rows` says that its transcript was once longer.
    pub fn with_history(
        &self,
        history: History,
        has_lost_rows: bool,
        session: &Session,
        handover: Option<&Handover>,
        facts: Facts,
    ) -> Words {
        let mut keys = self.keys.clone();
        if history.gap.is_some() || has_lost_rows {
            keys.extend(handover.into_iter().flat_map(Handover::words).cloned());
        }
        let uses_snapshot = keys.len() > self.keys.len();
        let mut words = Words::stored(keys, facts);
        // No rotation has followed that snapshot, so the user has not heard of a gap in it.
        if uses_snapshot && words.gap == Gap::Known {
            words.gap = Gap::New;
        }
        let unread = history.unread_from.map(|offset| Unread {
            session: session.id.clone(),
            host: session.host.clone(),
            transcript: session.transcript.clone(),
            from: TranscriptMark { at: session.origin.began().at, offset },
            until: facts.now,
        });
        let first_prompt = self.first_prompt.as_deref().map(|text| UserMessage::undated(text, false));
        let mut leg = LegWords {
            session: Some(session.id.clone()),
            last_answer: last_answer(&history, handover),
            undone: history.undone,
            messages: first_prompt.into_iter().chain(history.messages).collect(),
            unread: Vec::from_iter(unread),
            follows_gap: has_lost_rows,
            closing_answer: history.closing_answer,
            ..LegWords::default()
        };
        for message in &mut leg.messages {
            message.is_open &= !asks_for_handover(message);
        }
        words.add_unsaved(leg, history.guidance, facts);
        words
    }
}

/// Whether the message is `/rotate write` with a focus. The handover is its answer.
pub fn asks_for_handover(message: &UserMessage) -> bool {
    tags::command_arguments(&message.text).is_some()
}

/// The reply with which the agent signs off answers nothing, if its handover passes work on.
fn last_answer(history: &History, handover: Option<&Handover>) -> Option<Millis> {
    let passes_work_on =
        |kept: &&Handover| kept.outdated_by().is_none() && kept.content().first_step == FirstStep::Work;
    let written = handover.filter(passes_work_on).map_or(Millis::MAX, |kept| kept.content().written.at);
    history.answers.iter().copied().filter(|at| *at < written).max()
}

impl Words {
    /// The words that were stored with a handover, and whatever can now be read of what they left unread.
    pub fn of_handover(handover: &Handover, facts: Facts) -> Self {
        let mut words = Self::stored(handover.words().to_vec(), facts);
        words.add_unsaved(LegWords::default(), Vec::new(), facts);
        words
    }

    pub fn of_messages(messages: Vec<UserMessage>, facts: Facts) -> Self {
        let mut words = Self::default();
        words.add_unsaved(LegWords { messages, ..LegWords::default() }, Vec::new(), facts);
        words
    }

    pub fn from_file(messages: Vec<UserMessage>, lessons: Vec<String>, facts: Facts) -> Self {
        let mut words = Self::of_messages(messages, facts);
        let changes = words.guidebook.take_lessons(lessons, None, None);
        words.add_changes(changes, None);
        words
    }

    /// Takes the lessons of a handover that is being delivered, and drops what it names.
    pub fn take_handover(&mut self, content: &Content, writer: &SessionId) {
        let changes = self.guidebook.take_handover(&content.text, content.written.at, Some(writer));
        self.add_changes(changes, Some(writer));
    }

    fn add_changes(&mut self, changes: Vec<Change>, session: Option<&SessionId>) {
        if changes.is_empty() {
            return;
        }
        let leg = self.unsaved.get_or_insert_with(|| LegWords {
            earlier: self.keys.clone(),
            session: session.cloned(),
            ..LegWords::default()
        });
        leg.guidebook.extend(changes);
    }

    /// The same words as they stood at this time.
    pub fn until(mut self, time: Millis, facts: Facts) -> Self {
        if self.messages.iter().all(|message| message.at <= Some(time)) && !self.guidebook.has_changed_after(time) {
            return self;
        }
        // The stored ones hold more, so these cannot name them.
        self.messages.retain(|message| message.at <= Some(time));
        let unread = self.unread.into_iter().map(|unread| Unread { until: unread.until.min(time), ..unread }).collect();
        let leg =
            LegWords { messages: self.messages, unread, follows_gap: self.gap != Gap::None, ..LegWords::default() };
        let mut words = Self::default();
        words.add_unsaved(leg, Vec::new(), facts);
        let changes = self.guidebook.changes_until(time);
        for change in &changes {
            words.guidebook.apply(change.clone(), None);
        }
        words.add_changes(changes, None);
        words
    }

    pub fn is_partly_unread(&self) -> bool {
        !self.unread.is_empty()
    }

    /// Stores what is new in these words, and returns the keys that name them all.
    pub fn keep(&self, facts: Facts) -> Vec<String> {
        match &self.unsaved {
            Some(leg) => vec![facts.new_items.add(leg)],
            None => self.keys.clone(),
        }
    }

    fn stored(keys: Vec<String>, facts: Facts) -> Self {
        let mut words = Self::default();
        for leg in oldest_first(&keys, |key| facts.shelved::<LegWords>(key)) {
            match leg {
                Some(leg) => {
                    words.drop_undone(&leg);
                    words.apply_to_guidebook(&leg);
                    let leg = words.without_known(leg);
                    words.apply(leg);
                }
                None => words.gap = Gap::New,
            }
        }
        words.keys = keys;
        words
    }

    fn apply_to_guidebook(&mut self, leg: &LegWords) {
        for change in &leg.guidebook {
            self.guidebook.apply(change.clone(), leg.session.clone());
        }
    }

    fn add_unsaved(&mut self, mut leg: LegWords, guidance: TimedGuidance, facts: Facts) {
        leg.earlier = self.keys.clone();
        leg.follows_gap |= self.gap == Gap::New;
        let mut all_guidance = Vec::new();
        for unread in &self.unread {
            all_guidance.extend(read_on(unread, &mut leg, facts));
        }
        all_guidance.extend(guidance);
        let has_dropped = self.drop_undone(&leg);
        leg.guidebook = self.guidebook.take_guidance(all_guidance, leg.session.as_ref());
        let mut leg = self.without_known(leg);
        let adds_nothing =
            leg.messages.is_empty() && leg.read_on.is_empty() && leg.unread.is_empty() && leg.guidebook.is_empty();
        let has_stale_answer =
            self.closing_answer.is_some() && leg.closing_answer.is_some() && self.closing_answer != leg.closing_answer;
        let has_closed = self.apply(leg.clone());
        if leg.follows_gap {
            self.gap = Gap::New;
        }
        // A leg that changes nothing is not stored, so a night without a prompt adds nothing.
        if !adds_nothing || has_dropped || has_closed || leg.follows_gap {
            self.unsaved = Some(leg);
        } else if has_stale_answer {
            leg.closing_answer = Some(String::new());
            self.unsaved = Some(leg);
        }
    }

    /// Returns whether anything was dropped.
    fn drop_undone(&mut self, leg: &LegWords) -> bool {
        if leg.undone.is_empty() {
            return false;
        }
        let messages = std::mem::take(&mut self.messages);
        let count = messages.len();
        self.known.clear();
        for (message, session) in messages.into_iter().zip(std::mem::take(&mut self.typed_in)) {
            let is_undone = message.at.is_some_and(|at| leg.undone.iter().any(|span| span.contains(&at)));
            if !is_undone || (session.is_some() && session != leg.session) {
                self.insert(self.messages.len(), message, session);
            }
        }
        self.guidebook.undo(&leg.undone, leg.session.as_ref()) || self.messages.len() < count
    }

    /// A message that is here already, as after a fork, stands once. So does a goal that rotate has set again in a new
    /// session.
    fn without_known(&self, mut leg: LegWords) -> LegWords {
        if let Some(first) = leg.messages.first().filter(|first| first.kind == MessageKind::Goal) {
            let goal =
                self.messages.iter().rposition(|message| message.kind == MessageKind::Goal && !message.from_file);
            if goal.is_some_and(|index| self.messages[index].text == first.text && self.typed_in[index] != leg.session)
            {
                leg.messages.remove(0);
            }
        }
        leg.messages.retain(|message| !self.known.contains(&identity(message, message.at)));
        leg
    }

    /// Returns whether that has closed a message.
    fn apply(&mut self, leg: LegWords) -> bool {
        for (session, mut message) in leg.found_late {
            // An unread part may overlap with another, or with a later leg.
            if self.known.contains(&identity(&message, message.at)) {
                continue;
            }
            message.is_open &= self.last_answer < message.at;
            let place = self.messages.iter().rposition(|earlier| earlier.at <= message.at).map_or(0, |index| index + 1);
            self.insert(place, message, Some(session));
        }
        for mut message in leg.messages {
            if message.kind == MessageKind::Prompt {
                message.follows = message.follows.or(self.closing_answer.take().filter(|_| !message.from_file));
            }
            // The present leg's transcript may show a message again that was found late just now.
            if leg.read_on.is_empty() || !self.known.contains(&identity(&message, message.at)) {
                self.insert(self.messages.len(), message, leg.session.clone());
            }
        }
        if let Some(answer) = leg.closing_answer {
            self.closing_answer = Some(answer).filter(|answer| !answer.is_empty());
        }
        self.unread.retain(|unread| !leg.read_on.contains(unread));
        self.unread.extend(leg.unread);
        if leg.follows_gap {
            self.gap = Gap::Known;
        }
        self.last_answer = self.last_answer.max(leg.last_answer);
        let mut has_closed = false;
        for message in &mut self.messages {
            if message.is_open && leg.last_answer.is_some() && message.at <= leg.last_answer {
                message.is_open = false;
                has_closed = true;
            }
        }
        has_closed
    }

    fn insert(&mut self, place: usize, message: UserMessage, session: Option<SessionId>) {
        // A message from a host's index has no time, and is known by its text alone.
        self.known.extend([identity(&message, message.at), identity(&message, None)]);
        self.messages.insert(place, message);
        self.typed_in.insert(place, session);
    }
}

/// Returns the skills and plans that were found late.
fn read_on(unread: &Unread, leg: &mut LegWords, facts: Facts) -> TimedGuidance {
    let history = facts.history.read_on(unread);
    leg.read_on.push(unread.clone());
    match history.unread_from {
        Some(offset) => leg.unread.push(Unread { from: TranscriptMark { offset, ..unread.from }, ..unread.clone() }),
        None => leg.follows_gap |= !facts.exists(&unread.transcript),
    }
    let last_answer = history.answers.iter().copied().filter(|at| *at < unread.until).max();
    for mut message in history.messages.into_iter().filter(|message| message.at <= Some(unread.until)) {
        message.is_open &= last_answer < message.at;
        leg.found_late.push((unread.session.clone(), message));
    }
    history.guidance.into_iter().filter(|(_, at)| *at <= Some(unread.until)).collect()
}

fn identity(message: &UserMessage, at: Option<Millis>) -> u64 {
    let mut hasher = DefaultHasher::new();
    (at, &message.text, message.from_file).hash(&mut hasher);
    hasher.finish()
}
