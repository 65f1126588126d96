//! Turns a delivery into the text that the agent gets. It asks for no fact.

use super::carried::{self, Carried};
use super::contents::{DeliveredNote, Delivery, Occasion};
use super::parts::{self, PARTS};
use super::{export, preface, quotes};
use crate::rotation::base::tags::{APPENDIX, HANDOVER, IMPORTED, PINS, WORDS};
use crate::rotation::chain::{Pins, wording as pins};

/// The UTF-16 units for the preface and the carried items together, where a host limits a hook's output. With the
/// sentences around them, that stays under the 8,000 for which `parts.rs` has room.
const PREFACE_ROOM: usize = 5500;

/// The messages that carry the delivery, each of at most `cap` UTF-16 units. There are none if it holds nothing.
pub fn render(delivery: &Delivery, occasion: Occasion, cap: Option<usize>) -> Vec<String> {
    let mut carried_text = String::new();
    let mut opening = match (occasion, &delivery.note) {
        (Occasion::Export { max_chars }, _) => {
            return Vec::from_iter(export::file(delivery, max_chars).map(|file| file.write()));
        }
        (_, None) if delivery.quotes.is_empty() && delivery.pins.all().is_empty() => return Vec::new(),
        (Occasion::Swap { then, refusals }, Some(note)) => {
            preface::swap(note.handover.carry_over(), then, delivery.tools, refusals)
        }
        (Occasion::Clear(carried), Some(note)) => takeover(delivery, note, false, carried, cap, &mut carried_text),
        (Occasion::Resume(carried), Some(note)) => takeover(delivery, note, true, carried, cap, &mut carried_text),
        (Occasion::Compaction { keeps_prompts }, _) => preface::after_compaction(keeps_prompts),
        (Occasion::Plan, _) => preface::AFTER_PLAN.into(),
        (_, None) => String::new(),
    };
    opening += &preface::on_tags(delivery);
    opening += &carried_text;
    opening += &preface::on_words(delivery);
    let fits = |appendix: &str| {
        parts::frame(&opening, &documents(delivery, appendix, delivery.words_limit), cap).len() <= PARTS
    };
    let appendix = delivery.appendix.as_ref().map(|appendix| appendix.text(!carried_text.is_empty(), fits));
    let appendix = appendix.unwrap_or_default();

    // After the appendix, the user's messages are cut to fit the hook calls that carry a delivery.
    let mut words_limit = delivery.words_limit;
    loop {
        let documents = documents(delivery, &appendix, words_limit);
        if words_limit == 0 || delivery.quotes.is_empty() {
            return parts::fitted(&opening, &documents, cap);
        }
        let framed = parts::frame(&opening, &documents, cap);
        if framed.len() <= PARTS {
            return framed;
        }
        words_limit = words_limit * 7 / 8;
    }
}

/// The opening for a session that takes another's handover. What a clear has dropped goes into `carried_text`.
fn takeover(
    delivery: &Delivery,
    note: &DeliveredNote,
    was_asked: bool,
    carried: Option<&Carried>,
    cap: Option<usize>,
    carried_text: &mut String,
) -> String {
    let opening = preface::takeover(note, was_asked, delivery.now);
    if let Some(Carried { items, fate }) = carried {
        let room = if cap.is_some() { PREFACE_ROOM.saturating_sub(opening.encode_utf16().count()) } else { usize::MAX };
        *carried_text = carried::to_agent(items, *fate, delivery.tools, delivery.now, room);
    }
    opening
}

/// Each tag with its text, in order. An empty one is left out later.
fn documents(delivery: &Delivery, appendix: &str, words_limit: usize) -> Vec<(&'static str, String)> {
    let shown = quotes::shown(&delivery.quotes, words_limit, &delivery.fetching);
    let imported = (IMPORTED, pins::typed(delivery.pins.all(), true) + &shown.from_file);
    let words = (WORDS, shown.own);
    let pins = (PINS, pins::typed(delivery.pins.all(), false));
    match &delivery.note {
        Some(note) => vec![
            (HANDOVER, note.handover.content().text.clone()),
            imported,
            words,
            pins,
            (APPENDIX, appendix.to_owned()),
        ],
        // The parts may arrive one at a time, and the pins have to hold from the first.
        None => vec![pins, imported, words],
    }
}

/// The list of pins alone, after the user has changed it.
pub fn render_pins(pins: &Pins) -> Vec<String> {
    let all = pins.all();
    let mut opening = pins::restated(all.is_empty());
    if all.iter().any(|pin| pin.from_file) {
        opening += preface::NOT_THE_USERS;
    }
    parts::frame(&opening, &[(IMPORTED, pins::of(all, true)), (PINS, pins::of(all, false))], None)
}
