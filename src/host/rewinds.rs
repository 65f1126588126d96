//! Finds what a rewind has undone, in a transcript that keeps the undone rows and links each row to its parent.
//!
//! A rewind shows as a row whose parent stands further back, with a prompt in between. Other odd links are not
//! rewinds, and no row is left out for them: the results of parallel calls, a parent that was written late or is lost,
//! a copy.

use std::collections::VecDeque;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Instant;

use memchr::memmem;

use super::format::TranscriptFormat;
use super::row_links::{Glance, Link, Parent, RowRole, Tree};
use crate::rotation::Millis;
use crate::sys::lines;

/// Each lost parent takes a long search. Past this many bytes in all, no more are sought.
const VAIN_SEARCH_LIMIT: u64 = 1_000_000_000;

/// A run of rows that a rewind has undone.
pub struct Rewind {
    first_undone: String,
    first_after: String,
    bytes: Range<u64>,
    /// From the first undone row to the first row after the rewind.
    time: Range<Millis>,
}

/// The rewinds of a transcript, oldest first. During one reading from front to back, it tells live lines from undone
/// ones.
#[derive(Default)]
pub struct Rewinds {
    all: VecDeque<Rewind>,
    /// Where that reading starts.
    offset: u64,
    /// How many of them that reading has passed.
    passed: usize,
    is_within_one: bool,
    /// The search stopped before it reached the oldest rows.
    pub ran_out_of_time: bool,
}

impl Rewinds {
    /// Finds the rewinds for a reading that starts at `offset`.
    pub fn find(format: &TranscriptFormat, path: &Path, offset: u64, deadline: Option<Instant>) -> Self {
        let Some(tree) = format.tree else { return Self { offset, ..Self::default() } };
        let (stopped, all) =
            walk_back(tree, path, offset..u64::MAX, &[], |_| deadline.filter(|deadline| Instant::now() > *deadline));
        let is_within_one = all.front().is_some_and(|rewind| rewind.bytes.start < offset);
        Self { all, offset, passed: 0, is_within_one, ran_out_of_time: stopped.is_some() }
    }

    /// Whether what happened at this time was undone.
    pub fn undid(&self, at: Millis) -> bool {
        self.all.iter().any(|rewind| rewind.time.contains(&at))
    }

    /// Whether the line at this offset was undone.
    pub fn undid_line(&self, offset: u64) -> bool {
        self.all.iter().any(|rewind| rewind.bytes.contains(&offset))
    }

    /// The spans of time that were undone by the rewinds which went back to before the reading's start.
    pub fn spans_from_before_start(&self) -> Vec<Range<Millis>> {
        let earlier = self.all.iter().filter(|rewind| rewind.bytes.start < self.offset);
        earlier.map(|rewind| rewind.time.clone()).collect()
    }

    /// The subagents' files, without those that an undone turn started.
    pub fn live_subagent_files(&self, format: &TranscriptFormat, transcript: &Path) -> Vec<PathBuf> {
        let mut files = (format.subagent_files)(transcript);
        files.retain(|file| !self.undid_subagent(format, file));
        files
    }

    pub fn undid_subagent(&self, format: &TranscriptFormat, file: &Path) -> bool {
        !self.all.is_empty() && start_time(format, file).is_some_and(|at| self.undid(at))
    }

    /// The first live line that holds one of the needles and that `pick` accepts.
    pub fn find_live<T>(
        &mut self,
        format: &TranscriptFormat,
        path: &Path,
        needles: &[&str],
        mut pick: impl FnMut(&[u8]) -> Option<T>,
    ) -> Option<T> {
        if self.all.is_empty() {
            return lines::find_from(path, self.offset, needles, pick);
        }
        lines::find_from(path, self.offset, lines::EVERY_LINE, |line| {
            if self.is_live(format, line) && lines::holds(line, needles) { pick(line) } else { None }
        })
    }

    /// The caller has to pass every line of the transcript, in order.
    pub fn is_live(&mut self, format: &TranscriptFormat, line: &[u8]) -> bool {
        if let Some(rewind) = self.all.get(self.passed) {
            let border = if self.is_within_one { &rewind.first_after } else { &rewind.first_undone };
            if format.tree.is_some_and(|tree| is_row(tree, line, border)) {
                self.passed += usize::from(self.is_within_one);
                self.is_within_one = !self.is_within_one;
            }
        }
        !self.is_within_one
    }
}

