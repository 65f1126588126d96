//! The summaries that Copilot saves as files, one for each compaction. rotate's extension adds one for each swap.

use std::path::{Path, PathBuf};

use memchr::memmem;
use serde_json::json;

use crate::rescue::archive::name_of;
use crate::rescue::damage::quoted;
use crate::rotation::tags;
use crate::sys::files;

const MAX_BYTES: u64 = 16_000_000;
const SUMMARY_FIELD: &[u8] = b"\"summaryContent\":";

/// The highest checkpoint's number.
pub fn count(folder: &Path) -> u64 {
    all(folder).map(|(number, _)| number).max().unwrap_or(0)
}

/// Rebuilds the data of a compaction event that was cut off, from the checkpoint whose text matches the fragment. The
/// host's next checkpoint after number `last` is tried first, and others only if enough of the summary is left to
/// compare. Returns the checkpoint's number too.
pub fn compaction_data(folder: &Path, last: u64, fragment: &[u8]) -> Option<(u64, String)> {
    if memmem::find(fragment, b"\"success\":false").is_some() {
        return None;
    }
    let begun = memmem::find(fragment, SUMMARY_FIELD).map_or(&[][..], |at| &fragment[at + SUMMARY_FIELD.len()..]);
    let (of_swaps, mut candidates): (Vec<_>, Vec<_>) =
        all(folder).partition(|(_, path)| read(path).is_some_and(|text| tags::is_swap_delivery(&text)));
    let expected = (last.checked_add(1)?..u64::MAX).find(|next| of_swaps.iter().all(|(number, _)| number != next))?;
    candidates.retain(|(number, _)| *number == expected || begun.len() > 100);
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
        if let Some(title) = title(&path).filter(|title| *title != default_title) {
            summary += &format!("\n<checkpoint_title>{title}</checkpoint_title>");
        }
        let data = json!({
            "success": true, "summaryContent": summary, "checkpointNumber": number, "checkpointPath": path.to_str()?,
        });
        Some((number, data.to_string()))
    })
}

/// The checkpoints in a session's folder, each with its number.
pub fn all(folder: &Path) -> impl Iterator<Item = (u64, PathBuf)> + use<> {
    files::entries(&folder.join("checkpoints")).filter_map(|path| Some((number_of(&path)?, path)))
}

fn number_of(checkpoint: &Path) -> Option<u64> {
    name_of(checkpoint).strip_suffix(".md")?.split('-').next()?.parse().ok()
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rotation::tags::SIGNATURE;

    #[test]
    fn a_compaction_is_never_rebuilt_from_the_checkpoint_of_a_swap() {
        let session = tempfile::tempdir().unwrap();
        let folder = session.path().join("checkpoints");
        std::fs::create_dir(&folder).unwrap();
        std::fs::write(folder.join("001-handover.md"), format!("{SIGNATURE}{}", tags::FROM_ROTATE)).unwrap();
        let fragment = br#"{"type":"session.compaction_complete","data":{"succ"#;
        assert_eq!(compaction_data(session.path(), 0, fragment), None);

        std::fs::write(folder.join("002-parser.md"), "The host's summary.").unwrap();
        let (number, data) = compaction_data(session.path(), 0, fragment).unwrap();
        assert_eq!(number, 2);
        assert!(data.contains("The host's summary."), "{data}");
    }
}
