//! Checks the events of a Copilot transcript in order, and repairs repeated events, the opening event and compactions.

use std::path::{Path, PathBuf};

use fnv::FnvHashMap;
use memchr::memmem;
use serde_json::json;

use super::calls::Calls;
use super::envelope::{COMPACTED, DATA, Envelopes, START, is_uuid, new_id};
use super::fields::Corrector;
use super::kinds::*;
use super::merge::CopilotMerger;
use super::workspace::{self, KnownValues};
use super::{checkpoints, database, in_use, shape};
use crate::rescue::archive::Saved;
use crate::rescue::damage::shared_kinds::UNKNOWN_TYPE;
use crate::rescue::damage::{
    Content, Cursor, Fate, FileChange, Findings, Inspector, Object, RawRow, fingerprint, quoted,
};
use crate::rescue::merger::Merger;

#[derive(Default)]
pub struct Events {
    session: String,
    folder: PathBuf,
    envelopes: Envelopes,
    /// The ids that this repair gave to events, each with the event's type. Such an id is usually taken from the next
    /// event's parent link, so its real owner may still turn up.
    borrowed: FnvHashMap<u64, u64>,
    has_start: bool,
    start_was_torn: bool,
    /// Set while a compaction has begun and not ended. It holds the compaction's attempt id as JSON, if there is one.
    compacting: Option<Option<String>>,
    just_compacted: bool,
    last_checkpoint: u64,
    calls: Calls,
    known: KnownValues,
}

impl Events {
    pub fn new(saved: &Saved) -> Self {
        Self { session: saved.id.to_string(), folder: saved.folder().into(), ..Self::default() }
    }

    /// Takes in an event whose fields are correct.
    fn follow(&mut self, event: &RawRow, cursor: &mut Cursor) -> Fate {
        let kind = event.kind();
        let id = event.head.word("id").unwrap_or_default();
        if !self.envelopes.add_id(id) {
            cursor.note(&DUPLICATES);
            return Fate::Remove;
        }
        event.head.word("timestamp").unwrap_or_default().clone_into(&mut self.envelopes.last_time);
        let lost_parent =
            event.head.word("parentId").filter(|link| *link != self.envelopes.last_id && !self.has_seen(link));
        if !self.has_start && kind != START {
            self.insert_start(lost_parent, cursor);
        } else if lost_parent.is_some() && kind != "session.resume" {
            self.calls.suspect_a_gap();
            cursor.note(&DANGLING_PARENT);
        }
        if let Some(data) = self.calls.follow(event, cursor) {
            let id = lost_parent.filter(|link| !self.has_seen(link)).map_or_else(new_id, str::to_owned);
            self.insert_event("assistant.message", &data, id, event.head.get("agentId"), cursor);
        }
        self.has_start = true;
        id.clone_into(&mut self.envelopes.last_id);
        if event.head.get("agentId").is_none() {
            self.follow_session(event, cursor);
        }
        Fate::Keep
    }

    fn follow_session(&mut self, event: &RawRow, cursor: &mut Cursor) {
        self.just_compacted = event.kind() == COMPACTED;
        match event.kind() {
            START | "session.resume" => {
                self.known.learn_context(event.body_object("context").as_ref());
                self.known.created.get_or_insert_with(|| self.envelopes.last_time.clone());
                if number(event, "version").is_some_and(|version| version > 1) {
                    cursor.note(&FUTURE_VERSION);
                }
            }
            "session.context_changed" => self.known.learn_context(event.body.as_ref()),
            "user.message" if self.known.first_prompt.is_none() => {
                self.known.first_prompt = CopilotMerger.prompt(event)
            }
            "session.compaction_start" => {
                self.compacting = Some(event.body_value("compactionAttemptId").map(Into::into))
            }
            COMPACTED => {
                self.compacting = None;
                self.last_checkpoint =
                    number(event, "checkpointNumber").map_or(self.last_checkpoint, i64::unsigned_abs);
                if number(event, "tokensRemoved").is_some_and(i64::is_negative) {
                    cursor.note(&NEGATIVE_TOKENS);
                }
            }
            _ => {}
        }
    }

    fn insert_start(&mut self, id: Option<&str>, cursor: &mut Cursor) {
        if !self.start_was_torn {
            cursor.note(&NO_START);
        }
        self.known.created = Some(self.envelopes.last_time.clone());
        let data = json!({
            "sessionId": self.session, "version": 1, "producer": "copilot-agent", "copilotVersion": "unknown",
            "startTime": self.envelopes.last_time,
        });
        self.insert_event(START, &data.to_string(), id.map_or_else(new_id, str::to_owned), None, cursor);
    }

