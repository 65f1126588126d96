//! A session together with what it has to pass on. The rooms that rotate and deliver all need these four.

use serde::{Deserialize, Serialize};

use crate::handover::{Claims, lessons};
use crate::rotation::base::{Facts, Session, Step};
use crate::rotation::chain::{self, Chain, HandedOn, LegEnding, NotPinned, PresentLeg, Words};
use crate::rotation::note::{Handover, Note};
use crate::rotation::size::{Budget, Size};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Work {
    pub session: Session,
    pub size: Size,
    pub note: Note,
    pub chain: Chain,
}

impl Work {
    pub fn new(session: Session) -> Self {
        Self { session, size: Size::default(), note: Note::default(), chain: Chain::default() }
    }

    pub fn handover(&self) -> Option<&Handover> {
        self.note.handover.as_ref()
    }

    /// All that the user has said in the chain, up to now.
    pub fn words(&self, facts: Facts) -> Words {
        self.chain.words.with_present_leg(&self.session, self.handover(), facts)
    }

    pub fn budget(&self, facts: Facts) -> Budget {
        self.size.budget(&self.session, facts)
    }

    pub fn words_limit(&self, facts: Facts) -> usize {
        self.budget(facts).words_limit(facts.settings)
    }

    pub fn room_for_pinned_messages(&self, facts: Facts) -> usize {
        self.words_limit(facts) / 2
    }

    /// Pins the messages that the handover's standing rules quote.
    pub fn adopt_pins(&mut self, step: &mut Step) -> NotPinned {
        let facts = step.facts;
        let rules = self.note.content().map(|content| Claims::of(&content.text).standing_rules()).unwrap_or_default();
        let room = self.room_for_pinned_messages(facts);
        let Self { session, note, chain: Chain { pins, words, .. }, .. } = self;
        let messages = || words.with_present_leg(session, note.handover.as_ref(), facts).messages;
        chain::adopt_pins(pins, rules, messages, room, step)
    }

    /// The entries under the handover's `## Drop` that name nothing in the chain.
    pub fn unknown_drops(&self, facts: Facts) -> Vec<String> {
        let dropped = self.note.content().map(|content| lessons::dropped(&content.text)).unwrap_or_default();
        if dropped.is_empty() {
            return Vec::new();
        }
        let guidebook = self.words(facts).guidebook;
        dropped.iter().filter(|dropped| !guidebook.knows(dropped)).map(ToString::to_string).collect()
    }

    /// Takes the budget and the pins of the chain that this session joins. That chain keeps its own.
    pub fn inherit_budget_and_pins(&mut self, size: &Size, earlier: &Chain, step: &mut Step) {
        // The room for pins depends on the budget.
        self.size.inherit_budget(size);
        let room = self.room_for_pinned_messages(step.facts);
        for (rule, refusal) in self.chain.pins.inherit(&earlier.pins, room) {
            step.tell_user(chain::wording::not_adopted(rule, &refusal));
        }
    }

    /// The present leg's handover, as the log names it.
    pub fn handed_on(&self) -> Option<HandedOn> {
        self.note.content().map(|content| chain::handed_on(content, self.session.handover_id()))
    }

    pub fn present_leg(&self, handed_on: Option<HandedOn>, ending: LegEnding, facts: Facts) -> PresentLeg {
        PresentLeg::read(&self.session, &self.chain, self.note.content(), handed_on, ending, facts)
    }
}
