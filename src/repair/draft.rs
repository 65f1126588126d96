//! A file's next content, written beside it and then put in its place in one step.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::host::saved::Saved;
use crate::sys::{files, transfer};

/// Dropping it removes whatever was written and not put in place.
pub struct Draft {
    pub path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// `number` tells apart the drafts of one change.
    pub fn new(saved: &Saved, target: &Path, number: usize) -> Self {
        let target = files::resolve(target);
        let folder = target.ancestors().skip(1).find(|folder| folder.is_dir()).unwrap_or(&target);
        Self { path: folder.join(format!("{}{number}", prefix(saved))), target }
    }

    /// Removes those that a kill left beside the log.
    pub fn clear_leftovers(saved: &Saved) {
        let is_draft =
            |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&prefix(saved)));
        files::entries(super::folder_of(saved)).filter(is_draft).for_each(|draft| drop(fs::remove_file(draft)));
    }

    pub fn create(&self) -> io::Result<fs::File> {
        transfer::create_like(&self.path, &self.target)
    }

    pub fn put_in_place(self) -> Result<()> {
        let folder = self.target.parent().unwrap_or(&self.target);
        files::make_private_folder(folder)
            .and_then(|()| fs::rename(&self.path, &self.target))
            .and_then(|()| transfer::sync(folder))
            .with_context(|| format!("cannot replace {}", self.target.display()))
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

fn prefix(saved: &Saved) -> String {
    format!(".rotate-draft-{}-", saved.id)
}
