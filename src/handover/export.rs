//! The file that takes a handover to another machine: the handover, and after it the lessons, the pins and the words.
//!
//! Those are block quotes, and only a line outside a quote can be a heading. They start at the last such line that
//! reads [`START`]. So no text, in them or in the handover, can pass for another entry.

use std::fmt::Write;

use super::secrets::{Masks, redact};
use super::{Fault, MessageKind, UserMessage};
use crate::text::{printable, unix_line_ends};

const START: &str = "# Exported by rotate";
const END: &str = "# End of the export";
const INTRODUCTION: &str = "To continue from this file, type `/rotate resume FILE` in a host that has rotate.";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Export {
    pub handover: String,
    pub branch: Option<String>,
    pub commit: Option<String>,
    /// Where in the project its session was started, with `/` between names. The handover's paths may start there.
    pub folder: Option<String>,
    /// The lessons from earlier handovers that still hold.
    pub lessons: Vec<String>,
    /// Those that were typed as pins. A pinned message is marked among the messages.
    pub pins: Vec<String>,
    /// The rules that the handover still lists, although the user has unpinned them.
    pub unpinned_rules: Vec<String>,
    pub messages: Vec<ExportedMessage>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ExportedMessage {
    pub message: UserMessage,
    pub is_pinned: bool,
    pub was_unpinned: bool,
}

/// A heading in lower-case words, without its numbers, and the quote under it.
struct Entry<'a> {
    line: usize,
    words: Vec<String>,
    quote: Vec<&'a str>,
}

impl Export {
    /// Masks the secrets in all of it, so that the handover still has at most `max_chars` characters.
    pub fn mask(&mut self, masks: &Masks, max_chars: usize) {
        self.handover = masks.apply_within(&self.handover, max_chars);
        let mut texts = Vec::from_iter(self.branch.iter_mut().chain(&mut self.folder));
        texts.extend(self.pins.iter_mut().chain(&mut self.unpinned_rules).chain(&mut self.lessons));
        for ExportedMessage { message, .. } in &mut self.messages {
            texts.push(&mut message.text);
            if let MessageKind::Answer(occasion) | MessageKind::Dialog(occasion) = &mut message.kind {
                texts.push(occasion);
            }
        }
        for text in texts {
            *text = masks.apply(text);
        }
    }

    pub fn write(&self) -> String {
        let mut text = format!("{}\n\n{START}\n\n{INTRODUCTION}\n", printable(self.handover.trim_end()));
        let mut add = |heading: &str, quote: &str| {
            let _ = write!(text, "\n## {heading}\n\n{}", block_quote(&harmless(quote)));
        };
        self.branch.iter().for_each(|branch| add("Branch", branch));
        self.commit.iter().for_each(|commit| add("Commit", commit));
        self.folder.iter().for_each(|folder| add("Folder", folder));
        self.lessons.iter().for_each(|lesson| add("Lesson", lesson));
        (1..).zip(&self.pins).for_each(|(number, pin)| add(&format!("Pin {number}"), pin));
        self.unpinned_rules.iter().for_each(|rule| add("Unpinned rule", rule));
        for (number, ExportedMessage { message, is_pinned, was_unpinned }) in (1..).zip(&self.messages) {
            let (kind, question) = match &message.kind {
                MessageKind::Prompt => ("prompt", None),
                MessageKind::MidTurn => ("mid-turn", None),
                MessageKind::Goal => ("goal", None),
                MessageKind::Answer(question) => ("answer", Some(question)),
                MessageKind::Dialog(call) => ("dialog", Some(call)),
            };
            question.iter().for_each(|question| add("Question", question));
            let marks = [
                (kind, true),
                ("open", message.is_open),
                ("pinned", *is_pinned),
                ("unpinned", *was_unpinned),
                ("imported", message.from_file),
            ];
            let marks: Vec<_> = marks.into_iter().filter(|(_, holds)| *holds).map(|(mark, _)| mark).collect();
            add(&format!("Message {number} ({})", marks.join(", ")), &message.text);
        }
        format!("{text}\n{END}\n")
    }

