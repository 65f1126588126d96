//! Searches files of JSON lines that may be gigabytes long, with single lines of many megabytes.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use memchr::memmem;

use super::files;
use super::line_reader::{LINE_LIMIT, Lines};
use super::transfer::read_range;

const FIRST_CHUNK: u64 = 16 * 1024;
const LARGEST_CHUNK: u64 = 256 * 1024;
/// How far [`find_last`] looks back before it gives up.
pub const BACKWARD_LIMIT: u64 = 256_000_000;
/// When reading backwards, only this many bytes from each end of a very long line are used to decide whether to load
/// it.
const EDGE: u64 = 4096;

/// The last line that contains one of the search strings (`needles`) and that `pick` accepts.
pub fn find_last<T>(path: &Path, needles: &[&str], mut pick: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let floor = path.metadata().ok()?.len().saturating_sub(BACKWARD_LIMIT);
    let has_needle = |line: &[u8]| holds(line, needles);
    find_back(path, floor..u64::MAX, has_needle, |_, line| if has_needle(line) { pick(line) } else { None })
}

/// Gives `pick` each line that starts within `range` and its offset, last line first, until `pick` accepts one. For a
/// very long line, `pick` gets only the two ends, unless `is_worth_loading` is true for them.
pub fn find_back<T>(
    path: &Path,
    range: Range<u64>,
    is_worth_loading: impl Fn(&[u8]) -> bool,
    mut pick: impl FnMut(u64, &[u8]) -> Option<T>,
) -> Option<T> {
    let file = files::open(path).ok()?;
    let size = file.metadata().ok()?.len().min(range.end);
    let mut end = size;
    let mut line_end = size;
    let mut chunk_size = FIRST_CHUNK;
    let mut chunk = Vec::new();
    while end > 0 && end >= range.start {
        let start = end.saturating_sub(chunk_size);
        read_range(&file, start..end, &mut chunk).ok()?;
        let line_starts = memchr::memrchr_iter(b'\n', &chunk).map(|at| at + 1).chain((start == 0).then_some(0));
        for offset in line_starts {
            let line_start = start + offset as u64;
            if line_start < range.start {
                return None;
            }
            let found = if line_end <= end {
                pick(line_start, &chunk[offset..(line_end - start) as usize])
            } else {
                whole_or_ends(&file, line_start..line_end, &is_worth_loading).and_then(|line| pick(line_start, &line))
            };
            if found.is_some() {
                return found;
            }
            line_end = line_start.saturating_sub(1);
        }
        end = start;
        chunk_size = LARGEST_CHUNK.min(chunk_size * 2);
    }
    None
}

/// Needles that match every line.
pub const EVERY_LINE: &[&str] = &[""];

/// The first line from `offset` on that holds one of the needles and that `pick` accepts. A line that is too long to
/// load is skipped.
pub fn find_from<T>(path: &Path, offset: u64, needles: &[&str], mut pick: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    find_with_offset(path, offset, needles, |_, line| pick(line))
}

/// Like [`find_from`], but `pick` gets each line's offset too.
pub fn find_with_offset<T>(
    path: &Path,
    offset: u64,
    needles: &[&str],
    mut pick: impl FnMut(u64, &[u8]) -> Option<T>,
) -> Option<T> {
    let file = files::open(path).ok()?;
    let mut lines = Lines::new(&file, file.metadata().ok()?.len());
    let finders: Vec<_> = needles.iter().map(memmem::Finder::new).collect();
    let mut start = offset;
    while start < lines.size {
        let end = lines.line_end(start).ok()?;
        if let Ok(line) = lines.rest(start)
            && finders.iter().any(|finder| finder.find(line).is_some())
            && let Some(found) = pick(start, line)
        {
            return Some(found);
        }
        start = end;
    }
    None
}

/// Returns `offset` if a line still starts there, and otherwise 0. The host may have rewritten the file since the
/// offset was saved.
pub fn checked_offset(path: &Path, offset: u64) -> u64 {
    if byte_before(path, offset) == Some(b'\n') { offset } else { 0 }
}

fn byte_before(path: &Path, offset: u64) -> Option<u8> {
    load(&files::open(path).ok()?, offset.checked_sub(1)?..offset)?.pop()
}

/// Visits every line from `offset` on that holds one of the needles.
pub fn each_from(path: &Path, offset: u64, needles: &[&str], mut visit: impl FnMut(&[u8])) {
    find_from(path, offset, needles, |line| {
        visit(line);
        None::<()>
    });
}

fn whole_or_ends(file: &File, line: Range<u64>, is_worth_loading: impl Fn(&[u8]) -> bool) -> Option<Vec<u8>> {
    if line.end - line.start > LARGEST_CHUNK {
        let head = load(file, line.start..line.start + EDGE)?;
        // Join the ends with a line break. Then no needle can match across the gap, and a cut JSON string cannot parse.
        let ends = [head, load(file, line.end - EDGE..line.end)?].join(&b'\n');
        if !is_worth_loading(&ends) {
            return Some(ends);
        }
    }
    load(file, line)
}

/// `None` if the line cannot be read, is too long, or does not fit in memory.
fn load(file: &File, line: Range<u64>) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    (line.end - line.start <= LINE_LIMIT && read_range(file, line, &mut bytes).is_ok()).then_some(bytes)
}

/// The finder for a constant text. It is built only once, since that takes longer than searching a line.
macro_rules! finder {
    ($text:expr) => {{
        static FINDER: std::sync::OnceLock<memchr::memmem::Finder> = std::sync::OnceLock::new();
        FINDER.get_or_init(|| memchr::memmem::Finder::new($text))
    }};
}
pub(crate) use finder;

pub fn holds(line: &[u8], needles: &[&str]) -> bool {
    needles.iter().any(|needle| memmem::find(line, needle.as_bytes()).is_some())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig::with_cases(64))]
        #[test]
        fn reading_either_way_meets_every_line_whole(
            sizes in prop::collection::vec(prop_oneof![0..40usize, 16_370..16_390usize, 262_140..262_146usize, 200_000..600_000usize], 1..8),
            final_newline: bool,
        ) {
            let lines: Vec<_> = sizes.iter().map(|size| format!("@{}", "x".repeat(*size))).collect();
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, lines.join("\n") + if final_newline { "\n" } else { "" }).unwrap();
            let mut seen = Vec::new();
            find_last(file.path(), &["@"], |line| {
                seen.insert(0, line.len() - 1);
                None::<()>
            });
            prop_assert_eq!(&seen, &sizes);
            seen.clear();
            each_from(file.path(), 0, &["@"], |line| seen.push(line.trim_ascii_end().len() - 1));
            prop_assert_eq!(seen, sizes);
        }
    }
}
