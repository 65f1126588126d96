//! Finds and masks keys, tokens and passwords.
//!
//! A secret is *sure* if its form alone gives it away, and *likely* if only its place does, as in `API_KEY=…`. Each
//! finder reads the text once, from left to right. None uses a regex, since compiling a hundred of them would take a
//! hook longer than all its other work.

mod common;
mod labelled;
mod names;
mod private_key;
mod randomness;
mod suspects;
#[cfg(test)]
mod tests;
mod url;
mod vendors;

use crate::paths;
use crate::text::{byte_offset, grouped};

use std::path::Path;

use common::{Grade, Secret};

/// The secrets of both grades, in order and without overlaps.
pub fn find(text: &str) -> Vec<Secret> {
    graded(text).into_iter().map(|(secret, _)| secret).collect()
}

/// The private keys, and the keys in a vendor's form. Only these may refuse anything.
pub fn sure(text: &str) -> Vec<Secret> {
    of_grade(text, Grade::Sure)
}

/// The values that stand where a secret would, and look like one.
pub fn likely(text: &str) -> Vec<Secret> {
    of_grade(text, Grade::Likely)
}

fn of_grade(text: &str, wanted: Grade) -> Vec<Secret> {
    graded(text).into_iter().filter(|(_, grade)| *grade == wanted).map(|(secret, _)| secret).collect()
}

fn graded(text: &str) -> Vec<(Secret, Grade)> {
    let bytes = text.as_bytes();
    let mut found = vendors::find(bytes);
    found.extend(private_key::find(bytes).into_iter().map(|secret| (secret, Grade::Sure)));
    found.extend(url::find(bytes).into_iter().chain(labelled::find(bytes)).map(|secret| (secret, Grade::Likely)));

    found.sort_by_key(|((range, _), _)| range.start);
    found.dedup_by(|((next, next_kind), next_grade), ((range, kind), grade)| {
        let overlaps = next.start < range.end;
        if overlaps {
            range.end = range.end.max(next.end);
            if next_grade > grade {
                *kind = next_kind;
                *grade = *next_grade;
            }
        }
        overlaps
    });
    found
}

/// The text with each secret of either grade replaced by the name of its kind. Line breaks are kept, so line numbers
/// stay the same.
pub fn redact(text: &str) -> String {
    let mut redacted = mask_once(text);
    if redacted == text {
        return redacted;
    }
    // A mask shortens the text, which can bring a line of data within reach of a key's opening line.
    while !sure(&redacted).is_empty() {
        redacted = mask_once(&redacted);
    }
    redacted
}

fn mask_once(text: &str) -> String {
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for ((range, kind), _) in graded(text) {
        redacted.extend([&text[copied..range.start], "[redacted ", kind, "]"]);
        redacted.extend(text[range.clone()].matches('\n'));
        copied = range.end;
    }
    redacted + &text[copied..]
}

/// The secrets that were found in some texts. It masks them in any text, even where no name gives them away.
pub struct Masks(Vec<(String, &'static str)>);

impl Masks {
    pub fn of<'a>(texts: impl IntoIterator<Item = &'a String>) -> Self {
        let mut values = Vec::new();
        for text in texts {
            values.extend(find(text).into_iter().map(|(range, kind)| (text[range].to_owned(), kind)));
        }
        Self::of_values(values)
    }

    /// Also masks the values that are only suspect. It is for text that is worth less than any secret.
    pub fn strict(texts: &[&String]) -> Self {
        let mut values = Self::of(texts.iter().copied()).0;
        values
            .extend(texts.iter().flat_map(|text| suspects::find(text)).map(|value| (value.into(), "assigned secret")));
        values.sort();
        values.dedup();
        Self::of_values(values)
    }

    fn of_values(mut values: Vec<(String, &'static str)>) -> Self {
        // A password such as `postgres` is also an ordinary word, which has to stay elsewhere.
        values.retain(|(value, _)| {
            let may_be_a_word = value.bytes().all(|byte| byte.is_ascii_lowercase());
            value.len() >= if may_be_a_word { 16 } else { 6 }
        });
        // One secret may be the start of another.
        values.sort_by_key(|(value, _)| std::cmp::Reverse(value.len()));
        Self(values)
    }

    pub fn values(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|(value, _)| value.as_str())
    }

    pub fn apply(&self, text: &str) -> String {
        let mut masked = redact(text);
        for (value, kind) in &self.0 {
            if masked.contains(value) {
                masked = masked.replace(value, &format!("[redacted {kind}]"));
            }
        }
        masked
    }

    /// Like [`Self::apply`]. If that would take the text over `max_chars`, it uses masks no longer than their secrets.
    pub fn apply_within(&self, text: &str, max_chars: usize) -> String {
        let masked = self.apply(text);
        if masked.chars().count() <= max_chars {
            return masked;
        }
        let mut masked = text.to_owned();
        for (range, _) in find(text).into_iter().rev() {
            masked.replace_range(range.clone(), &short_mask(&text[range]));
        }
        for (value, _) in &self.0 {
            masked = masked.replace(value, &short_mask(value));
        }
        masked
    }
}

fn short_mask(secret: &str) -> String {
    match secret.chars().count() {
        8.. => "[secret]".into(),
        chars => "*".repeat(chars),
    }
}

pub fn is_random_word(word: &str) -> bool {
    let mut runs = word.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    runs.any(|run| run.len() >= 8 && randomness::looks_random(run))
}

/// A plan's path, with each random-looking word in its name replaced by `*`. A host builds that name from the start of
/// a prompt, which may hold a secret.
pub fn plan_path(path: &Path) -> String {
    let name = paths::file_name(path);
    let words: Vec<_> = name.split('-').map(|word| if is_random_word(word) { "*" } else { word }).collect();
    clip(&path.with_file_name(words.join("-")).to_string_lossy(), 300)
}

/// The start of a text, redacted, with a note if the rest was cut. A secret that crosses the cut is still found.
pub fn clip(text: &str, max_chars: usize) -> String {
    let examined = byte_offset(text, max_chars + 2000);
    let redacted = redact(&text[..examined]);
    let kept = byte_offset(&redacted, max_chars);
    match redacted[kept..].chars().count() + text[examined..].chars().count() {
        0 => redacted,
        left_out => format!("{} [cut: {} more characters]", &redacted[..kept], grouped(left_out as u64)),
    }
}
