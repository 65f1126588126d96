//! The setting `instructions`: the user's own text, and the names of further sections.

use serde_json::{Value, json};

use super::kinds::{Kind, quoted};
use crate::handover::Section;
use crate::text::{grouped, unix_line_ends};

/// A request for a handover has to fit in one hook's output, with the pins or the list of handovers beside it.
const MAX_TEXT_CHARS: usize = 2000;
/// These keep a project's names too short to hold orders.
const MAX_SECTIONS: usize = 6;
const MAX_NAME_WORDS: usize = 4;
const MAX_NAME_CHARS: usize = 40;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Instructions {
    pub text: String,
    pub sections: Vec<String>,
}

/// Sections are given as a list, or as a text in which every line is a `## Heading`.
pub struct TextOrSections;

impl Kind<Instructions> for TextOrSections {
    fn parse(&self, text: &str) -> Result<Instructions, String> {
        let text = unix_line_ends(text.trim());
        let headings = || {
            let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
            lines.map(|line| line.strip_prefix("## ").map(str::to_owned)).collect::<Option<Vec<_>>>()
        };
        let names = match serde_json::from_str(&text) {
            Ok(Value::String(_)) | Err(_) => headings(),
            Ok(other) => Some(
                serde_json::from_value(other)
                    .map_err(|_| format!("{} is neither a text nor a list of names", quoted(&text)))?,
            ),
        };
        match names {
            Some(names) if names.len() > MAX_SECTIONS => Err(format!("it names more than {MAX_SECTIONS} sections")),
            Some(names) => {
                let sections = names.iter().map(|name| section_name(name)).collect::<Result<_, _>>()?;
                Ok(Instructions { text: String::new(), sections })
            }
            None if text.chars().count() > MAX_TEXT_CHARS => {
                Err(format!("it has more than {} characters", grouped(MAX_TEXT_CHARS as u64)))
            }
            None => Ok(Instructions { text, sections: Vec::new() }),
        }
    }

    fn to_json(&self, Instructions { text, sections }: &Instructions) -> Value {
        if text.is_empty() && !sections.is_empty() {
            return json!(sections);
        }
        json!(sections.iter().fold(text.clone(), |text, name| format!("{text}\n## {name}")))
    }

    /// Sections add up, so a project's names take nothing away from the user's instructions.
    fn apply(&self, value: Instructions, earlier: &mut Instructions) {
        if !value.text.is_empty() {
            earlier.text = value.text;
        }
        for name in value.sections {
            if !earlier.sections.iter().any(|other| other.eq_ignore_ascii_case(&name)) {
                earlier.sections.push(name);
            }
        }
    }

    #[cfg(test)]
    fn schema(&self) -> Value {
        json!({
            "type": ["string", "array"],
            "maxLength": MAX_TEXT_CHARS,
            "maxItems": MAX_SECTIONS,
            "items": { "type": "string", "maxLength": MAX_NAME_CHARS },
        })
    }
}

fn section_name(name: &str) -> Result<String, String> {
    let name = name.trim_start_matches('#').trim();
    let is_plain = name.starts_with(char::is_alphanumeric)
        && name.chars().all(|c| c.is_alphanumeric() || " -&'".contains(c))
        && name.split([' ', '-']).count() <= MAX_NAME_WORDS
        && name.chars().count() <= MAX_NAME_CHARS;
    if !is_plain {
        return Err(format!(
            "{} is not a section's name, which has up to {MAX_NAME_WORDS} plain words and {MAX_NAME_CHARS} characters",
            quoted(name)
        ));
    }
    if Section::named(name).is_some() || name.eq_ignore_ascii_case("Standing rules") {
        return Err(format!("a handover already has the section {}", quoted(name)));
    }
    Ok(name.to_owned())
}
