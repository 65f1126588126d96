//! One pass over a log: what is wrong with it, and the edits that mend it.

use std::ops::Range;

use anyhow::Result;
use indicatif::ProgressBar;
use memchr::memmem::Finder;

use super::edit::Edits;
use super::framing::{Framer, Piece, Shape};
use super::progress;
use super::salvage::{Dropped, Salvage};
use super::source::Source;
use crate::host::repair::kind::{DROPPED, DROPPED_TORN, EMPTY_LOG};
use crate::host::repair::{Fate, Findings, Flaw, Inspector, Place, Record, Repairer};

pub fn scan(
    source: &dyn Source,
    repairer: &dyn Repairer,
    inspector: &mut dyn Inspector,
    salvage: Salvage,
    bar: &ProgressBar,
) -> Result<(Findings, Edits)> {
    let cursor =
        Cursor { ahead: Framer::new(source, repairer), line: 1, next_offset: 0, findings: Findings::default() };
    let oddities = ["\u{2028}", "\u{2029}", "\\ud"].map(Finder::new);
    let mut scan = Scan {
        source,
        repairer,
        inspector,
        salvage,
        cursor,
        oddities,
        edits: Edits::default(),
        has_records: false,
        debris: None,
    };
    Framer::new(source, repairer).each(&mut |piece| {
        progress::advance(bar, &piece.span);
        scan.piece(&piece).map(|()| true)
    })?;
    scan.finish()
}

struct Scan<'a> {
    source: &'a dyn Source,
    repairer: &'a dyn Repairer,
    inspector: &'a mut dyn Inspector,
    salvage: Salvage,
    cursor: Cursor<'a>,
    /// Two line separators, and the start of a surrogate.
    oddities: [Finder<'static>; 3],
    edits: Edits,
    has_records: bool,
    /// Where the unreadable lines start that no record parts from this piece.
    debris: Option<u64>,
}

