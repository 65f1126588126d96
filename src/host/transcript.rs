//! Questions to a transcript, given a host's way of reading one line.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::format::{Entry, TranscriptFormat};
use super::history::ByCallId;
use super::rewinds::{self, Rewinds};
use crate::handover::secrets::clip;
use crate::rotation::Origin;
use crate::rotation::tags;
use crate::rotation::{Activity, Cause, Millis, Mode, TranscriptMark, Usage};
use crate::sys::{files, lines};

/// How far a file's time may be behind the clock.
const FILE_TIME_LAG: Millis = 2000;
/// No host writes a row this late.
const CLOCK_CHANGE: Millis = 60_000;
/// After more model calls than this, an earlier size says too little about the context.
const MAX_CALLS_WITHOUT_SIZE: usize = 3;

/// What the transcript says about the turn. The defaults suit a host whose payloads say it.
pub trait TurnReader {
    fn mode(&self, _transcript: &Path) -> Mode {
        Mode::Normal
    }

    fn last_reply(&self, _transcript: &Path) -> Option<String> {
        None
    }

    /// Whether the newest prompt is the reason of a Stop hook that blocked.
    fn is_stop_hooks_prompt(&self, _transcript: &Path, _is_command: bool) -> bool {
        false
    }

    /// Waits a moment, until the transcript holds all that came before the hook call that was raised at this time.
    fn await_transcript(&self, _transcript: &Path, _at: Millis) {}

    /// Whether a prompt after `offset` took this text to the model. `None` if the transcript shows no prompt there.
    fn agent_received(&self, _transcript: &Path, _offset: u64, _text: &str) -> Option<bool> {
        None
    }
}

pub fn newest_usage(format: &TranscriptFormat, path: &Path) -> Option<Usage> {
    let mut calls_without_size = HashSet::new();
    rewinds::find_last(format, path, format.usage_needles, |line| {
        (format.usage)(line).or_else(|| {
            calls_without_size.extend((format.model_call)(line));
            (calls_without_size.len() > MAX_CALLS_WITHOUT_SIZE).then_some(None)
        })
    })?
}

/// The time of the first row that has one. Both hosts call the field the same.
pub fn first_time(path: &Path) -> Option<Millis> {
    #[derive(serde::Deserialize)]
    struct Dated<'a> {
        timestamp: Option<&'a str>,
    }
    lines::find_from(path, 0, &["\"timestamp\""], |line| {
        super::wire::millis(super::wire::parse_line::<Dated>(line)?.timestamp)
    })
}

/// Rows of the leg before may have been written late, and so stand after the mark. The place of the swap's delivery
/// tells them apart, whatever the clock has done since. Times decide only if the transcript shows no delivery.
pub fn first_usage(format: &TranscriptFormat, path: &Path, since: TranscriptMark) -> Option<Usage> {
    let offset = lines::checked_offset(path, since.offset);
    let is_first_leg = since.at == 0;
    let start = if is_first_leg { Some(offset) } else { last_delivery(format, path, offset) };
    let is_own = |usage: &Usage| is_first_leg || usage.at.is_some_and(|at| start.is_some() || at > since.at);
    lines::find_from(path, start.unwrap_or(offset), format.usage_needles, |line| (format.usage)(line)?.filter(is_own))
}

/// The offset of the last line from `offset` on with which a swap has replaced the context.
fn last_delivery(format: &TranscriptFormat, path: &Path, offset: u64) -> Option<u64> {
    let mut last = None;
    lines::find_with_offset(path, offset, &[tags::FROM_ROTATE], |offset, line| {
        let (_, entries) = (format.entries)(line)?;
        if entries.iter().any(|entry| matches!(entry, Entry::Input(_, text) if tags::is_swap_delivery(text))) {
            last = Some(offset);
        }
        None::<()>
    });
    last
}

/// Visits the lasting lines of earlier legs, and then the present leg's lines that hold one of the needles, each with
/// its offset. If the host has rewritten the file since the leg began, all of it counts as the present leg.
pub fn each_in_effect(path: &Path, origin: &Origin, needles: &[&str], mut visit: impl FnMut(u64, &[u8])) {
    let start = lines::checked_offset(path, origin.began().offset);
    for &offset in origin.lasting_lines().iter().filter(|offset| **offset < start) {
        lines::find_from(path, offset, lines::EVERY_LINE, |line| {
            visit(offset, line);
            Some(())
        });
    }
    lines::find_with_offset(path, start, needles, |offset, line| {
        visit(offset, line);
        None::<()>
    });
}

