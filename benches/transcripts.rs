//! What the benchmarks make their long transcripts of.

use std::fs;
use std::path::{Path, PathBuf};

use regex::bytes::{Match, Regex};

/// The transcripts under a path, sorted.
pub fn under(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        return Vec::from_iter(path.extension().is_some_and(|ending| ending == "jsonl").then(|| path.to_owned()));
    }
    let entries = fs::read_dir(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    let mut paths = Vec::from_iter(entries.flat_map(|entry| under(&entry.unwrap().path())));
    paths.sort();
    paths
}

/// The text of each transcript, with a line end at its end.
pub fn in_folders(folders: &[String]) -> Vec<String> {
    let paths = folders.iter().flat_map(|folder| under(Path::new(folder)));
    paths.map(|path| format!("{}\n", String::from_utf8_lossy(&fs::read(path).unwrap()).trim_end())).collect()
}

/// Rows that can be written over and over, each time with ids of their own.
pub struct Repeatable {
    rows: Vec<u8>,
    /// Where each id has the five characters that are replaced.
    places: Vec<usize>,
}

impl Repeatable {
    pub fn new(rows: &str) -> Self {
        let ids = Regex::new(r#"(?-u)"(?:[0-9a-f]{8}-[0-9a-f]{4}-|toolu_\w{8}|call_\w{8})"#).unwrap();
        let place = |id: Match| if id.as_bytes().ends_with(b"-") { id.start() + 1 } else { id.end() - 8 };
        Self { places: ids.find_iter(rows.as_bytes()).map(place).collect(), rows: rows.into() }
    }

    pub fn copy(&mut self, number: usize) -> &[u8] {
        let mark = format!("{number:05x}");
        self.places.iter().for_each(|at| self.rows[*at..at + 5].copy_from_slice(mark.as_bytes()));
        &self.rows
    }
}
