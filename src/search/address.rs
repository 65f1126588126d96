//! How an item is named. Only this file knows how addresses are spelled, but for those of the user's messages.

use std::fmt;

use crate::text::{digest, unix_line_ends};

#[derive(Clone, Debug, PartialEq)]
pub enum Address {
    /// `said-DIGEST`, or `said-FIRST-LAST` for a run of the user's messages.
    Said { first: String, last: String },
    /// `item-OFFSET-CHECK`: the line's place in its file, and a digest that tells the file and the item.
    Item { offset: u64, check: String },
    /// `handover-DIGEST` or `lesson-N`, which rotate has stored.
    Stored(String),
    /// `hit-N`: the list of hits from this one on.
    Hit(usize),
}

impl Address {
    /// Reads `ADDRESS` or `ADDRESS+N`, where N characters of the item are passed over.
    pub fn parse(text: &str) -> Option<(Self, usize)> {
        let text = text.trim().to_ascii_lowercase();
        let (name, skipped) = text.split_once('+').unwrap_or((&text, "0"));
        let address = match Vec::from_iter(name.split('-'))[..] {
            ["said", only] => Self::said(only, only),
            ["said", first, last] => Self::said(first, last),
            ["item", offset, check] => {
                Self::Item { offset: u64::from_str_radix(offset, 16).ok()?, check: check.into() }
            }
            ["handover" | "lesson", _] => Self::Stored(name.into()),
            ["hit", number] => Self::Hit(number.parse().ok().filter(|number| (1..1_000_000).contains(number))?),
            _ => return None,
        };
        Some((address, skipped.parse().ok()?))
    }

    fn said(first: &str, last: &str) -> Self {
        Self::Said { first: format!("said-{first}"), last: format!("said-{last}") }
    }

    /// An address never leads to another item, even after the host has rewritten the file.
    pub fn of_item(offset: u64, identity: &str) -> Self {
        Self::Item { offset, check: short_digest(identity) }
    }

    pub fn of_message(address: String) -> Self {
        Self::Said { first: address.clone(), last: address }
    }

    pub fn of_lesson(number: usize) -> Self {
        Self::Stored(format!("lesson-{number}"))
    }

    pub fn of_handover(text: &str) -> Self {
        Self::Stored(format!("handover-{}", short_digest(unix_line_ends(text).trim())))
    }

    pub fn skipping(&self, skipped: usize) -> String {
        if skipped == 0 { self.to_string() } else { format!("{self}+{skipped}") }
    }
}

fn short_digest(text: &str) -> String {
    digest(text.as_bytes())[8..].to_owned()
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Said { first, last } if first == last => formatter.write_str(first),
            Self::Said { first, last } => write!(formatter, "{first}{}", last.trim_start_matches("said")),
            Self::Item { offset, check } => write!(formatter, "item-{offset:x}-{check}"),
            Self::Stored(name) => formatter.write_str(name),
            Self::Hit(number) => write!(formatter, "hit-{number}"),
        }
    }
}
