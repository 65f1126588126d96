//! Finds the lines of a file that may hold the text, last line first. No other line is parsed, or even loaded whole.

use std::fs::File;
use std::io;
use std::ops::Range;
use std::path::Path;

use memchr::memmem::Finder;
use memchr::{memchr, memrchr};

use super::pattern::{LONGEST_JSON_MATCH, Pattern};
use crate::sys::files;
use crate::sys::line_reader::LINE_LIMIT;
use crate::sys::transfer::read_range;

/// It fits in a processor's cache, where it is searched several times.
const CHUNK: u64 = 256 * 1024;

pub struct Scan<'a> {
    file: File,
    pattern: &'a Pattern,
    /// A line with one of these is taken too, since its items hold more than the line does.
    needles: Vec<Finder<'static>>,
    /// All from here on has been searched. It is the start of a line, or the file's end.
    end: u64,
    buffer: Vec<u8>,
    /// The lines in the buffer that have still to be given out. The buffer starts at `buffer_start`.
    found: Vec<Range<usize>>,
    buffer_start: u64,
    /// The file is empty, or has NUL bytes, a line too long to load, or a start that is no JSON.
    pub is_damaged: bool,
}

impl<'a> Scan<'a> {
    pub fn open(path: &Path, pattern: &'a Pattern, needles: &'static [&'static str]) -> io::Result<Self> {
        let file = files::open(path)?;
        let end = file.metadata()?.len();
        let needles = needles.iter().map(Finder::new).collect();
        Ok(Self {
            file,
            pattern,
            needles,
            end,
            buffer: Vec::new(),
            found: Vec::new(),
            buffer_start: 0,
            is_damaged: end == 0,
        })
    }

    /// How far back it has come.
    pub fn offset(&self) -> u64 {
        self.end
    }

    pub fn is_done(&self) -> bool {
        self.end == 0 && self.found.is_empty()
    }

    /// The next such line, with its offset and its line end. `None` only says that the next part of the file has none.
    pub fn step(&mut self) -> io::Result<Option<(u64, &[u8])>> {
        if self.found.is_empty() && self.end > 0 {
            self.search_chunk()?;
        }
        Ok(self.found.pop().map(|line| (self.buffer_start + line.start as u64, &self.buffer[line])))
    }

    fn search_chunk(&mut self) -> io::Result<()> {
        let start = self.end.saturating_sub(CHUNK);
        self.load(start..self.end)?;
        let first_line = match memchr(b'\n', &self.buffer[..self.buffer.len() - 1]) {
            _ if start == 0 => 0,
            Some(line_end) => line_end + 1,
            None => return self.search_long_line(),
        };
        self.is_damaged |= start == 0 && self.buffer[0] != b'{';
        self.end = start + first_line as u64;

        let mut found = Vec::new();
        let in_json = &self.pattern.in_json;
        lines_with(&self.buffer, first_line, |bytes| Some(in_json.find(bytes)?.start()), &mut found);
        for needle in &self.needles {
            lines_with(&self.buffer, first_line, |bytes| needle.find(bytes), &mut found);
        }
        found.sort_by_key(|line| line.start);
        found.dedup();
        self.found = found;
        Ok(())
    }

    /// Searches the line before `end` in overlapping pieces, and loads it only if it matches.
    fn search_long_line(&mut self) -> io::Result<()> {
        let line_end = self.end;
        let mut has_match = false;
        let mut piece_end = line_end - 1;
        loop {
            let start = piece_end.saturating_sub(CHUNK);
            self.load(start..line_end.min(piece_end + LONGEST_JSON_MATCH as u64))?;
            let line_start = memrchr(b'\n', &self.buffer[..(piece_end - start) as usize]).map(|at| at + 1);
            let piece = &self.buffer[line_start.unwrap_or(0)..];
            has_match = has_match
                || self.pattern.in_json.is_match(piece)
                || self.needles.iter().any(|needle| needle.find(piece).is_some());
            if line_start.is_some() || start == 0 {
                self.end = start + line_start.unwrap_or(0) as u64;
                break;
            }
            piece_end = start;
        }
        if has_match && line_end - self.end > LINE_LIMIT {
            self.is_damaged = true;
        } else if has_match {
            self.load(self.end..line_end)?;
            self.found.push(0..self.buffer.len());
        }
        Ok(())
    }

    fn load(&mut self, range: Range<u64>) -> io::Result<()> {
        self.buffer_start = range.start;
        read_range(&self.file, range, &mut self.buffer)?;
        self.is_damaged |= memchr(0, &self.buffer).is_some();
        Ok(())
    }
}

fn lines_with(bytes: &[u8], mut from: usize, find: impl Fn(&[u8]) -> Option<usize>, lines: &mut Vec<Range<usize>>) {
    while from < bytes.len()
        && let Some(found) = find(&bytes[from..])
    {
        let at = from + found;
        let start = memrchr(b'\n', &bytes[from..at]).map_or(from, |line_end| from + line_end + 1);
        from = memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |line_end| at + line_end + 1);
        lines.push(start..from);
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn padding() -> impl Strategy<Value = usize> {
        prop_oneof![0..40usize, 0..40usize, 100_000..200_000usize, 262_130..262_150usize, 524_275..524_295usize]
    }

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(48))]
        #[test]
        fn just_the_matching_lines_are_met_wherever_chunks_end(
            shapes in prop::collection::vec((padding(), any::<bool>(), padding()), 1..6),
            has_final_line_end: bool,
        ) {
            let mut content = String::new();
            let mut expected = Vec::new();
            for (before, matches, after) in shapes {
                let line = format!("{{{}{}{}", "-".repeat(before), if matches { "NeeDle" } else { "need" }, "-".repeat(after));
                expected.extend(matches.then_some((content.len() as u64, line.len())));
                content += &(line + "\n");
            }
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, if has_final_line_end { &content } else { content.trim_end() }).unwrap();

            let pattern = Pattern::new("needle").unwrap();
            let mut scan = Scan::open(file.path(), &pattern, &[]).unwrap();
            let mut met = Vec::new();
            while !scan.is_done() {
                if let Some((offset, line)) = scan.step().unwrap() {
                    met.insert(0, (offset, line.trim_ascii_end().len()));
                }
            }
            prop_assert_eq!(met, expected);
            prop_assert!(!scan.is_damaged);
        }
    }
}
