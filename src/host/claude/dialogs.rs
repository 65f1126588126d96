//! What the user typed into a dialog, which Claude Code stores in the row of the call's result.
//!
//! A tool can print anything, so the words are taken from the fields that the host sets beside the tool's output.

use std::collections::HashMap;

use serde::Deserialize;

use super::row::{Block, Row};
use crate::handover::MessageKind;
use crate::host::history::Reading;
use crate::host::wire::{Text, has, parse_raw};
use crate::sys::lines::finder;

const REJECTION: &str = "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it was \
                         a file edit, the new_string was NOT written to the file). To tell you how to proceed, the user \
                         said:\n";
const AFTER_REJECTION: &str = "\n\nNote: The user's next message may contain";

#[derive(Deserialize)]
struct Form {
    questions: Vec<Question>,
    answers: HashMap<String, Text>,
    annotations: Option<HashMap<String, Annotation>>,
}

#[derive(Deserialize)]
struct Question {
    question: String,
}

#[derive(Deserialize)]
struct Annotation {
    notes: Option<Text>,
}

/// Reads the result of the call with this id, while that call is still pending.
pub fn read(id: &str, line: &[u8], reading: &mut Reading) {
    // A result that has none of these holds no words, and is not worth parsing.
    let signs = [finder!("The tool use was rejected"), finder!("\"answers\":{"), finder!("},{\"type\":\"text\"")];
    if !signs.iter().any(|sign| has(line, sign)) {
        return;
    }
    let Some(row) = Row::parse(line) else { return };
    // Older versions do not say who decided.
    let user_decided = row.permission_decision.get().is_some_and(|decision| decision.source.starts_with("user"));
    if row.permission_decision.is_there() && !user_decided {
        return;
    }
    let at = row.at();
    if reading.tool_of(id).is_none_or(|tool| tool == "AskUserQuestion")
        && let Some(Form { questions, mut answers, annotations }) = parse_raw(row.tool_use_result)
    {
        let mut annotations = annotations.unwrap_or_default();
        for Question { question } in questions {
            let notes = annotations.remove(&question).and_then(|annotation| annotation.notes);
            let parts: Vec<_> = answers.remove(&question).into_iter().chain(notes).map(|text| text.0).collect();
            reading.typed(MessageKind::Answer(question), parts.join("\n"), at);
        }
    }
    if let Some(words) = row.user_feedback.get() {
        reading.typed_in_dialog(id, words.0, at);
    } else if user_decided {
        // Words that go with an approval follow the result, in a block of their own.
        for words in row.texts() {
            reading.typed_in_dialog(id, words, at);
        }
    } else if row.tool_denial_kind.get().is_none_or(|kind| kind == "user-rejected")
        && reading.tool_of(id).is_some_and(|tool| !tool.starts_with("mcp__"))
        && let Some(words) = row.blocks().first().and_then(words_in_rejection)
    {
        reading.typed_in_dialog(id, words, at);
    }
}

/// Older versions have only the wording. Of all tools, only an MCP server's can choose how its error begins.
fn words_in_rejection(result: &Block) -> Option<String> {
    if result.is_error != Some(true) {
        return None;
    }
    let error = parse_raw::<Text>(result.content)?.0;
    Some(error.strip_prefix(REJECTION)?.split(AFTER_REJECTION).next()?.to_owned())
}
