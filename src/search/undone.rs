//! Tells which hits in a transcript a rewind has undone.
//!
//! Any later row can undo a hit, so a hit near the start takes a walk through all the rows. That is slower than the
//! search itself. In a long transcript it therefore runs beside the search, before it is known to be needed.

use std::thread::{self, JoinHandle};

use super::transcript::Transcript;
use crate::host::rewinds::Rewinds;

/// A walk over fewer bytes is not worth a thread.
const LONG_WALK: u64 = 32_000_000;

pub struct Undone<'a> {
    transcript: &'a Transcript,
    size: u64,
    /// If it is never asked for, it ends with the process.
    ahead: Option<JoinHandle<Rewinds>>,
    /// The rewinds that concern the lines from an offset on.
    known: Option<(u64, Rewinds)>,
}

impl<'a> Undone<'a> {
    pub fn of(transcript: &'a Transcript) -> Self {
        Self { transcript, size: transcript.path.metadata().map_or(0, |file| file.len()), ahead: None, known: None }
    }

    /// The search has come this far back, and may go on to the start.
    pub fn prepare(&mut self, offset: u64) {
        let is_due = offset > LONG_WALK && self.size.saturating_sub(offset) > LONG_WALK / 8;
        if is_due && self.ahead.is_none() && !self.covers(0) {
            let host = self.transcript.host;
            let path = self.transcript.path.clone();
            self.ahead =
                thread::Builder::new().spawn(move || Rewinds::find(host.transcript_format(), &path, 0, None)).ok();
        }
    }

    /// The rewinds that concern the lines from this offset on.
    pub fn since(&mut self, offset: u64) -> &Rewinds {
        let is_far = self.size.saturating_sub(offset) > self.size / 2;
        if let Some(walk) = self.ahead.take_if(|walk| is_far || walk.is_finished()) {
            self.known = walk.join().ok().map(|rewinds| (0, rewinds));
        }
        if !self.covers(offset) {
            self.known = None;
        }
        &self.known.get_or_insert_with(|| (offset, self.transcript.rewinds(offset))).1
    }

    fn covers(&self, offset: u64) -> bool {
        self.known.as_ref().is_some_and(|(from, _)| *from <= offset)
    }
}
