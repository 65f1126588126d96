//! Reads a transcript once, to find what is wrong with it and the edits that repair it.

use std::ops::Range;

use anyhow::Result;

use super::deleted_rows::{DeletedRows, Dropped};
use super::edit::Edits;
use super::open_file::OpenFile;
use super::pieces::{Piece, PieceKind, PieceReader};
use crate::host::wire::has;
use crate::rescue::archive::Repairer;
use crate::rescue::damage::{Cursor, Fate, Findings, Inspector, RawRow, Visitor, shared_kinds::*};
use crate::rescue::progress::{self, Bar};
use crate::sys::lines::finder;

pub fn scan(
    transcript: &OpenFile,
    repairer: &dyn Repairer,
    inspector: &mut dyn Inspector,
    deleted: DeletedRows,
    bar: Bar,
) -> Result<(Findings, Edits)> {
    let mut ahead = PieceReader::new(transcript, repairer, progress::none("", 0));
    let look_from = &mut |offset, visit: Visitor| {
        ahead.offset = offset;
        // A read error is ignored here, because the scan reports it when it reaches the same place.
        let _ = ahead.each_row(visit);
        ahead.offset
    };
    let cursor = Cursor { line: 1, next_offset: 0, findings: Findings::default(), inserted: Vec::new(), look_from };
    let edits = Edits::default();
    let mut scan = Scan { transcript, repairer, inspector, deleted, cursor, edits, has_rows: false, debris: None };
    PieceReader::new(transcript, repairer, bar).each(&mut |piece| scan.piece(&piece).map(|()| true))?;
    scan.finish()
}

struct Scan<'a> {
    transcript: &'a OpenFile,
    repairer: &'a dyn Repairer,
    inspector: &'a mut dyn Inspector,
    deleted: DeletedRows,
    cursor: Cursor<'a>,
    edits: Edits,
    has_rows: bool,
    /// The offset of the unreadable lines before the current piece, if no row has come since.
    debris: Option<u64>,
}

impl Scan<'_> {
    fn piece(&mut self, piece: &Piece) -> Result<()> {
        self.cursor.line = piece.line;
        self.cursor.next_offset = piece.span.end;
        if let PieceKind::Torn(fragment) = piece.kind
            && self.inspector.repair_torn(fragment, &mut self.cursor)
        {
            self.remove(piece.span.clone());
            self.insert_new_rows(piece.span.end);
            return Ok(());
        }
        let mut needs_rewriting = false;
        for kind in piece.flaws.iter().map(|flaw| self.repairer.kind_of(flaw)) {
            self.cursor.note(kind);
            needs_rewriting |= kind.can_be_repaired();
        }
        match piece.kind {
            PieceKind::Row { row, .. } => self.row(row, piece.span.clone(), needs_rewriting)?,
            _ if needs_rewriting => self.remove(piece.span.clone()),
            _ if matches!(piece.flaws, [TORN_MIDDLE | GARBAGE_LINE | STRAY_BOM]) => {
                self.debris.get_or_insert(piece.span.start);
            }
            _ => {}
        }
        Ok(())
    }

    /// Also removes the unreadable lines just before the span. Left in place, they could join up with what follows the
    /// span and look like a row.
    fn remove(&mut self, span: Range<u64>) {
        self.edits.remove(self.debris.take().unwrap_or(span.start)..span.end);
    }

    fn insert_new_rows(&mut self, offset: u64) {
        for row in self.cursor.inserted.drain(..) {
            self.edits.insert(offset, (row + "\n").as_bytes());
        }
    }

    fn row(&mut self, row: &RawRow, span: Range<u64>, needs_rewriting: bool) -> Result<()> {
        self.has_rows = true;
        self.note_odd_characters(row.text);
        self.cursor.next_offset = span.start;
        let dropped = self.deleted.take_before(row, self.repairer);
        self.restore(dropped);
        self.cursor.next_offset = span.end;
        let fate = match self.inspector.row(row, &mut self.cursor) {
            Fate::Keep if needs_rewriting => Fate::Replace(row.text.into()),
            fate => fate,
        };
        if !matches!(fate, Fate::Keep) {
            self.remove(span.start..span.start);
        }
        if self.debris.is_some() && (!self.cursor.inserted.is_empty() || self.repairer.stands_alone(row)) {
            self.debris = None;
        }
        self.insert_new_rows(span.start);
        match fate {
            Fate::Keep => {}
            Fate::Replace(text) => self.edits.replace(self.transcript, span, (text + "\n").as_bytes())?,
            Fate::Remove => self.remove(span),
        }
        Ok(())
    }

    /// Adds rows that the host deleted to `cursor.inserted`. The inspector checks each like any other row.
    fn restore(&mut self, dropped: Vec<Dropped>) {
        for next in dropped {
            let text = match next {
                Dropped::Row { text, .. } => text,
                Dropped::Torn(fragment) => {
                    if !self.inspector.repair_torn(&fragment, &mut self.cursor) {
                        self.cursor.note(DROPPED_TORN);
                    }
                    continue;
                }
            };
            let Some(row) = RawRow::parse(&text, self.repairer.body_key()) else { continue };
            if self.repairer.identity(&row).is_none_or(|identity| self.inspector.has_seen(identity)) {
                continue;
            }
            // The host may have deleted the row before this one on an earlier occasion.
            let earlier = self.deleted.take_before(&row, self.repairer);
            self.restore(earlier);
            self.cursor.note(DROPPED);
            match self.inspector.row(&row, &mut self.cursor) {
                Fate::Keep => self.cursor.inserted.push(text),
                Fate::Replace(text) => self.cursor.inserted.push(text),
                Fate::Remove => {}
            }
        }
    }

    /// Reports characters that are allowed in JSON but that some parsers refuse.
    fn note_odd_characters(&mut self, text: &str) {
        let line = text.as_bytes();
        if !text.is_ascii() && (has(line, finder!("\u{2028}")) || has(line, finder!("\u{2029}"))) {
            self.cursor.note(RAW_U2028);
        }
        // The row has already parsed without decoding its strings. So only a lone surrogate makes decoding it fail.
        if has(line, finder!("\\ud")) && serde_json::from_str::<serde_json::Value>(text).is_err() {
            self.cursor.note(LONE_SURROGATE);
        }
    }

    fn finish(mut self) -> Result<(Findings, Edits)> {
        let rest = self.deleted.take_rest();
        self.restore(rest);
        if !self.cursor.inserted.is_empty() {
            let size = self.transcript.size;
            if self.transcript.read(size - 1..size)? != b"\n" {
                self.edits.insert(size, b"\n");
            }
            self.insert_new_rows(size);
        }
        self.inspector.finish(&mut self.cursor.findings);
        if !self.has_rows {
            self.cursor.findings.add(EMPTY_TRANSCRIPT, None);
        }
        Ok((self.cursor.findings, self.edits))
    }
}
