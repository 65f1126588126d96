//! Replies in the form that Copilot reads: a progress line for each line to the user, then one JSON object.

use serde_json::{Value, json};

use super::context;
use crate::rotation::{Reply, Verdict};

pub fn encode(reply: &Reply) -> String {
    let mut answer = match &reply.verdict {
        Some(Verdict::Answer(text)) => {
            json!({ "handled": true, "responseContent": verbatim(text), "handledBy": "rotate" })
        }
        Some(Verdict::Deny(reason)) => json!({ "permissionDecision": "deny", "permissionDecisionReason": reason }),
        Some(Verdict::Approve) => json!({ "behavior": "allow" }),
        Some(Verdict::HoldBack(reason)) => json!({ "decision": "block", "reason": reason }),
        // Only the extension is given this.
        Some(Verdict::Swap(delivery, _)) => json!({ "swap": delivery }),
        Some(Verdict::Order(_) | Verdict::Extend(_) | Verdict::Errand(_)) | None => Value::Null,
    };
    match (reply.context(), &reply.verdict) {
        (Some(text), Some(Verdict::Extend(prompt))) => {
            answer["modifiedTransformedPrompt"] = context::appended(prompt, &text).into()
        }
        (Some(text), _) => answer["additionalContext"] = text.into(),
        (None, _) => {}
    }
    let progress = reply.user.iter().map(|line| json!({ "type": "progress", "message": line }));
    progress.chain([answer]).filter(|line| !line.is_null()).map(|line| format!("{line}\n")).collect()
}

/// Copilot renders an answer as Markdown, which would eat a goal's asterisks and a table's spacing.
fn verbatim(text: &str) -> String {
    // A handover may hold a fence of its own.
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    if text.contains('\n') { format!("{fence}text\n{text}\n{fence}") } else { text.to_owned() }
}
