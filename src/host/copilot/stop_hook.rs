//! When a Stop hook blocks, Copilot sends its reason as a prompt. Only the transcript tells that from a typed one.

use std::path::Path;

use serde::Deserialize;

use super::line::Line;
use crate::host::wire::{Text, parse_line};
use crate::sys::lines;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Hook {
    hook_type: String,
    input: Option<Input>,
    output: Option<Output>,
}

#[derive(Deserialize)]
struct Input {
    prompt: Option<Text>,
}

#[derive(Deserialize)]
struct Output {
    reason: Option<Text>,
}

/// The reason, if this line shows a Stop hook that blocked.
pub fn reason(line: &[u8]) -> Option<String> {
    let hook = parse_line::<Line<Hook>>(line)?.data;
    if hook.hook_type == "agentStop" { Some(hook.output?.reason?.0) } else { None }
}

pub fn sent_newest_prompt(transcript: &Path) -> bool {
    let prompt = lines::find_last(transcript, &["\"userPromptSubmitted\""], |line| {
        Some(parse_line::<Line<Hook>>(line)?.data.input?.prompt?.0)
    });
    let newest_reason = lines::find_last(transcript, &["\"hookType\":\"agentStop\""], |line| Some(reason(line)));
    prompt.zip(newest_reason.flatten()).is_some_and(|(prompt, reason)| prompt.trim() == reason.trim())
}