fn start_time(format: &TranscriptFormat, file: &Path) -> Option<Millis> {
    lines::find_from(file, 0, format.activity_needles, |line| (format.entries)(line)?.0)
}

/// The last line that holds one of the needles, that no rewind has undone, and that `pick` accepts.
pub fn find_last<T>(
    format: &TranscriptFormat,
    path: &Path,
    needles: &[&str],
    mut pick: impl FnMut(&[u8]) -> Option<T>,
) -> Option<T> {
    let Some(tree) = format.tree else { return lines::find_last(path, needles, pick) };
    let floor = path.metadata().ok()?.len().saturating_sub(lines::BACKWARD_LIMIT);
    walk_back(tree, path, floor..u64::MAX, needles, |line| if lines::holds(line, needles) { pick(line) } else { None })
        .0
}

/// The last line within a range that no rewind in that range has undone, and that `pick` accepts. A very long line is
/// mostly shown only by its two ends.
pub fn find_last_within<T>(
    format: &TranscriptFormat,
    path: &Path,
    range: Range<u64>,
    mut pick: impl FnMut(&[u8]) -> Option<T>,
) -> Option<T> {
    match format.tree {
        Some(tree) => walk_back(tree, path, range, &[], pick).0,
        None => lines::find_back(path, range, |_| false, |_, line| pick(line)),
    }
}

/// Shows `pick` the live lines of a range, last line first, until it accepts one. Returns that, and the rewinds
/// that were met. A long line is shown whole only if it holds one of the needles.
fn walk_back<T>(
    tree: &dyn Tree,
    path: &Path,
    range: Range<u64>,
    needles: &[&str],
    mut pick: impl FnMut(&[u8]) -> Option<T>,
) -> (Option<T>, VecDeque<Rewind>) {
    enum Stop<T> {
        Picked(T),
        Rewound(Rewind),
    }
    let is_worth_loading = |ends: &[u8]| lines::holds(ends, needles) || tree.glance(ends) == Glance::Other;
    let mut rewinds = VecDeque::<Rewind>::new();
    let Range { start: floor, mut end } = range;
    let mut search = ParentSearch { tree, path, bytes_in_vain: 0 };
    loop {
        let mut child = Child::default();
        // The host's note stands somewhere in the first turn after its rewind, and says nothing of earlier turns.
        let mut is_noted = false;
        let mut is_at_turn_start = false;
        let stop = lines::find_back(path, floor..end, is_worth_loading, |offset, line| {
            let glance = tree.glance(line);
            if !matches!(glance, Glance::Unlinked | Glance::RewindNote)
                && let Some((child, child_offset)) = child.unless_plainly_of(tree, line)
                && !follows_on(tree, &child, line, glance)
                && let Some(rewind) = search.rewind_before(&child, child_offset)
            {
                return Some(Stop::Rewound(rewind));
            }
            if let Some(picked) = pick(line) {
                return Some(Stop::Picked(picked));
            }
            match glance {
                Glance::RewindNote => {
                    is_noted = true;
                    is_at_turn_start = false;
                }
                Glance::Reply => is_noted &= !is_at_turn_start,
                Glance::Other => {
                    if is_noted || !rewinds.is_empty() {
                        let link = tree.link(line)?;
                        is_at_turn_start |= link.role == RowRole::Prompt;
                        // A run that starts with a copy of this live row was written twice, and not undone.
                        rewinds.retain(|rewind| rewind.first_undone != link.id);
                    }
                    child.hold(line, offset, is_noted);
                }
                Glance::Unlinked | Glance::ToolResult => {}
            }
            None
        });
        // The oldest row that was read may have its parent far below the floor.
        let stop = stop.or_else(|| {
            let (link, offset) = child.unless_plainly_of(tree, &[])?;
            search.rewind_before(&link, offset).map(Stop::Rewound)
        });
        match stop {
            Some(Stop::Rewound(rewind)) => {
                end = rewind.bytes.start;
                rewinds.push_front(rewind);
            }
            Some(Stop::Picked(picked)) => return (Some(picked), rewinds),
            None => return (None, rewinds),
        }
    }
}

