//! Checks each row's link to its parent. When Claude Code resumes a session, it follows these links back from the
//! last row and stops at a broken one, so all earlier history is lost.

use fnv::FnvHashSet;

use super::calls::Calls;
use super::kinds::{DANGLING_PARENT, DUPLICATES, NULL_PARENT, PARENT_CYCLE};
use crate::rescue::damage::shared_kinds::UNKNOWN_TYPE;
use crate::rescue::damage::{Cursor, Fate, Findings, Inspector, Kind, RawRow, fingerprint};

const PARENT: &str = "parentUuid";
/// The host may write a parent after its child. This is how many later rows are searched for it.
const LATE_PARENT_LIMIT: usize = 1000;

#[derive(Default)]
pub struct ParentLinks {
    seen: FnvHashSet<u64>,
    /// The rows that are meant to have no parent in this file.
    roots: FnvHashSet<u64>,
    previous: Option<String>,
    /// The ids of the later rows that have been searched for a parent, up to the offset `ahead_until`.
    ahead: FnvHashSet<u64>,
    ahead_until: u64,
    /// Whether the host has noted a rewind since the last linked row. After a rewind to the first prompt, the next
    /// row rightly has no parent.
    follows_rewind: bool,
    calls: Calls,
}

impl ParentLinks {
    fn broken_link(&mut self, row: &RawRow, id: &str, cursor: &mut Cursor) -> Option<&'static Kind> {
        let parent = row.head.word(PARENT);
        if parent.is_some_and(|parent| Some(parent) == self.previous.as_deref() || self.has_seen(parent)) {
            return None;
        }
        // A compaction's summary must not get a link, or the host would load all the turns that it replaces.
        let opens_history = self.previous.is_none()
            || row.head.word("subtype") == Some("compact_boundary")
            || row.head.is_true("isCompactSummary")
            || (parent.is_none() && self.follows_rewind);
        if opens_history || self.roots.contains(&fingerprint(id)) {
            self.roots.insert(fingerprint(id));
            return None;
        }
        match parent {
            None => Some(&NULL_PARENT),
            Some(parent) if parent == id || self.is_ahead(parent, cursor) => {
                cursor.note(&PARENT_CYCLE);
                None
            }
            Some(_) => Some(&DANGLING_PARENT),
        }
    }

    /// Whether a later row has this id. Each row is read only once for this, however many links are broken.
    fn is_ahead(&mut self, id: &str, cursor: &mut Cursor) -> bool {
        let wanted = fingerprint(id);
        let mut left = LATE_PARENT_LIMIT;
        if cursor.next_offset > self.ahead_until {
            self.ahead.clear();
        }
        if !self.ahead.contains(&wanted) {
            self.ahead_until = (cursor.look_from)(cursor.next_offset.max(self.ahead_until), &mut |next| {
                self.ahead.extend(next.head.word("uuid").map(fingerprint));
                left -= 1;
                left > 0
            });
        }
        self.ahead.contains(&wanted)
    }

    /// The parent to link a row to: for a tool's result its call, since calls may run in parallel, and otherwise the
    /// row before it.
    fn true_parent(&self, row: &RawRow) -> Option<String> {
        let call = row.head.word("sourceToolAssistantUUID").filter(|call| self.has_seen(call));
        call.or(self.previous.as_deref()).map(|id| format!("\"{id}\""))
    }
}

impl Inspector for ParentLinks {
    fn row(&mut self, row: &RawRow, cursor: &mut Cursor) -> Fate {
        // The host keeps adding row types, so any name is accepted unless it has a dot, which none of the host's
        // has.
        if row.kind().is_empty() || row.kind().contains('.') {
            cursor.note(UNKNOWN_TYPE);
        }
        self.follows_rewind |= row.kind() == "last-prompt" && row.head.is_true("explicit");
        let is_linked = matches!(row.kind(), "user" | "assistant" | "system" | "attachment");
        let Some(id) = row.head.word("uuid") else { return Fate::Keep };
        if !is_linked || row.head.is_true("isSidechain") {
            self.seen.insert(fingerprint(id));
            return Fate::Keep;
        }
        let broken = self.broken_link(row, id, cursor);
        self.follows_rewind = false;
        if let Some(kind) = broken {
            cursor.note(kind);
        }
        if !self.seen.insert(fingerprint(id)) {
            cursor.note(&DUPLICATES);
            // The first copy already has a correct link, so a copy with a broken link can be removed.
            return if broken.is_some() { Fate::Remove } else { Fate::Keep };
        }
        let relinked = broken.map(|_| row.with(&[(PARENT, self.true_parent(row))]));
        self.calls.follow(row, cursor);
        id.clone_into(self.previous.get_or_insert_default());
        relinked.map_or(Fate::Keep, Fate::Replace)
    }

    fn has_seen(&self, identity: &str) -> bool {
        self.seen.contains(&fingerprint(identity))
    }

    fn finish(&mut self, findings: &mut Findings) {
        self.calls.finish(findings);
    }
}
