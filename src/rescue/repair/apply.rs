//! Changes a session on disk, in an order that is safe to interrupt: back up, stage the new files, check the new log,
//! write the backup's manifest, and only then rename each staged file into place.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::backup::{Backup, Backups, Outcome, digest};
use super::edit::{Edits, Part};
use super::open_file::Log;
use super::plan::examine;
use super::refusal::{Refusal, refuse_if_in_use};
use super::staged_file::StagedFile;
use crate::rescue::archive::Saved;
use crate::rescue::damage::{Content, FileChange};
use crate::rescue::progress;
use crate::rotation::SessionId;
use crate::sys::transfer;

/// How many bytes are copied between two updates of the progress bar.
const COPY_CHUNK: u64 = 32 << 20;

pub struct Change<'a> {
    pub saved: &'a Saved,
    pub merged_from: Option<SessionId>,
    pub log: Option<&'a Log>,
    /// The edits to `log`. The backup records the bytes that they remove.
    pub edits: &'a Edits,
    /// The pieces of the new log. Empty if the log does not change.
    pub parts: Vec<Part<'a>>,
    pub files: &'a [FileChange],
}

/// A change that only lacks its renames. It borrows no log, because Windows may refuse to replace an open file.
pub struct Staged {
    backup: PathBuf,
    files: Vec<StagedFile>,
    gone: Vec<PathBuf>,
}

impl Staged {
    /// Returns the backup's folder.
    pub fn put_in_place(self) -> Result<PathBuf> {
        let Self { backup, files, gone } = self;
        let finish = || {
            files.into_iter().try_for_each(StagedFile::put_in_place)?;
            anyhow::Ok(gone.iter().try_for_each(|file| transfer::remove_if_there(file))?)
        };
        finish().with_context(|| format!("only partly done; --undo restores the session from {}", backup.display()))?;
        Ok(backup)
    }
}

impl Change<'_> {
    pub fn stage(self, backups: &Backups, force: bool) -> Result<Staged> {
        StagedFile::clear_leftovers(self.saved);
        let backup = backups.start()?;
        let files = match self.prepare(&backup, force) {
            Ok(staged_files) => staged_files,
            Err(error) => {
                backup.discard();
                return Err(if error.is::<Refusal>() { error } else { error.context("nothing was changed") });
            }
        };
        let gone = self.files.iter().filter(|file| matches!(file.content, Content::Gone));
        Ok(Staged { backup: backup.folder, files, gone: gone.map(|file| file.path.clone()).collect() })
    }

    /// Does every step that leaves the session unchanged, and returns the staged files.
    fn prepare(&self, backup: &Backup, force: bool) -> Result<Vec<StagedFile>> {
        let log_path = self.saved.transcript.as_path();
        let rewritten = (!self.parts.is_empty()).then_some(log_path);
        let changing: Vec<_> = self.files.iter().map(|file| file.path.as_path()).chain(rewritten).collect();
        backup.fill(self.saved, &changing)?;
        self.record_removals(backup).context("cannot write the record of removals")?;

        let (mut staged_files, mut outcomes) = (Vec::new(), Vec::new());
        for (number, file) in (1..).zip(self.files) {
            let staged = StagedFile::new(self.saved, &file.path, number)?;
            write_file(&staged, &file.content).with_context(|| format!("cannot write {}", file.path.display()))?;
            outcomes.push(Outcome { name: self.name_of(&file.path).into(), after: digest(&staged.path)? });
            if !matches!(file.content, Content::Gone) {
                staged_files.push(staged);
            }
        }
        let after = match rewritten.map(|path| StagedFile::new(self.saved, path, 0)).transpose()? {
            Some(staged) => {
                self.write_log(&staged).context("cannot write the new log")?;
                let after = self.check_log(&staged.path)?;
                staged_files.push(staged);
                after
            }
            None => digest(log_path)?,
        };
        outcomes.push(Outcome { name: self.name_of(log_path).into(), after });
        backup.complete(self.merged_from.clone(), outcomes).context("cannot complete the backup")?;

        // Writing a long log takes a while, and a host may have opened the session in that time.
        refuse_if_in_use(self.saved, force)?;
        self.log.map_or(Ok(()), |log| log.refuse_if_changed(log_path))?;
        Ok(staged_files)
    }

    fn record_removals(&self, backup: &Backup) -> Result<()> {
        let replaced = self.files.iter().filter(|file| file.path.is_file());
        let replaced = replaced.map(|file| Ok((self.name_of(&file.path), Log::open(&file.path)?)));
        let replaced = replaced.collect::<Result<Vec<_>>>()?;
        let name = self.name_of(&self.saved.transcript);
        let from_log =
            self.log.into_iter().flat_map(|log| self.edits.iter().map(move |edit| (name, log, edit.removed.clone())));
        backup.record_removals(from_log.chain(replaced.iter().map(|(name, file)| (*name, file, 0..file.size))))
    }

    fn write_log(&self, staged: &StagedFile) -> Result<()> {
        let size = self.parts.iter().map(|part| part.kept.end - part.kept.start + part.inserted.len() as u64).sum();
        let (mut bar, mut copied) = (progress::bar("Writing", size), 0);
        let mut writer = BufWriter::with_capacity(256 * 1024, staged.create()?);
        for Part { log, kept, inserted } in &self.parts {
            for start in kept.clone().step_by(COPY_CHUNK as usize) {
                let end = kept.end.min(start + COPY_CHUNK);
                transfer::copy_range(&log.file, start..end, &mut writer)?;
                copied += end - start;
                bar.move_to(copied);
            }
            writer.write_all(inserted)?;
        }
        Ok(writer.flush()?)
    }

    /// Checks that the new log needs no further repair, and returns its digest. A second thread flushes it to the disk
    /// meanwhile, because that takes about as long.
    fn check_log(&self, path: &Path) -> Result<Option<String>> {
        let log = Log::open(path)?;
        std::thread::scope(|scope| {
            let saving =
                scope.spawn(|| transfer::sync(path).context("cannot write the new log").and_then(|()| digest(path)));
            let (findings, edits) = examine(self.saved, &log, progress::bar("Checking", log.size))?;
            let repairable = findings.iter().filter(|found| found.kind.can_be_repaired());
            let left: Vec<_> = repairable.map(|found| found.kind.name).collect();
            ensure!(edits.is_empty(), "the new log fails its check ({})", left.join(", "));
            saving.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn name_of<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.saved.log_folder()).unwrap_or(path)
    }
}

fn write_file(staged: &StagedFile, content: &Content) -> std::io::Result<()> {
    match content {
        Content::Bytes(bytes) => staged.create()?.write_all(bytes)?,
        Content::CopyOf(original) => transfer::copy_file(original, &staged.path)?,
        Content::Gone => return Ok(()),
    }
    transfer::sync(&staged.path)
}
