//! Matches a transcript's tool calls with their results. A missing call or result is only reported. It cannot be
//! repaired, because no other row has a copy of it.

use fnv::{FnvHashMap, FnvHashSet};

use super::kinds::{EMPTY_TEXT, MISSING_FIELD, ORPHAN_CALL, ORPHAN_CALL_TAIL, ORPHAN_RESULT};
use crate::rescue::damage::{Cursor, Findings, Kind, Object, RawRow, fingerprint};

#[derive(Default)]
pub struct Calls {
    /// The ids of all calls so far.
    made: FnvHashSet<u64>,
    /// The calls of the latest reply that have no result yet, each with its line.
    open: FnvHashMap<u64, u64>,
    /// Calls without a result and results without a call, each with its line. The host writes some rows out of
    /// order, so a missing one is only certain at the end of the transcript.
    unmatched: FnvHashMap<u64, (u64, &'static Kind)>,
    /// The id of the latest reply. Each block of a reply is a row of its own, and all of them have this id.
    reply: u64,
    was_interrupted: bool,
}

impl Calls {
    pub fn follow(&mut self, row: &RawRow, cursor: &mut Cursor) {
        let is_reply = row.kind() == "assistant";
        if !is_reply && row.kind() != "user" {
            return;
        }
        let Some(content) = row.body_value("content") else { return cursor.note(&MISSING_FIELD) };
        let reply = fingerprint(row.body_word("id").unwrap_or_default());
        if is_reply && reply != self.reply {
            // After an interrupted turn, the next row is a prompt or a placeholder reply that the host wrote.
            self.was_interrupted |= row.body_word("model") == Some("<synthetic>");
            self.close(self.was_interrupted);
            self.reply = reply;
            self.was_interrupted = false;
        }
        let mut has_result = false;
        for block in Object::list(content) {
            match block.word("type") {
                Some("tool_use") => {
                    let id = fingerprint(block.word("id").unwrap_or_default());
                    let result_came_first = self.made.insert(id) && self.unmatched.remove(&id).is_some();
                    if !result_came_first {
                        self.open.insert(id, cursor.line);
                    }
                }
                Some("tool_result") => {
                    has_result = true;
                    let id = fingerprint(block.word("tool_use_id").unwrap_or_default());
                    if self.made.contains(&id) {
                        self.open.remove(&id);
                        self.unmatched.remove(&id);
                    } else {
                        self.unmatched.insert(id, (cursor.line, &ORPHAN_RESULT));
                    }
                }
                Some("text") if is_reply && block.word("text") == Some("") => cursor.note(&EMPTY_TEXT),
                _ => {}
            }
        }
        self.was_interrupted |= !is_reply && !has_result;
    }

    pub fn finish(&mut self, findings: &mut Findings) {
        self.close(true);
        let mut orphans: Vec<_> = self.unmatched.drain().map(|(_, orphan)| orphan).collect();
        orphans.sort_unstable_by_key(|(line, _)| *line);
        for (line, kind) in orphans {
            findings.add(kind, Some(line));
        }
    }

    /// Moves the open calls to `unmatched`. A call without a result is harmless if its turn ended there.
    fn close(&mut self, ended_the_turn: bool) {
        let kind = if ended_the_turn { &ORPHAN_CALL_TAIL } else { &ORPHAN_CALL };
        self.unmatched.extend(self.open.drain().map(|(id, line)| (id, (line, kind))));
    }
}
