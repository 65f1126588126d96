//! The fields that every event has: its id, its time and its parent.

use fnv::FnvHashSet;
use serde_json::Value;

use super::kinds::*;
use crate::host::wire::millis;
use crate::rescue::damage::{Cursor, RawRow, fingerprint, quoted};

pub const DATA: &str = "data";
pub const START: &str = "session.start";
pub const COMPACTED: &str = "session.compaction_complete";

type Changes = Vec<(&'static str, Option<String>)>;

/// The ids and the time of the events so far. The next event's are corrected from them.
#[derive(Default)]
pub struct Envelopes {
    ids: FnvHashSet<u64>,
    pub last_id: String,
    pub last_time: String,
}

impl Envelopes {
    /// Returns false if an earlier event has this id.
    pub fn add_id(&mut self, id: &str) -> bool {
        self.ids.insert(fingerprint(id))
    }

    pub fn has_seen(&self, id: &str) -> bool {
        self.ids.contains(&fingerprint(id))
    }

    pub fn corrections(&self, event: &RawRow, cursor: &mut Cursor) -> Changes {
        let head = &event.head;
        let mut changes = Changes::new();
        if !head.word("id").is_some_and(is_uuid) {
            cursor.note(&MISSING_ID);
            changes.push(("id", Some(quoted(&self.id_by_next_link(cursor)))));
        }
        if !head.word("timestamp").is_some_and(is_time) {
            cursor.note(&BAD_TIMESTAMP);
            changes.push(("timestamp", Some(quoted(&self.nearest_time(cursor)))));
        }
        let parent = head.get("parentId");
        if parent != Some("null") && !head.word("parentId").is_some_and(is_uuid) {
            cursor.note(if parent.is_some() { &WRONG_TYPE } else { &MISSING_FIELD });
            changes.push(("parentId", Some(self.link_to_last().to_string())));
        }
        if head.get("agentId").is_some_and(|agent| !agent.starts_with('"')) {
            cursor.note(&WRONG_TYPE);
            changes.push(("agentId", head.get("agentId").filter(|agent| *agent != "null").map(quoted)));
        }
        match head.get("ephemeral") {
            None | Some("true") => {}
            Some("false") => cursor.note(&EPHEMERAL_FALSE),
            Some(_) => {
                cursor.note(&WRONG_TYPE);
                changes.push(("ephemeral", None));
            }
        }
        changes
    }

    /// An id for an event that has none. It is the parent id of the next event, if no event has that id yet or if both
    /// events are repeats. Otherwise it is a new id.
    pub fn id_by_next_link(&self, cursor: &mut Cursor) -> String {
        let next_link = cursor.find_ahead(|next| {
            let is_repeat = next.head.word("id").is_some_and(|id| self.has_seen(id));
            let link = next.head.word("parentId").filter(|link| is_uuid(link) && self.has_seen(link) == is_repeat);
            Some(link.map(str::to_owned))
        });
        next_link.flatten().unwrap_or_else(new_id)
    }

    fn nearest_time(&self, cursor: &mut Cursor) -> String {
        if !self.last_time.is_empty() {
            return self.last_time.clone();
        }
        let time =
            cursor.find_ahead(|next| next.head.word("timestamp").filter(|time| is_time(time)).map(str::to_owned));
        time.unwrap_or_else(|| format!("{:.3}", jiff::Timestamp::now()))
    }

    pub fn link_to_last(&self) -> Value {
        Some(self.last_id.as_str()).filter(|id| !id.is_empty()).into()
    }
}

fn is_time(text: &str) -> bool {
    text.as_bytes().get(10) == Some(&b'T') && millis(Some(text)).is_some()
}

/// Copilot accepts a UUID only in the form with hyphens.
pub fn is_uuid(id: &str) -> bool {
    id.len() == 36 && uuid::Uuid::try_parse(id).is_ok()
}

pub fn new_id() -> String {
    uuid::Uuid::new_v4().to_string()
}
