//! Decides where the files that the merged history refers to go in the target's folder.

use std::path::PathBuf;

use serde::Serialize;

use crate::rescue::archive::Saved;
use crate::rescue::damage::{Content, FileChange};
use crate::rescue::merger::Merger;
use crate::rescue::repair::backup::digest;

/// Each path is relative to its own session's folder.
#[derive(Clone, Serialize)]
pub struct Copied {
    pub from: PathBuf,
    pub to: PathBuf,
}

impl Copied {
    pub fn change(&self, source: &Saved, target: &Saved) -> FileChange {
        let content = Content::CopyOf(source.folder().join(&self.from));
        FileChange { path: target.folder().join(&self.to), content }
    }
}

/// Returns the files to copy and the files that cannot be copied. A file that the target already has is in neither.
pub fn plan(paths: Vec<PathBuf>, source: &Saved, target: &Saved, merger: &dyn Merger) -> (Vec<Copied>, Vec<PathBuf>) {
    let folder = target.folder();
    let mut copies = Vec::new();
    let mut left_out = Vec::new();
    for from in paths {
        let original = source.folder().join(&from);
        let content = if original.is_symlink() { None } else { digest(&original).ok().flatten() };
        if content.is_none() {
            left_out.push(from);
            continue;
        }
        let places = merger.places_for(&from, &source.id);
        if places.iter().chain([&from]).any(|place| digest(&folder.join(place)).ok().flatten() == content) {
            continue;
        }
        match places.into_iter().find(|place| matches!(folder.join(place).try_exists(), Ok(false))) {
            Some(to) => copies.push(Copied { from, to }),
            None => left_out.push(from),
        }
    }
    (copies, left_out)
}
