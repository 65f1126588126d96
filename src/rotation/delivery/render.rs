//! Turns a delivery into the text that the agent gets. It asks for no fact.

use super::carried::{self, Carried};
use super::contents::{DeliveredNote, Delivery, Occasion};
use super::parts::{self, PARTS};
use super::quotes::{self, Shown};
use super::room::Room;
use super::{preface, to_user};
use crate::handover::lessons::without_lessons_and_drop;
use crate::rotation::base::Step;
use crate::rotation::base::tags::{ANSWERS, APPENDIX, HANDOVER, IMPORTED, LESSONS, PINS, PLAN, SKILLS, WORDS};
use crate::rotation::chain::{Pins, wording as pins};

/// The UTF-16 units for the preface and the carried items together, where a host limits a hook's output. With the
/// sentences around them, that stays under the 8,000 for which `parts.rs` has room.
const PREFACE_ROOM: usize = 5500;

/// The messages that carry the delivery, each of at most `cap` UTF-16 units. There are none if it holds nothing.
#[cfg(any(test, fuzzing))]
pub fn render(delivery: &Delivery, occasion: Occasion, cap: Option<usize>) -> Vec<String> {
    rendered(delivery, occasion, cap).parts
}

/// The same, and the user is told if the messages lack any words of theirs.
pub fn render_and_tell(delivery: &Delivery, occasion: Occasion, cap: Option<usize>, step: &mut Step) -> Vec<String> {
    let Rendered { parts, is_open_message_cut } = rendered(delivery, occasion, cap);
    if !parts.is_empty() {
        to_user::tell_what_is_missing(delivery, is_open_message_cut, step);
    }
    parts
}

#[derive(Default)]
struct Rendered {
    parts: Vec<String>,
    is_open_message_cut: bool,
}

fn rendered(delivery: &Delivery, occasion: Occasion, cap: Option<usize>) -> Rendered {
    let is_empty = delivery.quotes.is_empty() && delivery.pins.all().is_empty() && delivery.background.is_empty();
    let mut carried_text = String::new();
    let opening = match (occasion, &delivery.note) {
        (_, None) if is_empty => return Rendered::default(),
        (Occasion::Swap { then, refusals }, Some(note)) => {
            preface::swap(note.handover.carry_over(), then, delivery.tools, refusals)
        }
        (Occasion::Clear(carried), Some(note)) => takeover(delivery, note, false, carried, cap, &mut carried_text),
        (Occasion::Resume(carried), Some(note)) => takeover(delivery, note, true, carried, cap, &mut carried_text),
        (Occasion::Compaction { keeps_prompts }, _) => preface::after_compaction(keeps_prompts),
        (Occasion::Plan, _) => preface::AFTER_PLAN.into(),
        (_, None) => String::new(),
    };
    let layout = Layout { delivery, opening, carried_text };
    let mut room = Room::of(delivery);
    let fits = |appendix: &str| layout.frame(appendix, room, cap, parts::frame).parts.len() <= PARTS;
    let appendix = delivery.appendix.as_ref().map(|appendix| appendix.text(!layout.carried_text.is_empty(), fits));
    let appendix = appendix.unwrap_or_default();

    // The appendix has given way first. The other parts follow until all fits the hook calls that carry a delivery.
    loop {
        let rendered = layout.frame(&appendix, room, cap, parts::frame);
        if rendered.parts.len() <= PARTS {
            return rendered;
        }
        match room.smaller(cap.unwrap_or(0) * PARTS) {
            Some(smaller) => room = smaller,
            None => return layout.frame(&appendix, room, cap, parts::fitted),
        }
    }
}

/// What stays the same in each try to fit a delivery.
struct Layout<'a> {
    delivery: &'a Delivery,
    opening: String,
    carried_text: String,
}

type Framer = fn(&str, &[(&str, String)], Option<usize>) -> Vec<String>;

impl Layout<'_> {
    fn frame(&self, appendix: &str, room: Room, cap: Option<usize>, framer: Framer) -> Rendered {
        let Self { delivery, opening, carried_text } = self;
        let shown = quotes::shown(&delivery.quotes, room.words, room.open_words, &delivery.fetching);
        let documents = documents(delivery, &shown, appendix, room);
        let on_tags = preface::on_tags(delivery, &documents);
        let preface = format!("{opening}{on_tags}{carried_text}{}", preface::on_words(delivery));
        Rendered { parts: framer(&preface, &documents, cap), is_open_message_cut: shown.is_open_message_cut }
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
fn documents(delivery: &Delivery, shown: &Shown, appendix: &str, room: Room) -> Vec<(&'static str, String)> {
    let Delivery { background, fetching, .. } = delivery;
    let mut imported = pins::typed(delivery.pins.all(), true);
    imported += &background.lessons_text(room.lessons, true, fetching);
    imported += &shown.from_file;
    let mut documents = vec![(LESSONS, background.lessons_text(room.lessons, false, fetching))];
    if room.has_background {
        documents.push((SKILLS, background.skills_text(room.skills, fetching)));
        documents.push((PLAN, background.plan_text(room.plan, fetching)));
        documents.push((ANSWERS, background.answers_text(&delivery.quotes)));
    }
    let words = [(IMPORTED, imported), (WORDS, shown.own.clone())];
    let pins = (PINS, pins::typed(delivery.pins.all(), false));
    let Some(note) = &delivery.note else {
        // The parts may arrive one at a time, and the pins and the words have to hold from the first.
        return [pins].into_iter().chain(words).chain(documents).collect();
    };
    documents.insert(0, (HANDOVER, without_lessons_and_drop(&note.handover.content().text)));
    documents.extend(words);
    documents.push(pins);
    documents.push((APPENDIX, appendix.to_owned()));
    documents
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
