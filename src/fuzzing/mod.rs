//! Entry points for fuzzing the parsers. Each takes any bytes, and panics if a property that rotate relies on fails.
//! `scripts/fuzz` gives them to libFuzzer; the unit tests give them a fixed series of damaged samples.

mod delivery;
mod export;
mod handover;
#[allow(dead_code)]
#[path = "../../tests/notes.rs"]
pub(crate) mod notes;
mod patch;
mod payload;
#[cfg(test)]
mod quick;
mod repair;
mod rows;
mod scratch;
mod screen;
mod search;
mod stored;
#[cfg(test)]
mod tangles;
mod transcript;

use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::host::{self, Host};
use crate::sys::files;

const ALL: [&Target; 11] = [
    &handover::TARGET,
    &export::TARGET,
    &payload::TARGET,
    &transcript::CLAUDE,
    &transcript::COPILOT,
    &patch::TARGET,
    &screen::TARGET,
    &repair::TARGET,
    &search::TARGET,
    &delivery::TARGET,
    &stored::TARGET,
];

pub struct Target {
    name: &'static str,
    pub run: fn(&[u8]),
    samples: fn() -> Vec<Vec<u8>>,
    /// Pieces of syntax that random changes would rarely produce, separated by `|`.
    words: &'static str,
}

impl Target {
    pub fn named(name: &str) -> Option<&'static Self> {
        ALL.into_iter().find(|target| target.name == name)
    }

    /// Writes `corpus/` and `dictionary` as libFuzzer reads them.
    pub fn export(&self, folder: &Path) -> io::Result<()> {
        for (number, sample) in (self.samples)().iter().enumerate() {
            fs::write(folder.join(format!("corpus/sample-{number}")), sample)?;
        }
        let escaped = |word: &str| word.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
        let entries = self.words.split('|').map(|word| format!("\"{}\"\n", escaped(word)));
        fs::write(folder.join("dictionary"), entries.collect::<String>())
    }
}

fn host(name: &str) -> &'static dyn Host {
    host::named(name).expect("a known host")
}

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The recordings in a folder whose names have this ending, sorted by name.
fn recorded(folder: &str, ending: &str) -> Vec<Vec<u8>> {
    let mut paths: Vec<_> = files::entries(&in_repository("tests/fast/recorded").join(folder)).collect();
    paths.retain(|path| path.to_string_lossy().ends_with(ending));
    paths.sort();
    assert!(!paths.is_empty(), "nothing in {folder} ends in {ending}");
    paths.iter().map(|path| fs::read(path).expect("a readable recording")).collect()
}

/// Runs of a few recorded rows, so that a call stays with its result.
fn recorded_runs(host: &str) -> Vec<Vec<u8>> {
    let all = recorded(host, ".jsonl").concat();
    let rows: Vec<_> = all.split_inclusive(|byte| *byte == b'\n').filter(|row| row.len() < 2500).collect();
    rows.chunks(4).map(<[_]>::concat).collect()
}
