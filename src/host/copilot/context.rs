//! How text for the agent gets into a Copilot prompt.
//!
//! Of the plugins that answer `userPromptSubmitted` with `additionalContext`, Copilot hears only the one installed
//! last. So rotate leaves that field to the others, and appends its text in `userPromptTransformed`, which comes after.

use std::path::Path;

use serde::Deserialize;

use super::line::Line;
use crate::host::wire::{Text, parse_line};
use crate::sys::lines;

/// The hooks file sets this. One from an earlier version has no entry for the second hook.
pub fn has_second_hook() -> bool {
    std::env::var_os("COPILOT_ROTATE_TRANSFORMS").is_some()
}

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
