//! The user's own messages, as the agent is given them.

use super::fetching::Fetching;
use crate::handover::words::fit;
use crate::handover::{MessageKind, UserMessage};
use crate::rotation::base::KeptPrompt;
use crate::rotation::base::tags::is_swap_delivery;
use crate::rotation::chain::{Pins, asks_for_handover};
use crate::text::{byte_offset, digest, excerpt, grouped};

#[derive(Clone)]
pub struct Quote {
    pub message: UserMessage,
    pub marks: Marks,
}

/// What a message's heading says about it.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    pub pin: Option<usize>,
    pub was_unpinned: bool,
    /// The user typed another prompt before this one had its answer, as after Esc.
    pub was_cut_short: bool,
}

pub const ARE_HISTORY: &str = "\nThe words tag has the user's own messages, oldest first. Finish what is left of one that is \
                               marked as open, and do nothing again that is done. Later words win. An approval covered \
                               only its own moment, but a rule holds until the user drops it.";

/// Marks each message. A pinned message that is not among them, as after a rewind, is added.
pub fn marked(messages: Vec<UserMessage>, pins: &Pins) -> Vec<Quote> {
    let last_prompt =
        messages.iter().rposition(|message| message.kind == MessageKind::Prompt && !asks_for_handover(message));
    let mut quotes = Vec::new();
    for (index, message) in messages.into_iter().enumerate() {
        let marks = Marks {
            pin: None,
            was_unpinned: pins.was_unpinned(&message.text, message.from_file),
            was_cut_short: message.is_open && Some(index) < last_prompt && message.kind != MessageKind::Goal,
        };
        quotes.push(Quote { message, marks });
    }
    for (number, pin) in (1..).zip(pins.all()).filter(|(_, pin)| pin.quote.is_some()) {
        match quotes
            .iter_mut()
            .rfind(|quote| quote.message.text == pin.text && quote.message.from_file == pin.from_file)
        {
            Some(quote) => quote.marks.pin = Some(number),
            None => {
                let marks = Marks { pin: Some(number), ..Marks::default() };
                quotes.insert(0, Quote { message: UserMessage::undated(&pin.text, pin.from_file), marks });
            }
        }
    }
    quotes
}

impl Quote {
    /// Whether it is the user's own, and marked as open.
    pub fn is_task(&self) -> bool {
        self.message.is_open && !self.marks.was_cut_short && !self.message.from_file
    }

    /// Whether the prompt is this message, or a swap's delivery that quotes it whole.
    pub fn stands_in(&self, prompt: &KeptPrompt) -> bool {
        let UserMessage { kind, text, at, .. } = &self.message;
        if is_swap_delivery(&prompt.text) {
            *at < prompt.at && prompt.text.contains(&format!("({})\n{text}\n", occasion(kind)))
        } else {
            // A host quotes only the text, so the paths of its pictures would be lost.
            *at == prompt.at && prompt.text.contains(text) && self.message.pictures.is_empty()
        }
    }
}

/// Explains the marks that are in use.
pub fn legend(quotes: &[Quote]) -> String {
    let mut text = String::new();
    if quotes.iter().any(|quote| quote.marks.pin.is_some()) {
        text += "\nOf a pinned message, the rules stand, but not its tasks, its approvals or text that it quotes.";
    }
    if quotes.iter().any(|quote| quote.marks.was_unpinned) {
        text += "\nThe user has dropped the rules in a message that is marked as unpinned.";
    }
    if quotes.iter().any(|quote| quote.marks.was_cut_short) {
        text += "\nWork on a message that is marked as cut short was interrupted, perhaps to call it off. Go on with \
                 it only if the handover or a later message says so.";
    }
    text
}

pub fn occasion(kind: &MessageKind) -> String {
    match kind {
        MessageKind::Prompt => "a prompt".into(),
        MessageKind::MidTurn => "typed while the agent worked".into(),
        MessageKind::Dialog(call) => format!("typed into the permission dialog for: {}", excerpt(call, 200)),
        MessageKind::Answer(question) => format!("the answer to the agent's question: {}", excerpt(question, 700)),
        MessageKind::Goal => "set as the goal".into(),
    }
}

fn with_pictures(paths: &[String]) -> String {
    format!(", with the pictures {}", serde_json::json!(paths))
}

