//! Follows a Copilot log: repeats, the opening event, and compactions.

mod fitting;

use std::path::{Path, PathBuf};

use fnv::{FnvHashMap, FnvHashSet};
use memchr::memmem;
use serde_json::json;

use super::calls::Calls;
use super::kinds::*;
use super::shape;
use super::workspace::Known;
use super::{DATA, checkpoints, folder, folder_of, is_uuid, merge, new_id};
use crate::host::repair::SessionFiles;
use crate::host::repair::kind::UNKNOWN_TYPE;
use crate::host::repair::{Fate, FileChange, Findings, Inspector, Object, Place, Record, Verdict};
use crate::host::repair::{fingerprint, quoted};

const START: &str = "session.start";
const COMPACTED: &str = "session.compaction_complete";

#[derive(Default)]
pub struct Events {
    session: String,
    folder: PathBuf,
    seen: FnvHashSet<u64>,
    /// Ids that a mend took from a link, each with the kind of event that got it.
    borrowed: FnvHashMap<u64, u64>,
    last_id: String,
    last_time: String,
    has_start: bool,
    start_was_torn: bool,
    /// The attempt id of a compaction that has begun and not ended, as JSON.
    compacting: Option<Option<String>>,
    just_compacted: bool,
    last_checkpoint: u64,
    calls: Calls,
    known: Known,
}

impl Events {
    pub fn new(saved: &SessionFiles) -> Self {
        Self { session: saved.id.to_string(), folder: folder_of(saved).into(), ..Self::default() }
    }

    /// Takes in an event whose shape is right.
    fn follow(&mut self, event: &Record, place: &mut dyn Place) -> Verdict {
        let (kind, id) = (event.kind(), event.head.word("id").unwrap_or_default());
        if !self.seen.insert(fingerprint(id)) {
            place.note(&DUPLICATES);
            return Verdict { before: Vec::new(), fate: Fate::Remove };
        }
        event.head.word("timestamp").unwrap_or_default().clone_into(&mut self.last_time);
        let lost_parent = event.head.word("parentId").filter(|link| *link != self.last_id && !self.has_seen(link));
        let mut before = Vec::new();
        if !self.has_start && kind != START {
            before.push(self.new_start(lost_parent, place));
        } else if lost_parent.is_some() && kind != "session.resume" {
            self.calls.suspect_a_gap();
            place.note(&DANGLING_PARENT);
        }
        if let Some(data) = self.calls.follow(event, place) {
            let id = lost_parent.filter(|link| !self.has_seen(link)).map_or_else(new_id, str::to_owned);
            before.push(self.new_event("assistant.message", &data, id, event.head.get("agentId")));
        }
        self.has_start = true;
        id.clone_into(&mut self.last_id);
        if event.head.get("agentId").is_none() {
            self.follow_session(event, place);
        }
        Verdict { before, fate: Fate::Keep }
    }

    fn follow_session(&mut self, event: &Record, place: &mut dyn Place) {
        let number = |name| event.body_value(name).and_then(|number| number.parse::<i64>().ok());
        self.just_compacted = event.kind() == COMPACTED;
        match event.kind() {
            START | "session.resume" => {
                self.known.learn_context(event.body_value("context").and_then(Object::parse).as_ref());
                self.known.created.get_or_insert_with(|| self.last_time.clone());
                if number("version").is_some_and(|version| version > 1) {
                    place.note(&FUTURE_VERSION);
                }
            }
            "session.context_changed" => self.known.learn_context(event.body.as_ref()),
            "user.message" if self.known.first_prompt.is_none() => self.known.first_prompt = merge::prompt(event),
            "session.compaction_start" => {
                self.compacting = Some(event.body_value("compactionAttemptId").map(Into::into))
            }
            COMPACTED => {
                self.compacting = None;
                self.last_checkpoint = number("checkpointNumber").map_or(self.last_checkpoint, i64::unsigned_abs);
                if number("tokensRemoved").is_some_and(i64::is_negative) {
                    place.note(&NEGATIVE_TOKENS);
                }
            }
            _ => {}
        }
    }

    fn new_start(&mut self, id: Option<&str>, place: &mut dyn Place) -> String {
        if !self.start_was_torn {
            place.note(&NO_START);
        }
        self.known.created = Some(self.last_time.clone());
        let data = json!({
            "sessionId": self.session, "version": 1, "producer": "copilot-agent", "copilotVersion": "unknown",
            "startTime": self.last_time,
        });
        self.new_event(START, &data.to_string(), id.map_or_else(new_id, str::to_owned), None)
    }

