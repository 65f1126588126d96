//! A repair, as a list of changes to byte ranges of the old log. All other bytes are kept, so the backup can record
//! every byte that is removed.

use std::ops::Range;

use anyhow::Result;

use super::open_file::Log;

#[derive(Debug)]
pub struct Edit {
    pub removed: Range<u64>,
    pub inserted: Vec<u8>,
}

/// The edits are in the order of the log, and do not overlap.
#[derive(Debug, Default)]
pub struct Edits(Vec<Edit>);

/// A piece of a new log: bytes that are kept from an existing log, followed by new bytes.
pub struct Part<'a> {
    pub log: &'a Log,
    pub kept: Range<u64>,
    pub inserted: &'a [u8],
}

impl Edits {
    pub fn insert(&mut self, offset: u64, bytes: &[u8]) {
        self.push(offset..offset, bytes);
    }

    pub fn remove(&mut self, span: Range<u64>) {
        self.push(span, &[]);
    }

    /// Replaces `span` with `new`. Bytes that both share at the start and at the end are left out of the edit.
    pub fn replace(&mut self, log: &Log, span: Range<u64>, new: &[u8]) -> Result<()> {
        let old = log.read(span.clone())?;
        let shared_end =
            |old: &[u8], new: &[u8]| old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
        let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
        let tail = shared_end(&old[head..], &new[head..]);
        self.push(span.start + head as u64..span.end - tail as u64, &new[head..new.len() - tail]);
        Ok(())
    }

    fn push(&mut self, removed: Range<u64>, inserted: &[u8]) {
        match self.0.last_mut() {
            _ if removed.is_empty() && inserted.is_empty() => {}
            Some(last) if last.removed.end == removed.start => {
                last.removed.end = removed.end;
                last.inserted.extend(inserted);
            }
            _ => self.0.push(Edit { removed, inserted: inserted.into() }),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Edit> {
        self.0.iter()
    }

    /// The parts of `log` after the edits, leaving out the old bytes before the offset `from`.
    pub fn parts<'a>(&'a self, log: &'a Log, from: u64) -> impl Iterator<Item = Part<'a>> {
        let starts = std::iter::once(0).chain(self.iter().map(|edit| edit.removed.end));
        let ends = self.iter().map(|edit| (edit.removed.start, edit.inserted.as_slice())).chain([(log.size, &[][..])]);
        starts.zip(ends).map(move |(start, (end, inserted))| Part {
            log,
            kept: start.max(from)..end.max(from),
            inserted,
        })
    }
}
