//! Gathers what a session left on disk, by streaming its log. It changes none of the host's files.

use std::path::Path;
use std::time::{Duration, Instant};

use memchr::memmem::Finder;

use crate::handover::{Chronicle, Remains};
use crate::host::Host;
use crate::host::history::Reading;
use crate::host::saved::{self, Saved};
use crate::host::transcript::branch::Rewinds;
use crate::repair::{self, progress};

pub fn gather(saved: &Saved, deadline: Option<Instant>, bar: progress::Maker) -> Remains {
    let (reader, archive) = (saved.host.transcript_format(), saved.host.archive());
    let (mut reading, mut remains) = (Reading::new(Chronicle::for_recovery()), Remains::default());
    let finders: Vec<_> = reader.needles().iter().chain(reader.conversation_needles()).map(Finder::new).collect();
    let in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
    let halfway = deadline.map(|deadline| deadline - deadline.saturating_duration_since(Instant::now()) / 2);
    let rewinds = Rewinds::find(reader, &saved.transcript, 0, halfway);
    if rewinds.ran_out_of_time {
        remains.gaps.push("Time ran out in the search for rewinds, so undone turns may be listed.".into());
    }
    let side_files = rewinds.live_side_files(reader, &saved.transcript);
    let side_logs = side_files.into_iter().map(|file| (file, Rewinds::default()));
    let logs = std::iter::once((saved.transcript.clone(), rewinds)).chain(side_logs);
    for (log, mut rewinds) in logs.filter(|(log, _)| log.exists()) {
        let read = repair::each_record(saved.host, &log, bar, |record| {
            let is_live = rewinds.is_live(reader, record.as_bytes());
            if is_live && finders.iter().any(|finder| finder.find(record.as_bytes()).is_some()) {
                reader.read_line(record.as_bytes(), &mut reading);
            }
            in_time()
        });
        match read {
            Ok(long) => remains.gaps.extend(long.iter().map(|line| format!("In the log, {line}, and is left out."))),
            Err(error) => remains.gaps.push(format!("The log was not read to its end: {error:#}.")),
        }
    }
    if !in_time() {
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

/// The first prompt that the user typed and did not rewind.
pub fn first_prompt(host: &dyn Host, transcript: &Path, patience: Duration) -> Option<String> {
    let (mut reading, deadline) = (Reading::new(Chronicle::default()), Instant::now() + patience);
    let format = host.transcript_format();
    let mut rewinds = Rewinds::find(format, transcript, 0, Some(deadline - patience / 2));
    let search = |record: &str| {
        if rewinds.is_live(format, record.as_bytes()) {
            format.read_line(record.as_bytes(), &mut reading);
        }
        reading.chronicle.history.first_prompt.is_none() && Instant::now() < deadline
    };
    repair::each_record(host, transcript, &progress::none, search).ok()?;
    reading.chronicle.history.first_prompt
}
