//! Cuts a log into pieces, each a record or debris, wherever its line ends may be. Every byte is in one piece.

use std::ops::Range;

use anyhow::Result;
use serde::de::IgnoredAny;

use super::lenient::{Candidate, object_at};
use super::source::{Lines, Source};
use crate::host::repair::{Flaw, Record, Repairer};

const BOM: &[u8] = "\u{feff}".as_bytes();

pub struct Piece<'a> {
    pub span: Range<u64>,
    pub line: u64,
    pub shape: Shape<'a>,
    pub flaws: &'a [Flaw],
}

pub enum Shape<'a> {
    /// `intact` says that it is a line of JSON by itself.
    Record { record: &'a Record<'a>, intact: bool },
    /// The start of a record whose rest is gone.
    Torn(&'a [u8]),
    /// Bytes that stand for no record.
    Filler,
}

pub struct Framer<'a> {
    repairer: &'a dyn Repairer,
    lines: Lines<'a>,
    pub offset: u64,
    line: u64,
    /// Whether another piece came before on this line.
    mid_line: bool,
}

impl<'a> Framer<'a> {
    pub fn new(source: &'a dyn Source, repairer: &'a dyn Repairer) -> Self {
        Self { repairer, lines: Lines::new(source), offset: 0, line: 1, mid_line: false }
    }

    /// Shows `visit` each piece from the current offset on, until it returns false.
    pub fn each(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<()> {
        while self.offset < self.lines.size() && self.next(visit)? {}
        Ok(())
    }

    fn next(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<bool> {
        let (start, line) = (self.offset, self.line);
        let bytes = self.lines.rest(start)?;
        if bytes.starts_with(BOM) {
            (self.offset, self.mid_line) = (start + BOM.len() as u64, start > 0);
            let flaws = &[if start == 0 { Flaw::Bom } else { Flaw::StrayBom }];
            return visit(Piece { span: start..self.offset, line, shape: Shape::Filler, flaws });
        }
        // This stops at the first record's end. Checking all of a long glued line for each record would be quadratic.
        if self.mid_line && serde_json::from_slice::<IgnoredAny>(bytes).is_err() {
            return self.next_damaged(visit);
        }
        let text = str::from_utf8(bytes).ok().map(|text| text.trim_end_matches(['\n', '\r']));
        let Some(record) = text.and_then(|text| Record::parse(text, self.repairer.body_key())) else {
            return self.next_damaged(visit);
        };
        let flaws: &[Flaw] = match &bytes[record.text.len()..] {
            b"\n" => &[],
            [.., b'\n'] => &[Flaw::Crlf],
            _ => &[Flaw::NoFinalNewline],
        };
        let shape = Shape::Record { record: &record, intact: !self.mid_line };
        (self.offset, self.line, self.mid_line) = (start + bytes.len() as u64, line + 1, false);
        visit(Piece { span: start..self.offset, line, shape, flaws })
    }

    /// Takes the next record on this line, and the debris before it.
    fn next_damaged(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<bool> {
        let (start, line) = (self.offset, self.line);
        let Some((opening, mut found)) = self.find_record()? else {
            return self.next_debris(visit);
        };
        let debris = trimmed(&self.lines.rest(start)?[..(opening - start) as usize]).to_vec();
        let mut has_nuls = self.lines.rest(start)?[..(opening - start) as usize].contains(&0);
        let after = self.lines.rest(found.end)?;
        let padding = after.iter().take_while(|byte| is_padding(**byte)).count();
        has_nuls |= after[..padding].contains(&0);
        let ends_line = padding == after.len();
        let intact = ends_line && !has_nuls && !self.mid_line && debris.is_empty() && found.flaws.is_empty();
        found.flaws.extend(has_nuls.then_some(Flaw::NulMiddle));
        found.flaws.extend((!debris.is_empty()).then_some(Flaw::TornThenWhole));
        found.flaws.extend((!ends_line).then_some(Flaw::Glued));
        self.offset = found.end + padding as u64;
        (self.line, self.mid_line) = (line + found.line_ends + u64::from(ends_line), !ends_line);

        // A torn start that the record repeats was only a first try. Any other was a record of its own.
        if debris.starts_with(b"{") && !found.text.as_bytes().starts_with(&debris) {
            visit(Piece { span: start..start, line, shape: Shape::Torn(&debris), flaws: &[Flaw::TornMiddle] })?;
        }
        let record = Record::parse(&found.text, self.repairer.body_key());
        let shape = record.as_ref().map_or(Shape::Filler, |record| Shape::Record { record, intact });
        visit(Piece { span: start..self.offset, line, shape, flaws: &found.flaws })
    }

    fn next_debris(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<bool> {
        let (start, line, size) = (self.offset, self.line, self.lines.size());
        let bytes = self.lines.rest(start)?;
        (self.offset, self.line, self.mid_line) = (start + bytes.len() as u64, line + 1, false);
        let (shape, flaws): (_, &[Flaw]) = match trimmed(bytes) {
            [] if bytes.contains(&0) => (Shape::Filler, &[Flaw::NulTail]),
            [] => (Shape::Filler, &[]),
            torn @ [b'{', ..] if self.offset == size => (Shape::Torn(torn), &[Flaw::TornTail]),
            // NULs that overwrote a record's start leave only its end.
            torn @ ([b'{', ..] | [.., b'"' | b'}', b'}']) => (Shape::Torn(torn), &[Flaw::TornMiddle]),
            _ => (Shape::Filler, &[Flaw::GarbageLine]),
        };
        visit(Piece { span: start..self.offset, line, shape, flaws })
    }

    /// The first record that opens on the rest of this line, with its offset.
    fn find_record(&mut self) -> Result<Option<(u64, Candidate)>> {
        let line_end = self.offset + self.lines.rest(self.offset)?.len() as u64;
        let (mut from, repairer) = (self.offset, self.repairer);
        let is_record = |line: &[u8]| {
            Record::parse(&String::from_utf8_lossy(line), repairer.body_key())
                .is_some_and(|it| repairer.stands_alone(&it))
        };
        while from < line_end {
            let Some(brace) = memchr::memchr(b'{', self.lines.rest(from)?) else { break };
            let opening = from + brace as u64;
            from = opening + 1;
            // This spares a long text that is full of braces a scan from each.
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

fn is_padding(byte: u8) -> bool {
    matches!(byte, 0 | b' ' | b'\t' | b'\r' | b'\n')
}

fn trimmed(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().take_while(|byte| is_padding(**byte)).count();
    let end = bytes.iter().rposition(|byte| !is_padding(*byte)).map_or(start, |last| last + 1);
    &bytes[start..end]
}
