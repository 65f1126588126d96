//! One session's part of a chain: its transcript and its subagents' files.

use std::path::{Path, PathBuf};

use serde::de::IgnoredAny;

use super::address::Address;
use super::answer::{Kind, Place};
use super::passage::Passage;
use super::pattern::Pattern;
use super::scan::Scan;
use crate::handover::UserMessage;
use crate::handover::secrets::redact;
use crate::host::history::Reading;
use crate::host::items::Items;
use crate::host::rewinds::Rewinds;
use crate::host::wire::parse_line;
use crate::host::{Host, TranscriptFormat};
use crate::paths;
use crate::rotation::{Millis, SessionId};
use crate::sys::lines;
use crate::text::digest;

/// A call's result stands within so many bytes of it, but for the rare one that comes after much other work.
const NEAR: u64 = 4_000_000;
/// A longer line that looks whole at both ends is taken for whole.
const VALIDATED_BYTES: usize = 64 * 1024;

pub struct Transcript {
    pub session: SessionId,
    pub host: &'static dyn Host,
    pub path: PathBuf,
    /// The session's legs in the chain, oldest first.
    pub legs: Vec<Leg>,
    /// What the session did after this time belongs to another chain.
    pub until: Option<Millis>,
}

#[derive(Clone, Copy)]
pub struct Leg {
    /// In the chain, from 1.
    pub number: usize,
    pub began: Option<Millis>,
}

/// A passage, and where it stands.
pub struct Located {
    pub passage: Passage,
    pub place: Place,
    pub address: Address,
    /// It is the same for a copy of the row, in any file.
    pub identity: String,
    pub offset: u64,
}

/// The passages of one line.
#[derive(Default)]
pub struct Line {
    pub passages: Vec<Located>,
    pub is_damaged: bool,
}

