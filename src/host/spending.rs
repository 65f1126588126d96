//! Reads the model calls and the compactions in a leg's part of a transcript.

use std::collections::HashMap;
use std::path::Path;
use std::time::Instant;

use super::format::TranscriptFormat;
use crate::rotation::{ModelCall, Spent, TranscriptMark};
use crate::sys::{files, lines};

/// Returns them in the transcript's order, followed by those in the subagents' own files. Rewound calls count, since
/// they were paid for. `None` if time runs out.
pub fn read(
    format: &TranscriptFormat,
    transcript: &Path,
    since: TranscriptMark,
    deadline: Instant,
) -> Option<Vec<Spent>> {
    let mut subagents = (format.subagent_files)(transcript);
    subagents.retain(|file| files::modified(file).is_none_or(|at| at >= since.at));
    let own = (transcript, lines::checked_offset(transcript, since.offset));
    let mut all = Vec::new();
    let mut places = HashMap::new();
    for (file, offset) in std::iter::once(own).chain(subagents.iter().map(|file| (file.as_path(), 0))) {
        let too_late = lines::find_from(file, offset, format.usage_needles, |line| {
            match (format.spent)(line) {
                Some(Spent::Call(call)) => {
                    let place = *places.entry(call.id.clone()).or_insert(all.len());
                    match all.get_mut(place) {
                        // A reply may take several rows, and only the last has the final counts.
                        Some(Spent::Call(known)) => *known = ModelCall { at: known.at, ..call },
                        _ => all.push(Spent::Call(call)),
                    }
                }
                other => all.extend(other),
            }
            (Instant::now() > deadline).then_some(())
        });
        if too_late.is_some() {
            return None;
        }
    }
    Some(all)
}
