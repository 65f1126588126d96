//! Tells who sent a prompt, and gets back what the user typed from the form in which Claude Code stores it.

use super::row::Row;
use crate::handover::MessageKind;
use crate::text::between;

/// The host or an editor adds text blocks that start like this to a prompt.
const ADDED_BLOCKS: [&str; 3] = ["<system-reminder>", "<ide_", "<bash-"];
/// After `/goal`, each of these ends the goal.
const ENDS_GOAL: [&str; 6] = ["clear", "stop", "off", "reset", "none", "cancel"];
/// The oldest version that is known to mark every prompt of the user's.
const FIRST_WITH_MARKS: [u32; 3] = [2, 1, 39];

#[derive(Clone, Copy, PartialEq)]
pub enum Sender {
    Human,
    /// The prompt came the way that the user's prompts do, as with `-p`. A schedule's or a plugin's prompt can come so
    /// too.
    AsIfTyped,
    /// The host says that the user did not send it.
    Host,
    /// The prompt lacks the marks that this version gives to what the user sends. A teammate's report is such a row.
    Unmarked,
}

/// Who sent the row of a prompt that starts with this text.
pub fn sender(row: &Row, text: &str) -> Sender {
    if row.prompt_source.get().is_some_and(|source| source == "system") {
        return Sender::Host;
    }
    if let Some(origin) = row.origin.get().or_else(|| row.attachment.as_ref()?.origin.get()) {
        return if origin.kind == "human" { Sender::Human } else { Sender::Host };
    }
    let is_local = row.row_source.get().is_some_and(|source| source == "local");
    let is_marked = row.prompt_source.is_there() || row.permission_mode.is_there() || is_local;
    // Older versions mark neither a command nor a message that was typed in mid-turn.
    let needs_no_mark = text.starts_with("<command-") || text.starts_with('/') || row.attachment.is_some();
    if is_marked || needs_no_mark || !row.version.get().as_deref().is_some_and(has_marks) {
        Sender::AsIfTyped
    } else {
        Sender::Unmarked
    }
}

fn has_marks(version: &str) -> bool {
    version.split(['.', '-']).map_while(|number| number.parse::<u32>().ok()).ge(FIRST_WITH_MARKS)
}

/// The message in a prompt's text blocks. `None` if they only echo the host's own commands and their output.
pub fn message(blocks: &[String], kind: MessageKind) -> Option<(MessageKind, String)> {
    let mut typed: Vec<_> = blocks.iter().map(String::as_str).collect();
    typed.retain(|block| !ADDED_BLOCKS.iter().any(|added| block.starts_with(added)));
    let text = typed.join("\n");
    let is_skill = text.starts_with("<command-message>");
    if !is_skill && !text.starts_with("<command-name>") {
        return (!is_echo(&text)).then(|| (kind, without_paste_tags(&text)));
    }
    let name = tagged(&text, "command-name")?;
    let arguments = without_paste_tags(tagged(&text, "command-args").unwrap_or_default());
    let as_typed = if arguments.is_empty() { name.to_owned() } else { format!("{name} {arguments}") };
    // Of the host's own commands, only these two pass words on to the agent.
    match (name, arguments.trim()) {
        _ if is_skill => Some((kind, as_typed)),
        (_, "") | ("/plan", "open") => None,
        ("/goal", word) if !ENDS_GOAL.contains(&&*word.to_lowercase()) => Some((MessageKind::Goal, arguments)),
        ("/goal" | "/plan", _) => Some((kind, as_typed)),
        _ => None,
    }
}

/// The name of the skill or the custom command that a prompt invokes.
pub fn skill_in(blocks: &[String]) -> Option<String> {
    let command = blocks.iter().find(|block| block.starts_with("<command-message>"))?;
    let name = between(command, "<command-name>", "</command-name>")?;
    Some(name.trim_start_matches('/').to_owned())
}

/// Whether the text of a `user` row only echoes one of the host's own commands, or its output.
pub fn is_echo(text: &str) -> bool {
    ["<command-name>", "<local-command-", "<bash-stdout>"].iter().any(|tag| text.starts_with(tag))
        || text.split(char::is_whitespace).next() == Some("/compact")
        || is_interruption(text)
}

/// Whether this is the host's note that the user pressed Esc.
pub fn is_interruption(text: &str) -> bool {
    text.starts_with("[Request interrupted") && text.ends_with(']')
}

fn tagged<'a>(text: &'a str, tag: &str) -> Option<&'a str> {
    Some(text.split_once(&format!("<{tag}>"))?.1.rsplit_once(&format!("</{tag}>"))?.0)
}

/// The host puts a paste between tags, sets those off with blank lines, and escapes any such tag within.
fn without_paste_tags(mut text: &str) -> String {
    let mut typed = String::new();
    while let Some((before, paste, after)) = next_paste(text) {
        typed += before.trim_end_matches('\n');
        // Nothing shows whether the user made a line break here too. Having one keeps two words apart.
        if !typed.is_empty() && !typed.ends_with(char::is_whitespace) {
            typed.push('\n');
        }
        text = after.trim_start_matches('\n');
        let paste = if text.is_empty() { paste.strip_suffix('\n').unwrap_or(paste) } else { paste };
        typed +=
            &paste.replace("<\\pasted_content", "<pasted_content").replace("<\\/pasted_content", "</pasted_content");
    }
    typed + text
}

fn next_paste(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("<pasted_content id=\"")?;
    let (id, rest) = rest.split_once("\">\n")?;
    let (paste, after) = rest.split_once(&format!("</pasted_content id=\"{id}\">"))?;
    Some((before, paste, after))
}