    /// Takes a text whose line ends are `\n`, and leaves the handover unchecked. A handover alone is an export too.
    pub fn read(text: &str) -> Result<Self, Fault> {
        let lines: Vec<_> = text.lines().collect();
        let last = |heading: &str| lines.iter().rposition(|line| is_heading(line, heading));
        let (start, end) = match (last(START), last(END)) {
            (None, None) => return Ok(Self { handover: text.into(), ..Self::default() }),
            (Some(start), Some(end)) if start < end => (start, end),
            (Some(_), _) => return Err(Fault::export_lacks(END, lines.len())),
            (None, Some(end)) => return Err(Fault::export_lacks(START, end + 1)),
        };
        let mut export = Self { handover: lines[..start].join("\n").trim_end().into(), ..Self::default() };
        let mut question = String::new();
        for Entry { line, words, quote } in entries(&lines[..end], start)? {
            let text = harmless(&quote.join("\n"));
            match Vec::from_iter(words.iter().map(String::as_str))[..] {
                ["branch"] => export.branch = Some(text.trim().into()),
                ["commit"] => export.commit = Some(text.trim().into()),
                ["folder"] => export.folder = Some(text.trim().into()),
                ["lesson"] => export.lessons.push(text),
                ["pin"] => export.pins.push(text),
                ["unpinned", "rule"] => export.unpinned_rules.push(text),
                ["question"] => question = text,
                ["message", ref marks @ ..] => {
                    let message = message(marks, std::mem::take(&mut question), text);
                    export.messages.push(message.ok_or_else(|| Fault::unknown_entry(line))?);
                }
                _ => return Err(Fault::unknown_entry(line)),
            }
        }
        Ok(export)
    }
}

/// The entries after the line with the index `start`.
fn entries<'a>(lines: &[&'a str], start: usize) -> Result<Vec<Entry<'a>>, Fault> {
    let mut entries: Vec<Entry> = Vec::new();
    for index in start + 1..lines.len() {
        let (line, follows_blank) = (lines[index].trim_start(), lines[index - 1].trim().is_empty());
        match (line.strip_prefix('>'), entries.last_mut()) {
            _ if line.is_empty() => {}
            (Some(quoted), Some(entry)) => entry.quote.push(quoted.strip_prefix([' ', '\u{a0}']).unwrap_or(quoted)),
            (None, _) if follows_blank && line.starts_with('#') => {
                entries.push(Entry { line: index + 1, words: words(line), quote: Vec::new() });
            }
            // Mail breaks long lines. What is left over goes on with the quote, as it does in Markdown.
            (None, Some(entry)) if !follows_blank && !line.starts_with("##") => entry.quote.push(line),
            (None, None) if !line.starts_with('#') => {}
            _ => return Err(Fault::outside_entry(index + 1)),
        }
    }
    Ok(entries)
}

fn message(marks: &[&str], mut question: String, text: String) -> Option<ExportedMessage> {
    let message = UserMessage { text, from_file: true, ..UserMessage::default() };
    let mut entry = ExportedMessage { message, is_pinned: false, was_unpinned: false };
    for mark in marks {
        match *mark {
            "prompt" | "imported" => {}
            "mid-turn" => entry.message.kind = MessageKind::MidTurn,
            "goal" => entry.message.kind = MessageKind::Goal,
            "answer" => entry.message.kind = MessageKind::Answer(std::mem::take(&mut question)),
            "dialog" => entry.message.kind = MessageKind::Dialog(std::mem::take(&mut question)),
            "open" => entry.message.is_open = true,
            "pinned" => entry.is_pinned = true,
            "unpinned" => entry.was_unpinned = true,
            _ => return None,
        }
    }
    Some(entry)
}

fn is_heading(line: &str, heading: &str) -> bool {
    line.trim_start().starts_with('#') && words(line) == words(heading)
}

fn words(heading: &str) -> Vec<String> {
    let words = heading.split(|c: char| !c.is_alphabetic() && c != '-').filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// With secrets masked, and no character but `\n` that an editor or a terminal would take for a line's end.
fn harmless(text: &str) -> String {
    redact(&printable(&unix_line_ends(text).replace(['\u{2028}', '\u{2029}'], "\n")))
}

pub fn block_quote(text: &str) -> String {
    text.split('\n').map(|line| if line.is_empty() { ">\n".into() } else { format!("> {line}\n") }).collect()
}