impl Scan<'_> {
    fn piece(&mut self, piece: &Piece) -> Result<()> {
        (self.cursor.line, self.cursor.next_offset) = (piece.line, piece.span.end);
        if let Shape::Torn(fragment) = piece.shape
            && let Some(records) = self.inspector.torn(fragment, &mut self.cursor)
        {
            self.remove(piece.span.clone());
            self.edits.insert(piece.span.end, as_lines(&records).as_bytes());
            return Ok(());
        }
        let mut needs_rewriting = false;
        for kind in piece.flaws.iter().map(|flaw| self.repairer.kind_of(*flaw)) {
            self.cursor.note(kind);
            needs_rewriting |= kind.can_be_mended();
        }
        match piece.shape {
            Shape::Record { record, .. } => self.record(record, piece.span.clone(), needs_rewriting)?,
            _ if needs_rewriting => self.remove(piece.span.clone()),
            _ if matches!(piece.flaws, [Flaw::TornMiddle | Flaw::GarbageLine | Flaw::StrayBom]) => {
                self.debris.get_or_insert(piece.span.start);
            }
            _ => {}
        }
        Ok(())
    }

    /// Takes the debris before the span along, or it could join what follows and pass for a record.
    fn remove(&mut self, span: Range<u64>) {
        self.edits.remove(self.debris.take().unwrap_or(span.start)..span.end);
    }

    fn record(&mut self, record: &Record, span: Range<u64>, needs_rewriting: bool) -> Result<()> {
        self.has_records = true;
        self.note_oddities(record.text);
        self.cursor.next_offset = span.start;
        let dropped = self.salvage.take_before(record, self.repairer);
        let mut before = self.restore(dropped);
        self.cursor.next_offset = span.end;
        let verdict = self.inspector.record(record, &mut self.cursor);
        before.extend(verdict.before);
        let keeps_bytes = matches!(verdict.fate, Fate::Keep) && !needs_rewriting;
        if !keeps_bytes {
            self.remove(span.start..span.start);
        }
        self.debris.take_if(|_| !before.is_empty() || self.repairer.stands_alone(record));
        self.edits.insert(span.start, as_lines(&before).as_bytes());
        match verdict.fate {
            Fate::Keep if keeps_bytes => {}
            Fate::Keep => self.edits.replace(self.source, span, as_lines(&[record.text]).as_bytes())?,
            Fate::Replace(text) => self.edits.replace(self.source, span, as_lines(&[text]).as_bytes())?,
            Fate::Remove => self.remove(span),
        }
        Ok(())
    }

    /// The records to put back. They pass the inspector as if they had never been away.
    fn restore(&mut self, dropped: Vec<Dropped>) -> Vec<String> {
        let mut restored = Vec::new();
        for next in dropped {
            let text = match next {
                Dropped::Record { text, .. } => text,
                Dropped::Torn(fragment) => {
                    match self.inspector.torn(&fragment, &mut self.cursor) {
                        Some(records) => restored.extend(records),
                        None => self.cursor.note(&DROPPED_TORN),
                    }
                    continue;
                }
            };
            let Some(record) = Record::parse(&text, self.repairer.body_key()) else { continue };
            if self.repairer.identity(&record).is_none_or(|identity| self.inspector.has_seen(identity)) {
                continue;
            }
            // An earlier recovery may have dropped the record before this one.
            let earlier = self.salvage.take_before(&record, self.repairer);
            restored.extend(self.restore(earlier));
            self.cursor.note(&DROPPED);
            let verdict = self.inspector.record(&record, &mut self.cursor);
            restored.extend(verdict.before);
            match verdict.fate {
                Fate::Keep => restored.push(text),
                Fate::Replace(text) => restored.push(text),
                Fate::Remove => {}
            }
        }
        restored
    }

    fn note_oddities(&mut self, text: &str) {
        let [line_separator, paragraph_separator, surrogate] = &self.oddities;
        let bytes = text.as_bytes();
        if !text.is_ascii() && line_separator.find(bytes).or_else(|| paragraph_separator.find(bytes)).is_some() {
            self.cursor.note(self.repairer.kind_of(Flaw::RawU2028));
        }
        // The strict parser differs from the lax one in just this.
        if surrogate.find(bytes).is_some() && serde_json::from_str::<serde_json::Value>(text).is_err() {
            self.cursor.note(self.repairer.kind_of(Flaw::LoneSurrogate));
        }
    }

    fn finish(mut self) -> Result<(Findings, Edits)> {
        let (rest, size) = (self.salvage.take_rest(), self.source.size());
        let restored = as_lines(&self.restore(rest));
        if !restored.is_empty() {
            let mut last = [0];
            self.source.read(size - 1, &mut last)?;
            self.edits.insert(size, if last == *b"\n" { b"" } else { b"\n" });
            self.edits.insert(size, restored.as_bytes());
        }
        self.inspector.finish(&mut self.cursor.findings);
        if !self.has_records {
            self.cursor.findings.add(&EMPTY_LOG, None);
        }
        Ok((self.cursor.findings, self.edits))
    }
}

fn as_lines(records: &[impl AsRef<str>]) -> String {
    records.iter().flat_map(|record| [record.as_ref(), "\n"]).collect()
}

struct Cursor<'a> {
    ahead: Framer<'a>,
    line: u64,
    next_offset: u64,
    findings: Findings,
}

impl Place for Cursor<'_> {
    fn line(&self) -> u64 {
        self.line
    }

    fn findings(&mut self) -> &mut Findings {
        &mut self.findings
    }

    fn next_offset(&self) -> u64 {
        self.next_offset
    }

    fn look_from(&mut self, offset: u64, visit: &mut dyn FnMut(&Record) -> bool) -> u64 {
        self.ahead.offset = offset;
        // A fault here is reported when the scan itself gets there.
        let _ = self.ahead.each(&mut |piece| match piece.shape {
            Shape::Record { record, .. } => Ok(visit(record)),
            _ => Ok(true),
        });
        self.ahead.offset
    }
}
