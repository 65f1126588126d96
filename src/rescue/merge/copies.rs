//! Decides where the files that the merged history refers to go in the target's folder.

use std::path::PathBuf;

use serde::Serialize;

use crate::rescue::archive::Saved;
use crate::rescue::merger::Merger;
use crate::rescue::repair::backup::digest;

/// Each path is relative to its own session's folder.
#[derive(Clone, Serialize)]
pub struct Copied {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// Returns the files to copy and the files that cannot be copied. A file that the target already has is in neither.
pub fn plan(paths: Vec<PathBuf>, saved: &Saved, target: &Saved, merger: &dyn Merger) -> (Vec<Copied>, Vec<PathBuf>) {
    let source = saved.log_folder();
    let (mut copies, mut left_out) = (Vec::new(), Vec::new());
    for from in paths {
        let original = source.join(&from);
        let content = if original.is_symlink() { None } else { digest(&original).ok().flatten() };
        let places = [false, true].map(|taken| merger.place_for(&from, &saved.id, taken));
        let digest_at = |place: &PathBuf| digest(&target.log_folder().join(place)).ok();
        if content.is_some() && places.iter().chain([&from]).any(|place| digest_at(place).flatten() == content) {
            continue;
        }
        let is_free = |place: &PathBuf| digest_at(place) == Some(None);
        match places.into_iter().find(|place| content.is_some() && is_free(place)) {
            Some(to) => copies.push(Copied { from, to }),
            None => left_out.push(from),
        }
    }
    (copies, left_out)
}
