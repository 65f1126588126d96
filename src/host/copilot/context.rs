//! How text for the agent gets into a Copilot prompt.
//!
//! Two hooks can add it: `userPromptSubmitted` with `additionalContext`, and then `userPromptTransformed` with a
//! rewrite. At each, all hooks get the same input and Copilot hears only the last answer. So rotate answers only where
//! that undoes nobody's work; `rotation/events/reply.rs` chooses.

use std::path::Path;

use super::row::Row;
use crate::sys::lines;

/// Adds text to a prompt, in the form that Copilot gives to `additionalContext`.
pub fn appended(prompt: &str, context: &str) -> String {
    format!("{prompt}\n\n<system_reminder>\n{context}\n</system_reminder>")
}

pub fn has_arrived(transcript: &Path, offset: u64, text: &str) -> Option<bool> {
    let mut arrived = None;
    // The host owes a cleared context its first message, even after a restart, unless the user aborts the turn.
    let mut is_queued = false;
    let needles = ["\"transformedContent\"", "\"session.context_cleared\"", "\"abort\""];
    lines::each_from(transcript, offset, &needles, |line| {
        let Some(Row { r#type, data, .. }) = Row::parse(line) else { return };
        match r#type {
            "user.message" => arrived = arrived.max(data.transformed_content.get().map(|sent| sent.0.contains(text))),
            "session.context_cleared" => is_queued = data.text().contains(text),
            "abort" => is_queued = false,
            _ => {}
        }
    });
    if is_queued { Some(true) } else { arrived }
}
