//! Which prompts Copilot's own compaction quotes beside its summary. It drops what hooks have added to them.

use std::path::Path;

use super::row::Row;
use crate::rotation::KeptPrompt;
use crate::sys::lines;

/// Up to this many characters in all, the compaction quotes every prompt of the context.
const ALL_CHARS: usize = 30_000;
/// Past that, it cuts the first prompt to this length, and fills the rest of the room with the newest ones.
const FIRST_CHARS: usize = 6000;

/// The prompts that the compaction keeps whole. A swap's delivery is the first prompt of its context.
///
/// What the host itself sends as a prompt is taken to use up room too. If that is wrong, a message is only sent twice.
pub fn kept_prompts(transcript: &Path, offset: u64) -> Vec<KeptPrompt> {
    let mut prompts = Vec::new();
    let needles = ["\"user.message\"", "\"session.context_cleared\""];
    lines::each_from(transcript, lines::checked_offset(transcript, offset), &needles, |line| {
        let Some(row) = Row::of_main_agent(line) else { return };
        match row.r#type {
            "session.context_cleared" => prompts.clear(),
            "user.message" => {}
            _ => return,
        }
        let text = row.data.text().to_owned();
        let chars = text.encode_utf16().count();
        let is_quoted = matches!(row.data.source.as_deref(), None | Some("user"));
        prompts.push((chars, is_quoted.then(|| KeptPrompt { text, at: row.at() })));
    });
    if prompts.iter().map(|(chars, _)| chars).sum::<usize>() <= ALL_CHARS {
        return prompts.into_iter().filter_map(|(_, prompt)| prompt).collect();
    }
    let (first_chars, first) = prompts.remove(0);
    let mut kept = Vec::from_iter(if first_chars <= FIRST_CHARS { first } else { None });
    let mut used = FIRST_CHARS;
    for (chars, prompt) in prompts.into_iter().rev() {
        used += chars;
        if used > ALL_CHARS {
            break;
        }
        kept.extend(prompt);
    }
    kept
}
