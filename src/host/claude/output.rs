//! Replies in the form that Claude Code reads.

use serde_json::{Map, Value, json};

use crate::rotation::{Order, Reply, Verdict};

pub fn encode(event: &str, reply: &Reply) -> String {
    let (mut output, mut specific) = (Map::new(), Map::new());
    let put = |map: &mut Map<String, Value>, key: &str, value: Value| drop(map.insert(key.into(), value));
    if !reply.user.is_empty() {
        put(&mut output, "systemMessage", reply.user.join("\n").into());
    }
    if let Some(context) = reply.context() {
        put(&mut specific, "additionalContext", context.into());
    }
    match &reply.verdict {
        Some(Verdict::Answer(text) | Verdict::HoldBack(text)) => {
            put(&mut output, "decision", "block".into());
            put(&mut output, "reason", text.as_str().into());
            if event == "UserPromptSubmit" {
                put(&mut specific, "suppressOriginalPrompt", true.into());
            }
        }
        Some(Verdict::Deny(reason)) => {
            put(&mut specific, "permissionDecision", "deny".into());
            put(&mut specific, "permissionDecisionReason", reason.as_str().into());
        }
        Some(Verdict::Approve) => put(&mut specific, "decision", json!({ "behavior": "allow" })),
        // Only the mod is given orders.
        Some(Verdict::Order(Order::Clear { .. })) => put(&mut output, "order", "clear".into()),
        Some(Verdict::Order(Order::Prompt(text))) => {
            put(&mut output, "order", "prompt".into());
            put(&mut output, "text", (*text).into());
        }
        Some(Verdict::Order(Order::SetGoal(text))) => {
            put(&mut output, "order", "goal".into());
            put(&mut output, "text", text.as_str().into());
        }
        Some(Verdict::Order(Order::Wait | Order::GoAhead)) => put(&mut output, "order", "wait".into()),
        // Esc before the first reply takes the last message out of the context and puts it in the input box. That must
        // not be the delivery.
        Some(Verdict::Swap(delivery, prompt)) => put(&mut output, "swap", json!([delivery, prompt])),
        Some(Verdict::Extend(_)) | None => {}
    }
    if !specific.is_empty() {
        put(&mut specific, "hookEventName", event.into());
        put(&mut output, "hookSpecificOutput", specific.into());
    }
    if output.is_empty() { String::new() } else { format!("{}\n", Value::from(output)) }
}