    fn insert_event(&mut self, kind: &str, data: &str, id: String, agent: Option<&str>, cursor: &mut Cursor) {
        let agent = agent.map(|agent| format!(r#""agentId":{agent},"#)).unwrap_or_default();
        let time = &self.envelopes.last_time;
        let parent = self.envelopes.link_to_last();
        let event =
            format!(r#"{{"type":"{kind}","data":{data},{agent}"id":"{id}","timestamp":"{time}","parentId":{parent}}}"#);
        self.envelopes.add_id(&id);
        self.borrowed.insert(fingerprint(&id), fingerprint(kind));
        self.envelopes.last_id = id;
        cursor.inserted.push(event);
    }

    /// Replaces a compaction event that was cut off. `None` if no checkpoint matches it.
    fn rebuild_compaction(&mut self, fragment: &[u8], cursor: &mut Cursor) -> Option<()> {
        // An earlier repair may have rebuilt it already, because the fragment stays in the host's backup.
        let next_kind = cursor.find_ahead(|next| Some(next.kind().to_owned()));
        if self.just_compacted || next_kind.as_deref() == Some(COMPACTED) {
            return Some(());
        }
        let attempt = self.compacting.clone()?;
        let (number, data) = checkpoints::compaction_data(&self.folder, self.last_checkpoint, fragment)?;
        let data = Object::parse(&data)?.with(&[("compactionAttemptId", attempt)]);
        cursor.note(&TORN_COMPACTION);
        self.compacting = None;
        self.just_compacted = true;
        self.last_checkpoint = number;
        self.insert_event(COMPACTED, &data, self.envelopes.id_by_next_link(cursor), None, cursor);
        Some(())
    }

    /// Copilot skips an event of an unknown type whatever its fields are, so such an event is only checked for repeats.
    fn unknown(&mut self, event: &RawRow, cursor: &mut Cursor) -> Fate {
        let id = event.head.word("id");
        if id.is_some_and(|id| !self.envelopes.add_id(id)) {
            cursor.note(&DUPLICATES);
            return Fate::Remove;
        }
        if event.kind().is_empty() && id.is_some() && event.body.is_some() {
            cursor.note(&MISSING_TYPE);
        } else if !event.kind().starts_with("model.") {
            cursor.note(UNKNOWN_TYPE);
        }
        Fate::Keep
    }

    /// Replaces the current event with `text`, unless `check` removes or changes that in turn.
    fn replace(
        &mut self,
        text: String,
        check: fn(&mut Self, &RawRow, &mut Cursor) -> Fate,
        cursor: &mut Cursor,
    ) -> Fate {
        match RawRow::parse(&text, DATA).map(|event| check(self, &event, cursor)) {
            None | Some(Fate::Keep) => Fate::Replace(text),
            Some(fate) => fate,
        }
    }
}

impl Inspector for Events {
    fn row(&mut self, event: &RawRow, cursor: &mut Cursor) -> Fate {
        let id = event.head.word("id").unwrap_or_default();
        // If the repair gave this id to an event of another type, the event here is no repeat, only out of order. It
        // gets a new id.
        let borrower = (!self.borrowed.is_empty()).then(|| self.borrowed.remove(&fingerprint(id))).flatten();
        if borrower.is_some_and(|kind| kind != fingerprint(event.kind())) {
            return self.replace(event.with(&[("id", Some(quoted(&new_id())))]), Self::row, cursor);
        }
        if let Some(fields) = shape::of(event.kind()) {
            let corrector = Corrector {
                session: &self.session,
                has_start: self.has_start,
                envelopes: &self.envelopes,
                calls: &self.calls,
            };
            let Some(text) = corrector.corrected(event, fields, cursor) else { return self.follow(event, cursor) };
            let fate = self.replace(text, Self::follow, cursor);
            if !is_uuid(id) && !matches!(fate, Fate::Remove) {
                self.borrowed.insert(fingerprint(&self.envelopes.last_id), fingerprint(event.kind()));
            }
            return fate;
        }
        match lost_kind(event) {
            Some(kind) => {
                cursor.note(&MISSING_FIELD);
                self.replace(event.with(&[("type", Some(quoted(kind)))]), Self::row, cursor)
            }
            None => self.unknown(event, cursor),
        }
    }

    fn repair_torn(&mut self, fragment: &[u8], cursor: &mut Cursor) -> bool {
        let could_be_start = names_kind(fragment, START) || br#"{"type":"session.start"#.starts_with(fragment);
        if !self.has_start && could_be_start {
            // A new opening event is inserted before the next known event. If there is none, the fragment stays.
            let known = cursor.find_ahead(|next| shape::of(lost_kind(next).unwrap_or(next.kind())));
            self.start_was_torn = known.is_some();
            if self.start_was_torn {
                cursor.note(&TORN_START);
            }
            return self.start_was_torn;
        }
        names_kind(fragment, COMPACTED) && self.rebuild_compaction(fragment, cursor).is_some()
    }

    fn has_seen(&self, identity: &str) -> bool {
        self.envelopes.has_seen(identity)
    }

    fn finish(&mut self, findings: &mut Findings) {
        self.calls.finish(findings);
    }

    fn other_files(&self, moved_to: Option<&Path>, findings: &mut Findings) -> Vec<FileChange> {
        let mut changes =
            Vec::from_iter(workspace::examine(&self.folder, &self.session, &self.known, moved_to, findings));
        let stale = in_use::stale_locks(&self.folder);
        if !stale.is_empty() {
            findings.add(&STALE_LOCK, None);
        }
        changes.extend(stale.into_iter().map(|path| FileChange { path, content: Content::Gone }));
        if database::is_corrupt(&self.folder.join("session.db")) {
            findings.add(&DB_CORRUPT, None);
        }
        changes
    }
}

/// The type of an event that lost its type, if its data fits exactly one.
fn lost_kind(event: &RawRow) -> Option<&'static str> {
    if event.kind().is_empty() { shape::only_kind_for(event.body.as_ref()?) } else { None }
}

fn number(event: &RawRow, field: &str) -> Option<i64> {
    event.body_value(field)?.parse().ok()
}

/// An event's type comes first, so only the start of the fragment is searched.
fn names_kind(fragment: &[u8], kind: &str) -> bool {
    memmem::find(&fragment[..fragment.len().min(64)], kind.as_bytes()).is_some()
}
