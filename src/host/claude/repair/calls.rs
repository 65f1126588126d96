//! Matches a transcript's tool calls with their results. Nothing here can be mended: no other record holds them.

use fnv::{FnvHashMap, FnvHashSet};

use super::kinds::{EMPTY_TEXT, MISSING_FIELD, ORPHAN_CALL, ORPHAN_CALL_TAIL, ORPHAN_RESULT};
use crate::host::repair::{Findings, Kind, Object, Place, Record, fingerprint};

#[derive(Default)]
pub struct Calls {
    made: FnvHashSet<u64>,
    /// The lines of the last reply's calls that have no result so far.
    open: FnvHashMap<u64, u64>,
    /// Calls and results that lack their other half so far, with their lines. The host writes some records out of
    /// order and resumes by their links, so only the end of the log shows that a half is gone.
    unmatched: FnvHashMap<u64, (u64, &'static Kind)>,
    /// Each block of a reply is a record of its own, with the reply's id.
    reply: u64,
    was_interrupted: bool,
}

impl Calls {
    pub fn follow(&mut self, record: &Record, place: &mut dyn Place) {
        let is_reply = record.kind() == "assistant";
        if !is_reply && record.kind() != "user" {
            return;
        }
        let Some(content) = record.body_value("content") else { return place.note(&MISSING_FIELD) };
        let reply = fingerprint(record.body_word("id").unwrap_or_default());
        if is_reply && reply != self.reply {
            // A turn that was cut short is followed by a prompt, or by the host's own placeholder.
            self.was_interrupted |= record.body_word("model") == Some("<synthetic>");
            self.close(self.was_interrupted);
            (self.reply, self.was_interrupted) = (reply, false);
        }
        let mut has_result = false;
        for block in Object::list(content) {
            let call = |key| fingerprint(block.word(key).unwrap_or_default());
            match block.word("type") {
                Some("tool_use") => {
                    let id = call("id");
                    let result_came_first = self.made.insert(id) && self.unmatched.remove(&id).is_some();
                    if !result_came_first {
                        self.open.insert(id, place.line());
                    }
                }
                Some("tool_result") => {
                    has_result = true;
                    let id = call("tool_use_id");
                    if self.made.contains(&id) {
                        self.open.remove(&id);
                        self.unmatched.remove(&id);
                    } else {
                        self.unmatched.insert(id, (place.line(), &ORPHAN_RESULT));
                    }
                }
                Some("text") if is_reply && block.word("text") == Some("") => place.note(&EMPTY_TEXT),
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

    fn close(&mut self, ended_the_turn: bool) {
        let kind = if ended_the_turn { &ORPHAN_CALL_TAIL } else { &ORPHAN_CALL };
        self.unmatched.extend(self.open.drain().map(|(id, line)| (id, (line, kind))));
    }
}
