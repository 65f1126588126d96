//! The user's own words, which travel whole from each leg to the next.
//!
//! A leg's messages are read from its transcript. At a rotation they are stored with those of the legs before it, so
//! no transcript is read twice. `handover/words.rs` says how they are cut when they are too long.

use super::{PARTS, Step, parts};
use crate::handover::words::{self, joined};
use crate::handover::{FirstStep, MessageKind, UserMessage};
use crate::rotation::messages::words::Marks;
use crate::rotation::messages::{self, frame};
use crate::rotation::state::handover::Handover;
use crate::rotation::{Command, Facts, KeptPrompt, Millis, Save, Session};
use crate::text::digest;

/// The messages of the legs before the session's present one. `None` if their file cannot be read.
fn earlier_words(session: &Session, read: impl Fn(&str) -> Option<Vec<UserMessage>>) -> Option<Vec<UserMessage>> {
    match session.chain.words.earlier() {
        Some(key) => read(key),
        None => Some(Vec::from_iter(session.chain.words.first_prompt().map(|text| undated_prompt(text, false)))),
    }
}

fn undated_prompt(text: &str, from_file: bool) -> UserMessage {
    UserMessage { kind: MessageKind::Prompt, text: text.into(), at: None, is_open: false, from_file }
}

/// The user's first message in the chain, if that was typed before the session's present leg.
pub fn first_prompt(session: &Session, facts: Facts) -> Option<String> {
    let earlier = earlier_words(session, |key| facts.store.words(key))?;
    earlier.into_iter().find(|message| !message.from_file).map(|message| message.text)
}

/// Whether the prompt is this message, or a swap's delivery that quotes it whole.
fn holds(prompt: &KeptPrompt, message: &UserMessage) -> bool {
    if frame::is_swap_delivery(&prompt.text) {
        message.at < prompt.at && messages::words::shows_whole(&prompt.text, message)
    } else {
        message.at == prompt.at && prompt.text.contains(&message.text)
    }
}

/// `/rotate write` with a focus. The handover is its answer.
fn asks_for_handover(message: &UserMessage) -> bool {
    Command::typed(&message.text).is_some()
}