/// The row just read, until the row before it shows whether that is its parent. Nearly always it is, and then the row
/// is never parsed.
#[derive(Default)]
struct Child {
    line: Vec<u8>,
    /// `None` while no row is held.
    offset: Option<u64>,
    is_noted: bool,
}

impl Child {
    fn hold(&mut self, line: &[u8], offset: u64, is_noted: bool) {
        line.clone_into(&mut self.line);
        self.offset = Some(offset);
        self.is_noted = is_noted;
    }

    /// Lets the row go. Returns its link and offset, if that link may show a rewind.
    fn unless_plainly_of(&mut self, tree: &dyn Tree, before: &[u8]) -> Option<(Link, u64)> {
        let offset = self.offset.take()?;
        if tree.plain_parent(&self.line).is_some_and(|parent| tree.has_id(before, parent)) {
            return None;
        }
        let link = tree.link(&self.line)?;
        (link.parent != Parent::Unknown && (link.parent != Parent::StartIfNoted || self.is_noted))
            .then_some((link, offset))
    }
}

/// Whether a row continues the line before it.
fn follows_on(tree: &dyn Tree, row: &Link, before: &[u8], glance: Glance) -> bool {
    // This spares loading a huge result only to read its id.
    (row.role == RowRole::Attachment && glance == Glance::ToolResult)
        || matches!(&row.parent, Parent::Row(parent) if tree.has_id(before, parent))
}

/// Searches for the parents of rows, and gives up once too many of them have proved lost.
struct ParentSearch<'a> {
    tree: &'a dyn Tree,
    path: &'a Path,
    bytes_in_vain: u64,
}

impl ParentSearch<'_> {
    fn rewind_before(&mut self, row: &Link, offset: u64) -> Option<Rewind> {
        if self.bytes_in_vain > VAIN_SEARCH_LIMIT {
            return None;
        }
        passed_over(self.tree, self.path, row, offset).unwrap_or_else(|LostParent| {
            self.bytes_in_vain += offset.min(lines::BACKWARD_LIMIT);
            None
        })
    }
}

struct LostParent;

/// Searches back from a row to its parent, and returns what the row passes over if a prompt is among that.
fn passed_over(tree: &dyn Tree, path: &Path, row: &Link, offset: u64) -> Result<Option<Rewind>, LostParent> {
    let mut first_undone = None;
    let mut has_prompt = false;
    // A prompt that was written before its own parent is passed over by that parent, and yet is live.
    let mut unmet_parent: Option<String> = None;
    let is_copy = lines::find_back(
        path,
        offset.saturating_sub(lines::BACKWARD_LIMIT)..offset,
        |ends| tree.glance(ends) != Glance::Unlinked,
        |start, line| {
            unmet_parent.take_if(|parent| is_row(tree, line, parent));
            if matches!(&row.parent, Parent::Row(parent) if is_row(tree, line, parent)) {
                return Some(false);
            }
            if tree.glance(line) != Glance::Other {
                return None;
            }
            let passed = tree.link(line)?;
            if passed.id == row.id {
                return Some(true);
            }
            if matches!(passed.role, RowRole::Prompt | RowRole::Compaction) {
                has_prompt |= passed.role == RowRole::Prompt;
                unmet_parent = match &passed.parent {
                    Parent::Row(parent) => Some(parent.clone()),
                    _ => None,
                };
                first_undone = Some((passed, start));
            }
            None
        },
    );
    match (is_copy, first_undone) {
        (None, _) if matches!(row.parent, Parent::Row(_)) => Err(LostParent),
        (None | Some(false), Some((first, start))) if has_prompt && unmet_parent.is_none() => Ok(Some(Rewind {
            time: first.at.zip(row.at).map_or(0..0, |(from, until)| from..until),
            first_undone: first.id,
            first_after: row.id.clone(),
            bytes: start..offset,
        })),
        _ => Ok(None),
    }
}

fn is_row(tree: &dyn Tree, line: &[u8], id: &str) -> bool {
    memmem::find(line, id.as_bytes()).is_some() && tree.link(line).is_some_and(|link| link.id == id)
}
