//! Reads a file one line at a time, starting from any offset.

use std::fs::File;
use std::ops::Range;

use anyhow::{Context, Result, ensure};

use super::transfer::read_range;

const CHUNK: u64 = 128 * 1024;
/// A longer line is not read, because a line has to fit in memory. No host writes one anywhere near this long.
pub const LINE_LIMIT: u64 = 256_000_000;

#[derive(Debug, thiserror::Error)]
#[error("the line at byte {} is over the limit of {} MB", .0.start, LINE_LIMIT / 1_000_000)]
pub struct LongLine(pub Range<u64>);

pub struct Lines<'a> {
    file: &'a File,
    /// Bytes past this size are ignored.
    pub size: u64,
    buffer: Vec<u8>,
    buffer_start: u64,
    /// The range of the line last found. It is remembered because a damaged line is read again from many offsets.
    known: Range<u64>,
}

impl<'a> Lines<'a> {
    pub fn new(file: &'a File, size: u64) -> Self {
        Self { file, size, buffer: Vec::new(), buffer_start: 0, known: 0..0 }
    }

    /// The bytes from `offset` through the next line end. Empty at the end of the file.
    pub fn rest(&mut self, offset: u64) -> Result<&[u8]> {
        let end = self.line_end(offset)?;
        ensure!(end - offset <= LINE_LIMIT, LongLine(offset..end));
        if offset < self.buffer_start {
            self.load(offset..end)?;
        }
        Ok(&self.buffer[(offset - self.buffer_start) as usize..(end - self.buffer_start) as usize])
    }

    /// The offset after the next line end. It loads a long line one chunk at a time, so it needs little memory.
    pub fn line_end(&mut self, offset: u64) -> Result<u64> {
        if self.known.contains(&offset) {
            return Ok(self.known.end);
        }
        let mut found = self.buffered_end(offset);
        let mut probe = offset;
        loop {
            if let Some(end) = found {
                self.known = offset..end;
                return Ok(end);
            }
            self.load(probe..self.size.min(probe + CHUNK))?;
            found = self.buffered_end(probe);
            probe += CHUNK;
        }
    }

    /// The offset after the next line end, if the buffer holds it.
    fn buffered_end(&self, offset: u64) -> Option<u64> {
        let buffered = self.buffer.get(offset.checked_sub(self.buffer_start)? as usize..)?;
        let is_last = offset + buffered.len() as u64 == self.size;
        let length = memchr::memchr(b'\n', buffered).map(|at| at + 1).or(is_last.then_some(buffered.len()))?;
        Some(offset + length as u64)
    }

    fn load(&mut self, range: Range<u64>) -> Result<()> {
        self.buffer_start = range.start;
        self.known = 0..0;
        read_range(self.file, range, &mut self.buffer)
            .inspect_err(|_| self.buffer.clear())
            .context("cannot read the log")
    }
}
