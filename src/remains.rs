//! Gathers what a session left on disk, in one pass over its log. It changes none of the host's files.

use std::time::Instant;

use memchr::memmem::Finder;

use crate::handover::{Chronicle, Remains};
use crate::host::history::Reading;
use crate::host::saved::{self, Saved};
use crate::sys::lines;

/// `progress` is given the size of each line that is passed.
pub fn gather(saved: &Saved, deadline: Option<Instant>, progress: &dyn Fn(u64)) -> Remains {
    let (reader, archive) = (saved.host.transcript_format(), saved.host.archive());
    let (mut reading, mut remains) = (Reading::new(Chronicle::for_recovery()), Remains::default());
    let finders: Vec<_> = reader.needles().iter().chain(reader.conversation_needles()).map(Finder::new).collect();
    let mut read_line = |line: &[u8]| {
        progress(line.len() as u64);
        if finders.iter().any(|finder| finder.find(line).is_some()) {
            reader.read_line(line, &mut reading);
        }
        deadline.filter(|deadline| Instant::now() > *deadline)
    };
    let mut logs = std::iter::once(saved.transcript.clone()).chain(reader.side_files(&saved.transcript));
    if logs.any(|log| lines::find_from(&log, 0, &[""], &mut read_line).is_some()) {
        let gap = format!("Time ran out before the log's end. `rotate recover {}` reads all of it.", saved.id.short());
        remains.gaps.push(gap);
    }

    if reading.chronicle.conversation.as_ref().is_none_or(|conversation| conversation.turns.is_empty()) {
        let indexed = archive.read_index(&saved.id, &mut reading, &mut remains);
        remains.gaps.push(match indexed {
            Ok(true) => {
                "The log is gone or empty. The turns come from the host's index, which may lack the last one.".into()
            }
            Ok(false) => "The log is gone or holds no turn.".into(),
            Err(error) => format!("The log is gone or holds no turn, and the host's index cannot be read: {error:#}."),
        });
    }
    reader.read_beside(&saved.transcript, &mut reading.chronicle);
    remains.conversation = reading.chronicle.conversation.take().unwrap_or_default();
    remains.history = reading.chronicle.finish();
    remains.plan = remains.history.plan.as_deref().and_then(saved::read_note);
    archive.salvage(saved, &mut remains);
    if remains.summaries.is_empty() {
        remains
            .summaries
            .extend(remains.conversation.summary.take().map(|text| ("at the last compaction".into(), text)));
    }
    remains
}
