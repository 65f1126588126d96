//! Reads the model calls and the compactions in a leg's part of a transcript.

use std::collections::HashMap;
use std::path::Path;
use std::time::Instant;

use super::format::{Entry, TranscriptFormat};
use crate::rotation::{Cause, ModelCall, Spent, TranscriptMark};
use crate::sys::{files, lines};

/// What a line of a transcript says about the main agent's cost, for `rotate savings`.
pub enum Billed {
    /// One of a reply's rows. It may be a subagent's.
    Reply {
        call: ModelCall,
        /// The bytes of text and of tools' arguments in this row, on a host that may record too few output tokens.
        bytes: u64,
        /// The tokens that went into the cache for an hour, which costs more than the usual five minutes.
        cached_for_an_hour: u64,
    },
    /// A compaction or a swap has replaced the context.
    Replacement,
    /// The user has typed this many characters.
    Typed(usize),
}

impl Billed {
    pub fn of(spent: Spent) -> Self {
        match spent {
            Spent::Call(call) => Self::Reply { call, bytes: 0, cached_for_an_hour: 0 },
            Spent::Compaction(_) => Self::Replacement,
        }
    }

    /// What the user typed among a row's entries.
    pub fn typed(entries: &[Entry]) -> Option<Self> {
        let mut chars = 0;
        for entry in entries {
            if let Entry::Input(Cause::Prompt | Cause::MidTurnMessage, text) = entry {
                chars += text.chars().count();
            }
        }
        (chars > 0).then_some(Self::Typed(chars))
    }
}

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