/// Every size in the transcript, oldest first. A reply that takes several rows counts once.
pub fn all_usage(format: &TranscriptFormat, path: &Path) -> Vec<Usage> {
    let mut all = Vec::new();
    let mut rewinds = Rewinds::find(format, path, 0, None);
    rewinds.find_live(format, path, format.usage_needles, |line| {
        all.extend((format.usage)(line).flatten());
        None::<()>
    });
    all.dedup_by_key(|usage| (usage.tokens, usage.at.is_some()));
    all
}

/// The main agent's activity; if it has none, the tool calls in its subagents' own files. What was rewound does not
/// count, but a rewind to before the mark does, and comes first.
pub fn activity_since(format: &TranscriptFormat, path: &Path, mark: TranscriptMark) -> Vec<Activity> {
    let mut rewinds = Rewinds::find(format, path, lines::checked_offset(path, mark.offset), None);
    let mut own = activity_in(format, path, mark.at, &mut rewinds);
    if rewinds.undid(mark.at) {
        own.insert(0, without_excerpt(Cause::Rewind));
    }
    if !own.is_empty() {
        return own;
    }
    let mut subagents = rewinds.live_subagent_files(format, path);
    subagents.retain(|file| files::modified(file).is_some_and(|at| at > mark.at - FILE_TIME_LAG));
    let theirs = subagents.iter().flat_map(|file| activity_in(format, file, mark.at, &mut Rewinds::default()));
    theirs.filter(|activity| matches!(activity.cause, Cause::Tool(_))).collect()
}

fn activity_in(format: &TranscriptFormat, path: &Path, since: Millis, rewinds: &mut Rewinds) -> Vec<Activity> {
    let mut found = Vec::new();
    let mut called = HashMap::new();
    let mut early = ByCallId::default();
    let mut past_mark = false;
    let mut stop_hooks_reason = None;
    let mut has_met_mark = false;
    rewinds.find_live(format, path, format.activity_needles, |line| {
        let (at, entries) = (format.entries)(line)?;
        let is_later = at.is_some_and(|at| at > since);
        let is_first_later = is_later && !past_mark;
        // A queued message has the time at which it was typed, but the agent got it later. Its place in the file
        // decides.
        past_mark |= is_later;
        // The clock has been set back if a row is much older than one before it that lay at the mark.
        let follows_clock_change = has_met_mark && at.is_some_and(|at| at < since - CLOCK_CHANGE);
        has_met_mark |= at.is_some_and(|at| at > since - FILE_TIME_LAG);
        for entry in entries {
            match entry {
                Entry::StopBlocked(reason) => stop_hooks_reason = Some(reason),
                Entry::Input(_, text) if stop_hooks_reason.as_ref() == Some(&text) => stop_hooks_reason = None,
                Entry::Input(cause @ (Cause::UserShell | Cause::MidTurnMessage), text) if follows_clock_change => {
                    found.push(Activity { cause, excerpt: clip(&text, 500) })
                }
                Entry::Input(cause, text) if past_mark => found.push(Activity { cause, excerpt: clip(&text, 500) }),
                Entry::ToolCalled { id, name } if is_later => match early.take(&id) {
                    Some(()) => found.push(without_excerpt(Cause::Tool(name))),
                    None => drop(called.insert(id, name)),
                },
                // A denied call changed nothing.
                Entry::ToolSucceeded { id } => match called.remove(&id) {
                    Some(name) => found.push(without_excerpt(Cause::Tool(name))),
                    None if is_later => early.keep(id, ()),
                    None => {}
                },
                // If a line from after the mark is left, the rewind did not go back as far as the mark.
                Entry::Rewound if is_first_later => found.push(without_excerpt(Cause::Rewind)),
                _ => {}
            }
        }
        None::<()>
    });
    found
}

fn without_excerpt(cause: Cause) -> Activity {
    Activity { cause, excerpt: String::new() }
}
