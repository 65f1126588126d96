//! Finds damage in a saved session, plans the mend, and applies it.

mod apply;
mod backup;
mod draft;
mod edit;
mod framing;
mod lenient;
mod merge;
pub mod progress;
mod refusal;
mod salvage;
mod scan;
mod source;
mod undo;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::host::repair::kind::NO_LOG;
use crate::host::repair::{FileChange, Findings, Repairer, folder_of};
use crate::host::saved::Saved;
use apply::{Change, Part};
use backup::Backups;
use edit::Edits;
use framing::{Framer, Shape};
pub use merge::{Merge, Summary};
pub use refusal::Refusal;
use refusal::refuse_if_in_use;
use salvage::Salvage;
use source::{Log, LongLine, Source};
pub use undo::undo;

/// What is wrong with a session, and the changes that mend what can be mended.
pub struct Plan {
    pub findings: Findings,
    log: Option<Log>,
    edits: Edits,
    files: Vec<FileChange>,
}

/// What is wrong with a session. It changes nothing and prints nothing.
pub fn examine(saved: &Saved) -> Result<Findings> {
    Plan::make(saved, None, &progress::none).map(|plan| plan.findings)
}

/// Shows `visit` each record that can be read from a log, as JSON, until it returns false: also those that are glued,
/// split or behind debris. Returns the lines that were passed over for their length.
pub fn each_record(
    host: &dyn Repairer,
    log: &Path,
    bar: progress::Maker,
    mut visit: impl FnMut(&str) -> bool,
) -> Result<Vec<LongLine>> {
    let log = Log::open(log)?;
    let (bar, mut framer, mut passed_over) = (bar("Reading", log.size()), Framer::new(&log, host), Vec::new());
    while let Err(error) = framer.each(&mut |piece| {
        progress::advance(&bar, &piece.span);
        Ok(match piece.shape {
            Shape::Record { record, .. } => visit(record.text),
            _ => true,
        })
    }) {
        let line: LongLine = error.downcast()?;
        framer.offset = line.0.end;
        passed_over.push(line);
    }
    Ok(passed_over)
}

/// Mends what can be mended. Returns what was wrong, and the backup's folder if anything changed.
pub fn mend(saved: &Saved, moved_to: Option<&Path>, force: bool) -> Result<(Findings, Option<PathBuf>)> {
    let backups = Backups::lock(&saved.id)?;
    refuse_if_in_use(saved, force)?;
    let Plan { findings, log, edits, files } = Plan::make(saved, moved_to, &progress::bar)?;
    if edits.is_empty() && files.is_empty() {
        return Ok((findings, None));
    }
    let parts = log.iter().filter(|_| !edits.is_empty()).flat_map(|log| Part::all_of(log, &edits, 0)).collect();
    let change = Change { saved, merged_from: None, log: log.as_ref(), edits: &edits, parts, files: &files };
    Ok((findings, Some(change.apply(&backups, force)?)))
}

/// Mends a log in memory as `--apply` would on disk, for fuzzing.
#[cfg(any(test, fuzzing))]
pub fn mend_bytes(host: &dyn Repairer, log: &[u8]) -> Result<(Findings, Vec<u8>)> {
    let id = uuid::Uuid::nil().to_string().try_into()?;
    let mut inspector =
        host.inspector(&crate::host::repair::SessionFiles { id, transcript: "/nonexistent/log".into() });
    let (findings, edits) = scan::scan(&log, host, &mut *inspector, Salvage::default(), &progress::none("", 0))?;
    let parts = edits.result(log.size()).flat_map(|(kept, new)| [&log[kept.start as usize..kept.end as usize], new]);
    Ok((findings, parts.collect::<Vec<_>>().concat()))
}

impl Plan {
    pub fn make(saved: &Saved, moved_to: Option<&Path>, bar: progress::Maker) -> Result<Self> {
        let repairer = saved.host;
        let mut inspector = repairer.inspector(saved);
        let log = saved.transcript.try_exists()?.then(|| Log::open(&saved.transcript)).transpose()?;
        let (mut findings, mut edits) = (Findings::default(), Edits::default());
        match &log {
            Some(log) => {
                let salvage = Salvage::from_copies(&repairer.earlier_logs(saved), repairer, bar)?;
                (findings, edits) = scan::scan(log, repairer, &mut *inspector, salvage, &bar("Reading", log.size()))
                    .with_context(|| format!("cannot examine {}", saved.transcript.display()))?;
            }
            None => findings.add(&NO_LOG, None),
        }
        let files = inspector.other_files(moved_to, &mut findings);
        Ok(Self { findings, log, edits, files })
    }
}
