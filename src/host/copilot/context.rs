//! How text for the agent gets into a Copilot prompt.
//!
//! Two hooks can add it: `userPromptSubmitted` with `additionalContext`, and then `userPromptTransformed` with a rewrite.
//! At each, all hooks get the same input and Copilot hears only the last answer. So rotate answers only where that
//! undoes nobody's work; `rules/reply.rs` chooses.

use std::path::Path;

use serde::Deserialize;

use super::line::Line;
use crate::host::wire::{Text, parse_line};
use crate::sys::lines;

/// In the form that Copilot gives to `additionalContext`.
pub fn appended(prompt: &str, context: &str) -> String {
    format!("{prompt}\n\n<system_reminder>\n{context}\n</system_reminder>")
}

pub fn has_arrived(transcript: &Path, offset: u64, text: &str) -> Option<bool> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Data {
        #[serde(alias = "initialMessage")]
        transformed_content: Option<Text>,
    }
    let mut arrived = None;
    // The host owes a cleared context its first message, even after a restart, unless the user aborts the turn.
    let mut is_queued = false;
    let needles = ["\"transformedContent\"", "\"session.context_cleared\"", "\"abort\""];
    lines::each_from(transcript, offset, &needles, |line| {
        let Some(Line { r#type, data, .. }) = parse_line::<Line<Data>>(line) else { return };
        let has_text = data.transformed_content.map(|content| content.0.contains(text));
        match r#type {
            "user.message" => arrived = arrived.max(has_text),
            "session.context_cleared" => is_queued = has_text == Some(true),
            "abort" => is_queued = false,
            _ => {}
        }
    });
    if is_queued { Some(true) } else { arrived }
}
