//! Finds the hits, newest first. It stops soon after it has enough, so a common word costs no more than a rare one.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::address::Address;
use super::answer::{Gap, Hit, Hits, Kind, Place};
use super::chain::{Chain, Stored, address_of_message};
use super::fetch::PAGE_CHARS;
use super::pattern::Pattern;
use super::scan::Scan;
use super::transcript::{Located, Transcript};
use super::undone::Undone;
use crate::handover::secrets::redact;
use crate::rotation::inert;
use crate::sys::files;
use crate::text::printable;

const MAX_HITS: usize = 20;
/// So many hits are counted beyond those that are shown.
const COUNTED: usize = 80;
const CHARS_BEFORE_MATCH: usize = 80;
const EXCERPT_CHARS: usize = 240;

/// A hit that may be shown.
struct Candidate<'a> {
    hit: Hit,
    /// It is the same for all copies of the item, the stored one too.
    identity: String,
    /// `None` for what rotate has stored.
    line: Option<(&'a Transcript, PathBuf, u64)>,
    call_id: Option<String>,
}

struct Search<'a> {
    chain: &'a Chain<'a>,
    pattern: &'a Pattern,
    deadline: Option<Instant>,
    /// The hits that are passed over, and those that are shown.
    needed: usize,
    found: Vec<Candidate<'a>>,
    by_identity: HashMap<String, usize>,
    gaps: Vec<Gap>,
    has_stopped_early: bool,
}

/// The hits from number `first` on. `puts_present_leg_last` is for the agent, which has that leg in its context.
pub fn hits(
    chain: &Chain,
    pattern: &Pattern,
    first: usize,
    puts_present_leg_last: bool,
    deadline: Option<Instant>,
) -> Hits {
    let mut search = Search {
        chain,
        pattern,
        deadline,
        needed: first - 1 + MAX_HITS,
        found: Vec::new(),
        by_identity: HashMap::new(),
        gaps: chain.gaps(),
        has_stopped_early: false,
    };
    for transcript in chain.transcripts.iter().rev() {
        if search.may_go_on(0) {
            search.in_session(transcript);
        }
    }
    search.in_stored();

    let Search { mut found, gaps, has_stopped_early, .. } = search;
    if puts_present_leg_last {
        found.sort_by_key(|candidate| candidate.hit.place.leg == Some(chain.present_leg));
    }
    let total = found.len();
    let shown = found.into_iter().skip(first - 1).take(MAX_HITS).map(with_tool).collect();
    Hits::new(shown, first, total, has_stopped_early, gaps)
}

impl<'a> Search<'a> {
    /// Whether to search one more file, after all the hits from this index on.
    fn may_go_on(&mut self, since: usize) -> bool {
        let has_enough = self.found.len() - since >= self.needed + COUNTED;
        self.has_stopped_early |= has_enough;
        !has_enough
    }

    fn has_time(&mut self) -> bool {
        let is_late = self.deadline.is_some_and(|deadline| Instant::now() > deadline);
        if is_late {
            self.note(Gap::OutOfTime);
        }
        !is_late
    }

    fn note(&mut self, gap: Gap) {
        if !self.gaps.contains(&gap) {
            self.gaps.push(gap);
        }
    }

    fn in_session(&mut self, transcript: &'a Transcript) {
        let mut undone = Undone::of(transcript);
        self.in_file(transcript, &transcript.path, &mut undone);

        let mut subagents = transcript.subagent_files();
        subagents.sort_by_cached_key(|file| Reverse(files::modified(file)));
        let before = self.found.len();
        for file in subagents {
            if self.may_go_on(before) {
                self.in_file(transcript, &file, &mut undone);
            }
        }
    }

    /// Rewinds take long to find, so they are sought for many hits at once, and a file with no hit needs none.
    fn in_file(&mut self, transcript: &'a Transcript, file: &Path, undone: &mut Undone) {
        // A file that cannot be opened is among the chain's gaps.
        let Ok(mut scan) = Scan::open(file, self.pattern, transcript.format().composed_needles) else { return };
        let enough = self.found.len() + self.needed;
        let mut is_damaged = false;
        while !scan.is_done() && self.found.len() <= enough && self.has_time() {
            let mut batch = Vec::new();
            let result = self.read_batch(transcript, file, &mut scan, undone, &mut batch);
            drop_undone(&mut batch, transcript, file, undone);
            batch.into_iter().for_each(|candidate| self.add(candidate));
            is_damaged |= !matches!(result, Ok(true));
            if result.is_err() {
                break;
            }
        }
        self.has_stopped_early |= !scan.is_done() && self.found.len() > enough;
        if is_damaged || scan.is_damaged {
            self.note(Gap::Damaged { session: transcript.session.clone(), legs: transcript.leg_numbers() });
        }
    }

