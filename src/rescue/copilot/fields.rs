//! Corrects the fields of one event, both the common ones (id, time, parent) and its data, so that Copilot loads it.

use super::calls::Calls;
use super::envelope::{COMPACTED, DATA, Envelopes, START, new_id};
use super::kinds::*;
use super::shape::{Fields, Fitter};
use crate::rescue::damage::{Cursor, Object, RawRow, quoted};

/// What is known of the session when the event is reached.
pub struct Corrector<'a> {
    pub session: &'a str,
    pub has_start: bool,
    pub envelopes: &'a Envelopes,
    pub calls: &'a Calls,
}

impl Corrector<'_> {
    /// The event with its fields corrected. `None` if it needs no correction.
    pub fn corrected(&self, event: &RawRow, fields: &Fields, cursor: &mut Cursor) -> Option<String> {
        let mut changes = self.envelopes.corrections(event, cursor);
        // The data may have been saved as a string that holds JSON.
        let data_text = event.head.text(DATA);
        let data_from_text = data_text.as_deref().and_then(Object::parse).unwrap_or_default();
        let data = event.body.as_ref().unwrap_or(&data_from_text);
        let mut fitted = fields.fit(data, &mut Supplier { known: self, event, cursor });
        if event.body.is_none() {
            cursor.note(if event.head.get(DATA).is_some() { &WRONG_TYPE } else { &MISSING_FIELD });
            fitted = fitted.or_else(|| Some(data.with(&[]))).map(|data| data.replace(['\n', '\r'], " "));
        }
        if event.kind() == START && !self.has_start {
            let current = fitted.as_deref().and_then(Object::parse);
            let current = current.as_ref().unwrap_or(data);
            if current.word("sessionId") != Some(self.session) {
                cursor.note(&WRONG_START_ID);
                fitted = Some(current.with(&[("sessionId", Some(quoted(self.session)))]));
            }
        }
        changes.extend(fitted.map(|data| (DATA, Some(data))));
        (!changes.is_empty()).then(|| event.with(&changes))
    }
}

/// Finds a missing field's value in the event's other fields, or in its neighbours.
struct Supplier<'a, 'b> {
    known: &'a Corrector<'a>,
    event: &'a RawRow<'a>,
    cursor: &'a mut Cursor<'b>,
}

impl Fitter for Supplier<'_, '_> {
    fn missing(&mut self, field: &str, holder: &Object) -> Option<String> {
        let (value, is_in_history) = match (self.event.kind(), field) {
            (_, "messageId") => (Some(quoted(&new_id())), false),
            (START, "sessionId") => (Some(quoted(self.known.session)), false),
            (START, "version") => (Some("1".into()), false),
            (_, "success") => (Some(matches!(holder.get("error"), None | Some("null")).to_string()), false),
            // `transformedContent` is the text that is sent to the model.
            ("user.message", "content") => (holder.raw_text("transformedContent").map(str::to_owned), true),
            ("assistant.message" | "tool.execution_complete", "content") => (None, true),
            (_, "toolCallId" | "name" | "toolName") => {
                (self.known.calls.supply(self.event, field, holder, self.cursor), field != "toolName")
            }
            _ => (None, false),
        };
        let kind = if value.is_none() && is_in_history { &MISSING_CONTENT } else { &MISSING_FIELD };
        self.cursor.note(kind);
        value
    }

    fn mistyped(&mut self) {
        self.cursor.note(if self.event.kind() == COMPACTED { &BAD_COMPACTION } else { &WRONG_TYPE });
    }
}
