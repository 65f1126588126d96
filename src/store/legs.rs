//! The entries of the chains' logs: one file for each leg that has ended, which names the files before it.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::by_digest::save_once;
use super::{Store, Writer, envelope};
use crate::rotation::LogEntry;

const FOLDER: &str = "legs";

impl Store {
    pub fn log_entry(&self, key: &str) -> Option<LogEntry> {
        self.or_logged(envelope::load(&self.digest_file(FOLDER, key)))
    }

    /// The old files to which no record leads any more.
    pub(super) fn unused_log_entries(&self, is_old: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
        self.unused_in(FOLDER, is_old, |session, needed| {
            let mut keys = session.chain.log.clone();
            keys.extend(session.handover().and_then(|handover| handover.log_entry()).map(str::to_owned));
            while let Some(key) = keys.pop() {
                if needed.insert(key.clone()) {
                    keys.extend(self.log_entry(&key).into_iter().flat_map(|entry| entry.earlier));
                }
            }
        })
    }
}

impl Writer<'_> {
    pub fn save_log_entry(&self, key: &str, entry: &LogEntry) -> Result<()> {
        save_once(&self.store.digest_file(FOLDER, key), || envelope::encode(entry))
    }
}
