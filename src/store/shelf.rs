//! Files that are named by a digest of what they hold: the user's words, and the entries of the chains' logs. Such a
//! file never changes, so it can be written before the records that name it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;

use super::envelope::{self, LoadError};
use super::{Store, Writer, earlier_formats};
use crate::rotation::{ShelfItem, ShelfKind, Stored};
use crate::sys::files;

const MAX_BYTES: u64 = 1_000_000_000;

/// A kind's folder, and the format that it is written in.
fn place(kind: ShelfKind) -> (&'static str, u32) {
    match kind {
        ShelfKind::Words => ("words", 3),
        ShelfKind::LogEntry => ("legs", 2),
    }
}

impl Store {
    /// The item's JSON, in the present format.
    pub fn shelved(&self, kind: ShelfKind, key: &str) -> Result<Option<String>, LoadError> {
        let (folder, present) = place(kind);
        let Some((format, json)) = envelope::open(&self.digest_file(folder, key), present, MAX_BYTES)? else {
            return Ok(None);
        };
        Ok(Some(if kind == ShelfKind::Words && format < present { earlier_formats::words(&json) } else { json }))
    }

    pub(super) fn digest_file(&self, folder: &str, key: &str) -> PathBuf {
        // The key comes from a record, which may be damaged.
        self.root.join(folder).join(key.replace(|c: char| !c.is_ascii_alphanumeric(), "")).with_extension("json")
    }
}

/// The old files of a kind to which no record leads any more.
pub(super) fn unused_on_shelf(store: &Store, kind: ShelfKind, is_old: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut old: Vec<_> = files::entries(&store.root.join(place(kind).0)).filter(|file| is_old(file)).collect();
    if old.is_empty() {
        return old;
    }
    // What cannot be read now may name any of them.
    let Ok(needed) = needed_keys(store, kind) else { return Vec::new() };
    old.retain(|file| !file.file_stem().is_some_and(|key| needed.contains(&*key.to_string_lossy())));
    old
}

fn needed_keys(store: &Store, kind: ShelfKind) -> Result<HashSet<String>> {
    #[derive(Deserialize)]
    struct Links {
        #[serde(default)]
        earlier: Vec<String>,
    }
    let mut keys = Vec::new();
    for source in store.sources() {
        keys.extend(store.stored(&source)?.iter().flat_map(|stored| keys_in(stored, kind)));
    }
    let mut needed = HashSet::new();
    while let Some(key) = keys.pop() {
        if needed.insert(key.clone())
            && let Some(json) = store.shelved(kind, &key)?
        {
            keys.extend(serde_json::from_str::<Links>(&json)?.earlier);
        }
    }
    Ok(needed)
}

fn keys_in(stored: &Stored, kind: ShelfKind) -> Vec<String> {
    let chain = match stored {
        Stored::Session(record) => &record.work.chain,
        Stored::Parcel(parcel) => &parcel.chain,
    };
    let handover = stored.handover();
    match kind {
        ShelfKind::Words => [chain.words.keys(), handover.map_or(&[], |kept| kept.words())].concat(),
        ShelfKind::LogEntry => chain
            .log
            .iter()
            .map(String::as_str)
            .chain(handover.and_then(|kept| kept.log_entry()))
            .map(Into::into)
            .collect(),
    }
}

impl Writer<'_> {
    /// A file that is there already only gets a new time, so that it is not pruned before its record is saved.
    pub fn shelve(&self, item: &ShelfItem) -> Result<()> {
        let (folder, format) = place(item.kind);
        let path = self.store.digest_file(folder, &item.key);
        let touched = files::open(&path).and_then(|file| file.set_modified(std::time::SystemTime::now()));
        let saved =
            touched.or_else(|_| files::replace(&path, &envelope::seal(&item.json, format, MAX_BYTES)?, files::PRIVATE));
        saved.with_context(|| format!("cannot write {}", path.display()))
    }
}
