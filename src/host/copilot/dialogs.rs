//! What the user typed into one of Copilot's dialogs. The host has events for that, so no tool's output is read.

use serde::Deserialize;
use serde_json::{Map, Value};

use super::row::Data;
use crate::handover::{Guidance, MessageKind};
use crate::host::history::Reading;
use crate::host::wire::{Text, parse_raw};
use crate::rotation::Millis;

/// Who answered, as opposed to a hook, a policy or autopilot.
const USER: &str = "human_response";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Response {
    kind: Option<String>,
    response_kind: Option<String>,
    feedback: Option<Text>,
    #[serde(alias = "message")]
    question: Option<Text>,
    answer: Option<Text>,
    plan_content: Option<Text>,
    approved: Option<bool>,
    /// A form's values, by field.
    content: Option<Map<String, Value>>,
    #[serde(default)]
    requested_schema: Value,
}

/// Reads a `permission.completed` or a `human_response.recorded` event.
pub fn read(data: Data, at: Option<Millis>, reading: &mut Reading) {
    let Some(response) = parse_raw::<Response>(data.response.or(data.result)) else { return };
    if data.actor.is_there() && data.actor.get().is_none_or(|actor| actor != USER) {
        return;
    }
    if let Some(plan) = response.plan_content.filter(|_| response.approved == Some(true)) {
        reading.chronicle.guided(Guidance::plan(None, &plan.0), at);
    }
    let question = response.question.unwrap_or_default().0;
    match (response.response_kind.or(response.kind).as_deref(), response.feedback) {
        (Some("denied-interactively-by-user" | "exit_plan_mode"), Some(words)) => {
            reading.typed_in_dialog(&data.tool_call_id.unwrap_or_default(), words.0, at);
        }
        (Some("user_input"), _) => {
            reading.typed(MessageKind::Answer(question), response.answer.unwrap_or_default().0, at);
        }
        (Some("ask_user"), _) => {
            for (field, value) in response.content.unwrap_or_default() {
                let title = response.requested_schema["properties"][&field]["title"].as_str().unwrap_or(&field);
                reading.typed(MessageKind::Answer(format!("{question} ({title})")), shown(&value), at);
            }
        }
        _ => {}
    }
}

fn shown(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(choices) => choices.iter().map(shown).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}
