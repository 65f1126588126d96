//! The log of faults: two files, each of bounded size.

use std::io::Write;
use std::path::PathBuf;

use super::Store;
use crate::handover::secrets::clip;
use crate::rotation::Millis;
use crate::sys::files;
use crate::text::excerpt;

const MAX_BYTES: u64 = 128 * 1024;

impl Store {
    pub fn log_file(&self) -> PathBuf {
        self.root.join("faults.log")
    }

    /// The faults since a time, oldest first.
    pub fn faults_since(&self, since: Millis) -> Vec<String> {
        let log = files::read(&self.log_file(), 4 * MAX_BYTES).unwrap_or_default();
        let recent = |line: &str| {
            let (time, fault) = line.split_once(' ')?;
            (time.parse::<jiff::Timestamp>().ok()?.as_millisecond() >= since).then(|| fault.to_owned())
        };
        String::from_utf8_lossy(&log).lines().filter_map(recent).collect()
    }

    /// Notes a fault. If even that fails, there is nobody left to tell.
    pub fn note_fault(&self, fault: &str) {
        let path = self.log_file();
        if path.symlink_metadata().is_ok_and(|log| log.len() > MAX_BYTES) {
            let _ = files::move_over(&path, &path.with_extension("old.log"));
        }
        let line = format!("{:.0} {}\n", jiff::Timestamp::now(), excerpt(&clip(fault, 2000), 2000));
        let _ = files::append(&path).and_then(|mut log| log.write_all(line.as_bytes()));
    }
}
