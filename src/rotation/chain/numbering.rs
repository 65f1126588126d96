//! A leg's number in its chain, which is the only one that people are shown. It is the leg's row in the chain's log.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use super::state::Chain;
use crate::rotation::base::{Facts, Session, SessionId, ShelfKind, Shelved, Source, oldest_first};

/// The part of a log's entry that says which leg it is, and what came before.
#[derive(Clone, Serialize, Deserialize)]
struct Link {
    earlier: Vec<String>,
    session: SessionId,
    leg: u32,
}

impl Shelved for Link {
    const KIND: ShelfKind = ShelfKind::LogEntry;

    fn earlier(&self) -> &[String] {
        &self.earlier
    }
}

/// It reads each entry once, since the handovers of one chain share most of theirs.
#[derive(Default)]
pub struct Ancestry(HashMap<String, Option<Link>>);

impl Ancestry {
    /// The chain's legs before `present`, each as a `Source::Leg`.
    pub fn legs_before(&mut self, chain: &Chain, present: Option<Source>, facts: Facts) -> BTreeSet<Source> {
        let links =
            oldest_first(&chain.log, |key| self.0.entry(key.into()).or_insert_with(|| facts.shelved(key)).clone());
        let legs = links.into_iter().flatten().map(|link| Source::Leg(link.session, link.leg));
        legs.filter(|leg| Some(leg) != present.as_ref()).collect()
    }
}

pub fn leg_number(chain: &Chain, session: &Session, facts: Facts) -> usize {
    Ancestry::default().legs_before(chain, Some(session.present_leg()), facts).len() + 1
}
