//! Finds damage in a saved session, plans the repair, and applies it.

mod apply;
mod backup;
mod damaged_json;
mod deleted_records;
mod edit;
mod log;
mod merge;
mod pieces;
pub mod progress;
mod refusal;
mod scan;
mod staged_file;
mod undo;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::host::repair::shared_kinds::NO_LOG;
use crate::host::repair::{FileChange, Findings};
use crate::host::saved::{Repairer, Saved};
use crate::sys::line_reader::LongLine;
use apply::Change;
use backup::Backups;
use deleted_records::DeletedRecords;
use edit::Edits;
pub use log::Log;
pub use merge::{Merge, Summary};
use pieces::PieceReader;
pub use refusal::Refusal;
use refusal::refuse_if_in_use;
pub use undo::undo;

/// What is wrong with a session, and the changes that repair as much of it as possible.
pub struct Plan {
    pub findings: Findings,
    log: Option<Log>,
    edits: Edits,
    files: Vec<FileChange>,
}

/// Visits the JSON of each record that can be read from a log, until `visit` returns false. That includes records that
/// share a line, are split over lines, or follow unreadable bytes. Returns the lines that were too long to read.
pub fn each_record(
    host: &dyn Repairer,
    log: &Path,
    bar: progress::Maker,
    mut visit: impl FnMut(&str) -> bool,
) -> Result<Vec<LongLine>> {
    let log = Log::open(log)?;
    let mut reader = PieceReader::new(&log, host, bar("Reading", log.size));
    let mut passed_over = Vec::new();
    while let Err(error) = reader.each_record(&mut |record| visit(record.text)) {
        let line: LongLine = error.downcast()?;
        reader.offset = line.0.end;
        passed_over.push(line);
    }
    Ok(passed_over)
}

/// Repairs as much as possible. Returns what was wrong, and the backup's folder if anything changed.
pub fn repair_session(saved: &Saved, moved_to: Option<&Path>, force: bool) -> Result<(Findings, Option<PathBuf>)> {
    let backups = Backups::lock(&saved.id)?;
    refuse_if_in_use(saved, force)?;
    let Plan { findings, log, edits, files } = Plan::make(saved, moved_to, &progress::bar)?;
    if edits.is_empty() && files.is_empty() {
        return Ok((findings, None));
    }
    let parts = match &log {
        Some(log) if !edits.is_empty() => edits.parts(log, 0).collect(),
        _ => Vec::new(),
    };
    let change = Change { saved, merged_from: None, log: log.as_ref(), edits: &edits, parts, files: &files };
    let staged = change.stage(&backups, force)?;
    drop(log);
    Ok((findings, Some(staged.put_in_place()?)))
}

/// Examines a log that is not the session's own yet, so no deleted records are looked for.
pub fn examine(saved: &Saved, log: &Log, bar: progress::Bar) -> Result<(Findings, Edits)> {
    scan::scan(log, saved.host, &mut *saved.host.inspector(saved), DeletedRecords::default(), bar)
}

impl Plan {
    /// Examines the session, and changes nothing.
    pub fn make(saved: &Saved, moved_to: Option<&Path>, bar: progress::Maker) -> Result<Self> {
        let repairer = saved.host;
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
