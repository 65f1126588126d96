//! What the user and the agent are told about pins.

use super::pins::{MAX_MESSAGE_CHARS, MAX_PIN_CHARS, MAX_PINS, MAX_TOTAL_CHARS, Pin, PinRefusal};
use crate::handover::normalised;
use crate::handover::secrets::redact;
use crate::text::{excerpt, grouped};

pub const STANDING: &str =
    "The pins are standing rules in the user's own words. Follow them, unless the user later says otherwise.";

/// The typed pins of the user's, or those from a file. A pinned message stands among the messages instead.
pub fn typed(pins: &[Pin], from_file: bool) -> String {
    rows(pins, |pin| pin.from_file == from_file && pin.quote.is_none())
}

/// All pins of the user's, or all from a file.
pub fn of(pins: &[Pin], from_file: bool) -> String {
    rows(pins, |pin| pin.from_file == from_file)
}

pub fn numbered(pins: &[Pin]) -> String {
    rows(pins, |_| true)
}

/// A message is named by its start. The quoted part alone could say the opposite of the whole.
fn rows(pins: &[Pin], is_wanted: impl Fn(&Pin) -> bool) -> String {
    let line = |(number, pin): (usize, &Pin)| match (source(pin), &pin.quote) {
        (source, None) => format!("{number}. {source}{}\n", pin.text),
        (source, Some(_)) => {
            format!("{number}. {source}The rules in the message that starts: {}\n", excerpt(&pin.text, 50))
        }
    };
    (1..).zip(pins).filter(|(_, pin)| is_wanted(pin)).map(line).collect()
}

/// The mark that goes before a pin's text.
pub fn source(pin: &Pin) -> &'static str {
    if pin.from_file { "(from a file) " } else { "" }
}

pub fn restated(none_left: bool) -> String {
    if none_left {
        "The user has removed all their pinned rules. Rules that were pinned earlier no longer apply.".into()
    } else {
        format!("Below is the full list of the rules that the user has pinned. {STANDING}")
    }
}

pub fn pinned(number: usize, rule: &str) -> String {
    format!("Pinned as rule {number}. It applies to this session and to every session that takes over from it:\n{rule}")
}

pub fn adopted(number: usize, message: &str, quote: &str) -> String {
    format!("pinned a message of yours (/rotate unpin {number} removes it): {}", within(message, quote))
}

/// The message as one line, with the quoted part between `»` and `«`. Of a long one, only the text around that part.
pub fn within(message: &str, quote: &str) -> String {
    const AROUND: usize = 150;
    let whole = excerpt(message, MAX_MESSAGE_CHARS * 2);
    let quote = excerpt(&normalised(quote), MAX_MESSAGE_CHARS * 2);
    let Some((before, after)) = whole.split_once(&quote) else { return excerpt(message, 4 * AROUND) };
    let before = match before.char_indices().nth_back(AROUND) {
        Some((at, _)) => format!("…{}", &before[at..]),
        None => before.into(),
    };
    let after = match after.char_indices().nth(AROUND) {
        Some((at, _)) => format!("{}…", &after[..at]),
        None => after.into(),
    };
    format!("{before}»{quote}«{after}")
}

pub fn left_behind(count: usize) -> String {
    format!("this session starts without your pins ({count}). To bring them along next time, type /rotate write first.")
}

pub fn refused(refusal: &PinRefusal) -> String {
    format!("Not pinned: {}.", reason(refusal))
}

pub fn not_adopted(rule: &str, refusal: &PinRefusal) -> String {
    format!("\"{}\" could not be pinned in this session: {}.", excerpt(&redact(rule), 60), reason(refusal))
}

pub fn unpinned(rule: &str, left: &[Pin]) -> String {
    format!("Unpinned: {}\n{}", excerpt(rule, 100), remaining(left))
}

pub fn no_such_pin(pins: &[Pin]) -> String {
    format!("Type the number of a pin after /rotate unpin.\n{}", remaining(pins))
}

fn remaining(pins: &[Pin]) -> String {
    if pins.is_empty() { "There are no pins.".into() } else { format!("The pins are:\n{}", numbered(pins).trim_end()) }
}

pub fn reason(refusal: &PinRefusal) -> String {
    match refusal {
        PinRefusal::Empty => "type the rule after /rotate pin".into(),
        PinRefusal::TooLong => format!("a pin can have at most {MAX_PIN_CHARS} characters"),
        PinRefusal::Full => format!(
            "there is room for only {MAX_PINS} pins with {} characters in total, so first remove one with /rotate \
             unpin N",
            grouped(MAX_TOTAL_CHARS as u64)
        ),
        PinRefusal::MessageTooLong => {
            format!("the message that it comes from has more than {} characters", grouped(MAX_MESSAGE_CHARS as u64))
        }
        PinRefusal::MessagesFull(room) => format!(
            "there is room for only {MAX_PINS} pinned messages with {} characters in total",
            grouped(*room as u64)
        ),
        PinRefusal::Secret(kind) => format!("it contains a secret ({kind})"),
    }
}
