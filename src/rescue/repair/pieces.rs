//! Splits a transcript into rows and the unreadable bytes between them, even where line ends are missing or misplaced.
//! Every byte belongs to exactly one piece.

use std::ops::Range;
use std::path::Path;

use anyhow::Result;
use serde::de::IgnoredAny;

use super::damaged_json::{Candidate, object_at};
use super::open_file::OpenFile;
use crate::rescue::archive::Repairer;
use crate::rescue::damage::{Kind, RawRow, Visitor, shared_kinds::*};
use crate::rescue::progress::{self, Bar};
use crate::sys::line_reader::{Lines, LongLine};

const BOM_BYTES: &[u8] = "\u{feff}".as_bytes();

pub struct Piece<'a> {
    pub span: Range<u64>,
    pub line: u64,
    pub kind: PieceKind<'a>,
    /// What is wrong with the piece's bytes.
    pub flaws: &'a [&'static Kind],
}

pub enum PieceKind<'a> {
    /// `intact` is true if the row is valid JSON on a line of its own.
    Row { row: &'a RawRow<'a>, intact: bool },
    /// A part of a row whose other bytes are lost.
    Torn(&'a [u8]),
    /// Bytes that are no part of any row.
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
    pub fn new(transcript: &'a OpenFile, repairer: &'a dyn Repairer, bar: Bar) -> Self {
        Self {
            repairer,
            lines: Lines::new(&transcript.file, transcript.size),
            bar,
            offset: 0,
            line: 1,
            mid_line: false,
        }
    }

    /// Visits each piece from the current offset on, until `visit` returns false.
    pub fn each(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<()> {
        while self.offset < self.lines.size && self.next(visit)? {
            self.bar.move_to(self.offset);
        }
        Ok(())
    }

    /// Like [`Self::each`], for the rows only.
    pub fn each_row(&mut self, visit: Visitor) -> Result<()> {
        self.each(&mut |piece| match piece.kind {
            PieceKind::Row { row, .. } => Ok(visit(row)),
            _ => Ok(true),
        })
    }

    fn next(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<bool> {
        let start = self.offset;
        let line = self.line;
        let bytes = self.lines.rest(start)?;
        if bytes.starts_with(BOM_BYTES) {
            self.offset += BOM_BYTES.len() as u64;
            self.mid_line = start > 0;
            let flaws = &[if start == 0 { BOM } else { STRAY_BOM }];
            return visit(Piece { span: start..self.offset, line, kind: PieceKind::Filler, flaws });
        }
        // In the middle of a line, test with serde_json first, because it stops at the first row's end. Validating
        // the rest of a long line as UTF-8 for each of its rows would take quadratic time.
        if self.mid_line && serde_json::from_slice::<IgnoredAny>(bytes).is_err() {
            return self.next_damaged(visit);
        }
        let text = str::from_utf8(bytes).ok().map(|text| text.trim_end_matches(['\n', '\r']));
        let Some(row) = text.and_then(|text| RawRow::parse(text, self.repairer.body_key())) else {
            return self.next_damaged(visit);
        };
        let flaws: &[&Kind] = match &bytes[row.text.len()..] {
            b"\n" => &[],
            [.., b'\n'] => &[CRLF],
            _ => &[NO_FINAL_NEWLINE],
        };
        let kind = PieceKind::Row { row: &row, intact: !self.mid_line };
        self.offset += bytes.len() as u64;
        self.line += 1;
        self.mid_line = false;
        visit(Piece { span: start..self.offset, line, kind, flaws })
    }

    /// Reads the next row on a damaged line, together with the unreadable bytes before it.
    fn next_damaged(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<bool> {
        let start = self.offset;
        let line = self.line;
        let Some((opening, mut found)) = self.find_row()? else {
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
        if has_nuls {
            found.flaws.push(NUL_MIDDLE);
        }
        if !debris.is_empty() {
            found.flaws.push(TORN_THEN_WHOLE);
        }
        if !ends_line {
            found.flaws.push(GLUED);
        }
        self.offset = found.end + padding as u64;
        self.line += found.line_ends + u64::from(ends_line);
        self.mid_line = !ends_line;

        // If the row starts with the same bytes as the fragment, the fragment was a failed first try at writing it.
        // Otherwise the fragment is what is left of another row.
        if debris.starts_with(b"{") && !found.text.as_bytes().starts_with(&debris) {
            visit(Piece { span: start..start, line, kind: PieceKind::Torn(&debris), flaws: &[TORN_MIDDLE] })?;
        }
        let row = RawRow::parse(&found.text, self.repairer.body_key());
        let kind = row.as_ref().map_or(PieceKind::Filler, |row| PieceKind::Row { row, intact });
        visit(Piece { span: start..self.offset, line, kind, flaws: &found.flaws })
    }

    /// Reads the rest of a line that holds no row.
    fn next_debris(&mut self, visit: &mut dyn FnMut(Piece) -> Result<bool>) -> Result<bool> {
        let start = self.offset;
        let line = self.line;
        let size = self.lines.size;
        let bytes = self.lines.rest(start)?;
        self.offset += bytes.len() as u64;
        self.line += 1;
        self.mid_line = false;
        let (kind, flaws): (_, &[&Kind]) = match trimmed(bytes) {
            [] if bytes.contains(&0) => (PieceKind::Filler, &[NUL_TAIL]),
            [] => (PieceKind::Filler, &[]),
            torn @ [b'{', ..] if self.offset == size => (PieceKind::Torn(torn), &[TORN_TAIL]),
            // The second pattern is a row's end, which is all that is left when NUL bytes overwrite its start.
            torn @ ([b'{', ..] | [.., b'"' | b'}', b'}']) => (PieceKind::Torn(torn), &[TORN_MIDDLE]),
            _ => (PieceKind::Filler, &[GARBAGE_LINE]),
        };
        visit(Piece { span: start..self.offset, line, kind, flaws })
    }

    /// The first row that starts on the rest of this line, with its offset.
    fn find_row(&mut self) -> Result<Option<(u64, Candidate)>> {
        let line_end = self.offset + self.lines.rest(self.offset)?.len() as u64;
        let mut from = self.offset;
        while from < line_end {
            let Some(brace) = memchr::memchr(b'{', self.lines.rest(from)?) else { break };
            let opening = from + brace as u64;
            from = opening + 1;
            // Skip a brace that cannot start an object. Otherwise a long text full of braces would be scanned once for
            // each.
            if !matches!(self.lines.rest(opening)?.get(1), Some(b'"' | b'\0' | b'\n' | b'\r' | b' ')) {
                continue;
            }
            let Some(found) = object_at(&mut self.lines, opening, |line| stands_alone(self.repairer, line))? else {
                continue;
            };
            let follower = self.lines.rest(found.end)?.iter().find(|byte| !is_padding(**byte));
            let is_nested = opening > self.offset && matches!(follower, Some(b',' | b'}' | b']'));
            let row = RawRow::parse(&found.text, self.repairer.body_key());
            if !is_nested && row.is_some_and(|row| self.repairer.is_row(&row)) {
                return Ok(Some((opening, found)));
            }
        }
        Ok(None)
    }
}

/// Visits the offset and the JSON of each row that can be read from a transcript, until `visit` returns false. That
/// includes rows that share a line, are split over lines, or follow unreadable bytes. Returns the lines that were too
/// long to read.
pub fn each_row(
    host: &dyn Repairer,
    transcript: &Path,
    bar: progress::Maker,
    mut visit: impl FnMut(u64, &str) -> bool,
) -> Result<Vec<LongLine>> {
    let transcript = OpenFile::open(transcript)?;
    let mut reader = PieceReader::new(&transcript, host, bar("Reading", transcript.size));
    let mut passed_over = Vec::new();
    while let Err(error) = reader.each(&mut |piece| match piece.kind {
        PieceKind::Row { row, .. } => Ok(visit(piece.span.start, row.text)),
        _ => Ok(true),
    }) {
        let line: LongLine = error.downcast()?;
        reader.offset = line.0.end;
        passed_over.push(line);
    }
    Ok(passed_over)
}

fn stands_alone(repairer: &dyn Repairer, line: &[u8]) -> bool {
    let text = String::from_utf8_lossy(line);
    RawRow::parse(&text, repairer.body_key()).is_some_and(|row| repairer.stands_alone(&row))
}

fn is_padding(byte: u8) -> bool {
    matches!(byte, 0 | b' ' | b'\t' | b'\r' | b'\n')
}

fn trimmed(bytes: &[u8]) -> &[u8] {
    let start = bytes.iter().take_while(|byte| is_padding(**byte)).count();
    let end = bytes.iter().rposition(|byte| !is_padding(*byte)).map_or(start, |last| last + 1);
    &bytes[start..end]
}
