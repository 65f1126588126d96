//! A folder for each thread, for the targets whose code reads files.

use std::fs;
use std::path::PathBuf;

use crate::live_facts::LiveFacts;
use crate::rotation::{Facts, Record, Records, Session, Settings};
use crate::store::Store;

pub fn path(name: &str) -> PathBuf {
    thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().expect("a temporary folder"));
    FOLDER.with(|folder| folder.path().join(name))
}

pub fn save(name: &str, bytes: &[u8]) -> PathBuf {
    let path = path(name);
    // Writing over a file makes some file systems flush it.
    let _ = fs::remove_file(&path);
    fs::create_dir_all(path.with_file_name("")).and_then(|()| fs::write(&path, bytes)).expect("a writable folder");
    path
}

/// A session of this host, whose transcript holds these bytes.
pub fn session(host: &str, transcript: &[u8]) -> Record {
    // The readers look beside a transcript, and up to three folders above it.
    let transcript = save("home/sessions/1/events.jsonl", transcript);
    let id = "1".to_owned().try_into().expect("an id");
    Record::new(Session::new(id, super::host(host).name(), path("project"), transcript))
}

pub fn store() -> Store {
    Store::at(path("state"))
}

pub fn with_facts<T>(ask: impl FnOnce(&Records, Facts) -> T) -> T {
    let store = store();
    let live = LiveFacts::new(&store, None);
    ask(&live.records(), live.facts(&Settings::default()))
}