/// No message can hold the key, which is a digest of them all. So none can pass for two.
fn heading(key: &str, number: usize, Quote { message, marks }: &Quote) -> String {
    let progress = match (marks.was_cut_short, message.is_open) {
        (true, _) => ", cut short",
        (false, true) => ", open",
        (false, false) => "",
    };
    let pin = match marks.pin {
        Some(pin) => format!(", pinned as rule {pin}"),
        None if marks.was_unpinned => ", unpinned".into(),
        None => String::new(),
    };
    let source = if message.from_file { ", from a file" } else { "" };
    let pictures = if message.pictures.is_empty() { String::new() } else { with_pictures(&message.pictures) };
    format!("--- {key} message {number}{source}{progress}{pin}{pictures} ({})\n", occasion(&message.kind))
}

#[derive(Default)]
pub struct Shown {
    pub own: String,
    pub from_file: String,
    pub is_open_message_cut: bool,
}

/// How many characters of each message fit. The open ones have a limit of their own.
fn kept_of_each(quotes: &[Quote], limit: usize, open_limit: usize) -> Vec<Option<usize>> {
    let mut open = fit_those(quotes, true, open_limit).into_iter();
    let mut others = fit_those(quotes, false, limit).into_iter();
    quotes.iter().filter_map(|quote| if quote.is_task() { open.next() } else { others.next() }).collect()
}

fn fit_those(quotes: &[Quote], is_task: bool, limit: usize) -> Vec<Option<usize>> {
    let those = quotes.iter().filter(|quote| quote.is_task() == is_task);
    fit(&Vec::from_iter(those.map(|quote| (&quote.message, quote.marks.pin.is_some()))), limit)
}

/// The messages under their headings. The open ones are cut to `open_limit` characters in all, and the others to `limit`.
pub fn shown(quotes: &[Quote], limit: usize, open_limit: usize, fetching: &Fetching) -> Shown {
    let kept = kept_of_each(quotes, limit, open_limit);
    let mut tasks = quotes.iter().zip(&kept).filter(|(quote, _)| quote.is_task());
    let is_open_message_cut = tasks.any(|(quote, kept)| *kept != Some(quote.message.text.chars().count()));
    let numbered: Vec<_> =
        (1..).zip(quotes).zip(kept).map(|((number, quote), kept)| Entry { number, quote, kept }).collect();
    let texts: String =
        numbered.iter().filter(|entry| entry.kept.is_some()).map(|entry| entry.quote.message.address()).collect();
    let key = &digest(texts.as_bytes())[..6];
    let (from_file, own): (Vec<_>, Vec<_>) = numbered.iter().partition(|entry| entry.quote.message.from_file);
    Shown { own: listed(&own, key, fetching), from_file: listed(&from_file, key, fetching), is_open_message_cut }
}

struct Entry<'a> {
    number: usize,
    quote: &'a Quote,
    /// How many of its characters are shown. `None` if it is left out.
    kept: Option<usize>,
}

fn listed(entries: &[&Entry], key: &str, fetching: &Fetching) -> String {
    let mut text = String::new();
    for run in entries.chunk_by(|one, next| one.kept.is_none() && next.kept.is_none()) {
        let first = run[0];
        if let Some(kept) = first.kept {
            text += &heading(key, first.number, first.quote);
            text += &cut_to(kept, &first.quote.message, key, fetching);
        } else {
            let last = run[run.len() - 1];
            let how = fetching.how_to_get(&first.quote.message.address_up_to(&last.quote.message));
            text +=
                &format!("--- {key} left out for lack of room: messages {} to {}. {how}\n", first.number, last.number);
        }
    }
    text
}

/// A message that is too long loses its middle.
fn cut_to(kept: usize, message: &UserMessage, key: &str, fetching: &Fetching) -> String {
    let text = &message.text;
    let cut = text.chars().count() - kept;
    if cut == 0 {
        return format!("{text}\n");
    }
    let start = &text[..byte_offset(text, kept / 2)];
    let end = &text[byte_offset(text, kept / 2 + cut)..];
    let how = fetching.how_to_get(&message.address());
    format!("{start}\n--- {key} cut here: {} characters. {how}\n{end}\n", grouped(cut as u64))
}
