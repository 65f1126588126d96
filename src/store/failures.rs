//! Counts the hook calls from one host process that rotate could not use. Such a call may name no session.

use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::envelope::{self, Record};
use super::{Store, process_file_name};
use crate::rotation::HostProcess;

/// A single odd call is only logged.
const FAILURES_BEFORE_TELLING: u8 = 3;

#[derive(Serialize, Deserialize)]
struct Failures {
    count: u8,
    latest_cause: String,
}

impl Record for Failures {}

impl Store {
    /// Returns true once for each process, when it is time to tell the user.
    pub fn count_failure(&self, host: &str, process: Option<&HostProcess>, cause: &str) -> Result<bool> {
        if self.repeated_failure(host, process).is_some() {
            return Ok(false);
        }
        let writer = self.lock()?;
        let count = self.failures(host, process).map_or(1, |earlier| earlier.count.saturating_add(1));
        writer.put(&self.failures_file(host, process), &Failures { count, latest_cause: cause.to_owned() })?;
        Ok(count == FAILURES_BEFORE_TELLING)
    }

    /// The cause that the user was told.
    pub fn repeated_failure(&self, host: &str, process: Option<&HostProcess>) -> Option<String> {
        let failures = self.failures(host, process)?;
        (failures.count >= FAILURES_BEFORE_TELLING).then_some(failures.latest_cause)
    }

    fn failures(&self, host: &str, process: Option<&HostProcess>) -> Option<Failures> {
        envelope::load(&self.failures_file(host, process)).ok()?
    }

    fn failures_file(&self, host: &str, process: Option<&HostProcess>) -> PathBuf {
        let name = process.map_or_else(|| format!("{host}.json"), |process| process_file_name(host, process));
        self.root.join("failures").join(name)
    }
}
