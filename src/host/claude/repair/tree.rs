//! Follows the links between a transcript's records. A resume walks them back from the last, and stops at a broken one.

use std::path::Path;

use fnv::FnvHashSet;

use super::calls::Calls;
use super::kinds::{DANGLING_PARENT, DUPLICATES, NULL_PARENT, PARENT_CYCLE};
use crate::host::repair::kind::UNKNOWN_TYPE;
use crate::host::repair::{Fate, FileChange, Findings, Inspector, Kind, Place, Record, Verdict, fingerprint};

const PARENT: &str = "parentUuid";
/// How many records on a parent may stand that was written after its child.
const LATE_PARENT_LIMIT: usize = 1000;

#[derive(Default)]
pub struct Tree {
    seen: FnvHashSet<u64>,
    /// The records that rightly have no parent in this file.
    roots: FnvHashSet<u64>,
    previous: Option<String>,
    /// Records ahead, as far as a search for a late parent has read.
    ahead: FnvHashSet<u64>,
    ahead_until: u64,
    /// The host has noted a rewind since the last linked record. After one to the first prompt, no parent is right.
    follows_rewind: bool,
    calls: Calls,
}

impl Tree {
    fn broken_link(&mut self, record: &Record, id: &str, place: &mut dyn Place) -> Option<&'static Kind> {
        let parent = record.head.word(PARENT);
        if parent.is_some_and(|parent| Some(parent) == self.previous.as_deref() || self.has_seen(parent)) {
            return None;
        }
        // A link from a summary would bring back all that it stands for.
        let opens_history = self.previous.is_none()
            || record.head.word("subtype") == Some("compact_boundary")
            || record.head.is_true("isCompactSummary")
            || (parent.is_none() && self.follows_rewind);
        if opens_history || self.roots.contains(&fingerprint(id)) {
            self.roots.insert(fingerprint(id));
            return None;
        }
        match parent {
            None => Some(&NULL_PARENT),
            Some(parent) if parent == id || self.is_ahead(parent, place) => {
                place.note(&PARENT_CYCLE);
                None
            }
            Some(_) => Some(&DANGLING_PARENT),
        }
    }

    /// Each record is searched once, however many links are broken.
    fn is_ahead(&mut self, id: &str, place: &mut dyn Place) -> bool {
        let (wanted, mut left) = (fingerprint(id), LATE_PARENT_LIMIT);
        if place.next_offset() > self.ahead_until {
            self.ahead.clear();
        }
        if !self.ahead.contains(&wanted) {
            self.ahead_until = place.look_from(place.next_offset().max(self.ahead_until), &mut |next| {
                self.ahead.extend(next.head.word("uuid").map(fingerprint));
                left -= 1;
                left > 0
            });
        }
        self.ahead.contains(&wanted)
    }

    /// The results of parallel calls each branch off their own call.
    fn true_parent(&self, record: &Record) -> Option<String> {
        let call = record.head.word("sourceToolAssistantUUID").filter(|call| self.has_seen(call));
        call.or(self.previous.as_deref()).map(|id| format!("\"{id}\""))
    }
}

impl Inspector for Tree {
    fn record(&mut self, record: &Record, place: &mut dyn Place) -> Verdict {
        // The host keeps adding types of side records, and none of them has a dot in its name.
        if record.kind().is_empty() || record.kind().contains('.') {
            place.note(&UNKNOWN_TYPE);
        }
        self.follows_rewind |= record.kind() == "last-prompt" && record.head.is_true("explicit");
        let is_linked = matches!(record.kind(), "user" | "assistant" | "system" | "attachment");
        let Some(id) = record.head.word("uuid") else { return Verdict::default() };
        if !is_linked || record.head.is_true("isSidechain") {
            self.seen.insert(fingerprint(id));
            return Verdict::default();
        }
        let broken = self.broken_link(record, id, place);
        self.follows_rewind = false;
        broken.into_iter().for_each(|kind| place.note(kind));
        if !self.seen.insert(fingerprint(id)) {
            place.note(&DUPLICATES);
            // The first copy has the right link, or has been given it.
            return Verdict { before: Vec::new(), fate: if broken.is_some() { Fate::Remove } else { Fate::Keep } };
        }
        let relinked = broken.map(|_| record.with(&[(PARENT, self.true_parent(record))]));
        self.calls.follow(record, place);
        id.clone_into(self.previous.get_or_insert_default());
        Verdict { before: Vec::new(), fate: relinked.map_or(Fate::Keep, Fate::Replace) }
    }

    fn torn(&mut self, _: &[u8], _: &mut dyn Place) -> Option<Vec<String>> {
        None
    }

    fn has_seen(&self, identity: &str) -> bool {
        self.seen.contains(&fingerprint(identity))
    }

    fn finish(&mut self, findings: &mut Findings) {
        self.calls.finish(findings);
    }

    /// A session is found by its id wherever its project is, and has no other file that a resume needs.
    fn other_files(&self, _: Option<&Path>, _: &mut Findings) -> Vec<FileChange> {
        Vec::new()
    }
}
