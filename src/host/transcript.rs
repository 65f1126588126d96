//! Questions to a transcript, given a host's way of reading one line.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::history::Reader;
use crate::handover::secrets::clip;
use crate::rotation::{Activity, Cause, Mark, Millis, Usage};
use crate::sys::{files, lines};

/// How far a file's time may be behind the clock.
const FILE_TIME_LAG: Millis = 2000;

/// How one host writes its transcript. Needles are substrings that spare most lines a parse.
pub trait Format: Reader {
    fn usage_needles(&self) -> &'static [&'static str];
    /// The main agent's size, if this line settles it. `Some(None)` settles it as unknown.
    fn usage(&self, line: &[u8]) -> Option<Option<Usage>>;
    fn activity_needles(&self) -> &'static [&'static str];
    fn entries(&self, line: &[u8]) -> Option<(Option<Millis>, Vec<Entry>)>;
}

pub enum Entry {
    /// Something that reached the agent from outside.
    Input(Cause, String),
    /// A call of a tool that is no read and no bookkeeping.
    ToolCalled {
        id: String,
        name: String,
    },
    ToolSucceeded {
        id: String,
    },
}

pub fn newest_usage(format: &dyn Format, path: &Path) -> Option<Usage> {
    lines::find_last(path, format.usage_needles(), |line| format.usage(line))?
}

pub fn first_usage(format: &dyn Format, path: &Path) -> Option<Usage> {
    lines::find_from(path, 0, format.usage_needles(), |line| format.usage(line)?)
}

/// Oldest first. A reply that takes several rows counts once.
pub fn all_usage(format: &dyn Format, path: &Path) -> Vec<Usage> {
    let mut all = Vec::new();
    lines::each_from(path, 0, format.usage_needles(), |line| all.extend(format.usage(line).flatten()));
    all.dedup_by_key(|usage| (usage.tokens, usage.at.is_some()));
    all
}

/// The main agent's activity; if it has none, the tool calls in its subagents' own files.
pub fn activity_since(format: &dyn Format, path: &Path, mark: Mark) -> Vec<Activity> {
    let own = activity_in(format, path, mark);
    if !own.is_empty() {
        return own;
    }
    let has_grown = |file: &PathBuf| files::modified(file).is_some_and(|at| at > mark.at - FILE_TIME_LAG);
    let side_files = format.side_files(path).into_iter().filter(has_grown);
    let aside = side_files.flat_map(|file| activity_in(format, &file, Mark { offset: 0, ..mark }));
    aside.filter(|activity| matches!(activity.cause, Cause::Tool(_))).collect()
}

fn activity_in(format: &dyn Format, path: &Path, mark: Mark) -> Vec<Activity> {
    let (mut found, mut called, mut past_mark) = (Vec::new(), HashMap::new(), false);
    lines::each_from(path, mark.offset, format.activity_needles(), |line| {
        let Some((at, entries)) = format.entries(line) else { return };
        let is_later = at.is_some_and(|at| at > mark.at);
        // A queued message bears the time of its typing, but the agent saw it only where it stands.
        past_mark |= is_later;
        for entry in entries {
            match entry {
                Entry::Input(cause, text) if past_mark => found.push(Activity { cause, excerpt: clip(&text, 500) }),
                Entry::ToolCalled { id, name } if is_later => drop(called.insert(id, name)),
                // A denied call changed nothing.
                Entry::ToolSucceeded { id } => found.extend(
                    called.remove(&id).map(|name| Activity { cause: Cause::Tool(name), excerpt: String::new() }),
                ),
                _ => {}
            }
        }
    });
    found
}
