//! Pins that come from a handover. The agent quotes a rule under `## Standing rules`, which pins the whole message that
//! it comes from.

use memchr::memmem;

use super::pins::Pins;
use super::wording;
use crate::handover::{UserMessage, normalised};
use crate::rotation::base::Step;

/// The most refusals that are spelled out.
const NAMED_REFUSALS: usize = 5;

/// What became of a handover's standing rules that were not pinned.
#[derive(Default)]
pub struct NotPinned {
    /// The rules that quote no message of the user's.
    pub invented: Vec<String>,
    /// One sentence for each rule whose message would break a limit.
    pub refusals: Vec<String>,
}

/// Pins the message that each rule quotes. Of several, both the oldest and the newest are pinned, since one may have set
/// the rule and the other made an exception. All pinned messages together may have `room` characters.
///
/// `messages` is called only for a rule that is new, since reading them takes time.
pub fn adopt_pins(
    pins: &mut Pins,
    rules: Vec<String>,
    messages: impl Fn() -> Vec<UserMessage>,
    room: usize,
    step: &mut Step,
) -> NotPinned {
    let mut not_pinned = NotPinned::default();
    let said = std::cell::LazyCell::new(|| searchable(messages()));
    for rule in rules {
        let quote = normalised(&rule);
        if pins.was_unpinned(&rule, false) || is_pinned(pins, &quote, false) {
            continue;
        }
        let quoted = quoted_messages(&said, &quote);
        if quoted.is_empty() && !is_pinned(pins, &quote, true) {
            not_pinned.invented.push(rule.clone());
        }
        for message in quoted {
            if pins.was_unpinned(message, false) {
                continue;
            }
            match pins.add_message(message, &rule, room) {
                Ok(number) => step.tell_user(wording::adopted(number, message, &rule)),
                Err(refusal) => not_pinned.refusals.push(wording::not_adopted(&rule, &refusal)),
            }
        }
    }
    not_pinned.refusals.truncate(NAMED_REFUSALS);
    not_pinned
}

/// A message of the user's own, as typed and in the form in which quotes are compared.
struct Searchable {
    text: String,
    normalised: String,
}

fn searchable(messages: Vec<UserMessage>) -> Vec<Searchable> {
    let own = messages.into_iter().filter(|message| !message.from_file);
    own.map(|message| Searchable { normalised: normalised(&message.text), text: message.text }).collect()
}

fn is_pinned(pins: &Pins, quote: &str, from_file: bool) -> bool {
    pins.all().iter().any(|pin| pin.from_file == from_file && normalised(&pin.text).contains(quote))
}

/// The oldest message that holds the quote, and the newest if that says something else.
fn quoted_messages<'a>(said: &'a [Searchable], quote: &str) -> Vec<&'a str> {
    if !quote.contains(char::is_alphanumeric) {
        return Vec::new();
    }
    let finder = memmem::Finder::new(quote);
    let mut holding = said.iter().filter(|message| finder.find(message.normalised.as_bytes()).is_some());
    let Some(oldest) = holding.next() else { return Vec::new() };
    let newest = holding.next_back().filter(|newest| newest.normalised != oldest.normalised);
    [oldest].into_iter().chain(newest).map(|message| message.text.as_str()).collect()
}
