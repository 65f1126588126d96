//! Works out the repair of a whole session, and changes nothing.

use std::path::Path;

use anyhow::{Context, Result};

use super::deleted_rows::DeletedRows;
use super::edit::Edits;
use super::open_file::OpenFile;
use super::scan;
use crate::rescue::archive::Saved;
use crate::rescue::damage::shared_kinds::NO_TRANSCRIPT;
use crate::rescue::damage::{FileChange, Findings};
use crate::rescue::progress;

/// What is wrong with a session, and the changes that repair as much of it as possible.
#[derive(Default)]
pub struct Plan {
    pub findings: Findings,
    pub transcript: Option<OpenFile>,
    pub edits: Edits,
    pub files: Vec<FileChange>,
}

/// Examines a transcript that is not the session's own yet, so no deleted rows are looked for.
pub fn examine(saved: &Saved, transcript: &OpenFile, bar: progress::Bar) -> Result<(Findings, Edits)> {
    scan::scan(transcript, saved.archive, &mut *saved.archive.inspector(saved), DeletedRows::default(), bar)
}

impl Plan {
    /// Examines the session, and changes nothing.
    pub fn make(saved: &Saved, moved_to: Option<&Path>, bar: progress::Maker) -> Result<Self> {
        let repairer = saved.archive;
        let mut inspector = repairer.inspector(saved);
        let mut plan = Self::default();
        if saved.transcript.try_exists()? {
            let transcript = plan.transcript.insert(OpenFile::open(&saved.transcript)?);
            let deleted = DeletedRows::from_copies(&repairer.earlier_copies(saved), repairer, bar)?;
            (plan.findings, plan.edits) =
                scan::scan(transcript, repairer, &mut *inspector, deleted, bar("Reading", transcript.size))
                    .with_context(|| format!("cannot examine {}", saved.transcript.display()))?;
        } else {
            plan.findings.add(NO_TRANSCRIPT, None);
        }
        plan.files = inspector.other_files(moved_to, &mut plan.findings);
        Ok(plan)
    }
}
