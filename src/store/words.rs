//! The user's messages, each set in a file that is named by its digest.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::by_digest::save_once;
use super::{Store, Writer, envelope};
use crate::handover::UserMessage;

impl Store {
    pub fn words(&self, key: &str) -> Option<Vec<UserMessage>> {
        self.or_logged(envelope::load(&self.words_file(key)))
    }

    pub fn full_text_file(&self, key: &str) -> PathBuf {
        self.words_file(key).with_extension("txt")
    }

    fn words_file(&self, key: &str) -> PathBuf {
        self.digest_file("words", key)
    }

    /// The old files that no record names any more.
    pub(super) fn unused_words(&self, is_old: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.unused_in("words", is_old, |session, needed| {
            let keys = [session.chain.words.earlier(), session.handover().and_then(|kept| kept.words())];
            needed.extend(keys.into_iter().flatten().map(str::to_owned));
        })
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
