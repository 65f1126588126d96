//! Gathers what there is to search: the transcripts of a chain's legs, and the texts that rotate has stored.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::io::ErrorKind;

use super::address::Address;
use super::answer::{Gap, Kind, Place};
use super::transcript::{Leg, Transcript};
use crate::handover::UserMessage;
use crate::host;
use crate::rotation::chain::{self, LegEnding, Lesson, LogEntry};
use crate::rotation::commands::chain_log;
use crate::rotation::{Facts, Millis, Record, Records, Source};
use crate::sys::files;

pub struct Chain<'a> {
    /// In the order of their last legs.
    pub transcripts: Vec<Transcript>,
    pub stored: Vec<Stored>,
    pub present_leg: usize,
    /// The host of the present leg.
    pub host: &'a str,
    /// The legs whose transcript is not known.
    unknown_legs: Vec<usize>,
    lacks_earlier_legs: bool,
    /// The addresses of the user's messages in the ended legs. `None` if some of those are missing.
    earlier_messages: Option<HashSet<String>>,
    messages: OnceCell<Vec<UserMessage>>,
    last: &'a Record,
    facts: Facts<'a>,
}

/// A text that outlasts its transcript.
pub struct Stored {
    pub address: Address,
    pub place: Place,
    pub text: String,
}

impl<'a> Chain<'a> {
    /// The chain up to this session's present leg. It reads no transcript.
    pub fn up_to(last: &'a Record, records: &Records, facts: Facts<'a>) -> Self {
        let session = last.session();
        let stored = chain_log::stored_entries(last, facts);
        let is_lost = stored.contains(&None);
        let mut entries = chain_log::each_once(stored.into_iter().flatten().collect());
        entries.retain(|entry| entry.session != session.id || entry.leg != session.origin.number());
        let follows_gap = entries.is_empty() && (last.work.chain.previous.is_some() || session.origin.is_swap());
        let words = last.work.chain.words.of_ended_legs(facts);
        let has_all_words = words.gap == chain::Gap::None && !words.is_partly_unread();

        let mut chain = Self {
            transcripts: Vec::new(),
            stored: Vec::new(),
            present_leg: entries.len() + 1,
            host: &session.host,
            unknown_legs: Vec::new(),
            lacks_earlier_legs: is_lost || follows_gap || entries.iter().any(|entry| entry.follows_gap),
            earlier_messages: has_all_words.then(|| words.messages.iter().map(UserMessage::address).collect()),
            messages: OnceCell::new(),
            last,
            facts,
        };
        for (number, entry) in (1..).zip(&entries) {
            chain.add_ended_leg(number, entry, records);
        }
        chain.add_present_leg(records);
        words.guidebook.all_lessons().iter().for_each(|lesson| chain.add_lesson(lesson));
        for message in words.messages {
            let place = chain.place_of(&message);
            chain.stored.push(Stored { address: Address::of_message(message.address()), place, text: message.text });
        }
        chain
    }

    fn add_ended_leg(&mut self, number: usize, entry: &LogEntry, records: &Records) {
        // An entry of an earlier release names neither its transcript nor its time.
        let path = entry.transcript.clone().or_else(|| Some(records.session(&entry.session)?.work.session.transcript));
        let until = entry.made_at.or(entry.ended.filter(|_| entry.ending == LegEnding::Swap));
        match path.zip(host::named(&entry.host)) {
            Some((path, host)) => {
                let legs = vec![Leg { number, began: entry.began }];
                self.add_transcript(Transcript { session: entry.session.clone(), host, path, legs, until });
            }
            None => self.unknown_legs.push(number),
        }
        if entry.follows_gap {
            self.add_imported_handover(records.session(&entry.session).as_ref(), records);
        }
        if let Some(handover) = chain_log::handover_of(entry, self.last, records) {
            let content = handover.content();
            let place = Place {
                leg: Some(number),
                session: Some(entry.session.clone()),
                host: host::named(&entry.host).map(|host| host.name()),
                ..Place::new(Kind::Handover, Some(content.written.at))
            };
            self.add_handover(&content.text, place);
        }
    }

