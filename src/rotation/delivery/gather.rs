//! Collects a delivery. This is the one place that knows what each kind of source can give.

use super::appendix::Appendix;
use super::background::Background;
use super::contents::{DeliveredNote, Delivery};
use super::fetching::Fetching;
use super::parcel::Parcel;
use super::quotes;
use crate::handover::{Claims, History, lessons};
use crate::rotation::base::{Facts, Source};
use crate::rotation::chain::{Chain, Words};
use crate::rotation::size::Size;
use crate::rotation::work::Work;

/// Who passes the work on.
#[derive(Clone, Copy)]
pub enum Giver<'a> {
    Handover(&'a Parcel),
    /// The handover of a session's newest ended leg. The words and pins are the session's, since the user may have said
    /// more after the swap.
    HandoverOfLastLeg(&'a Parcel, &'a Work),
    /// A session that passes on only the words and the pins.
    NoHandover(&'a Work),
}

impl<'a> Giver<'a> {
    pub fn parcel(self) -> Option<&'a Parcel> {
        match self {
            Self::Handover(parcel) | Self::HandoverOfLastLeg(parcel, _) => Some(parcel),
            Self::NoHandover(_) => None,
        }
    }

    pub fn chain(self) -> &'a Chain {
        match self {
            Self::Handover(parcel) => &parcel.chain,
            Self::HandoverOfLastLeg(_, work) | Self::NoHandover(work) => &work.chain,
        }
    }

    pub fn size(self) -> &'a Size {
        match self {
            Self::Handover(parcel) => &parcel.size,
            Self::HandoverOfLastLeg(_, work) | Self::NoHandover(work) => &work.size,
        }
    }

    fn words(self, facts: Facts) -> Words {
        let parcel = match self {
            Self::Handover(parcel) => parcel,
            Self::HandoverOfLastLeg(_, work) | Self::NoHandover(work) => return work.words(facts),
        };
        let earlier = &parcel.chain.words;
        match (&parcel.source, &parcel.writer) {
            (Source::Live(_), Some(session)) => earlier.with_present_leg(session, Some(&parcel.handover), facts),
            (Source::Rebuilt(_), Some(session)) => {
                // A recovery also reads a damaged log, or the host's index. The handover itself names its gaps.
                let history = History { unread_from: None, ..facts.history.recover(session).history };
                earlier.with_history(history, false, session, Some(&parcel.handover), facts)
            }
            // The transcript of a leg that has ended goes on with later legs, and a file has none.
            _ => Words::of_handover(&parcel.handover, facts),
        }
    }
}

/// Returns the delivery, and the words in it, which the taker keeps. `taker` has inherited its pins by now. It is `None`
/// for an export, which has no appendix and no limit on the words.
pub fn gather(giver: Giver, taker: Option<&Work>, facts: Facts) -> (Delivery, Words) {
    let pins = &taker.map_or(giver.chain(), |taker| &taker.chain).pins;
    let mut words = giver.words(facts);
    // A file has no writer. Its lessons were taken when it was read, and it drops nothing.
    if let Some((parcel, writer)) = giver.parcel().and_then(|parcel| Some((parcel, parcel.writer.as_ref()?))) {
        words.take_handover(parcel.content(), &writer.id);
    }
    let lessons = match taker {
        Some(taker) => taker.chain.words.lessons_joined_with(&words, facts),
        None => words.guidebook.all_lessons().to_vec(),
    };
    let mut background = Background::gather(&words.guidebook, &lessons, &words.messages, facts);
    background.handovers_lessons =
        giver.parcel().map(|parcel| lessons::lessons(&parcel.content().text)).unwrap_or_default();
    let note = giver.parcel().map(|parcel| {
        let rules = Claims::of(&parcel.content().text).standing_rules();
        let was_unpinned =
            |rule: &String| parcel.chain.pins.was_unpinned_anywhere(rule) || pins.was_unpinned_anywhere(rule);
        let outdated_in = parcel.writer.as_ref().filter(|_| parcel.handover.outdated_by().is_some());
        let later_events =
            outdated_in.map(|session| facts.transcript.activity_since(session, parcel.content().written));
        DeliveredNote {
            source: parcel.source.clone(),
            handover: parcel.handover.clone(),
            subfolder: parcel.subfolder.clone(),
            transcript: parcel.writer.as_ref().map(|session| session.transcript.clone()).unwrap_or_default(),
            later_events: later_events.unwrap_or_default(),
            lists_unpinned_rule: rules.iter().any(was_unpinned),
        }
    });
    let appendix =
        giver.parcel().zip(taker).map(|(parcel, taker)| Appendix::gather(parcel, history(parcel, facts), taker, facts));
    let delivery = Delivery {
        note,
        quotes: quotes::marked(std::mem::take(&mut words.messages), pins),
        words_limit: taker.map_or(usize::MAX, |taker| taker.words_limit(facts)),
        budget_chars: taker.map_or(usize::MAX, |taker| taker.budget(facts).chars()),
        background,
        gap: words.gap,
        is_partly_unread: words.is_partly_unread(),
        pins: pins.clone(),
        appendix,
        fetching: taker.map(|taker| Fetching::of(&taker.session, facts)).unwrap_or_default(),
        tools: taker.map(|taker| facts.host.quirks(&taker.session).tool_names).unwrap_or_default(),
        now: facts.now,
    };
    (delivery, words)
}

fn history(parcel: &Parcel, facts: Facts) -> History {
    match (&parcel.source, &parcel.writer) {
        (Source::Live(_) | Source::Rebuilt(_), Some(session)) => facts.history.summary(session),
        _ => History::default(),
    }
}
