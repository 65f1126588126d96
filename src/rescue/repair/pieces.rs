//! Splits a log into records and the unreadable bytes between them, even where line ends are missing or misplaced.
//! Every byte belongs to exactly one piece.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use serde::de::IgnoredAny;

use super::damaged_json::{Candidate, object_at};
use super::open_file::Log;
use crate::rescue::archive::Repairer;
use crate::rescue::damage::{Kind, Record, Visitor, shared_kinds::*};
use crate::rescue::progress::{self, Bar};
use crate::sys::line_reader::{Lines, LongLine};

const BOM_BYTES: &[u8] = "\u{feff}".as_bytes();

pub struct Piece<'a> {
    pub span: Range<u64>,
    pub line: u64,
    pub shape: Shape<'a>,
    /// What is wrong with the piece's bytes.
    pub flaws: &'a [&'static Kind],
}

pub enum Shape<'a> {
    /// `intact` is true if the record is valid JSON on a line of its own.
    Record { record: &'a Record<'a>, intact: bool },
    /// A part of a record whose other bytes are lost.
    Torn(&'a [u8]),
    /// Bytes that are no part of any record.
    Filler,
}

pub struct PieceReader<'a> {
    repairer: &'a dyn Repairer,
    lines: Lines<'a>,
    bar: Bar,
    pub offset: u64,
    line: u64,
    /// Whether another piece came before on this line.
    mid_line: bool,
}

impl<'a> PieceReader<'a> {
    pub fn new(log: &'a Log, repairer: &'a dyn Repairer, bar: Bar) -> Self {
        Self { repairer, lines: Lines::new(&log.file, log.size), bar, offset: 0, line: 1, mid_line: false }
    }