    /// Returns whether all the lines that it has met were whole.
    fn read_batch(
        &mut self,
        transcript: &'a Transcript,
        file: &Path,
        scan: &mut Scan,
        undone: &mut Undone,
        batch: &mut Vec<Candidate<'a>>,
    ) -> io::Result<bool> {
        let is_main_file = file == transcript.path;
        let mut are_whole = true;
        while !scan.is_done() && batch.len() < self.needed + COUNTED && self.has_time() {
            if is_main_file {
                undone.prepare(scan.offset());
            }
            let Some((offset, bytes)) = scan.step()? else { continue };
            let line = transcript.read_line(file, offset, bytes);
            are_whole &= !line.is_damaged;
            batch.extend(line.passages.into_iter().rev().filter_map(|item| self.candidate(transcript, file, item)));
        }
        Ok(are_whole)
    }

    fn candidate(&self, transcript: &'a Transcript, file: &Path, item: Located) -> Option<Candidate<'a>> {
        let Located { passage, mut place, address, mut identity, offset } = item;
        self.pattern.find(&passage.text)?;
        let masked = redact(&passage.text);
        if let Some(handover) = passage.handover() {
            identity = Address::of_handover(&handover).to_string();
            place.source = Kind::Handover;
        } else if passage.kind == Kind::User {
            identity = address_of_message(&masked, place.at_ms);
            // A hook or a schedule can leave a row that looks typed. The stored words were read with more care.
            if place.leg != Some(self.chain.present_leg) && self.chain.lacks_message(&identity) {
                place.source = Kind::Notice;
            }
        }
        let hit = hit_in(&masked, self.pattern, place, &address)?;
        Some(Candidate { hit, identity, line: Some((transcript, file.to_owned(), offset)), call_id: passage.call_id })
    }

    /// The search goes back in time, so a copy that is met later is the original.
    fn add(&mut self, candidate: Candidate<'a>) {
        match self.by_identity.get(&candidate.identity) {
            Some(index) => self.found[*index] = candidate,
            None => {
                self.by_identity.insert(candidate.identity.clone(), self.found.len());
                self.found.push(candidate);
            }
        }
    }

    /// Adds what rotate has stored, which outlasts the transcripts, and puts all in order.
    fn in_stored(&mut self) {
        for Stored { address, place, text } in &self.chain.stored {
            if self.pattern.find(text).is_none() {
                continue;
            }
            let Some(hit) = hit_in(&redact(text), self.pattern, place.clone(), address) else { continue };
            let identity = address.to_string();
            match self.by_identity.get(&identity) {
                Some(index) => self.found[*index].hit = Hit { place: self.found[*index].hit.place.clone(), ..hit },
                None => self.add(Candidate { hit, identity, line: None, call_id: None }),
            }
        }
        self.found
            .sort_by_key(|Candidate { hit, .. }| Reverse((hit.place.is_lesson(), hit.place.leg, hit.place.at_ms)));
        if self.has_stopped_early {
            self.found.truncate(self.needed + COUNTED);
        }
        // A stored message that no transcript shows may have been rewound since. It takes long to ask that.
        self.found.retain(|candidate| {
            let is_doubtful = candidate.line.is_none() && candidate.hit.place.source == Kind::User;
            !is_doubtful || self.chain.message(&candidate.identity).is_some()
        });
    }
}

impl Candidate<'_> {
    fn offset(&self) -> Option<u64> {
        self.line.as_ref().map(|(_, _, offset)| *offset)
    }
}

fn drop_undone(batch: &mut Vec<Candidate>, transcript: &Transcript, file: &Path, undone: &mut Undone) {
    let Some(oldest) = batch.iter().filter_map(Candidate::offset).min() else { return };
    if file == transcript.path {
        let rewinds = undone.since(oldest);
        batch.retain(|candidate| !candidate.offset().is_some_and(|offset| rewinds.undid_line(offset)));
    } else if undone.since(0).undid_subagent(transcript.format(), file) {
        batch.clear();
    }
}

/// A result's own row does not name its tool.
fn with_tool(Candidate { mut hit, line, call_id, .. }: Candidate) -> Hit {
    if let (Kind::Result, Some((transcript, file, offset)), Some(id)) = (hit.place.source, line, call_id) {
        hit.place.tool = transcript.call_of(&file, offset, &id).and_then(|call| call.place.tool);
    }
    hit
}

/// Only masked text can match, or a secret could be guessed letter by letter.
fn hit_in(masked: &str, pattern: &Pattern, place: Place, address: &Address) -> Option<Hit> {
    let before = &masked[..pattern.find(masked)?.start];
    let start = before.char_indices().rev().nth(CHARS_BEFORE_MATCH - 1).map_or(0, |(start, _)| start);
    let piece: String = masked[start..].chars().take(EXCERPT_CHARS).collect();
    let opening = if start > 0 { "…" } else { "" };
    let ending = if start + piece.len() < masked.len() { "…" } else { "" };
    let words = Vec::from_iter(piece.split_whitespace()).join(" ");
    // In a long item, the address leads to the page that has the match.
    let position = before.chars().count();
    let skipped = if position < PAGE_CHARS / 2 { 0 } else { (position / 1000 - 1) * 1000 };
    let excerpt = inert(&printable(&format!("{opening}{words}{ending}")));
    Some(Hit { place, address: address.skipping(skipped), excerpt })
}