    fn new_event(&mut self, kind: &str, data: &str, id: String, agent: Option<&str>) -> String {
        let agent = agent.map(|agent| format!(r#""agentId":{agent},"#)).unwrap_or_default();
        let (time, parent) = (&self.last_time, self.link_to_last());
        let event =
            format!(r#"{{"type":"{kind}","data":{data},{agent}"id":"{id}","timestamp":"{time}","parentId":{parent}}}"#);
        self.seen.insert(fingerprint(&id));
        self.borrowed.insert(fingerprint(&id), fingerprint(kind));
        self.last_id = id;
        event
    }

    fn rebuilt_compaction(&mut self, fragment: &[u8], place: &mut dyn Place) -> Option<Vec<String>> {
        // The host's backup still holds the fragment of a compaction that has been rebuilt.
        let mut is_rebuilt = self.just_compacted;
        place.look_ahead(&mut |next| {
            is_rebuilt |= next.kind() == COMPACTED;
            false
        });
        if is_rebuilt {
            return Some(Vec::new());
        }
        let attempt = self.compacting.clone()?;
        let data = checkpoints::compaction_data(&self.folder, self.last_checkpoint + 1, fragment)?;
        let data = Object::parse(&data)?.with(&[("compactionAttemptId", attempt)]);
        place.note(&TORN_COMPACTION);
        (self.compacting, self.just_compacted, self.last_checkpoint) = (None, true, self.last_checkpoint + 1);
        Some(vec![self.new_event(COMPACTED, &data, self.id_by_next_link(place), None)])
    }

    /// Copilot passes over what it does not know, whatever its shape.
    fn unknown(&mut self, event: &Record, place: &mut dyn Place) -> Verdict {
        let id = event.head.word("id");
        if id.is_some_and(|id| !self.seen.insert(fingerprint(id))) {
            place.note(&DUPLICATES);
            return Verdict { before: Vec::new(), fate: Fate::Remove };
        }
        if event.kind().is_empty() && id.is_some() && event.body.is_some() {
            place.note(&MISSING_TYPE);
        } else if !event.kind().starts_with("model.") {
            place.note(&UNKNOWN_TYPE);
        }
        Verdict::default()
    }

    fn replaced(
        &mut self,
        text: String,
        then: fn(&mut Self, &Record, &mut dyn Place) -> Verdict,
        place: &mut dyn Place,
    ) -> Verdict {
        let verdict = Record::parse(&text, DATA).map(|event| then(self, &event, place)).unwrap_or_default();
        match verdict.fate {
            Fate::Keep => Verdict { fate: Fate::Replace(text), ..verdict },
            _ => verdict,
        }
    }
}

impl Inspector for Events {
    fn record(&mut self, event: &Record, place: &mut dyn Place) -> Verdict {
        let id = event.head.word("id").unwrap_or_default();
        // The link was to this event, which is out of order and no repeat.
        let borrower = (!self.borrowed.is_empty()).then(|| self.borrowed.remove(&fingerprint(id))).flatten();
        if borrower.is_some_and(|kind| kind != fingerprint(event.kind())) {
            return self.replaced(event.with(&[("id", Some(quoted(&new_id())))]), Self::record, place);
        }
        if let Some(fields) = shape::of(event.kind()) {
            let Some(text) = self.mended(event, fields, place) else { return self.follow(event, place) };
            let verdict = self.replaced(text, Self::follow, place);
            if !is_uuid(id) && !matches!(verdict.fate, Fate::Remove) {
                self.borrowed.insert(fingerprint(&self.last_id), fingerprint(event.kind()));
            }
            return verdict;
        }
        match lost_kind(event) {
            Some(kind) => {
                place.note(&MISSING_FIELD);
                self.replaced(event.with(&[("type", Some(quoted(kind)))]), Self::record, place)
            }
            None => self.unknown(event, place),
        }
    }

    fn torn(&mut self, fragment: &[u8], place: &mut dyn Place) -> Option<Vec<String>> {
        let is_a = |kind: &str| memmem::find(&fragment[..fragment.len().min(64)], kind.as_bytes()).is_some();
        let could_be_start = is_a(START) || br#"{"type":"session.start"#.starts_with(fragment);
        if !self.has_start && could_be_start {
            // With no event after it there is nothing to open, and the fragment stays.
            let mut opens_something = false;
            place.look_ahead(&mut |next| {
                opens_something = shape::of(next.kind()).is_some() || lost_kind(next).is_some();
                !opens_something
            });
            self.start_was_torn = opens_something;
            return opens_something.then(|| place.note(&TORN_START)).map(|()| Vec::new());
        }
        is_a(COMPACTED).then(|| self.rebuilt_compaction(fragment, place))?
    }

    fn has_seen(&self, identity: &str) -> bool {
        self.seen.contains(&fingerprint(identity))
    }

    fn finish(&mut self, findings: &mut Findings) {
        self.calls.finish(findings);
    }

    fn other_files(&self, moved_to: Option<&Path>, findings: &mut Findings) -> Vec<FileChange> {
        folder::examine(&self.folder, &self.session, &self.known, moved_to, findings)
    }
}

/// The type of an event that has none, where its data tells.
fn lost_kind(event: &Record) -> Option<&'static str> {
    event.body.as_ref().filter(|_| event.kind().is_empty()).and_then(shape::only_kind_for)
}
