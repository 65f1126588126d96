//! Gathers what a session left on disk, by streaming its transcript. It changes none of the host's files.

use std::path::Path;
use std::time::{Duration, Instant};

use memchr::memmem::Finder;

use crate::handover::{Chronicle, RecoveredSession};

use crate::host::history::Reading;
use crate::host::rewinds::Rewinds;
use crate::rescue::archive::{self, Archive, Saved};
use crate::rescue::progress;
use crate::rescue::repair::pieces;
use crate::rotation::state::origin::Origin;

pub fn gather(saved: &Saved, deadline: Option<Instant>, bar: progress::Maker) -> RecoveredSession {
    let host = saved.host;
    let format = saved.host.transcript_format();
    let mut reading = Reading::new(Chronicle::for_recovery());
    let mut recovered = RecoveredSession::default();
    let finders: Vec<_> = host.needles().iter().chain(host.conversation_needles()).map(Finder::new).collect();
    let in_time = || deadline.is_none_or(|deadline| Instant::now() < deadline);
    let halfway = deadline.map(|deadline| deadline - deadline.saturating_duration_since(Instant::now()) / 2);
    let rewinds = Rewinds::find(format, &saved.transcript, 0, halfway);
    if rewinds.ran_out_of_time {
        recovered.gaps.push("Time ran out in the search for rewinds, so undone turns may be listed.".into());
    }
    let side_files = rewinds.live_subagent_files(format, &saved.transcript);
    let side_transcripts = side_files.into_iter().map(|file| (file, Rewinds::default()));
    let transcripts = std::iter::once((saved.transcript.clone(), rewinds)).chain(side_transcripts);
    for (transcript, mut rewinds) in transcripts.filter(|(transcript, _)| transcript.exists()) {
        let read = pieces::each_row(saved.archive, &transcript, bar, |row| {
            let is_live = rewinds.is_live(format, row.as_bytes());
            if is_live && finders.iter().any(|finder| finder.find(row.as_bytes()).is_some()) {
                host.read_line(row.as_bytes(), &mut reading);
            }
            in_time()
        });
        match read {
            Ok(long) => recovered.gaps.extend(long.iter().map(|line| format!("In the log, {line}, and is left out."))),
            Err(error) => recovered.gaps.push(format!("The log was not read to its end: {error:#}.")),
        }
    }
    if !in_time() {
        let gap = format!("Time ran out before the log's end. `rotate recover {}` reads all of it.", saved.id.short());
        recovered.gaps.push(gap);
    }

    if reading.chronicle.conversation.as_ref().is_none_or(|conversation| conversation.turns.is_empty()) {
        let indexed = saved.archive.read_index(&saved.id, &mut reading, &mut recovered);
        recovered.gaps.push(match indexed {
            Ok(true) => {
                "The log is gone or empty. The turns come from the host's index, which may lack the last one.".into()
            }
            Ok(false) => "The log is gone or holds no turn.".into(),
            Err(error) => format!("The log is gone or holds no turn, and the host's index cannot be read: {error:#}."),
        });
    }
    host.read_beside(&saved.transcript, &Origin::default(), &mut reading.chronicle);
    recovered.conversation = reading.chronicle.conversation.take().unwrap_or_default();
    recovered.history = reading.chronicle.finish();
    if !recovered.gaps.is_empty() {
        recovered.history.gap = Some("not all of the session's log could be read");
    }
    recovered.plan = recovered.history.plan.as_deref().and_then(archive::read_note);
    saved.archive.salvage(saved, &mut recovered);
    if recovered.summaries.is_empty() {
        recovered
            .summaries
            .extend(recovered.conversation.summary.take().map(|text| ("at the last compaction".into(), text)));
    }
    recovered
}

/// The first prompt that the user typed and did not rewind.
pub fn first_prompt(archive: &dyn Archive, transcript: &Path, patience: Duration) -> Option<String> {
    let mut reading = Reading::new(Chronicle::default());
    let deadline = Instant::now() + patience;
    let host = archive.host();
    let format = host.transcript_format();
    let mut rewinds = Rewinds::find(format, transcript, 0, Some(deadline - patience / 2));
    let search = |row: &str| {
        if rewinds.is_live(format, row.as_bytes()) {
            host.read_line(row.as_bytes(), &mut reading);
        }
        reading.chronicle.history.messages.is_empty() && Instant::now() < deadline
    };
    pieces::each_row(archive, transcript, &progress::none, search).ok()?;
    reading.chronicle.history.messages.into_iter().next().map(|message| message.text)
}
