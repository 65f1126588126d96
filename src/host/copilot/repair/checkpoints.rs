//! The summaries that Copilot saves as files, one for each compaction.

use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::json;

use super::name_of;
use crate::host::repair::quoted;
use crate::sys::files;

const MAX_BYTES: u64 = 16_000_000;
const SUMMARY_FIELD: &[u8] = b"\"summaryContent\":";

/// The highest checkpoint's number.
pub fn count(folder: &Path) -> u64 {
    all(folder).map(|(number, _)| number).max().unwrap_or(0)
}

/// Rebuilds the data of a compaction event that was cut off, from the checkpoint whose text matches the fragment. The
/// checkpoint with the number `expected` is tried first, and others only if enough of the summary is left to compare.
pub fn compaction_data(folder: &Path, expected: u64, fragment: &[u8]) -> Option<String> {
    if memmem::find(fragment, b"\"success\":false").is_some() {
        return None;
    }
    let begun = memmem::find(fragment, SUMMARY_FIELD).map_or(&[][..], |at| &fragment[at + SUMMARY_FIELD.len()..]);
    let mut candidates: Vec<_> = all(folder).filter(|(number, _)| *number == expected || begun.len() > 100).collect();
    candidates.sort_by_key(|(number, _)| number.abs_diff(expected));
    candidates.into_iter().find_map(|(number, path)| {
        let mut summary = read(&path)?;
        let written = quoted(summary.trim_end());
        let starts_alike = written.as_bytes()[..written.len() - 1].iter().zip(begun).all(|(a, b)| a == b);
        if !starts_alike {
            return None;
        }
        // The checkpoint's file lacks the title. The index has it, or has a default title if the summary had none.
        let default_title = format!("Session {}", name_of(folder).split('-').next()?);
        let title = title(&path).filter(|title| *title != default_title);
        summary.extend(title.map(|title| format!("\n<checkpoint_title>{title}</checkpoint_title>")));
        let data = json!({
            "success": true, "summaryContent": summary, "checkpointNumber": number, "checkpointPath": path.to_str()?,
        });
        Some(data.to_string())
    })
}

fn all(folder: &Path) -> impl Iterator<Item = (u64, PathBuf)> + use<> {
    let number = |path: &Path| name_of(path).strip_suffix(".md")?.split('-').next()?.parse().ok();
    files::entries(&folder.join("checkpoints")).filter_map(move |path| Some((number(&path)?, path)))
}

fn title(checkpoint: &Path) -> Option<String> {
    let index = read(&checkpoint.with_file_name("index.md"))?;
    let last_cell = format!("| {} |", name_of(checkpoint));
    let row = index.lines().find_map(|row| row.strip_suffix(&last_cell))?;
    row.splitn(3, '|').nth(2).map(|title| title.trim().to_owned())
}

fn read(path: &Path) -> Option<String> {
    String::from_utf8(files::read(path, MAX_BYTES).ok()?).ok()
}
