//! Changes a session on disk. The order is backup, drafts, check, manifest, and only then a rename for each file.

use std::io::{BufWriter, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::backup::{Backup, Backups, Outcome, digest};
use super::draft::Draft;
use super::edit::Edits;
use super::salvage::Salvage;
use super::source::{Log, Source};
use super::{Refusal, folder_of, progress, refuse_if_in_use, scan};
use crate::host::repair::{Content, FileChange};
use crate::host::saved::Saved;
use crate::rotation::SessionId;
use crate::sys::transfer;

/// How much is copied between two moves of the progress bar.
const STRIDE: u64 = 32 << 20;

pub enum Part<'a> {
    Kept(&'a Log, Range<u64>),
    New(&'a [u8]),
}

pub struct Change<'a> {
    pub saved: &'a Saved,
    pub merged_from: Option<SessionId>,
    pub log: Option<&'a Log>,
    /// What goes from the log.
    pub edits: &'a Edits,
    /// The new log; empty if the log stays.
    pub parts: Vec<Part<'a>>,
    pub files: &'a [FileChange],
}

impl<'a> Part<'a> {
    pub fn all_of(log: &'a Log, edits: &'a Edits, from: u64) -> impl Iterator<Item = Self> {
        let parts = move |(kept, new): (Range<u64>, _)| {
            [Self::Kept(log, kept.start.max(from)..kept.end.max(from)), Self::New(new)]
        };
        edits.result(log.size()).flat_map(parts)
    }

    fn size(&self) -> u64 {
        match self {
            Self::Kept(_, range) => range.end - range.start,
            Self::New(bytes) => bytes.len() as u64,
        }
    }
}

impl Change<'_> {
    /// Returns the backup's folder.
    pub fn apply(&self, backups: &Backups, force: bool) -> Result<PathBuf> {
        Draft::clear_leftovers(self.saved);
        let backup = backups.start()?;
        let drafts = match self.prepare(&backup, force) {
            Ok(drafts) => drafts,
            Err(error) => {
                backup.discard();
                return Err(if error.is::<Refusal>() { error } else { error.context("nothing was changed") });
            }
        };
        let mut gone = self.files.iter().filter(|file| matches!(file.content, Content::Gone));
        (drafts.into_iter().try_for_each(Draft::put_in_place))
            .and_then(|()| gone.try_for_each(|file| Ok(transfer::remove_if_there(&file.path)?)))
            .with_context(|| {
                format!("only partly done; --undo restores the session from {}", backup.folder.display())
            })?;
        Ok(backup.folder)
    }

    fn prepare(&self, backup: &Backup, force: bool) -> Result<Vec<Draft>> {
        let log_path = self.saved.transcript.as_path();
        let rewritten = Some(log_path).filter(|_| !self.parts.is_empty());
        let changing: Vec<_> = self.files.iter().map(|file| file.path.as_path()).chain(rewritten).collect();
        backup.fill(self.saved, &changing)?;
        self.record_removals(backup).context("cannot write the record of removals")?;

        let (mut drafts, mut outcomes) = (Vec::new(), Vec::new());
        for (number, file) in (1..).zip(self.files) {
            let draft = Draft::new(self.saved, &file.path, number);
            write_file(&draft, &file.content).with_context(|| format!("cannot write {}", file.path.display()))?;
            outcomes.push(Outcome { name: self.name_of(&file.path).into(), after: digest(&draft.path)? });
            drafts.extend(Some(draft).filter(|_| !matches!(file.content, Content::Gone)));
        }
        let after = match rewritten.map(|path| Draft::new(self.saved, path, 0)) {
            Some(draft) => {
                self.write_log(&draft).context("cannot write the new log")?;
                let after = self.check_log(&draft.path)?;
                drafts.push(draft);
                after
            }
            None => digest(log_path)?,
        };
        outcomes.push(Outcome { name: self.name_of(log_path).into(), after });
        backup.complete(self.merged_from.clone(), outcomes).context("cannot complete the backup")?;

        // A long log gives a host time to open the session.
        refuse_if_in_use(self.saved, force)?;
        ensure!(self.log.is_none_or(|log| log.is_still(log_path)), Refusal::ChangedMeanwhile);
        Ok(drafts)
    }

    fn record_removals(&self, backup: &Backup) -> Result<()> {
        let replaced = self.files.iter().filter(|file| file.path.is_file());
        let replaced = replaced.map(|file| Ok((self.name_of(&file.path), Log::open(&file.path)?)));
        let replaced = replaced.collect::<Result<Vec<_>>>()?;
        let name = self.name_of(&self.saved.transcript);
        let from_log =
            self.log.into_iter().flat_map(|log| self.edits.iter().map(move |edit| (name, log, edit.removed.clone())));
        backup.record_removals(from_log.chain(replaced.iter().map(|(name, file)| (*name, file, 0..file.size()))))
    }

    fn write_log(&self, draft: &Draft) -> Result<()> {
        let bar = progress::bar("Writing", self.parts.iter().map(Part::size).sum());
        let mut writer = BufWriter::with_capacity(256 * 1024, draft.create()?);
        for part in &self.parts {
            match part {
                Part::New(bytes) => writer.write_all(bytes)?,
                Part::Kept(log, range) => {
                    for start in range.clone().step_by(STRIDE as usize) {
                        let end = range.end.min(start + STRIDE);
                        transfer::copy_range(&log.file, start..end, &mut writer)?;
                        bar.inc(end - start);
                    }
                }
            }
        }
        Ok(writer.flush()?)
    }

    /// Reads the new log back, and returns its digest. Meanwhile it goes to the disk, which takes about as long.
    fn check_log(&self, path: &Path) -> Result<Option<String>> {
        let (log, repairer) = (Log::open(path)?, self.saved.host);
        std::thread::scope(|scope| {
            let saving =
                scope.spawn(|| transfer::sync(path).context("cannot write the new log").and_then(|()| digest(path)));
            let bar = progress::bar("Checking", log.size());
            let (findings, edits) =
                scan::scan(&log, repairer, &mut *repairer.inspector(self.saved), Salvage::default(), &bar)?;
            let left: Vec<_> = findings
                .iter()
                .map(|found| found.kind)
                .filter(|kind| kind.can_be_mended())
                .map(|kind| kind.name)
                .collect();
            ensure!(edits.is_empty(), "the new log fails its check ({})", left.join(", "));
            saving.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn name_of<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(folder_of(self.saved)).unwrap_or(path)
    }
}

fn write_file(draft: &Draft, content: &Content) -> std::io::Result<()> {
    match content {
        Content::Bytes(bytes) => draft.create()?.write_all(bytes)?,
        Content::CopyOf(original) => transfer::copy_file(original, &draft.path)?,
        Content::Gone => return Ok(()),
    }
    transfer::sync(&draft.path)
}
