//! Searches files of JSON lines that may be gigabytes long, with single lines of many megabytes.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use memchr::memmem;

const FIRST_CHUNK: u64 = 16 * 1024;
const LARGEST_CHUNK: u64 = 256 * 1024;
/// How far [`find_last`] looks back before it gives up.
const BACKWARD_LIMIT: u64 = 256_000_000;
/// A line has to fit in memory, and no host writes one near this long. A longer one is passed over unread.
pub const LINE_LIMIT: u64 = 256_000_000;
/// Going backwards, a line longer than a chunk is loaded only if a needle stands this near one of its ends.
const EDGE: u64 = 4096;

/// The last line that holds one of the needles and that `pick` accepts.
pub fn find_last<T>(path: &Path, needles: &[&str], mut pick: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let file = super::files::open(path).ok()?;
    let size = file.metadata().ok()?.len();
    let (mut end, mut line_end, mut chunk_size) = (size, size, FIRST_CHUNK);
    let mut chunk = Vec::new();
    while end > 0 && size - end < BACKWARD_LIMIT {
        let start = end.saturating_sub(chunk_size);
        read_range(&file, start..end, &mut chunk)?;
        let line_starts = memchr::memrchr_iter(b'\n', &chunk).map(|at| at + 1).chain((start == 0).then_some(0));
        for offset in line_starts {
            let line_start = start + offset as u64;
            let found = if line_end <= end {
                Some(&chunk[offset..(line_end - start) as usize])
                    .filter(|line| holds(line, needles))
                    .and_then(&mut pick)
            } else {
                load_if_promising(&file, line_start..line_end, needles).and_then(|line| pick(&line))
            };
            if found.is_some() {
                return found;
            }
            line_end = line_start.saturating_sub(1);
        }
        (end, chunk_size) = (start, LARGEST_CHUNK.min(chunk_size * 2));
    }
    None
}

/// The first line from `offset` on that holds one of the needles and that `pick` accepts.
pub fn find_from<T>(path: &Path, offset: u64, needles: &[&str], mut pick: impl FnMut(&[u8]) -> Option<T>) -> Option<T> {
    let file = super::files::open(path).ok()?;
    let size = file.metadata().ok()?.len();
    // A host may have rewritten the file shorter since the offset was taken.
    let mut start = if offset <= size { offset } else { 0 };
    let finders: Vec<_> = needles.iter().map(memmem::Finder::new).collect();
    let mut offer = |line: &[u8]| finders.iter().any(|finder| finder.find(line).is_some()).then(|| pick(line))?;
    let (mut line_start, mut chunk) = (start, Vec::new());
    while start < size {
        let end = size.min(start + LARGEST_CHUNK);
        read_range(&file, start..end, &mut chunk)?;
        let is_open_ended = end == size && !chunk.ends_with(b"\n");
        for offset in memchr::memchr_iter(b'\n', &chunk).map(|at| at + 1).chain(is_open_ended.then_some(chunk.len())) {
            let line_end = start + offset as u64;
            let found = match line_start.checked_sub(start) {
                Some(within) => offer(&chunk[within as usize..offset]),
                None => load(&file, line_start..line_end).and_then(|line| offer(&line)),
            };
            if found.is_some() {
                return found;
            }
            line_start = line_end;
        }
        start = end;
    }
    None
}

/// Visits every line from `offset` on that holds one of the needles.
pub fn each_from(path: &Path, offset: u64, needles: &[&str], mut visit: impl FnMut(&[u8])) {
    find_from(path, offset, needles, |line| {
        visit(line);
        None::<()>
    });
}

fn load_if_promising(file: &File, line: Range<u64>, needles: &[&str]) -> Option<Vec<u8>> {
    if line.end - line.start > LARGEST_CHUNK {
        let mut bytes = Vec::new();
        let mut edges = [line.start..line.start + EDGE, line.end - EDGE..line.end].into_iter();
        edges.find(|edge| read_range(file, edge.clone(), &mut bytes).is_some() && holds(&bytes, needles))?;
    }
    load(file, line).filter(|line| holds(line, needles))
}

/// `None` also for a line that is too long, or for which there is no memory.
fn load(file: &File, line: Range<u64>) -> Option<Vec<u8>> {
    let (size, mut bytes) = (line.end - line.start, Vec::new());
    bytes.try_reserve_exact((size <= LINE_LIMIT).then_some(size as usize)?).ok()?;
    read_range(file, line, &mut bytes).map(|()| bytes)
}

fn read_range(file: &File, range: Range<u64>, bytes: &mut Vec<u8>) -> Option<()> {
    bytes.resize((range.end - range.start) as usize, 0);
    file.read_exact_at(bytes, range.start).ok()
}

fn holds(line: &[u8], needles: &[&str]) -> bool {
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
