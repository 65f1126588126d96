//! What the user and the agent are told about pins.

use crate::handover::secrets::redact;
use crate::rotation::state::pins::{MAX_PIN_CHARS, MAX_PINS, MAX_TOTAL_CHARS, PinRefusal};
use crate::text::{excerpt, grouped};

pub const STANDING: &str =
    "The pins are standing rules in the user's own words. Follow them, unless the user later says otherwise.";

pub fn numbered(pins: &[String]) -> String {
    pins.iter().enumerate().map(|(index, pin)| format!("{}. {pin}\n", index + 1)).collect()
}

pub fn restated(none_left: bool) -> String {
    match none_left {
        true => "The user has removed all their pinned rules. Rules that were pinned earlier no longer apply.".into(),
        false => format!("Below is the full list of the rules that the user has pinned. {STANDING}"),
    }
}

pub fn pinned(number: usize, rule: &str) -> String {
    format!("Pinned as rule {number}. It applies to this session and to every session that takes over from it:\n{rule}")
}

pub fn adopted(number: usize, rule: &str) -> String {
    format!("pinned a rule that you typed (/rotate unpin {number} removes it): {rule}")
}

pub fn refused(refusal: &PinRefusal) -> String {
    format!("Not pinned: {}.", reason(refusal))
}

pub fn not_adopted(rule: &str, refusal: &PinRefusal) -> String {
    format!("\"{}\" could not be pinned in this session: {}.", excerpt(&redact(rule), 60), reason(refusal))
}

pub fn unpinned(rule: &str, left: &[String]) -> String {
    format!("Unpinned: {}\n{}", excerpt(rule, 100), remaining(left))
}

pub fn no_such_pin(pins: &[String]) -> String {
    format!("Type the number of a pin after /rotate unpin.\n{}", remaining(pins))
}

fn remaining(pins: &[String]) -> String {
    if pins.is_empty() { "There are no pins.".into() } else { format!("The pins are:\n{}", numbered(pins).trim_end()) }
}

pub(super) fn reason(refusal: &PinRefusal) -> String {
    match refusal {
        PinRefusal::Empty => "type the rule after /rotate pin".into(),
        PinRefusal::TooLong => format!("a pin can have at most {MAX_PIN_CHARS} characters"),
        PinRefusal::Full => format!(
            "there is room for only {MAX_PINS} pins with {} characters in total, so first remove one with /rotate \
             unpin N",
            grouped(MAX_TOTAL_CHARS as u64)
        ),
        PinRefusal::Secret(kind) => format!("it contains a secret ({kind})"),
    }
}
