//! Counts the hook calls that rotate could not use, so that the user is told once if they keep failing.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::envelope::{self, Storable};
use super::{Store, process_file_name};
use crate::rotation::{DAY, HostProcess, SessionId};
use crate::sys::{self, files};

/// A single odd call is only logged.
const FAILURES_BEFORE_TELLING: u8 = 3;

/// Whose calls are counted together.
#[derive(Clone, Copy)]
pub enum FailingCaller<'a> {
    Session(&'a SessionId),
    /// For calls that cannot be decoded, and so name no session.
    Host(&'a str, Option<&'a HostProcess>),
}

#[derive(Serialize, Deserialize)]
struct Failures {
    count: u8,
    latest_cause: String,
}

impl Storable for Failures {}

impl Store {
    /// Tries a write of a record's size. It makes no folder, so a rotate that is turned off leaves no trace.
    pub fn why_cannot_save(&self) -> Option<String> {
        let folder = self.root.ancestors().find(|folder| folder.exists())?;
        let written = tempfile::tempfile_in(folder).and_then(|mut file| file.write_all(&[0; 16 * 1024]));
        written.err().map(|error| format!("{} cannot be written ({error})", self.root.display()))
    }

    /// Returns true when it is time to tell the user, which is at most once a day.
    pub fn count_failure(&self, caller: FailingCaller, cause: &str) -> Result<bool> {
        if self.repeated_failure(caller).is_some() {
            return Ok(false);
        }
        let writer = self.lock()?;
        let count = self.failures(caller).map_or(1, |earlier| earlier.count.saturating_add(1));
        writer.put(&self.failures_file(caller), &Failures { count, latest_cause: cause.to_owned() })?;
        Ok(count == FAILURES_BEFORE_TELLING)
    }

    /// The cause that the user was told.
    pub fn repeated_failure(&self, caller: FailingCaller) -> Option<String> {
        let failures = self.failures(caller)?;
        (failures.count >= FAILURES_BEFORE_TELLING).then_some(failures.latest_cause)
    }

    /// A count holds for a day, so that a fault which has been fixed does not hide the next one.
    fn failures(&self, caller: FailingCaller) -> Option<Failures> {
        let file = self.failures_file(caller);
        files::modified(&file).filter(|written| sys::now() - written < DAY)?;
        envelope::load(&file).ok()?
    }

    fn failures_file(&self, caller: FailingCaller) -> PathBuf {
        self.root.join("failures").join(match caller {
            FailingCaller::Session(id) => format!("{id}.json"),
            FailingCaller::Host(host, None) => format!("{host}.json"),
            FailingCaller::Host(host, Some(process)) => process_file_name(host, process),
        })
    }
}
