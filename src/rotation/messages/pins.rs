//! What is said about pins.

use crate::handover::secrets::redact;
use crate::rotation::state::pins::{MAX_PIN_CHARS, MAX_PINS, MAX_TOTAL_CHARS, PinRefusal};
use crate::text::{excerpt, grouped};

pub const STANDING: &str =
    "The pins are standing rules in the user's own words. Follow them; the user's later words overrule them.";

pub fn numbered(pins: &[String]) -> String {
    pins.iter().enumerate().map(|(index, pin)| format!("{}. {pin}\n", index + 1)).collect()
}

pub fn restated(none_left: bool) -> String {
    match none_left {
        true => "The user has no pins now; any earlier ones no longer hold.".into(),
        false => format!("These are all the pins now. {STANDING}"),
    }
}

pub fn pinned(number: usize, rule: &str) -> String {
    format!("Pinned as {number}, for this session and all that take over from it:\n{rule}")
}

pub fn adopted(number: usize, rule: &str) -> String {
    format!("pinned from your words; /rotate unpin {number} undoes it: {rule}")
}

pub fn refused(refusal: &PinRefusal) -> String {
    format!("Not pinned: {}.", reason(refusal))
}

pub fn not_adopted(rule: &str, refusal: &PinRefusal) -> String {
    format!("\"{}\" is not pinned here: {}.", excerpt(&redact(rule), 60), reason(refusal))
}

pub fn unpinned(rule: &str, left: &[String]) -> String {
    format!("Unpinned: {}\n{}", excerpt(rule, 100), remaining(left))
}

pub fn no_such_pin(pins: &[String]) -> String {
    format!("/rotate unpin takes a pin's number.\n{}", remaining(pins))
}

fn remaining(pins: &[String]) -> String {
    if pins.is_empty() { "There are no pins.".into() } else { format!("The pins are:\n{}", numbered(pins).trim_end()) }
}

fn reason(refusal: &PinRefusal) -> String {
    match refusal {
        PinRefusal::Empty => "type the rule after /rotate pin".into(),
        PinRefusal::TooLong => format!("a pin has at most {MAX_PIN_CHARS} characters"),
        PinRefusal::Full => format!(
            "the limit is {MAX_PINS} pins and {} characters in all; /rotate unpin N makes room",
            grouped(MAX_TOTAL_CHARS as u64)
        ),
        PinRefusal::Secret(kind) => format!("it holds a secret ({kind})"),
    }
}