    /// Visits each piece from the current offset on, until `visit` returns false.
    pub fn each(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<()> {
        while self.offset < self.lines.size && self.next(visit)? {
            self.bar.move_to(self.offset);
        }
        Ok(())
    }

    /// Like [`Self::each`], for the records only.
    pub fn each_record(&mut self, visit: Visitor) -> Result<()> {
        self.each(&mut |piece| match piece.shape {
            Shape::Record { record, .. } => Ok(visit(record)),
            _ => Ok(true),
        })
    }

    fn next(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<bool> {
        let (start, line) = (self.offset, self.line);
        let bytes = self.lines.rest(start)?;
        if bytes.starts_with(BOM_BYTES) {
            self.offset += BOM_BYTES.len() as u64;
            self.mid_line = start > 0;
            let flaws = &[if start == 0 { BOM } else { STRAY_BOM }];
            return visit(Piece { span: start..self.offset, line, shape: Shape::Filler, flaws });
        }
        // In the middle of a line, test with serde_json first, because it stops at the first record's end. Validating
        // the rest of a long line as UTF-8 for each of its records would take quadratic time.
        if self.mid_line && serde_json::from_slice::<IgnoredAny>(bytes).is_err() {
            return self.next_damaged(visit);
        }
        let text = str::from_utf8(bytes).ok().map(|text| text.trim_end_matches(['\n', '\r']));
        let Some(record) = text.and_then(|text| Record::parse(text, self.repairer.body_key())) else {
            return self.next_damaged(visit);
        };
        let flaws: &[&Kind] = match &bytes[record.text.len()..] {
            b"\n" => &[],
            [.., b'\n'] => &[CRLF],
            _ => &[NO_FINAL_NEWLINE],
        };
        let shape = Shape::Record { record: &record, intact: !self.mid_line };
        self.offset += bytes.len() as u64;
        self.line += 1;
        self.mid_line = false;
        visit(Piece { span: start..self.offset, line, shape, flaws })
    }

    /// Reads the next record on a damaged line, together with the unreadable bytes before it.
    fn next_damaged(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<bool> {
        let (start, line) = (self.offset, self.line);
        let Some((opening, mut found)) = self.find_record()? else {
            return self.next_debris(visit);
        };
        let before = &self.lines.rest(start)?[..(opening - start) as usize];
        let debris = trimmed(before).to_vec();
        let mut has_nuls = before.contains(&0);
        let after = self.lines.rest(found.end)?;
        let padding = after.iter().take_while(|byte| is_padding(**byte)).count();
        has_nuls |= after[..padding].contains(&0);
        let ends_line = padding == after.len();
        let intact = ends_line && !has_nuls && !self.mid_line && debris.is_empty() && found.flaws.is_empty();
        found.flaws.extend(has_nuls.then_some(NUL_MIDDLE));
        found.flaws.extend((!debris.is_empty()).then_some(TORN_THEN_WHOLE));
        found.flaws.extend((!ends_line).then_some(GLUED));
        self.offset = found.end + padding as u64;
        self.line += found.line_ends + u64::from(ends_line);
        self.mid_line = !ends_line;

        // If the record starts with the same bytes as the fragment, the fragment was a failed first try at writing it.
        // Otherwise the fragment is what is left of another record.
        if debris.starts_with(b"{") && !found.text.as_bytes().starts_with(&debris) {
            visit(Piece { span: start..start, line, shape: Shape::Torn(&debris), flaws: &[TORN_MIDDLE] })?;
        }
        let record = Record::parse(&found.text, self.repairer.body_key());
        let shape = record.as_ref().map_or(Shape::Filler, |record| Shape::Record { record, intact });
        visit(Piece { span: start..self.offset, line, shape, flaws: &found.flaws })
    }

    /// Reads the rest of a line that holds no record.
    fn next_debris(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<bool> {
        let (start, line, size) = (self.offset, self.line, self.lines.size);
        let bytes = self.lines.rest(start)?;
        self.offset += bytes.len() as u64;
        self.line += 1;
        self.mid_line = false;
        let (shape, flaws): (_, &[&Kind]) = match trimmed(bytes) {
            [] if bytes.contains(&0) => (Shape::Filler, &[NUL_TAIL]),
            [] => (Shape::Filler, &[]),
            torn @ [b'{', ..] if self.offset == size => (Shape::Torn(torn), &[TORN_TAIL]),
            // The second pattern is a record's end, which is all that is left when NUL bytes overwrite its start.
            torn @ ([b'{', ..] | [.., b'"' | b'}', b'}']) => (Shape::Torn(torn), &[TORN_MIDDLE]),
            _ => (Shape::Filler, &[GARBAGE_LINE]),
        };
        visit(Piece { span: start..self.offset, line, shape, flaws })
    }

    /// The first record that starts on the rest of this line, with its offset.
    fn find_record(&mut self) -> Result<Option<(u64, Candidate)>> {
        let line_end = self.offset + self.lines.rest(self.offset)?.len() as u64;
        let mut from = self.offset;
        let repairer = self.repairer;
        let is_record = |line: &[u8]| {
            Record::parse(&String::from_utf8_lossy(line), repairer.body_key())
                .is_some_and(|it| repairer.stands_alone(&it))
        };
        while from < line_end {
            let Some(brace) = memchr::memchr(b'{', self.lines.rest(from)?) else { break };
            let opening = from + brace as u64;
            from = opening + 1;
            // Skip a brace that cannot start an object. Otherwise a long text full of braces would be scanned once for
            // each.
            if !matches!(self.lines.rest(opening)?.get(1), Some(b'"' | b'\0' | b'\n' | b'\r' | b' ')) {
                continue;
            }
            let Some(found) = object_at(&mut self.lines, opening, is_record)? else { continue };
            let follower = self.lines.rest(found.end)?.iter().find(|byte| !is_padding(**byte));
            let is_nested = opening > self.offset && matches!(follower, Some(b',' | b'}' | b']'));
            let record = Record::parse(&found.text, self.repairer.body_key());
            if !is_nested && record.is_some_and(|record| self.repairer.is_record(&record)) {
                return Ok(Some((opening, found)));
            }
        }
        Ok(None)
    }
}

/// Visits the JSON of each record that can be read from a log, until `visit` returns false. That includes records that
/// share a line, are split over lines, or follow unreadable bytes. Returns the lines that were too long to read.
pub fn each_record(
    host: &dyn Repairer,
    log: &Path,
    bar: progress::Maker,
    mut visit: impl FnMut(&str) -> bool,
) -> Result<Vec<LongLine>> {
    let log = Log::open(log)?;
    let mut reader = PieceReader::new(&log, host, bar("Reading", log.size));
    let mut passed_over = Vec::new();
    while let Err(error) = reader.each_record(&mut |record| visit(record.text)) {
        let line: LongLine = error.downcast()?;
        reader.offset = line.0.end;
        passed_over.push(line);
    }
    Ok(passed_over)
}

fn is_padding(byte: u8) -> bool {
    matches!(byte, 0 | b' ' | b'\t' | b'\r' | b'\n')
}

fn trimmed(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().take_while(|byte| is_padding(**byte)).count();
    let end = bytes.iter().rposition(|byte| !is_padding(*byte)).map_or(start, |last| last + 1);
    &bytes[start..end]
}
