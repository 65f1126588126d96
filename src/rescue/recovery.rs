//! Gathers what a session left on disk, by streaming its transcript. It changes none of the host's files.

use std::path::Path;
use std::time::{Duration, Instant};

use super::archive::{self, Archive, Saved};
use super::progress;
use super::repair::pieces;
use crate::handover::{Chronicle, RecoveredSession};
use crate::host::Host;
use crate::host::history::{Pass, Reading};
use crate::rotation::Origin;
use crate::rotation::TranscriptMark;

pub fn gather(saved: &Saved, deadline: Option<Instant>, bar: progress::Maker) -> RecoveredSession {
    let host = saved.host;
    let mut reading = Reading::new(Chronicle::for_recovery());
    let mut recovered = RecoveredSession::default();
    let patience = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let end = whole_pass(host, &saved.transcript, patience).run(&mut reading, |file, _, visit| {
        if !file.exists() {
            return;
        }
        match pieces::each_row(saved.archive, file, bar, |offset, row| visit(offset, row.as_bytes())) {
            Ok(long) => recovered.gaps.extend(long.iter().map(|line| format!("In the log, {line}, and is left out."))),
            Err(error) => recovered.gaps.push(format!("The log was not read to its end: {error:#}.")),
        }
    });
    if end.rewinds.ran_out_of_time {
        recovered.gaps.insert(0, "Time ran out in the search for rewinds, so undone turns may be listed.".into());
    }
    if end.unread_from.is_some() {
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
    if recovered.summaries.is_empty()
        && let Some(summary) = recovered.conversation.summary.take()
    {
        recovered.summaries.push(("at the last compaction".into(), summary));
    }
    recovered
}

/// The first prompt that the user typed and did not rewind.
pub fn first_prompt(archive: &dyn Archive, transcript: &Path, patience: Duration) -> Option<String> {
    let mut reading = Reading::default();
    let pass = Pass { stops_at_first_message: true, ..whole_pass(archive.host(), transcript, Some(patience)) };
    pass.run(&mut reading, |file, _, visit| {
        // A transcript that cannot be read has no first prompt.
        let _ = pieces::each_row(archive, file, &progress::none, |offset, row| visit(offset, row.as_bytes()));
    });
    reading.chronicle.history.messages.into_iter().next().map(|message| message.text)
}

fn whole_pass<'a>(host: &'a dyn Host, transcript: &'a Path, patience: Option<Duration>) -> Pass<'a> {
    let since = TranscriptMark::default();
    Pass { format: host.transcript_format(), reader: host, transcript, since, patience, stops_at_first_message: false }
}
