//! Files that are named by a digest of what they hold. Such a file never changes, so any number of sessions can share
//! it, and it can be written before the records that name it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{LoadError, Store};
use crate::rotation::Session;
use crate::sys::files;

impl Store {
    pub(super) fn digest_file(&self, folder: &str, key: &str) -> PathBuf {
        // The key comes from a record, which may be damaged.
        self.root.join(folder).join(key.replace(|c: char| !c.is_ascii_alphanumeric(), "")).with_extension("json")
    }

    /// The old files in a folder that no record needs any more. `note_keys` adds the keys that one record needs.
    pub(super) fn unused_in(
        &self,
        folder: &str,
        is_old: impl Fn(&Path) -> bool,
        note_keys: impl Fn(&Session, &mut HashSet<String>),
    ) -> Vec<PathBuf> {
        let mut old: Vec<_> = files::entries(&self.root.join(folder)).filter(|file| is_old(file)).collect();
        if old.is_empty() {
            return old;
        }
        let mut needed = HashSet::new();
        for id in self.record_ids() {
            match self.session(&id) {
                Ok(Some(session)) => note_keys(&session, &mut needed),
                // A newer version's record may name any of them.
                Err(LoadError::Newer(..)) => return Vec::new(),
                Ok(None) | Err(_) => {}
            }
        }
        old.retain(|file| !file.file_stem().is_some_and(|key| needed.contains(&*key.to_string_lossy())));
        old
    }
}

/// A file that is there already only gets a new time, so that it is not pruned before the record that names it is saved.
pub(super) fn save_once(path: &Path, content: impl FnOnce() -> std::io::Result<Vec<u8>>) -> Result<()> {
    let touched = files::open(path).and_then(|file| file.set_modified(std::time::SystemTime::now()));
    let saved = touched.or_else(|_| files::replace(path, &content()?, files::PRIVATE));
    saved.with_context(|| format!("cannot write {}", path.display()))
}
