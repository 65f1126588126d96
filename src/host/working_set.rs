//! Reads the end of a leg, newest first, for its [`WorkingSet`]. The work and the memory are bounded, however large the
//! leg is.

use std::collections::HashMap;
use std::ops::{Range, RangeInclusive};
use std::path::Path;

use super::format::TranscriptFormat;
use super::items::{Item, Items, ToolCall};
use super::rewinds;
use super::work_reader::WorkReader;
use crate::rotation::{Millis, TranscriptMark};
use crate::sys::lines;
use crate::working_set::{Call, Ending, Moment, WorkingSet};

/// The reading stops at this much text, which is about what a context of 400,000 tokens holds.
const TEXT_BYTES: usize = 1_500_000;
/// Of one text, only this much is looked at.
const ITEM_BYTES: usize = 64_000;
/// Each item counts for this much beside its text, which bounds their number.
const ITEM_OVERHEAD: usize = 100;
/// A host's summary that stands further back than this is not one that it has just made.
const SUMMARY_DISTANCE: u64 = 16_000_000;

/// The working set of the leg that began at one mark, up to another or to the transcript's end.
pub fn read(
    format: &TranscriptFormat,
    transcript: &Path,
    began: TranscriptMark,
    ended: Option<TranscriptMark>,
) -> WorkingSet {
    let Some(reader) = format.work else { return WorkingSet::default() };
    let (bytes, time) = extent(transcript, began, ended);
    let mut reading = Reading { reader, entries: Vec::new(), results: HashMap::new(), bytes: 0 };
    rewinds::find_last_within(format, transcript, bytes, |line| {
        let items = (format.items)(line).filter(|items| !items.is_subagents)?;
        if items.at.is_none_or(|at| time.contains(&at)) {
            reading.take(items, line);
        }
        (reading.bytes >= TEXT_BYTES).then_some(())
    });
    WorkingSet::of(&reading.into_moments())
}

/// Where a leg is. A rewind on Copilot rewrites the file, and then a mark's time stands in for its offset.
fn extent(
    transcript: &Path,
    began: TranscriptMark,
    ended: Option<TranscriptMark>,
) -> (Range<u64>, RangeInclusive<Millis>) {
    let mut bytes = 0..transcript.metadata().map_or(0, |metadata| metadata.len());
    let mut time = Millis::MIN..=Millis::MAX;
    if lines::checked_offset(transcript, began.offset) == began.offset {
        bytes.start = began.offset;
    } else {
        time = began.at..=Millis::MAX;
    }
    match ended {
        Some(end) if lines::checked_offset(transcript, end.offset) == end.offset => bytes.end = end.offset,
        Some(end) => time = *time.start()..=end.at,
        None => {}
    }
    bytes.start = bytes.start.max(bytes.end.saturating_sub(lines::BACKWARD_LIMIT));
    (bytes, time)
}

/// The latest summary that the host has written from `offset` on, and the place where it stands.
pub fn summary_since(format: &TranscriptFormat, transcript: &Path, offset: u64) -> Option<(String, TranscriptMark)> {
    let reader = format.work?;
    let needles = [reader.summary_needle()];
    let floor = offset.max(transcript.metadata().ok()?.len().saturating_sub(SUMMARY_DISTANCE));
    let is_summary = |line: &[u8]| lines::holds(line, &needles);
    lines::find_back(transcript, floor..u64::MAX, is_summary, |offset, line| {
        let summary = reader.summary(Some(line).filter(|line| is_summary(line))?)?;
        Some((summary, TranscriptMark { at: Millis::MAX, offset }))
    })
}

/// A host may write a call and its result in either order, so they are joined only at the end.
struct Reading {
    reader: &'static dyn WorkReader,
    entries: Vec<Entry>,
    results: HashMap<String, Answer>,
    bytes: usize,
}

enum Entry {
    Call(ToolCall, Option<Answer>),
    Whole(Moment),
}

struct Answer {
    text: String,
    ending: Ending,
}

impl Reading {
    fn take(&mut self, items: Items, line: &[u8]) {
        for item in items.items.into_iter().rev() {
            self.bytes += ITEM_OVERHEAD;
            let entry = match item {
                Item::Reply(text) => Entry::Whole(Moment::Reply(self.kept(text))),
                Item::User(text) => Entry::Whole(Moment::Message(self.kept(text))),
                Item::Notice(text) => Entry::Whole(self.notice(text)),
                Item::Call(mut call) => {
                    for (_, value) in &mut call.arguments {
                        *value = self.kept(std::mem::take(value));
                    }
                    let answer = self.results.remove(&call.id);
                    Entry::Call(call, answer)
                }
                Item::Result(result) => {
                    let ending = self.reader.ending(line, &result);
                    let answer = Answer { text: self.kept(self.reader.own_output(result.text)), ending };
                    self.results.insert(result.call_id, answer);
                    continue;
                }
            };
            self.entries.push(entry);
        }
    }

    fn notice(&mut self, text: String) -> Moment {
        let reports = self.reader.reports(&text);
        let text = self.kept(text);
        if reports.is_empty() { Moment::Message(text) } else { Moment::Reports { reports, text } }
    }

    /// A long text is cut between words, since half of a secret would not be known for one.
    fn kept(&mut self, mut text: String) -> String {
        if text.len() > ITEM_BYTES {
            let end = text.as_bytes()[..ITEM_BYTES].iter().rposition(u8::is_ascii_whitespace).unwrap_or(0);
            text.truncate(end);
            text.shrink_to_fit();
            self.bytes += ITEM_BYTES;
        } else {
            self.bytes += text.len();
        }
        text
    }

    fn into_moments(mut self) -> Vec<Moment> {
        let mut moments = Vec::new();
        for entry in self.entries {
            moments.push(match entry {
                Entry::Whole(moment) => moment,
                Entry::Call(call, answer) => {
                    let answer = answer.or_else(|| self.results.remove(&call.id));
                    Moment::Call(joined(self.reader, call, answer))
                }
            });
        }
        moments
    }
}

fn joined(reader: &dyn WorkReader, call: ToolCall, answer: Option<Answer>) -> Call {
    let answer = answer.unwrap_or(Answer { text: String::new(), ending: Ending::Unknown });
    Call {
        deed: reader.deed(&call, &answer.text),
        arguments: call.text(),
        parameters: call.arguments.into_iter().map(|(name, _)| name).collect(),
        tool: call.tool,
        ending: answer.ending,
        result: answer.text,
    }
}
