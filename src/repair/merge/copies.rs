//! Where the files that a merged history names go in the target's folder.

use std::path::PathBuf;

use serde::Serialize;

use crate::host::repair::{Merger, folder_of};
use crate::host::saved::Saved;
use crate::repair::backup::digest;

/// Paths within the two sessions' folders.
#[derive(Serialize)]
pub struct Copied {
    pub from: PathBuf,
    pub to: PathBuf,
}

/// What has to be copied to the target, and what cannot be.
pub fn plan(paths: Vec<PathBuf>, saved: &Saved, target: &Saved, merger: &dyn Merger) -> (Vec<Copied>, Vec<PathBuf>) {
    let source = folder_of(saved);
    let (mut copies, mut left_out) = (Vec::new(), Vec::new());
    for from in paths {
        let content = digest(&source.join(&from)).ok().flatten().filter(|_| !source.join(&from).is_symlink());
        let places = [false, true].map(|taken| merger.place_for(&from, saved, taken));
        let there = |place: &PathBuf| digest(&folder_of(target).join(place)).ok();
        if content.is_some() && places.iter().chain([&from]).any(|place| there(place).flatten() == content) {
            continue;
        }
        match places.into_iter().find(|place| content.is_some() && there(place) == Some(None)) {
            Some(to) => copies.push(Copied { from, to }),
            None => left_out.push(from),
        }
    }
    (copies, left_out)
}
