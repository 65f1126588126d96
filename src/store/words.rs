//! The user's messages. A file is named by a digest of what it holds and never changes, so any number of sessions can
//! share one, and it can be written before the records that name it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::{Store, Writer, envelope};
use crate::handover::UserMessage;
use crate::sys::files;

impl Store {
    pub fn words(&self, key: &str) -> Option<Vec<UserMessage>> {
        self.or_logged(envelope::load(&self.words_file(key)))
    }

    pub fn full_text_file(&self, key: &str) -> PathBuf {
        self.words_file(key).with_extension("txt")
    }

    fn words_file(&self, key: &str) -> PathBuf {
        // The key comes from a record, which may be damaged.
        self.root.join("words").join(key.replace(|c: char| !c.is_ascii_alphanumeric(), "")).with_extension("json")
    }

    /// The old files that no record names any more.
    pub(super) fn unused_words(&self, is_old: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        let mut old: Vec<_> = files::entries(&self.root.join("words")).filter(|file| is_old(file)).collect();
        if old.is_empty() {
            return old;
        }
        let mut named = HashSet::new();
        for id in self.record_ids() {
            match self.session(&id) {
                Ok(Some(session)) => {
                    let keys = [session.chain.words.earlier(), session.handover().and_then(|kept| kept.words())];
                    named.extend(keys.into_iter().flatten().map(|key| self.words_file(key)));
                }
                // A newer version's record may name any of them.
                Err(envelope::LoadError::Newer(..)) => return Vec::new(),
                Ok(None) | Err(_) => {}
            }
        }
        old.retain(|file| !named.contains(&file.with_extension("json")));
        old
    }
}

impl Writer<'_> {
    pub fn save_words(&self, key: &str, messages: &Vec<UserMessage>) -> Result<()> {
        save_once(&self.store.words_file(key), || envelope::encode(messages))
    }

    pub fn save_full_text(&self, key: &str, text: &str) -> Result<()> {
        save_once(&self.store.full_text_file(key), || Ok(text.into()))
    }
}

/// A file that is there already only gets a new time, so that it is not pruned before the record that names it is saved.
fn save_once(path: &Path, content: impl FnOnce() -> std::io::Result<Vec<u8>>) -> Result<()> {
    let touched = files::open(path).and_then(|file| file.set_modified(std::time::SystemTime::now()));
    let saved = touched.or_else(|_| files::replace(path, &content()?, 0o600));
    saved.with_context(|| format!("cannot write {}", path.display()))
}
