//! Works out the repair of a whole session, and changes nothing.

use std::path::Path;

use anyhow::{Context, Result};

use super::deleted_rows::DeletedRecords;
use super::edit::Edits;
use super::open_file::Log;
use super::scan;
use crate::rescue::archive::Saved;
use crate::rescue::damage::shared_kinds::NO_LOG;
use crate::rescue::damage::{FileChange, Findings};
use crate::rescue::progress;

/// What is wrong with a session, and the changes that repair as much of it as possible.
pub struct Plan {
    pub findings: Findings,
    pub log: Option<Log>,
    pub edits: Edits,
    pub files: Vec<FileChange>,
}

/// Examines a log that is not the session's own yet, so no deleted records are looked for.
pub fn examine(saved: &Saved, log: &Log, bar: progress::Bar) -> Result<(Findings, Edits)> {
    scan::scan(log, saved.archive, &mut *saved.archive.inspector(saved), DeletedRecords::default(), bar)
}

impl Plan {
    /// Examines the session, and changes nothing.
    pub fn make(saved: &Saved, moved_to: Option<&Path>, bar: progress::Maker) -> Result<Self> {
        let repairer = saved.archive;
        let mut inspector = repairer.inspector(saved);
        let log = saved.transcript.try_exists()?.then(|| Log::open(&saved.transcript)).transpose()?;
        let (mut findings, mut edits) = (Findings::default(), Edits::default());
        match &log {
            Some(log) => {
                let deleted = DeletedRecords::from_copies(&repairer.earlier_logs(saved), repairer, bar)?;
                (findings, edits) = scan::scan(log, repairer, &mut *inspector, deleted, bar("Reading", log.size))
                    .with_context(|| format!("cannot examine {}", saved.transcript.display()))?;
            }
            None => findings.add(NO_LOG, None),
        }
        let files = inspector.other_files(moved_to, &mut findings);
        Ok(Self { findings, log, edits, files })
    }
}
