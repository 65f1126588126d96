//! How text for the agent gets into a Copilot prompt.
//!
//! Of the plugins that answer `userPromptSubmitted` with `additionalContext`, Copilot hears only the one installed
//! last. So rotate leaves that field to the others, and appends its text in `userPromptTransformed`, which comes after.

use std::path::Path;

use serde::Deserialize;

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
    struct Line<'a> {
        r#type: &'a str,
        data: Data,
    }
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Data {
        transformed_content: Text,
    }
    let mut arrived = None;
    lines::each_from(transcript, offset, &["\"transformedContent\""], |line| {
        if let Some(Line { r#type: "user.message", data }) = parse_line(line) {
            arrived = arrived.max(Some(data.transformed_content.0.contains(text)));
        }
    });
    arrived
}
