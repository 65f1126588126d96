//! A session's backups, numbered from 1. The manifest is written last, so a backup without one is incomplete.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufWriter, ErrorKind, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::open_file::OpenFile;
use super::refusal::Refusal;
use crate::rescue::archive::{Saved, name_of};
use crate::rotation::SessionId;
use crate::sys::{files, folders, locks, transfer};

const FORMAT: u32 = 1;
const MANIFEST: &str = "manifest.json";

#[derive(Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub merged_from: Option<SessionId>,
    /// The transcript, and every other file that changed.
    pub files: Vec<ChangedFile>,
}

#[derive(Serialize, Deserialize)]
pub struct ChangedFile {
    /// The file's path, relative to the folder that holds the transcript.
    pub name: PathBuf,
    /// The file's digest after the change. `None` if the change left no such file.
    pub after: Option<String>,
}

/// The backups of one session. It holds a lock, so only one rotate process can change the session at a time.
pub struct Backups {
    folder: PathBuf,
    _lock: File,
}

pub struct Backup {
    pub folder: PathBuf,
}

impl Backups {
    pub fn lock(session: &SessionId) -> Result<Self> {
        let folder = folders::state()?.join("backups").join(session.to_string());
        match locks::take(&folder.with_extension("lock"), Duration::ZERO) {
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                bail!(Refusal::new("another rotate is changing this session"))
            }
            lock => {
                let lock = lock.with_context(|| format!("cannot write {}", folder.display()))?;
                Ok(Self { folder, _lock: lock })
            }
        }
    }

    pub fn latest(&self) -> Option<Backup> {
        self.numbered().into_values().rfind(Backup::is_complete)
    }

    /// Starts the next backup, and removes any incomplete ones that a killed process left.
    pub fn start(&self) -> Result<Backup> {
        let earlier = self.numbered();
        let number = earlier.keys().max().unwrap_or(&0) + 1;
        earlier.into_values().filter(|backup| !backup.is_complete()).for_each(Backup::discard);
        let backup = Backup { folder: self.folder.join(number.to_string()) };
        files::make_private_folder(&backup.copies()).context("cannot make the backup's folder")?;
        Ok(backup)
    }

    fn numbered(&self) -> BTreeMap<u64, Backup> {
        files::entries(&self.folder)
            .filter_map(|folder| Some((name_of(&folder).parse().ok()?, Backup { folder })))
            .collect()
    }
}

impl Backup {
    /// The folder with the copies. It has the same layout as the folder that holds the transcript.
    pub fn copies(&self) -> PathBuf {
        self.folder.join("session")
    }

    /// Copies every file of the session. The files in `changing` are about to be replaced or removed, so a hard link is
    /// enough for them.
    pub fn fill(&self, saved: &Saved, changing: &[&Path]) -> Result<()> {
        let transcript = Some(saved.transcript.clone()).filter(|transcript| transcript.exists());
        for path in transcript.into_iter().chain(saved.archive.companions(saved)) {
            let copy = self.copies().join(path.file_name().unwrap_or_default());
            let copied = if changing.contains(&path.as_path()) && path.is_file() {
                transfer::keep_as(&path, &copy)
            } else if path == saved.transcript {
                // The transcript may be a symlink. Copying only the link would not preserve the transcript's present
                // content.
                transfer::copy_tree(&files::resolve(&path), &copy)
            } else {
                transfer::copy_tree(&path, &copy)
            };
            copied.with_context(|| format!("cannot back up {}", path.display()))?;
        }
        Ok(())
    }

    pub fn removals(&self) -> Result<Removals> {
        let bytes = BufWriter::new(files::append(&self.folder.join("removed.bin"))?);
        let index = BufWriter::new(files::append(&self.folder.join("removed.jsonl"))?);
        Ok(Removals { bytes, index, written: 0 })
    }

    pub fn complete(&self, merged_from: Option<SessionId>, files: Vec<ChangedFile>) -> Result<()> {
        let manifest = serde_json::to_vec_pretty(&Manifest { format: FORMAT, merged_from, files })?;
        transfer::sync(&self.copies())?;
        files::replace(&self.folder.join(MANIFEST), &manifest, files::PRIVATE)?;
        Ok(self.folder.ancestors().take(3).try_for_each(transfer::sync)?)
    }

    pub fn manifest(&self) -> Result<Manifest> {
        let path = self.folder.join(MANIFEST);
        read_manifest(&path).with_context(|| format!("cannot read {}", path.display()))
    }

    /// Deletes the backup. The manifest is deleted first, so that a half-deleted backup never counts as complete.
    pub fn discard(self) {
        if transfer::remove_if_there(&self.folder.join(MANIFEST)).is_ok() {
            let _ = fs::remove_dir_all(&self.folder);
        }
    }

    fn is_complete(&self) -> bool {
        self.folder.join(MANIFEST).exists()
    }
}

/// Saves the bytes that a change is about to remove, with an index that says where each run of them was.
pub struct Removals {
    bytes: BufWriter<File>,
    index: BufWriter<File>,
    written: u64,
}

impl Removals {
    pub fn add(&mut self, name: &Path, source: &OpenFile, range: Range<u64>) -> Result<()> {
        if range.is_empty() {
            return Ok(());
        }
        let length = range.end - range.start;
        let entry =
            json!({ "file": name.to_string_lossy(), "offset": range.start, "length": length, "at": self.written });
        writeln!(self.index, "{entry}")?;
        transfer::copy_range(&source.file, range, &mut self.bytes)?;
        self.written += length;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.bytes.into_inner()?.sync_all()?;
        Ok(self.index.into_inner()?.sync_all()?)
    }
}

fn read_manifest(path: &Path) -> Result<Manifest> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    let bytes = files::read(path, 64_000_000)?;
    let Versioned { format } = serde_json::from_slice(&bytes)?;
    ensure!(format <= FORMAT, "it has format {format}, from a newer rotate; upgrade to use it");
    Ok(serde_json::from_slice(&bytes)?)
}

/// A hash of a file's content, or `None` if there is no such file. Manifests store it, so this function must never
/// change. It is FNV-1a on words of eight bytes with a rotation, because plain FNV takes over a second for a gigabyte.
pub fn digest(path: &Path) -> Result<Option<String>> {
    const CHUNK: u64 = 256 * 1024;
    if !path.try_exists()? {
        return Ok(None);
    }
    let file = OpenFile::open(path)?;
    let mut chunk = Vec::new();
    let mut hash = 0xcbf2_9ce4_8422_2325_u64;
    for offset in (0..file.size).step_by(CHUNK as usize) {
        transfer::read_range(&file.file, offset..file.size.min(offset + CHUNK), &mut chunk)?;
        chunk.resize(chunk.len().next_multiple_of(8), 0);
        for word in chunk.as_chunks().0 {
            hash = (hash ^ u64::from_le_bytes(*word)).wrapping_mul(0x100_0000_01b3).rotate_left(29);
        }
    }
    Ok(Some(format!("{}-{hash:016x}", file.size)))
}
