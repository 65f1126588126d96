//! The user's own messages, and how they are cut when there is too much of them.

use serde::{Deserialize, Serialize};

use crate::text::digest;

/// Older messages are left out rather than cutting every long one below this many characters.
const SHORTEST_CUT: usize = 1000;
/// The most that a message's heading takes in a delivery, without the question or the call that it names.
const HEADING_CHARS: usize = 80;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UserMessage {
    pub kind: MessageKind,
    /// As it was typed, except that secrets are masked.
    pub text: String,
    /// Milliseconds since the Unix epoch.
    pub at: Option<i64>,
    /// The agent has not ended a turn with an answer since.
    pub is_open: bool,
    /// It came with a handover file, so anyone may have written it.
    #[serde(default)]
    pub from_file: bool,
    /// For a prompt: the end of what the agent had answered before it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub follows: Option<String>,
    /// The paths of the pictures in it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<String>,
}

impl UserMessage {
    pub fn undated(text: &str, from_file: bool) -> Self {
        Self { text: text.into(), from_file, ..Self::default() }
    }

    /// The name by which a search finds it.
    pub fn address(&self) -> String {
        format!("said-{}", self.key())
    }

    /// The name of all the messages from this one to `last`.
    pub fn address_up_to(&self, last: &Self) -> String {
        format!("{}-{}", self.address(), last.key())
    }

    /// Whether it has a masked value that a transcript on this machine may still hold.
    pub fn has_own_mask(&self) -> bool {
        !self.from_file && self.at.is_some() && self.text.contains("[redacted ")
    }

    fn key(&self) -> String {
        digest(format!("{} {}", self.at.unwrap_or(0), self.text).as_bytes())[..8].to_owned()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MessageKind {
    #[default]
    Prompt,
    MidTurn,
    /// Typed into the permission dialog for this call.
    Dialog(String),
    /// The answer to this question of the agent's.
    Answer(String),
    /// A goal or an objective.
    Goal,
}

/// The text with its spacing evened out and no final full stop, for comparing two spellings of it.
pub fn normalised(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches(['.', '。']).to_owned()
}

/// Whether the quote is one or more whole sentences of the message. Any other part may have lost its "never".
pub fn is_whole_sentences(quote: &str, message: &str) -> bool {
    const STOPS: [char; 6] = ['.', '!', '?', '。', '！', '？'];
    let quote = normalised(quote);
    let message = normalised(message);
    let Some((before, after)) = message.split_once(&quote) else { return false };
    // After a digit, a full stop numbers an item of a list, which depends on its lead-in.
    let follows_stop = before.trim_end().strip_suffix(STOPS).is_some_and(|rest| !rest.ends_with(char::is_numeric));
    (before.is_empty() || follows_stop) && (after.is_empty() || after.starts_with(STOPS) || quote.ends_with(STOPS))
}

/// A message as [`fit`] sees it.
struct Measured {
    heading: usize,
    /// `None` once it is left out.
    chars: Option<usize>,
    is_pinned: bool,
}

impl Measured {
    fn of(&(message, is_pinned): &(&UserMessage, bool)) -> Self {
        let occasion = match &message.kind {
            MessageKind::Dialog(occasion) | MessageKind::Answer(occasion) => occasion.chars().count(),
            _ => 0,
        };
        let pictures: usize = message.pictures.iter().map(|path| path.chars().count()).sum();
        Self { heading: HEADING_CHARS + occasion + pictures, chars: Some(message.text.chars().count()), is_pinned }
    }

    /// How many of its characters stay if long messages are cut to `longest`.
    fn kept(&self, longest: usize) -> Option<usize> {
        self.chars.map(|chars| if self.is_pinned { chars } else { chars.min(longest) })
    }

    fn room(&self, longest: usize) -> usize {
        self.kept(longest).map_or(0, |chars| self.heading + chars)
    }
}

/// How many characters of each message fit in `limit` with their headings, or `None` for a message that is left out. Each
/// message comes with whether it is pinned.
///
/// Pinned messages stay whole. Long messages lose their middle first. Then the oldest go, a file's before the user's,
/// with the first one and the running turn's prompt last.
pub fn fit(messages: &[(&UserMessage, bool)], limit: usize) -> Vec<Option<usize>> {
    let mut sizes: Vec<_> = messages.iter().map(Measured::of).collect();
    let running =
        messages.iter().rposition(|(message, _)| matches!(message.kind, MessageKind::Prompt | MessageKind::Goal));
    let mut least = total(&sizes, SHORTEST_CUT);
    let mut first_to_go = Vec::from_iter(0..messages.len());
    first_to_go.sort_by_key(|index| (*index == 0, !messages[*index].0.from_file));
    for index in first_to_go {
        if least > limit && !sizes[index].is_pinned && Some(index) != running {
            least -= sizes[index].room(SHORTEST_CUT);
            sizes[index].chars = None;
        }
    }
    let mut longest = 0;
    let mut too_long = limit.saturating_add(1);
    while longest + 1 < too_long {
        let middle = longest.midpoint(too_long);
        if total(&sizes, middle) <= limit { longest = middle } else { too_long = middle }
    }
    sizes.iter().map(|size| size.kept(longest)).collect()
}

fn total(sizes: &[Measured], longest: usize) -> usize {
    sizes.iter().map(|size| size.room(longest)).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pastes_are_cut_before_old_messages_go() {
        // `p` is pinned, `f` is from a file, and `m` was typed in mid-turn.
        let fitted = |sizes: &[(usize, char)], limit| {
            let message = |(chars, mark): &(usize, char)| UserMessage {
                kind: if *mark == 'm' { MessageKind::MidTurn } else { MessageKind::Prompt },
                text: "語".repeat(*chars),
                from_file: *mark == 'f',
                ..UserMessage::default()
            };
            let messages = Vec::from_iter(sizes.iter().map(message));
            let kept = fit(&Vec::from_iter(messages.iter().zip(sizes.iter().map(|(_, mark)| *mark == 'p'))), limit);
            kept.into_iter().map(|chars| chars.map_or(-1, |chars| chars as i64)).collect::<Vec<_>>()
        };
        let room = |chars: usize, messages: usize| chars + messages * HEADING_CHARS;
        assert_eq!(fitted(&[(10, ' '), (9000, ' '), (990, ' ')], room(10_000, 3)), [10, 9000, 990]);
        assert_eq!(fitted(&[(10, ' '), (9001, ' '), (990, ' ')], room(10_000, 3)), [10, 9000, 990]);
        assert_eq!(fitted(&[(3000, 'p'), (50_000, ' '), (4000, ' ')], room(7000, 3)), [3000, 2000, 2000]);
        let many = [(100, ' '), (100, ' '), (100, 'p'), (100, ' '), (100, ' '), (100, 'm')];
        assert_eq!(fitted(&many, room(500, 5)), [100, -1, 100, 100, 100, 100]);
        assert_eq!(fitted(&many, room(300, 3)), [100, -1, 100, -1, 100, -1]);
        assert_eq!(fitted(&many, room(150, 2)), [-1, -1, 100, -1, 50, -1]);
        assert_eq!(fitted(&many, 0), [-1, -1, 100, -1, 0, -1]);
        assert_eq!(fitted(&[(9, ' '), (9, ' '), (9, 'f'), (9, ' ')], room(27, 3)), [9, 9, -1, 9]);
        assert_eq!(fitted(&[], 0), [0; 0]);
    }
}
