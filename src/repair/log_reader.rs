//! Reads a log one line at a time, starting from any offset.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use anyhow::{Context, Result};

use crate::sys::lines::LINE_LIMIT;
use crate::sys::{files, transfer};

const CHUNK: u64 = 128 * 1024;

#[derive(Debug, thiserror::Error)]
#[error("the line at byte {} is over the limit of {} MB", .0.start, LINE_LIMIT / 1_000_000)]
pub struct LongLine(pub Range<u64>);

/// The bytes of a log: a file, or memory for fuzzing.
pub trait Source {
    fn size(&self) -> u64;
    fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()>;
}

/// An open file. Bytes that are appended after it was opened are ignored.
pub struct Log {
    pub file: File,
    size: u64,
    modified: Option<i64>,
}

impl Log {
    pub fn open(path: &Path) -> Result<Self> {
        let opened = files::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (size, file) = opened.with_context(|| format!("cannot read {}", path.display()))?;
        Ok(Self { file, size, modified: files::modified(path) })
    }

    pub fn is_unchanged(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|now| now.len() == self.size) && files::modified(path) == self.modified
    }
}

impl Source for Log {
    fn size(&self) -> u64 {
        self.size
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        transfer::read_at(&self.file, offset, bytes)
    }
}

#[cfg(any(test, fuzzing))]
impl Source for &[u8] {
    fn size(&self) -> u64 {
        self.len() as u64
    }

    fn read(&self, offset: u64, bytes: &mut [u8]) -> io::Result<()> {
        bytes.copy_from_slice(&self[offset as usize..][..bytes.len()]);
        Ok(())
    }
}

pub struct Lines<'a> {
    source: &'a dyn Source,
    buffer: Vec<u8>,
    buffer_start: u64,
    /// The range of the line last returned. It is remembered because a damaged line is read again from many offsets.
    known: Range<u64>,
}

impl<'a> Lines<'a> {
    pub fn new(source: &'a dyn Source) -> Self {
        Self { source, buffer: Vec::new(), buffer_start: 0, known: 0..0 }
    }

    pub fn size(&self) -> u64 {
        self.source.size()
    }

    /// The bytes from `offset` through the next line end. Empty at the end of the log.
    pub fn rest(&mut self, offset: u64) -> Result<&[u8]> {
        if !self.known.contains(&offset) {
            let end = match self.buffered_end(offset) {
                Some(end) => end,
                None => self.load_line(offset)?,
            };
            self.known = offset..end;
        }
        Ok(&self.buffer[(offset - self.buffer_start) as usize..(self.known.end - self.buffer_start) as usize])
    }

    fn buffered_end(&self, offset: u64) -> Option<u64> {
        let buffered = self.buffer.get(offset.checked_sub(self.buffer_start)? as usize..)?;
        let is_last = offset + buffered.len() as u64 == self.size();
        let length = memchr::memchr(b'\n', buffered).map(|at| at + 1).or(is_last.then_some(buffered.len()))?;
        Some(offset + length as u64)
    }

    /// Finds the end of a long line before loading it, so that a line over the limit uses no memory.
    fn load_line(&mut self, offset: u64) -> Result<u64> {
        let mut probe = offset;
        loop {
            self.load(probe..self.size().min(probe + CHUNK))?;
            match self.buffered_end(probe) {
                Some(end) if end - offset > LINE_LIMIT => return Err(LongLine(offset..end).into()),
                Some(end) if probe == offset => return Ok(end),
                Some(end) => return self.load(offset..end).map(|()| end),
                None => probe += CHUNK,
            }
        }
    }

    fn load(&mut self, range: Range<u64>) -> Result<()> {
        self.buffer_start = range.start;
        self.known = 0..0;
        self.buffer.resize((range.end - range.start) as usize, 0);
        self.source.read(range.start, &mut self.buffer).context("cannot read the log")
    }
}
