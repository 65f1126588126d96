//! Follows a Copilot log: each event's envelope and data, the opening event, and compactions.

use std::path::{Path, PathBuf};

use fnv::FnvHashSet;
use memchr::memmem;
use serde_json::{Value, json};

use super::calls::Calls;
use super::kinds::*;
use super::shape::{self, Fields, Fitter};
use super::workspace::Known;
use super::{DATA, checkpoints, folder, folder_of, is_uuid, merge, new_id};
use crate::host::mend::kind::UNKNOWN_TYPE;
use crate::host::mend::{Fate, FileChange, Findings, Inspector, Kind, Object, Place, Record, Verdict};
use crate::host::mend::{fingerprint, quoted};
use crate::host::saved::Saved;
use crate::host::wire::millis;

const START: &str = "session.start";
const COMPACTED: &str = "session.compaction_complete";

type Changes = Vec<(&'static str, Option<String>)>;

#[derive(Default)]
pub struct Events {
    session: String,
    folder: PathBuf,
    seen: FnvHashSet<u64>,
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
    pub fn new(saved: &Saved) -> Self {
        Self { session: saved.id.to_string(), folder: folder_of(saved).into(), ..Self::default() }
    }

    /// The event as Copilot will load it; `None` if it does already.
    fn mended(&self, event: &Record, fields: &Fields, place: &mut dyn Place) -> Option<String> {
        let mut changes = self.envelope_changes(event, place);
        let unwrapped = event.head.text(DATA).filter(|_| event.body.is_none()).unwrap_or_default();
        let stand_in = Object::parse(&unwrapped).unwrap_or_default();
        let data = event.body.as_ref().unwrap_or(&stand_in);
        let mut fitted = fields.fit(data, &mut Supplier { events: self, event, place });
        if event.body.is_none() {
            place.note(if event.head.get(DATA).is_some() { &WRONG_TYPE } else { &MISSING_FIELD });
            fitted = fitted.or_else(|| Some(data.with(&[]))).map(|data| data.replace(['\n', '\r'], " "));
        }
        if event.kind() == START && !self.has_start {
            let current = fitted.as_deref().and_then(Object::parse);
            let current = current.as_ref().unwrap_or(data);
            if current.word("sessionId") != Some(&self.session) {
                place.note(&WRONG_START_ID);
                fitted = Some(current.with(&[("sessionId", Some(quoted(&self.session)))]));
            }
        }
        changes.extend(fitted.map(|data| (DATA, Some(data))));
        (!changes.is_empty()).then(|| event.with(&changes))
    }

    fn envelope_changes(&self, event: &Record, place: &mut dyn Place) -> Changes {
        let (head, mut changes) = (&event.head, Changes::new());
        if !head.word("id").is_some_and(is_uuid) {
            place.note(&MISSING_ID);
            changes.push(("id", Some(quoted(&self.id_by_next_link(place)))));
        }
        if !head.word("timestamp").is_some_and(is_time) {
            place.note(&BAD_TIMESTAMP);
            changes.push(("timestamp", Some(quoted(&self.nearest_time(place)))));
        }
        let parent = head.get("parentId");
        if parent != Some("null") && !head.word("parentId").is_some_and(is_uuid) {
            place.note(if parent.is_some() { &WRONG_TYPE } else { &MISSING_FIELD });
            changes.push(("parentId", Some(self.link_to_last().to_string())));
        }
        if head.get("agentId").is_some_and(|agent| !agent.starts_with('"')) {
            place.note(&WRONG_TYPE);
            changes.push(("agentId", head.get("agentId").filter(|agent| *agent != "null").map(quoted)));
        }
        match head.get("ephemeral") {
            None | Some("true") => {}
            Some("false") => place.note(&EPHEMERAL_FALSE),
            Some(_) => {
                place.note(&WRONG_TYPE);
                changes.push(("ephemeral", None));
            }
        }
        changes
    }

    /// The id that the next event links to, if that is free or both events are repeats. Otherwise a new one.
    fn id_by_next_link(&self, place: &mut dyn Place) -> String {
        let mut id = None;
        place.look_ahead(&mut |next| {
            let is_repeat = next.head.word("id").is_some_and(|id| self.has_seen(id));
            let link = next.head.word("parentId").filter(|link| is_uuid(link) && self.has_seen(link) == is_repeat);
            id = link.map(str::to_owned);
            false
        });
        id.unwrap_or_else(new_id)
    }

    fn nearest_time(&self, place: &mut dyn Place) -> String {
        let mut time = Some(self.last_time.clone()).filter(|time| !time.is_empty());
        if time.is_none() {
            place.look_ahead(&mut |next| {
                time = next.head.word("timestamp").filter(|time| is_time(time)).map(str::to_owned);
                time.is_none()
            });
        }
        time.unwrap_or_else(|| format!("{:.3}", jiff::Timestamp::now()))
    }

    fn link_to_last(&self) -> Value {
        Some(self.last_id.as_str()).filter(|id| !id.is_empty()).into()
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
        if let Some(fields) = shape::of(event.kind()) {
            return match self.mended(event, fields, place) {
                Some(text) => self.replaced(text, Self::follow, place),
                None => self.follow(event, place),
            };
        }
        match event.body.as_ref().filter(|_| event.kind().is_empty()).and_then(shape::only_kind_for) {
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
                opens_something = shape::of(next.kind()).is_some();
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

fn is_time(text: &str) -> bool {
    text.as_bytes().get(10) == Some(&b'T') && millis(Some(text)).is_some()
}

/// Finds a missing field's value in the event's other fields, or in its neighbours.
struct Supplier<'a, 'b> {
    events: &'a Events,
    event: &'a Record<'b>,
    place: &'a mut dyn Place,
}

impl Fitter for Supplier<'_, '_> {
    fn missing(&mut self, field: &str, holder: &Object) -> Option<String> {
        let text = |name| holder.get(name).filter(|text| text.starts_with('"')).map(str::to_owned);
        let (value, is_in_history) = match (self.event.kind(), field) {
            (_, "messageId") => (Some(quoted(&new_id())), false),
            (START, "sessionId") => (Some(quoted(&self.events.session)), false),
            (START, "version") => (Some("1".into()), false),
            (_, "success") => (Some(matches!(holder.get("error"), None | Some("null")).to_string()), false),
            // This is the text that the model is sent.
            ("user.message", "content") => (text("transformedContent"), true),
            ("assistant.message" | "tool.execution_complete", "content") => (None, true),
            (_, "toolCallId" | "name" | "toolName") => {
                (self.events.calls.supply(self.event, field, holder, self.place), field != "toolName")
            }
            _ => (None, false),
        };
        let kind: &Kind = if value.is_none() && is_in_history { &MISSING_CONTENT } else { &MISSING_FIELD };
        self.place.note(kind);
        value
    }

    fn mistyped(&mut self) {
        self.place.note(if self.event.kind() == COMPACTED { &BAD_COMPACTION } else { &WRONG_TYPE });
    }
}
