//! The user's own messages, and how they are cut when there is too much of them.

use std::collections::HashSet;

/// Older messages are left out rather than cutting every long one below this many characters.
const SHORTEST_CUT: usize = 1000;
/// About the length of a message's heading in a delivery.
const HEADING_CHARS: usize = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserMessage {
    pub kind: MessageKind,
    /// As it was typed, except that secrets are masked.
    pub text: String,
    /// Milliseconds since the Unix epoch.
    pub at: Option<i64>,
    /// The agent has not ended a turn with an answer since.
    pub is_open: bool,
    /// It came with a handover file, so anyone may have written it.
    pub from_file: bool,
    /// For a prompt: the end of what the agent had answered before it.
    pub follows: Option<String>,
    /// The paths of the pictures in it.
    pub pictures: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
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

/// Both lists in order. A message that is in both, as after a fork, stands once. So does a goal that rotate has set
/// again in a new session.
pub fn joined(mut earlier: Vec<UserMessage>, mut later: Vec<UserMessage>) -> Vec<UserMessage> {
    let mut known = HashSet::new();
    for message in &earlier {
        // A message from a host's index has no time, and is known by its text alone.
        known.extend([message.at, None].map(|at| (at, &message.text, message.from_file)));
    }
    let goal = earlier.iter().rfind(|message| message.kind == MessageKind::Goal && !message.from_file);
    if later.first().zip(goal).is_some_and(|(first, goal)| first.kind == goal.kind && first.text == goal.text) {
        later.remove(0);
    }
    later.retain(|message| !known.contains(&(message.at, &message.text, message.from_file)));
    earlier.append(&mut later);
    earlier
}

/// A file may hold thousands of short messages, so for those the headings count toward the limit too.
fn counted_heading(message: &UserMessage) -> usize {
    match &message.kind {
        _ if !message.from_file => 0,
        MessageKind::Dialog(occasion) | MessageKind::Answer(occasion) => HEADING_CHARS + occasion.chars().count(),
        _ => HEADING_CHARS,
    }
}

/// How many characters of each message fit in `limit`, or `None` for a message that is left out.
///
/// Pinned messages stay whole. Long messages lose their middle first. Then the oldest go, a file's before the user's,
/// with the first one and the running turn's prompt last.
pub fn fit(messages: &[UserMessage], is_pinned: &[bool], limit: usize) -> Vec<Option<usize>> {
    let mut kept: Vec<_> = messages.iter().map(|message| Some(message.text.chars().count())).collect();
    let headings: Vec<_> = messages.iter().map(counted_heading).collect();
    let total = |kept: &[Option<usize>], longest: usize| -> usize {
        let size = |(index, chars): (usize, &Option<usize>)| {
            chars.map(|chars| headings[index] + if is_pinned[index] { chars } else { chars.min(longest) })
        };
        kept.iter().enumerate().filter_map(size).sum()
    };
    let running = messages.iter().rposition(|message| matches!(message.kind, MessageKind::Prompt | MessageKind::Goal));
    let mut least = total(&kept, SHORTEST_CUT);
    let mut first_to_go = Vec::from_iter(1..messages.len());
    first_to_go.sort_by_key(|index| !messages[*index].from_file);
    for index in first_to_go.into_iter().chain(0..messages.len().min(1)) {
        if least > limit && !is_pinned[index] && Some(index) != running {
            least -= kept[index].take().map_or(0, |chars| headings[index] + chars.min(SHORTEST_CUT));
        }
    }
    let (mut longest, mut too_long) = (0, limit + 1);
    while longest + 1 < too_long {
        let middle = longest.midpoint(too_long);
        if total(&kept, middle) <= limit { longest = middle } else { too_long = middle }
    }
    let cut = |(chars, is_pinned): (Option<usize>, &bool)| {
        if *is_pinned { chars } else { chars.map(|chars| chars.min(longest)) }
    };
    kept.into_iter().zip(is_pinned).map(cut).collect()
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
            let is_pinned: Vec<_> = sizes.iter().map(|(_, mark)| *mark == 'p').collect();
            let kept = fit(&Vec::from_iter(sizes.iter().map(message)), &is_pinned, limit);
            kept.into_iter().map(|chars| chars.map_or(-1, |chars| chars as i64)).collect::<Vec<_>>()
        };
        assert_eq!(fitted(&[(10, ' '), (9000, ' '), (990, ' ')], 10_000), [10, 9000, 990]);
        assert_eq!(fitted(&[(10, ' '), (9001, ' '), (990, ' ')], 10_000), [10, 9000, 990]);
        assert_eq!(fitted(&[(3000, 'p'), (50_000, ' '), (4000, ' ')], 7000), [3000, 2000, 2000]);
        let many = [(100, ' '), (100, ' '), (100, 'p'), (100, ' '), (100, ' '), (100, 'm')];
        assert_eq!(fitted(&many, 500), [100, -1, 100, 100, 100, 100]);
        assert_eq!(fitted(&many, 300), [100, -1, 100, -1, 100, -1]);
        assert_eq!(fitted(&many, 150), [-1, -1, 100, -1, 50, -1]);
        assert_eq!(fitted(&many, 0), [-1, -1, 100, -1, 0, -1]);
        assert_eq!(fitted(&[(9, ' '), (9, ' '), (9, 'f'), (9, ' ')], 27 + HEADING_CHARS), [9, 9, -1, 9]);
        assert_eq!(fitted(&[], 0), [0; 0]);
    }
}