    fn add_present_leg(&mut self, records: &Records) {
        let session = self.last.session();
        self.add_imported_handover(Some(self.last), records);
        let Some(host) = host::named(&session.host) else { return self.unknown_legs.push(self.present_leg) };
        let legs = vec![Leg { number: self.present_leg, began: Some(session.origin.began().at).filter(|at| *at > 0) }];
        let transcript =
            Transcript { session: session.id.clone(), host, path: session.transcript.clone(), legs, until: None };
        if let Some(content) = self.last.work.note.content() {
            self.add_handover(&content.text, transcript.place(Kind::Handover, Some(content.written.at)));
        }
        self.add_transcript(transcript);
    }

    /// The legs of one session share a transcript. The newest knows where that is now.
    fn add_transcript(&mut self, mut transcript: Transcript) {
        if let Some(index) = self.transcripts.iter().position(|known| known.session == transcript.session) {
            transcript.legs.splice(0..0, self.transcripts.remove(index).legs);
        }
        self.transcripts.push(transcript);
    }

    fn add_imported_handover(&mut self, taker: Option<&Record>, records: &Records) {
        let Some(file @ Source::File(_)) = taker.and_then(|taker| taker.work.chain.previous.as_ref()) else { return };
        if let Some(parcel) = records.get(file).and_then(|stored| stored.parcel()) {
            self.add_handover(&parcel.content().text, Place::new(Kind::Imported, None));
        }
    }

    fn add_lesson(&mut self, lesson: &Lesson) {
        let kind = match lesson {
            Lesson { is_dropped: true, .. } => Kind::DroppedLesson,
            Lesson { from_file: true, .. } => Kind::Imported,
            _ => Kind::Lesson,
        };
        let address = Address::of_lesson(lesson.number);
        self.stored.push(Stored { address, place: Place::new(kind, None), text: lesson.text.clone() });
    }

    fn add_handover(&mut self, text: &str, place: Place) {
        self.stored.push(Stored { address: Address::of_handover(text), place, text: text.to_owned() });
    }

    /// The legs whose transcript cannot be searched at all.
    pub fn gaps(&self) -> Vec<Gap> {
        let mut gone = self.unknown_legs.clone();
        let mut unreadable = Vec::new();
        for transcript in &self.transcripts {
            match files::open(&transcript.path) {
                Ok(_) => {}
                Err(error) if error.kind() != ErrorKind::NotFound => unreadable.extend(transcript.leg_numbers()),
                Err(_) if self.is_unwritten(transcript) => {}
                Err(_) => gone.extend(transcript.leg_numbers()),
            }
        }
        gone.sort_unstable();
        unreadable.sort_unstable();
        let mut gaps = Vec::from_iter(self.lacks_earlier_legs.then_some(Gap::EarlierLegs));
        gaps.extend((!gone.is_empty()).then_some(Gap::Gone { legs: gone }));
        gaps.extend((!unreadable.is_empty()).then_some(Gap::Unreadable { legs: unreadable }));
        gaps
    }

    /// A host makes a session's transcript only some time after its first prompt.
    fn is_unwritten(&self, transcript: &Transcript) -> bool {
        let session = self.last.session();
        transcript.leg_numbers() == [self.present_leg] && session.transcript_began.is_none()
    }

    /// All that the user has said and no rewind has taken back. This reads the whole of the present leg.
    pub fn messages(&self) -> &[UserMessage] {
        self.messages.get_or_init(|| self.last.work.words(self.facts).messages)
    }

    pub fn message(&self, address: &str) -> Option<&UserMessage> {
        self.messages().iter().find(|message| message.address() == address)
    }

    /// Whether it is certain that the user sent no such message in an ended leg.
    pub fn lacks_message(&self, address: &str) -> bool {
        self.earlier_messages.as_ref().is_some_and(|known| !known.contains(address))
    }

    /// A message belongs to the leg that had begun last when it was typed.
    pub fn place_of(&self, message: &UserMessage) -> Place {
        if message.from_file {
            return Place::new(Kind::Imported, message.at);
        }
        let legs =
            self.transcripts.iter().flat_map(|transcript| transcript.legs.iter().map(move |leg| (transcript, leg)));
        let begun = legs.filter(|(transcript, leg)| leg.began <= message.at && !transcript.ended_before(message.at));
        match begun.max_by_key(|(_, leg)| leg.began) {
            Some((transcript, _)) => transcript.place(Kind::User, message.at),
            None => Place::new(Kind::User, message.at),
        }
    }
}

/// The address that the chain's words have for a message in a transcript.
pub fn address_of_message(masked: &str, at: Option<Millis>) -> String {
    UserMessage { at, ..UserMessage::undated(masked, false) }.address()
}