impl Step<'_> {
    /// The most characters of the user's words in one delivery: a tenth of the budget at most, at four a token.
    fn words_limit(&self) -> usize {
        self.settings.words_chars.min(self.budget().tokens as usize * 4 / 10)
    }

    pub(super) fn room_for_pinned_messages(&self) -> usize {
        self.words_limit() / 2
    }

    /// All that the user has said in a session's chain, oldest first.
    pub(super) fn words_of(&self, session: &Session) -> Vec<UserMessage> {
        let key = session.handover().and_then(Handover::words);
        let at_handover = || key.and_then(|key| self.saved_words(key)).unwrap_or_default();
        // The transcript of a leg that has ended goes on with later legs, and a file has none.
        if session.id.leg().is_some() || session.id.is_import() {
            return at_handover();
        }
        let history = match session.id.original() {
            // A recovery also reads a damaged log, or the host's index.
            Some(id) => self.facts.history.recover(&Session { id, ..session.clone() }).history,
            None => self.facts.history.summary(session),
        };
        let known = self.earlier_words(session).unwrap_or_default();
        let known = if history.gap.is_some() { joined(known, at_handover()) } else { known };
        let mut messages = joined(known, history.messages);

        // The reply with which the agent signs off answers nothing, if its handover passes work on.
        let current = session
            .handover()
            .filter(|handover| handover.outdated_by().is_none() && handover.content().first_step == FirstStep::Work);
        let written = current.map_or(Millis::MAX, |handover| handover.content().written.at);
        let last_answer = history.answers.into_iter().filter(|at| *at < written).max();
        for message in &mut messages {
            message.is_open &= last_answer.is_none_or(|answer| message.at.is_some_and(|at| at > answer))
                && !asks_for_handover(message);
        }
        messages
    }

    pub(super) fn earlier_words(&self, session: &Session) -> Option<Vec<UserMessage>> {
        earlier_words(session, |key| self.saved_words(key))
    }

    /// Also those that this very event has saved.
    fn saved_words(&self, key: &str) -> Option<Vec<UserMessage>> {
        let just_saved = self.out.saves.iter().find_map(|save| match save {
            Save::Words(saved, messages) if saved == key => Some(messages.clone()),
            _ => None,
        });
        just_saved.or_else(|| self.facts.store.words(key))
    }

    /// Returns their key, if there are any.
    pub(super) fn save_words(&mut self, messages: Vec<UserMessage>) -> Option<String> {
        if messages.is_empty() {
            return None;
        }
        let key = digest(messages::words::full_text(&messages).as_bytes());
        self.save(Save::Words(key.clone(), messages));
        Some(key)
    }

    /// Stores the words with the handover, since a host may delete the transcript before the handover is used.
    pub(super) fn keep_words_with_handover(&mut self) {
        let key = self.save_words(self.words_of(self.session));
        if let Some(handover) = &mut self.session.leg.handover {
            handover.set_words(key);
        }
    }

    /// Joins another session's chain. Returns that chain's words.
    pub(super) fn inherit_words(&mut self, source: &Session) -> Vec<UserMessage> {
        let theirs = self.words_of(source);
        self.add_earlier_words(theirs.clone());
        theirs
    }

    pub(super) fn add_earlier_words(&mut self, messages: Vec<UserMessage>) {
        let own = self.earlier_words(self.session).unwrap_or_default();
        let key = self.save_words(joined(own, messages));
        self.session.chain.words.replace(key);
    }

    /// Frames the documents, with the user's words in the place of the one that is tagged so, and before them what
    /// came from a file. The messages alone are cut to fit the hook calls that carry a delivery.
    pub(super) fn frame_with_words(
        &mut self,
        preface: &str,
        mut documents: Vec<(&str, String)>,
        source: &Session,
        mut messages: Vec<UserMessage>,
        output_limit: Option<usize>,
    ) -> Vec<String> {
        let marks = self.mark_messages(&mut messages);
        let mut preface = preface.to_owned();
        if self.earlier_words(source).is_none() {
            preface += messages::words::EARLIER_ARE_LOST;
            self.tell_user(messages::words::FILE_IS_LOST);
        }
        if self.was_read_in_part(source) {
            preface += messages::words::LATER_ARE_MISSING;
            self.tell_user(messages::words::TRANSCRIPT_IS_TOO_LONG);
        }
        let pins_from_file = messages::pins::typed(self.session.chain.pins.all(), true);
        let place = documents.iter().position(|(tag, _)| *tag == frame::WORDS).expect("a place for the words");
        documents.insert(place, (frame::IMPORTED, pins_from_file.clone()));
        if !pins_from_file.is_empty() || messages.iter().any(|message| message.from_file) {
            preface += messages::import::NOT_THE_USERS;
        }
        if messages.is_empty() {
            return parts::fitted(&preface, &documents, output_limit);
        }
        let is_pinned: Vec<_> = marks.iter().map(|marks| marks.pin.is_some()).collect();
        if messages.iter().any(|message| !message.from_file) {
            preface += messages::words::ARE_HISTORY;
        }
        preface += &messages::words::legend(&marks);
        let full_text = messages::words::full_text(&messages);
        let key = digest(full_text.as_bytes());
        let file = self.facts.store.full_text_file(&key);

        let mut limit = self.words_limit();
        loop {
            let kept = words::fit(&messages, &is_pinned, limit);
            let [(imported, is_file_cut), (own, is_cut)] = [true, false]
                .map(|from_file| messages::words::shown(&messages, &kept, &marks, from_file, &key[..6], &file));
            documents[place].1 = format!("{pins_from_file}{imported}");
            documents[place + 1].1 = own;
            if parts::frame(&preface, &documents, output_limit).len() <= PARTS || limit == 0 {
                self.out.saves.extend((is_cut || is_file_cut).then_some(Save::FullText(key, full_text)));
                return parts::fitted(&preface, &documents, output_limit);
            }
            limit = limit * 7 / 8;
        }
    }

    /// An ended leg's words are stored, and a reconstructed handover names its gaps itself.
    fn was_read_in_part(&self, source: &Session) -> bool {
        source.id.leg().is_none()
            && source.id.original().is_none()
            && self.facts.transcript.bytes(source) > 0
            && self.facts.history.summary(source).gap.is_some()
    }

    /// The marks of each message. A pinned message that is not among them, as after a rewind, is added.
    pub(super) fn mark_messages(&self, messages: &mut Vec<UserMessage>) -> Vec<Marks> {
        let pins = &self.session.chain.pins;
        let is_prompt = |message: &UserMessage| message.kind == MessageKind::Prompt && !asks_for_handover(message);
        let last_prompt = messages.iter().rposition(is_prompt).unwrap_or(0);
        let marks_of = |(index, message): (usize, &UserMessage)| Marks {
            pin: None,
            was_unpinned: pins.was_unpinned(&message.text, message.from_file),
            was_cut_short: message.is_open && index < last_prompt && message.kind != MessageKind::Goal,
        };
        let mut marks: Vec<_> = messages.iter().enumerate().map(marks_of).collect();
        for (number, pin) in (1..).zip(pins.all()).filter(|(_, pin)| pin.quote.is_some()) {
            match messages.iter().rposition(|message| message.text == pin.text && message.from_file == pin.from_file) {
                Some(index) => marks[index].pin = Some(number),
                None => {
                    messages.insert(0, undated_prompt(&pin.text, pin.from_file));
                    marks.insert(0, Marks { pin: Some(number), ..Marks::default() });
                }
            }
        }
        marks
    }

    /// For a host that raises no event after its compaction.
    pub fn compaction_begins(&mut self) {
        self.session.chain.words.context_was_compacted();
    }

    /// Each hook call of this event works out the same parts, and carries its own.
    pub fn after_compaction(&mut self, part: usize) {
        self.session.inbox.stop_restating();
        if part == 1 {
            self.session.leg.meter.compacted(self.facts.event_time);
            self.session.leg.guard.note_refusal(false);
        }
        // A host may report a swap as a compaction too, but that delivery has all of this.
        if self.session.leg.origin.is_just_swapped() || self.session.attempts.has_ordered_swap() {
            return;
        }
        if part == 1 {
            self.session.chain.pins.were_delivered();
        }
        // Words that are due go out with the next prompt or tool call. So once one call has put them off, all do.
        if self.session.lineage.awaits_copy() || self.session.chain.words.are_due() {
            self.session.chain.words.context_was_compacted();
        } else {
            let parts = self.restated_words_and_pins();
            self.out.reply.agent.extend(parts.into_iter().nth(part - 1));
        }
    }

    /// What the host's summary may have lost.
    pub(super) fn restated_words_and_pins(&mut self) -> Vec<String> {
        let (mut messages, kept) = (self.words_of(self.session), self.facts.host.kept_prompts(self.session));
        messages.retain(|message| !kept.iter().any(|prompt| holds(prompt, message)));
        let occasion = messages::words::after_compaction(!kept.is_empty());
        self.framed_words_and_pins(&occasion, &self.session.clone(), messages)
    }

    /// The words and the pins, with no handover. Empty if there are neither.
    pub(super) fn framed_words_and_pins(
        &mut self,
        occasion: &str,
        source: &Session,
        messages: Vec<UserMessage>,
    ) -> Vec<String> {
        let pins = self.session.chain.pins.all();
        if messages.is_empty() && pins.is_empty() {
            return Vec::new();
        }
        let typed = messages::pins::typed(pins, false);
        let preface = messages::words::without_handover(occasion, !typed.is_empty());
        // The parts may arrive one at a time, and the pins have to hold from the first.
        let documents = vec![(frame::PINS, typed), (frame::WORDS, String::new())];
        self.frame_with_words(&preface, documents, source, messages, self.quirks().output_limit)
    }
}
