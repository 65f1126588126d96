//! Reads a log once, to find what is wrong with it and the edits that repair it.

use std::ops::Range;

use anyhow::Result;
use memchr::memmem::Finder;

use super::deleted_rows::{DeletedRecords, Dropped};
use super::edit::Edits;
use super::open_file::Log;
use super::pieces::{Piece, PieceReader, Shape};
use crate::rescue::archive::Repairer;
use crate::rescue::damage::{Fate, Findings, Inspector, Place, Record, Visitor, shared_kinds::*};
use crate::rescue::progress::{self, Bar};
use crate::sys::lines::finder;

pub fn scan(
    log: &Log,
    repairer: &dyn Repairer,
    inspector: &mut dyn Inspector,
    deleted: DeletedRecords,
    bar: Bar,
) -> Result<(Findings, Edits)> {
    let mut ahead = PieceReader::new(log, repairer, progress::none("", 0));
    let look_from = &mut |offset, visit: Visitor| {
        ahead.offset = offset;
        // A read error is ignored here, because the scan reports it when it reaches the same place.
        let _ = ahead.each_record(visit);
        ahead.offset
    };
    let place = Place { line: 1, next_offset: 0, findings: Findings::default(), inserted: Vec::new(), look_from };
    let edits = Edits::default();
    let mut scan = Scan { log, repairer, inspector, deleted, place, edits, has_records: false, debris: None };
    PieceReader::new(log, repairer, bar).each(&mut |piece| scan.piece(&piece).map(|()| true))?;
    scan.finish()
}

struct Scan<'a> {
    log: &'a Log,
    repairer: &'a dyn Repairer,
    inspector: &'a mut dyn Inspector,
    deleted: DeletedRecords,
    place: Place<'a>,
    edits: Edits,
    has_records: bool,
    /// The offset of the unreadable lines before the current piece, if no record has come since.
    debris: Option<u64>,
}

impl Scan<'_> {
    fn piece(&mut self, piece: &Piece) -> Result<()> {
        self.place.line = piece.line;
        self.place.next_offset = piece.span.end;
        if let Shape::Torn(fragment) = piece.shape
            && self.inspector.repair_torn(fragment, &mut self.place)
        {
            self.remove(piece.span.clone());
            self.insert_new_records(piece.span.end);
            return Ok(());
        }
        let mut needs_rewriting = false;
        for kind in piece.flaws.iter().map(|flaw| self.repairer.kind_of(flaw)) {
            self.place.note(kind);
            needs_rewriting |= kind.can_be_repaired();
        }
        match piece.shape {
            Shape::Record { record, .. } => self.record(record, piece.span.clone(), needs_rewriting)?,
            _ if needs_rewriting => self.remove(piece.span.clone()),
            _ if matches!(piece.flaws, [TORN_MIDDLE | GARBAGE_LINE | STRAY_BOM]) => {
                self.debris.get_or_insert(piece.span.start);
            }
            _ => {}
        }
        Ok(())
    }

    /// Also removes the unreadable lines just before the span. Left in place, they could join up with what follows the
    /// span and look like a record.
    fn remove(&mut self, span: Range<u64>) {
        self.edits.remove(self.debris.take().unwrap_or(span.start)..span.end);
    }

    fn insert_new_records(&mut self, offset: u64) {
        for record in self.place.inserted.drain(..) {
            self.edits.insert(offset, (record + "\n").as_bytes());
        }
    }

    fn record(&mut self, record: &Record, span: Range<u64>, needs_rewriting: bool) -> Result<()> {
        self.has_records = true;
        self.note_odd_characters(record.text);
        self.place.next_offset = span.start;
        let dropped = self.deleted.take_before(record, self.repairer);
        self.restore(dropped);
        self.place.next_offset = span.end;
        let fate = match self.inspector.record(record, &mut self.place) {
            Fate::Keep if needs_rewriting => Fate::Replace(record.text.into()),
            fate => fate,
        };
        if !matches!(fate, Fate::Keep) {
            self.remove(span.start..span.start);
        }
        if self.debris.is_some() && (!self.place.inserted.is_empty() || self.repairer.stands_alone(record)) {
            self.debris = None;
        }
        self.insert_new_records(span.start);
        match fate {
            Fate::Keep => {}
            Fate::Replace(text) => self.edits.replace(self.log, span, (text + "\n").as_bytes())?,
            Fate::Remove => self.remove(span),
        }
        Ok(())
    }

    /// Adds records that the host deleted to `place.inserted`. The inspector checks each like any other record.
    fn restore(&mut self, dropped: Vec<Dropped>) {
        for next in dropped {
            let text = match next {
                Dropped::Record { text, .. } => text,
                Dropped::Torn(fragment) => {
                    if !self.inspector.repair_torn(&fragment, &mut self.place) {
                        self.place.note(DROPPED_TORN);
                    }
                    continue;
                }
            };
            let Some(record) = Record::parse(&text, self.repairer.body_key()) else { continue };
            if self.repairer.identity(&record).is_none_or(|identity| self.inspector.has_seen(identity)) {
                continue;
            }
            // The host may have deleted the record before this one on an earlier occasion.
            let earlier = self.deleted.take_before(&record, self.repairer);
            self.restore(earlier);
            self.place.note(DROPPED);
            match self.inspector.record(&record, &mut self.place) {
                Fate::Keep => self.place.inserted.push(text),
                Fate::Replace(text) => self.place.inserted.push(text),
                Fate::Remove => {}
            }
        }
    }

    /// Reports characters that are allowed in JSON but that some parsers refuse.
    fn note_odd_characters(&mut self, text: &str) {
        let has = |sign: &Finder| sign.find(text.as_bytes()).is_some();
        if !text.is_ascii() && (has(finder!("\u{2028}")) || has(finder!("\u{2029}"))) {
            self.place.note(RAW_U2028);
        }
        // The record has already parsed without decoding its strings. So only a lone surrogate makes decoding it fail.
        if has(finder!("\\ud")) && serde_json::from_str::<serde_json::Value>(text).is_err() {
            self.place.note(LONE_SURROGATE);
        }
    }

    fn finish(mut self) -> Result<(Findings, Edits)> {
        let rest = self.deleted.take_rest();
        self.restore(rest);
        if !self.place.inserted.is_empty() {
            let size = self.log.size;
            self.edits.insert(size, if self.log.read(size - 1..size)? == b"\n" { b"" } else { b"\n" });
            self.insert_new_records(size);
        }
        self.inspector.finish(&mut self.place.findings);
        if !self.has_records {
            self.place.findings.add(EMPTY_LOG, None);
        }
        Ok((self.place.findings, self.edits))
    }
}
