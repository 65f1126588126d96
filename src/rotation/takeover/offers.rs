//! Sessions that stopped without a current handover, which `/rotate resume` offers to rebuild.

use super::rebuild::inherited_handover;
use crate::rotation::base::{Facts, Liveness, Millis, Session, SessionId, Source, starts_with};
use crate::rotation::note::{Handover, HandoverState};
use crate::rotation::records::{Record, Records};

/// How many sessions of each kind the list offers, in its order. Most clears are meant to leave the work behind.
const LISTED_OFFERS: [(Ending, usize); 4] =
    [(Ending::UsageLimit, 3), (Ending::Died, 5), (Ending::Unseen, 5), (Ending::Cleared, 3)];

/// A session that has stopped without a current handover.
pub struct Offer {
    pub id: SessionId,
    pub host: String,
    pub last_active: Millis,
    pub first_prompt: String,
    pub ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// The provider refused its last request. Its host may still be open.
    UsageLimit,
    Died,
    /// Its host cannot be seen from here.
    Unseen,
    Cleared,
}

struct Stopped {
    record: Record,
    last_active: Millis,
    ending: Ending,
}

/// The project's latest sessions that could be rebuilt, a few for each way of stopping.
pub fn listed(own: &Session, records: &Records, facts: Facts) -> Vec<Offer> {
    let stopped = stopped_sessions(own, records, facts);
    let mut offers = Vec::new();
    for (ending, count) in LISTED_OFFERS {
        let alike = stopped.iter().filter(|stopped| stopped.ending == ending);
        offers.extend(alike.filter_map(|stopped| offer(stopped, own, records, facts)).take(count));
    }
    offers
}

/// Every session that could be rebuilt, listed or not, whose id starts like this.
pub fn ids_starting_with(prefix: &str, own: &Session, records: &Records, facts: Facts) -> Vec<SessionId> {
    let mut stopped = stopped_sessions(own, records, facts);
    stopped.retain(|stopped| starts_with(&stopped.record.session().id, prefix));
    stopped.iter().filter_map(|stopped| Some(offer(stopped, own, records, facts)?.id)).collect()
}

/// Newest first.
fn stopped_sessions(own: &Session, records: &Records, facts: Facts) -> Vec<Stopped> {
    let recent = records.store.recent_sessions(&own.project);
    let taken: Vec<_> = recent.iter().filter_map(|(later, _)| later.work.chain.previous.clone()).collect();
    let mut stopped = Vec::new();
    for (record, last_active) in recent {
        let id = &record.session().id;
        let rebuilt = Source::Rebuilt(id.clone());
        // Its handover has been taken, and pruned since.
        let was_followed = (record.handover().is_none() && taken.contains(&record.session().source()))
            || (taken.contains(&rebuilt) && records.get(&rebuilt).is_none());
        if *id != own.id
            && !was_followed
            && let Some(ending) = ending_of(&record, own, facts)
        {
            stopped.push(Stopped { record, last_active, ending });
        }
    }
    stopped
}

/// This may take a read of the transcript.
fn offer(stopped: &Stopped, own: &Session, records: &Records, facts: Facts) -> Option<Offer> {
    if has_current_handover(stopped, own, records, facts) {
        return None;
    }
    let work = &stopped.record.work;
    let typed = work.chain.words.first_prompt(facts).or_else(|| facts.history.first_prompt(&work.session));
    // A session that began with a file may have had no other prompt.
    let first_prompt = typed.or_else(|| Some(inherited_handover(work, records)?.content().goal.clone()))?;
    Some(Offer {
        id: work.session.id.clone(),
        host: work.session.host.clone(),
        last_active: stopped.last_active,
        first_prompt,
        ending: stopped.ending,
    })
}

/// `None` if the session is at work, was closed in the usual way, or has passed its work on.
fn ending_of(record: &Record, own: &Session, facts: Facts) -> Option<Ending> {
    let other = record.session();
    if other.lifecycle.is_replaced() || (other.lineage.has_ended_for_plan() && other.lifecycle.has_ended()) {
        return None;
    }
    if facts.transcript.is_at_usage_limit(other) {
        return Some(Ending::UsageLimit);
    }
    let process = other.process.as_ref().filter(|_| other.attendance.is_offered_for_recovery())?;
    // A host may report a clear and an exit alike, and late. But after a clear its process goes on.
    let was_cleared = match (other.lifecycle.has_ended(), facts.host.liveness(process)) {
        (false, Liveness::Ended) => return Some(Ending::Died),
        (false, Liveness::Unknown) => return Some(Ending::Unseen),
        (true, Liveness::Running) => true,
        _ => {
            own.process.as_ref().is_some_and(|own| own.is_same_as(process))
                || facts.store.foreground(other).is_some_and(|front| front.session != other.id)
        }
    };
    // An outdated or dropped handover is in the list already, and the user has been told how to get it.
    (was_cleared && record.handover().is_none()).then_some(Ending::Cleared)
}

fn has_current_handover(
    Stopped { record, ending, .. }: &Stopped,
    own: &Session,
    records: &Records,
    facts: Facts,
) -> bool {
    let other = record.clone().reviewed(facts);
    // A handover that stayed behind when the project was copied to another disk is in no list here.
    let is_listed = |handover: &&Handover| {
        facts.files.worktrees(&own.project).contains(&handover.content().project)
            || other.session().worked_in(own.project_mark.as_deref())
            || handover.delivered_to().is_some()
    };
    let has_own = other.handover().filter(is_listed).is_some_and(|handover| match ending {
        Ending::UsageLimit => handover.outdated_by().is_none(),
        _ => !matches!(handover.state(), HandoverState::Outdated { .. }),
    });
    let rebuilt = records.reviewed(&Source::Rebuilt(other.session().id.clone()), facts);
    has_own
        || rebuilt.is_some_and(|rebuilt| rebuilt.handover().is_some_and(|handover| handover.outdated_by().is_none()))
}