impl Transcript {
    pub fn format(&self) -> &'static TranscriptFormat {
        self.host.transcript_format()
    }

    pub fn subagent_files(&self) -> Vec<PathBuf> {
        (self.format().subagent_files)(&self.path)
    }

    pub fn leg_numbers(&self) -> Vec<usize> {
        self.legs.iter().map(|leg| leg.number).collect()
    }

    fn files(&self) -> Vec<PathBuf> {
        [vec![self.path.clone()], self.subagent_files()].concat()
    }

    pub fn ended_before(&self, at: Option<Millis>) -> bool {
        self.until.is_some() && at > self.until
    }

    pub fn place(&self, kind: Kind, at: Option<Millis>) -> Place {
        let leg = self.legs.iter().rfind(|leg| at.is_none() || leg.began <= at).or(self.legs.first());
        let session = Some(self.session.clone());
        Place { leg: leg.map(|leg| leg.number), session, host: Some(self.host.name()), ..Place::new(kind, at) }
    }

    pub fn read_line(&self, file: &Path, offset: u64, line: &[u8]) -> Line {
        let mut read = Line::default();
        // A crash leaves NUL bytes, and the next row then follows them on the same line.
        let pieces =
            if memchr::memchr(0, line).is_some() { line.split(|byte| *byte == 0).collect() } else { vec![line] };
        for piece in pieces.into_iter().filter(|piece| !piece.trim_ascii().is_empty()) {
            match self.items(piece) {
                Some(mut items) => {
                    items.row = items.row.or_else(|| Some(digest(piece.trim_ascii())));
                    read.passages.extend(self.locate(file, offset, items));
                }
                None => read.is_damaged |= !looks_whole(piece),
            }
        }
        read
    }

    fn items(&self, row: &[u8]) -> Option<Items> {
        let items = self.format().items;
        items(row).or_else(|| {
            str::from_utf8(row).err()?;
            items(String::from_utf8_lossy(row).as_bytes())
        })
    }

    fn locate(&self, file: &Path, offset: u64, Items { row, at, is_subagents, items }: Items) -> Vec<Located> {
        if self.ended_before(at) {
            return Vec::new();
        }
        let row = row.unwrap_or_default();
        let name = paths::file_name(file);
        let mut located = Vec::new();
        for (index, item) in items.into_iter().enumerate() {
            let Some(passage) = Passage::of(item) else { continue };
            let identity = format!("{row} {index} {}", passage.text.len());
            let address = Address::of_item(offset, &format!("{} {name} {identity}", self.session));
            let place = Place { subagent: is_subagents, tool: passage.tool.clone(), ..self.place(passage.kind, at) };
            located.push(Located { passage, place, address, identity, offset });
        }
        located
    }

    /// The item with this address, and its file. `None` if a rewind has undone it.
    pub fn item_at(&self, offset: u64, address: &Address) -> Option<(Located, PathBuf)> {
        let (item, file) = self.files().into_iter().find_map(|file| {
            let line =
                lines::find_from(&file, offset, lines::EVERY_LINE, |line| Some(self.read_line(&file, offset, line)))?;
            Some((line.passages.into_iter().find(|item| item.address == *address)?, file))
        })?;
        let is_live = if file == self.path {
            !self.rewinds(offset).undid_line(offset)
        } else {
            !self.rewinds(0).undid_subagent(self.format(), &file)
        };
        is_live.then_some((item, file))
    }

    /// The rewinds that concern the lines from this offset on.
    pub fn rewinds(&self, offset: u64) -> Rewinds {
        Rewinds::find(self.format(), &self.path, offset, None)
    }

    /// The call that the result at this offset answers.
    pub fn call_of(&self, file: &Path, offset: u64, id: &str) -> Option<Located> {
        let is_named = |line: &[u8]| lines::holds(line, &[id]);
        lines::find_back(file, offset.saturating_sub(NEAR)..offset, is_named, |offset, line| {
            is_named(line).then(|| self.with_call_id(file, offset, line, Kind::Call, id))?
        })
    }

    /// The result of the call at this offset. A host may write it just before the call.
    pub fn result_of(&self, file: &Path, offset: u64, id: &str) -> Option<Located> {
        lines::find_with_offset(file, offset.saturating_sub(NEAR / 10), &[id], |offset, line| {
            self.with_call_id(file, offset, line, Kind::Result, id)
        })
    }

    fn with_call_id(&self, file: &Path, offset: u64, line: &[u8], kind: Kind, id: &str) -> Option<Located> {
        let mut passages = self.read_line(file, offset, line).passages.into_iter();
        passages.find(|item| item.passage.kind == kind && item.passage.call_id.as_deref() == Some(id))
    }

    /// A stored message of the user's as it was typed. It differs from the stored text in nothing but the masks.
    pub fn unmasked(&self, message: &UserMessage) -> Option<String> {
        let second = jiff::Timestamp::from_millisecond(message.at?).ok()?.strftime("%Y-%m-%dT%H:%M:%S").to_string();
        let pattern = Pattern::new(&second).ok()?;
        for file in self.files() {
            let Ok(mut scan) = Scan::open(&file, &pattern, &[]) else { continue };
            while !scan.is_done() {
                let Some((_, line)) = scan.step().ok()? else { continue };
                let found = self
                    .typed_in(line)
                    .into_iter()
                    .find(|(at, text)| *at == message.at && redact(text) == message.text);
                if let Some((_, text)) = found {
                    return Some(text);
                }
            }
        }
        None
    }

    /// One line does not show whether a hook has rewritten its prompt, so it is read both ways.
    fn typed_in(&self, line: &[u8]) -> Vec<(Option<Millis>, String)> {
        let mut typed = Vec::new();
        for is_prompt_untouched in [false, true] {
            let mut reading = Reading::default();
            reading.is_prompt_untouched = is_prompt_untouched;
            reading.unmasked = Some(typed);
            self.host.read_line(line, &mut reading);
            typed = reading.unmasked.unwrap_or_default();
        }
        typed
    }
}

fn looks_whole(row: &[u8]) -> bool {
    let row = row.trim_ascii();
    row.starts_with(b"{")
        && row.ends_with(b"}")
        && (row.len() > VALIDATED_BYTES || parse_line::<IgnoredAny>(row).is_some())
}
