//! Changes a session on disk, in an order that is safe to interrupt: back up, stage the new files, check the new
//! transcript, write the backup's manifest, and only then rename each staged file into place.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::backup::{Backup, Backups, ChangedFile, digest};
use super::edit::{Edits, Part};
use super::open_file::OpenFile;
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
    pub transcript: Option<&'a OpenFile>,
    /// The edits to `transcript`. The backup keeps the bytes that they remove.
    pub edits: &'a Edits,
    /// The pieces of the new transcript. Empty if the transcript does not change.
    pub parts: Vec<Part<'a>>,
    pub files: &'a [FileChange],
}

/// A change that only lacks its renames. It borrows no transcript, because Windows may refuse to replace an open file.
pub struct Staged {
    backup: PathBuf,
    files: Vec<StagedFile>,
    gone: Vec<PathBuf>,
}

impl Staged {
    /// Returns the backup's folder.
    pub fn put_in_place(self) -> Result<PathBuf> {
        let Self { backup, files, gone } = self;
        replace_and_remove(files, &gone)
            .with_context(|| format!("only partly done; --undo restores the session from {}", backup.display()))?;
        Ok(backup)
    }
}

fn replace_and_remove(files: Vec<StagedFile>, gone: &[PathBuf]) -> Result<()> {
    for file in files {
        file.put_in_place()?;
    }
    for file in gone {
        transfer::remove_if_there(file)?;
    }
    Ok(())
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
        let path = self.saved.transcript.as_path();
        let rewritten = (!self.parts.is_empty()).then_some(path);
        let changing: Vec<_> = self.files.iter().map(|file| file.path.as_path()).chain(rewritten).collect();
        backup.fill(self.saved, &changing)?;
        self.save_removals(backup).context("cannot write the record of removals")?;

        let mut staged_files = Vec::new();
        let mut changed = Vec::new();
        for (number, file) in (1..).zip(self.files) {
            let staged = StagedFile::new(self.saved, &file.path, number)?;
            write_file(&staged, &file.content).with_context(|| format!("cannot write {}", file.path.display()))?;
            changed.push(ChangedFile { name: self.name_of(&file.path).into(), after: digest(&staged.path)? });
            if !matches!(file.content, Content::Gone) {
                staged_files.push(staged);
            }
        }
        let after = if rewritten.is_some() {
            let staged = StagedFile::new(self.saved, path, 0)?;
            self.write_transcript(&staged).context("cannot write the new log")?;
            let after = self.check_transcript(&staged.path)?;
            staged_files.push(staged);
            after
        } else {
            digest(path)?
        };
        changed.push(ChangedFile { name: self.name_of(path).into(), after });
        backup.complete(self.merged_from.clone(), changed).context("cannot complete the backup")?;

        // Writing a long transcript takes a while, and a host may have opened the session in that time.
        refuse_if_in_use(self.saved, force)?;
        if let Some(transcript) = self.transcript {
            transcript.refuse_if_changed(path)?;
        }
        Ok(staged_files)
    }

    fn save_removals(&self, backup: &Backup) -> Result<()> {
        let mut removals = backup.removals()?;
        if let Some(transcript) = self.transcript {
            for edit in self.edits.iter() {
                removals.add(self.name_of(&self.saved.transcript), transcript, edit.removed.clone())?;
            }
        }
        for replaced in self.files.iter().filter(|file| file.path.is_file()) {
            let file = OpenFile::open(&replaced.path)?;
            removals.add(self.name_of(&replaced.path), &file, 0..file.size)?;
        }
        removals.finish()
    }

    fn write_transcript(&self, staged: &StagedFile) -> Result<()> {
        let size = self.parts.iter().map(|part| part.kept.end - part.kept.start + part.inserted.len() as u64).sum();
        let mut bar = progress::bar("Writing", size);
        let mut copied = 0;
        let mut writer = BufWriter::with_capacity(256 * 1024, staged.create()?);
        for Part { transcript, kept, inserted } in &self.parts {
            for start in kept.clone().step_by(COPY_CHUNK as usize) {
                let end = kept.end.min(start + COPY_CHUNK);
                transfer::copy_range(&transcript.file, start..end, &mut writer)?;
                copied += end - start;
                bar.move_to(copied);
            }
            writer.write_all(inserted)?;
        }
        Ok(writer.flush()?)
    }

    /// Checks that the new transcript needs no further repair, and returns its digest. A second thread flushes it to
    /// the disk meanwhile, because that takes about as long.
    fn check_transcript(&self, path: &Path) -> Result<Option<String>> {
        let transcript = OpenFile::open(path)?;
        std::thread::scope(|scope| {
            let saving =
                scope.spawn(|| transfer::sync(path).context("cannot write the new log").and_then(|()| digest(path)));
            let (findings, edits) = examine(self.saved, &transcript, progress::bar("Checking", transcript.size))?;
            let repairable = findings.iter().filter(|found| found.kind.can_be_repaired());
            let left: Vec<_> = repairable.map(|found| found.kind.name).collect();
            ensure!(edits.is_empty(), "the new log fails its check ({})", left.join(", "));
            saving.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn name_of<'p>(&self, path: &'p Path) -> &'p Path {
        path.strip_prefix(self.saved.folder()).unwrap_or(path)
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
