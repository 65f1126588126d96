//! The fields that every event in `events.jsonl` has.

use serde::Deserialize;
use serde_json::value::RawValue;

/// Each reader brings its own type for `data`, so that it decodes only the fields that it needs.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Line<'a, Data> {
    pub r#type: &'a str,
    /// Of any type, so that a damaged id does not hide the event.
    #[serde(borrow)]
    pub id: Option<&'a RawValue>,
    pub timestamp: Option<&'a str>,
    /// Set on a subagent's events, which share the file.
    pub agent_id: Option<&'a str>,
    pub data: Data,
}
