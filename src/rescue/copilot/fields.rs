//! Corrects the fields of one event, both the common ones (id, time, parent) and its data, so that Copilot loads it.

use serde_json::Value;

use super::{COMPACTED, Events, START};
use crate::host::copilot::repair::kinds::*;
use crate::host::copilot::repair::shape::{Fields, Fitter};
use crate::host::copilot::repair::{DATA, is_uuid, new_id};
use crate::host::repair::{Inspector, Object, Place, Record, quoted};
use crate::host::wire::millis;

type Changes = Vec<(&'static str, Option<String>)>;

impl Events {
    /// The event with its fields corrected. `None` if it needs no correction.
    pub(super) fn corrected(&self, event: &Record, fields: &Fields, place: &mut Place) -> Option<String> {
        let mut changes = self.envelope_changes(event, place);
        // The data may have been saved as a string that holds JSON.
        let data_text = event.head.text(DATA);
        let data_from_text = data_text.as_deref().and_then(Object::parse).unwrap_or_default();
        let data = event.body.as_ref().unwrap_or(&data_from_text);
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

    /// Corrections to the fields that every event has.
    fn envelope_changes(&self, event: &Record, place: &mut Place) -> Changes {
        let head = &event.head;
        let mut changes = Changes::new();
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

    /// An id for an event that has none. It is the parent id of the next event, if no event has that id yet or if both
    /// events are repeats. Otherwise it is a new id.
    pub(super) fn id_by_next_link(&self, place: &mut Place) -> String {
        let next_link = place.find_ahead(|next| {
            let is_repeat = next.head.word("id").is_some_and(|id| self.has_seen(id));
            let link = next.head.word("parentId").filter(|link| is_uuid(link) && self.has_seen(link) == is_repeat);
            Some(link.map(str::to_owned))
        });
        next_link.flatten().unwrap_or_else(new_id)
    }

    fn nearest_time(&self, place: &mut Place) -> String {
        if !self.last_time.is_empty() {
            return self.last_time.clone();
        }
        let time = place.find_ahead(|next| next.head.word("timestamp").filter(|time| is_time(time)).map(str::to_owned));
        time.unwrap_or_else(|| format!("{:.3}", jiff::Timestamp::now()))
    }

    pub(super) fn link_to_last(&self) -> Value {
        Some(self.last_id.as_str()).filter(|id| !id.is_empty()).into()
    }
}

fn is_time(text: &str) -> bool {
    text.as_bytes().get(10) == Some(&b'T') && millis(Some(text)).is_some()
}

/// Finds a missing field's value in the event's other fields, or in its neighbours.
struct Supplier<'a, 'b> {
    events: &'a Events,
    event: &'a Record<'a>,
    place: &'a mut Place<'b>,
}

impl Fitter for Supplier<'_, '_> {
    fn missing(&mut self, field: &str, holder: &Object) -> Option<String> {
        let (value, is_in_history) = match (self.event.kind(), field) {
            (_, "messageId") => (Some(quoted(&new_id())), false),
            (START, "sessionId") => (Some(quoted(&self.events.session)), false),
            (START, "version") => (Some("1".into()), false),
            (_, "success") => (Some(matches!(holder.get("error"), None | Some("null")).to_string()), false),
            // `transformedContent` is the text that is sent to the model.
            ("user.message", "content") => (holder.raw_text("transformedContent").map(str::to_owned), true),
            ("assistant.message" | "tool.execution_complete", "content") => (None, true),
            (_, "toolCallId" | "name" | "toolName") => {
                (self.events.calls.supply(self.event, field, holder, self.place), field != "toolName")
            }
            _ => (None, false),
        };
        let kind = if value.is_none() && is_in_history { &MISSING_CONTENT } else { &MISSING_FIELD };
        self.place.note(kind);
        value
    }

    fn mistyped(&mut self) {
        self.place.note(if self.event.kind() == COMPACTED { &BAD_COMPACTION } else { &WRONG_TYPE });
    }
}
