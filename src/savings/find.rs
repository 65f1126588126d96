//! Finds the transcripts to replay.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::rescue;
use crate::rotation::{DAY, Millis};
use crate::sys::{self, files};

const THIRTY_DAYS: Millis = 30 * DAY;

/// Both hosts' transcripts that have changed in the last 30 days. The newest come first, since time may run out.
pub fn recent_transcripts() -> Vec<PathBuf> {
    let since = sys::now() - THIRTY_DAYS;
    let mut recent = Vec::new();
    for saved in rescue::saved_sessions() {
        if let Some(changed) = files::modified(&saved.transcript).filter(|changed| *changed >= since) {
            recent.push((Reverse(changed), saved.transcript));
        }
    }
    recent.sort();
    recent.into_iter().map(|(_, path)| path).collect()
}

/// The named files, and every `.jsonl` file below the named folders.
pub fn transcripts_in(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for path in paths {
        let metadata = path.metadata().with_context(|| format!("cannot read {}", path.display()))?;
        if metadata.is_dir() {
            path.read_dir().with_context(|| format!("cannot read {}", path.display()))?;
            collect(path, &mut found);
        } else {
            found.push(path.clone());
        }
    }
    found.sort();
    found.dedup();
    Ok(found)
}

/// A link to a folder is not followed, since it may lead in a circle.
fn collect(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in files::entries(folder) {
        if path.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            collect(&path, found);
        } else if path.extension().is_some_and(|extension| extension == "jsonl") {
            found.push(path);
        }
    }
}
