//! A delivery as the file that `rotate export` prints.

use super::contents::Delivery;
use super::quotes::Quote;
use crate::handover::secrets::Masks;
use crate::handover::words::is_whole_sentences;
use crate::handover::{Claims, Export, ExportedMessage, normalised, without_users_words};
use crate::rotation::chain::{Gap, MAX_PIN_CHARS, Pins};

/// The file's contents, with secrets masked. A delivery with no room for words gives only the rules of pinned
/// messages, as pins.
pub fn file(delivery: &Delivery, max_chars: usize) -> Option<Export> {
    let note = delivery.note.as_ref()?;
    let content = note.handover.content();
    let pins = &delivery.pins;
    let rules = Claims::of(&content.text).standing_rules();
    let folder = Vec::from_iter(note.subfolder.iter().map(|name| name.to_string_lossy())).join("/");
    let mut export = Export {
        handover: content.text.clone(),
        branch: content.head.as_ref().and_then(|head| head.branch.clone()),
        commit: content.head.as_ref().and_then(|head| head.commit.clone()),
        folder: (!folder.is_empty()).then_some(folder),
        lessons: delivery.background.earlier_lessons(),
        pins: pins.all().iter().filter(|pin| pin.quote.is_none()).map(|pin| pin.text.clone()).collect(),
        unpinned_rules: rules.iter().filter(|rule| pins.was_unpinned_anywhere(rule)).cloned().collect(),
        messages: delivery.quotes.iter().map(exported).collect(),
    };
    if delivery.words_limit == 0 {
        export.handover = without_users_words(&export.handover);
        export.messages.clear();
        for rule in rules_of_messages(pins, &rules).whole {
            if export.pins.iter().all(|known| normalised(known) != normalised(&rule)) {
                export.pins.push(rule);
            }
        }
    }
    export.mask(&Masks::of(export.pins.iter().chain([&content.text])), max_chars);
    Some(export)
}

/// What the user should know of the file before they share it.
pub fn warnings(delivery: &Delivery) -> Vec<String> {
    let mut warnings = Vec::new();
    let Some(note) = &delivery.note else { return warnings };
    let mut text = note.handover.content().text.clone();
    if delivery.words_limit == 0 {
        for number in rules_of_messages(&delivery.pins, &Claims::of(&text).standing_rules()).partial_in {
            warnings.push(format!(
                "a rule of pin {number} is left out of the pins, because it cannot stand without the rest of your \
                 message. To send it, type it with /rotate pin."
            ));
        }
        text = without_users_words(&text);
    }
    for (line, kind) in Claims::of(&text).likely_secrets() {
        warnings.push(format!("a likely secret in line {line} is masked ({kind})."));
    }
    if delivery.words_limit > 0 && delivery.gap != Gap::None {
        warnings.push("your messages from earlier contexts may be missing, because their file is lost.".into());
    }
    warnings
}

fn exported(Quote { message, marks }: &Quote) -> ExportedMessage {
    let mut message = message.clone();
    message.is_open &= !marks.was_cut_short;
    ExportedMessage { message, is_pinned: marks.pin.is_some(), was_unpinned: marks.was_unpinned }
}

/// The rules that were quoted from pinned messages.
#[derive(Default)]
struct QuotedRules {
    whole: Vec<String>,
    /// The numbers of the pins with a rule that cannot stand without the rest of its message.
    partial_in: Vec<usize>,
}

fn rules_of_messages(pins: &Pins, listed: &[String]) -> QuotedRules {
    let mut found = QuotedRules::default();
    for (number, pin) in (1..).zip(pins.all()) {
        let Some(quote) = &pin.quote else { continue };
        let message = normalised(&pin.text);
        let mut rules = vec![quote];
        rules.extend(listed.iter().filter(|rule| message.contains(&normalised(rule))));
        for rule in rules.into_iter().filter(|rule| !pins.was_unpinned_anywhere(rule)) {
            if rule.chars().count() <= MAX_PIN_CHARS && is_whole_sentences(rule, &message) {
                found.whole.push(rule.clone());
            } else if !found.partial_in.contains(&number) {
                found.partial_in.push(number);
            }
        }
    }
    found
}
