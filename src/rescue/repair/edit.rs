//! A repair, as a list of changes to byte ranges of the old transcript. All other bytes are kept, so the backup can
//! save every byte that is removed.

use std::ops::Range;

use anyhow::Result;

use super::open_file::OpenFile;

#[derive(Debug)]
pub struct Edit {
    pub removed: Range<u64>,
    pub inserted: Vec<u8>,
}

/// The edits are in the order of the transcript, and do not overlap.
#[derive(Debug, Default)]
pub struct Edits(Vec<Edit>);

/// A piece of a new transcript: bytes that are kept from an existing transcript, followed by new bytes.
pub struct Part<'a> {
    pub transcript: &'a OpenFile,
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
    pub fn replace(&mut self, transcript: &OpenFile, span: Range<u64>, new: &[u8]) -> Result<()> {
        let old = transcript.read(span.clone())?;
        let head = shared_length(old.iter(), new.iter());
        let tail = shared_length(old[head..].iter().rev(), new[head..].iter().rev());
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

    /// The parts of `transcript` after the edits, leaving out the old bytes before the offset `from`.
    pub fn parts<'a>(&'a self, transcript: &'a OpenFile, from: u64) -> impl Iterator<Item = Part<'a>> {
        let starts = std::iter::once(0).chain(self.iter().map(|edit| edit.removed.end));
        let ends =
            self.iter().map(|edit| (edit.removed.start, edit.inserted.as_slice())).chain([(transcript.size, &[][..])]);
        starts.zip(ends).map(move |(start, (end, inserted))| Part {
            transcript,
            kept: start.max(from)..end.max(from),
            inserted,
        })
    }
}

fn shared_length<'a>(one: impl Iterator<Item = &'a u8>, other: impl Iterator<Item = &'a u8>) -> usize {
    one.zip(other).take_while(|(a, b)| a == b).count()
}
