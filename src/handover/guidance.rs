//! The texts that the agent was told to work by: skills, slash commands and the approved plan.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::secrets::{plan_path, redact};
use crate::text::{byte_offset, unix_line_ends};

/// The most characters of one text that are kept.
pub const MAX_CHARS: usize = 20_000;

/// A skill or a slash command that was typed or loaded, or a plan that the user approved. All of it is masked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Guidance {
    pub subject: Subject,
    pub path: Option<String>,
    /// `None` if it is the text that this subject had before.
    pub text: Option<Excerpt>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Subject {
    Skill(String),
    Plan,
}

/// The start of a text.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Excerpt {
    pub start: String,
    /// The number of characters after it.
    pub left_out: usize,
}

impl Guidance {
    pub fn skill(name: &str, path: Option<&Path>, text: Option<&str>) -> Self {
        Self {
            subject: Subject::Skill(redact(name)),
            path: path.map(|path| redact(&path.to_string_lossy())),
            text: text.map(Excerpt::masked),
        }
    }

    pub fn plan(path: Option<&Path>, text: &str) -> Self {
        Self { subject: Subject::Plan, path: path.map(plan_path), text: Some(Excerpt::masked(text)) }
    }
}

impl Excerpt {
    pub fn masked(text: &str) -> Self {
        Self { start: redact(unix_line_ends(text).trim()), left_out: 0 }.within(MAX_CHARS)
    }

    pub fn within(&self, max_chars: usize) -> Self {
        let (start, rest) = self.start.split_at(byte_offset(&self.start, max_chars));
        Self { start: start.to_owned(), left_out: self.left_out + rest.chars().count() }
    }
}
