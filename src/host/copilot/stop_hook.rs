//! When a Stop hook blocks, Copilot sends its reason as a prompt. Only the transcript tells that from a typed one.

use std::path::Path;

use super::prompt::classify;
use super::row::{Data, Row};
use crate::rotation::Prompt;
use crate::sys::lines;

/// The reason, if this is the end of a Stop hook that blocked.
pub fn reason(hook: &Data) -> Option<String> {
    if hook.hook_type.get() == Some("agentStop") { Some(hook.output.get()?.reason?.0) } else { None }
}

/// `is_command` says that the present event is a `/rotate` command.
pub fn sent_newest_prompt(transcript: &Path, is_command: bool) -> bool {
    let prompt = lines::find_last(transcript, &["\"userPromptSubmitted\""], |line| {
        Some(Row::parse(line)?.data.input.get()?.prompt.0)
    });
    let newest_reason = lines::find_last(transcript, &["\"hookType\":\"agentStop\""], |line| {
        Some(Row::parse(line).and_then(|row| reason(&row.data)))
    });
    // A command that is typed in mid-turn raises no hook, and the turn may have begun with any other reason.
    let prompt = prompt.filter(|prompt| !is_command || matches!(classify(prompt), Prompt::Command(_)));
    prompt.zip(newest_reason.flatten()).is_some_and(|(prompt, reason)| prompt.trim() == reason.trim())
}
