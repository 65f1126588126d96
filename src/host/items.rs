//! The texts in one line of a transcript, in the same form for every host. Nothing here is masked yet.

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::wire::{Text, parse_raw};
use crate::rotation::Millis;

/// What one line holds. `TranscriptFormat::items` reads it, and gives `None` for a line that is no part of the
/// conversation, such as a hook's record or a copy of a whole request.
pub struct Items {
    /// The row's id, which stays the same in a copy of the row.
    pub row: Option<String>,
    pub at: Option<Millis>,
    pub is_subagents: bool,
    pub items: Vec<Item>,
}

pub enum Item {
    /// The user typed this.
    User(String),
    Reply(String),
    Call(ToolCall),
    Result(ToolResult),
    /// Anything else that reached the agent as a message: a report, a summary, a skill's text, a subagent's task.
    Notice(String),
}

pub struct ToolCall {
    pub id: String,
    pub tool: String,
    /// Each argument's name and value, in order. A tool that takes one bare text has one argument with no name.
    pub arguments: Vec<(String, String)>,
}

pub struct ToolResult {
    pub call_id: String,
    pub text: String,
    /// The host marks it as an error. On Copilot a command that exits with a failure is not marked.
    pub is_error: bool,
}

impl ToolCall {
    pub fn new(id: String, tool: String, arguments: Option<&RawValue>) -> Self {
        let arguments = match parse_raw::<Members>(arguments) {
            Some(members) => members.0.into_iter().map(|(name, value)| (name, plain(value))).collect(),
            None => arguments.map(|bare| (String::new(), plain(bare))).into_iter().collect(),
        };
        Self { id, tool, arguments }
    }

    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    /// The arguments as lines of `name: value`.
    pub fn text(&self) -> String {
        Vec::from_iter(self.arguments.iter().map(|(name, value)| labelled(name, value))).join("\n")
    }
}

fn labelled(name: &str, value: &str) -> String {
    // Only quotes tell the search for secrets where a password with symbols ends.
    let has_symbols = value.contains(|c: char| c.is_ascii_punctuation() && !"_-./".contains(c));
    let quote = if value.contains('"') { '\'' } else { '"' };
    match name {
        "" => value.to_owned(),
        _ if has_symbols && is_one_word(value) => format!("{name}: {quote}{value}{quote}"),
        _ => format!("{name}: {value}"),
    }
}

fn is_one_word(text: &str) -> bool {
    !text.contains(char::is_whitespace)
}

/// A JSON value as text without escapes, so that its strings read as they were written.
fn plain(value: &RawValue) -> String {
    plain_within(value, 0)
}

fn plain_within(value: &RawValue, depth: usize) -> String {
    // Each level parses its part again, and a model can nest as deep as it likes.
    const MAX_DEPTH: usize = 16;
    let lines: Option<Vec<String>> = match value.get().as_bytes().first() {
        Some(b'"') => return parse_raw::<Text>(Some(value)).unwrap_or_default().0,
        Some(b'[') if depth < MAX_DEPTH => parse_raw::<Vec<&RawValue>>(Some(value)).map(|values| {
            let values = Vec::from_iter(values.into_iter().map(|value| plain_within(value, depth + 1)));
            // A command's words stay on one line, so that a password stays beside its option.
            if values.iter().all(|value| is_one_word(value)) { vec![values.join(" ")] } else { values }
        }),
        Some(b'{') if depth < MAX_DEPTH => parse_raw::<Members>(Some(value)).map(|members| {
            members.0.into_iter().map(|(name, value)| labelled(&name, &plain_within(value, depth + 1))).collect()
        }),
        _ => None,
    };
    lines.map_or_else(|| value.get().to_owned(), |lines| lines.join("\n"))
}

/// The members of a JSON object, in the order in which they were written.
struct Members<'a>(Vec<(String, &'a RawValue)>);

impl<'de> Deserialize<'de> for Members<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder;
        impl<'de> Visitor<'de> for InOrder {
            type Value = Members<'de>;

            fn expecting(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
                formatter.write_str("an object")
            }

            fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<Self::Value, M::Error> {
                let mut members = Vec::new();
                while let Some(member) = map.next_entry()? {
                    members.push(member);
                }
                Ok(Members(members))
            }
        }
        deserializer.deserialize_map(InOrder)
    }
}
