//! Replies in the form that Claude Code reads.

use serde_json::{Value, json};

use crate::rotation::{Order, Reply, Verdict};

/// `/rewind` does not offer a message that holds this tag. Rewinding to a delivery would leave an empty context.
const NOT_FOR_REWIND: &str = "\n<local-command-stdout></local-command-stdout>";

pub fn encode(event: &str, reply: &Reply) -> String {
    let mut output = Value::Null;
    let mut specific = Value::Null;
    if !reply.user.is_empty() {
        output["systemMessage"] = reply.user.join("\n").into();
    }
    if let Some(context) = reply.context() {
        specific["additionalContext"] = context.into();
    }
    match &reply.verdict {
        Some(Verdict::Answer(text) | Verdict::HoldBack(text)) => {
            output["decision"] = "block".into();
            output["reason"] = text.as_str().into();
            if event == "UserPromptSubmit" {
                specific["suppressOriginalPrompt"] = true.into();
            }
        }
        Some(Verdict::Deny(reason)) => {
            specific["permissionDecision"] = "deny".into();
            specific["permissionDecisionReason"] = reason.as_str().into();
        }
        Some(Verdict::Approve) => specific["decision"] = json!({ "behavior": "allow" }),
        // Only the mod is given orders.
        Some(Verdict::Order(Order::Clear { .. })) => output["order"] = "clear".into(),
        Some(Verdict::Order(Order::Prompt(text))) => {
            output["order"] = "prompt".into();
            output["text"] = (*text).into();
        }
        Some(Verdict::Order(Order::SetGoal(text))) => {
            output["order"] = "goal".into();
            output["text"] = text.as_str().into();
        }
        Some(Verdict::Order(Order::Wait | Order::GoAhead)) => output["order"] = "wait".into(),
        // Esc before the first reply takes the last message out of the context and puts it in the input box. That must
        // not be the delivery.
        Some(Verdict::Swap(delivery, prompt)) => output["swap"] = json!([delivery.clone() + NOT_FOR_REWIND, prompt]),
        Some(Verdict::Extend(_) | Verdict::Errand(_)) | None => {}
    }
    if !specific.is_null() {
        specific["hookEventName"] = event.into();
        output["hookSpecificOutput"] = specific;
    }
    if output.is_null() { String::new() } else { format!("{output}\n") }
}
