//! The log of faults: two files, each of bounded size.

use std::io::Write;
use std::path::PathBuf;

use super::Store;
use crate::sys::files;
use crate::text::excerpt;

const MAX_BYTES: u64 = 128 * 1024;

impl Store {
    pub fn log_file(&self) -> PathBuf {
        self.root.join("faults.log")
    }

    /// Notes a fault. If even that fails, there is nobody left to tell.
    pub fn log(&self, fault: &str) {
        let path = self.log_file();
        if path.symlink_metadata().is_ok_and(|log| log.len() > MAX_BYTES) {
            let _ = files::move_over(&path, &path.with_extension("old.log"));
        }
        let line = format!("{:.0} {}\n", jiff::Timestamp::now(), excerpt(fault, 2000));
        let _ = files::append(&path).and_then(|mut log| log.write_all(line.as_bytes()));
    }
}
