//! A file's new content. It is written beside the file, and then replaces it in one rename.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempPath;

use crate::rescue::archive::{Saved, name_of};
use crate::sys::{files, transfer};

/// Dropping a staged file deletes it, unless it has been put in place.
pub struct StagedFile {
    pub path: TempPath,
    target: PathBuf,
}

impl StagedFile {
    /// `number` gives each staged file of one change its own name.
    pub fn new(saved: &Saved, target: &Path, number: usize) -> io::Result<Self> {
        let target = files::resolve(target);
        let folder = target.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(&target);
        let path = TempPath::try_from_path(folder.join(format!("{}{number}", prefix(saved))))?;
        Ok(Self { path, target })
    }

    /// Removes the staged files that a killed process left beside the transcript.
    pub fn clear_leftovers(saved: &Saved) {
        let prefix = prefix(saved);
        for leftover in files::entries(saved.folder()).filter(|path| name_of(path).starts_with(&prefix)) {
            let _ = fs::remove_file(leftover);
        }
    }

    pub fn create(&self) -> io::Result<fs::File> {
        transfer::create_like(&self.path, &self.target)
    }

    pub fn put_in_place(self) -> Result<()> {
        let folder = self.target.parent().unwrap_or(&self.target);
        files::make_private_folder(folder)
            .and_then(|()| files::rename(&self.path, &self.target))
            .and_then(|()| transfer::sync(folder))
            .with_context(|| format!("cannot replace {}", self.target.display()))
    }
}

fn prefix(saved: &Saved) -> String {
    format!(".rotate-draft-{}-", saved.id)
}
