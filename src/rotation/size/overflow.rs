//! A provider may take fewer tokens than the host assumes, as behind a gateway. Only its refusal shows that.

use super::state::Size;
use super::wording;
use crate::rotation::base::{Millis, Save, Session, Step};

/// A small context is compacted for other reasons too, such as its pictures, so no limit is guessed below this.
const SMALLEST_GUESSED_LIMIT: u64 = 100_000;

/// A host also compacts a session that has been idle for long.
const LONGEST_PAUSE: Millis = 10 * 60 * 1000;

pub fn refused(size: &mut Size, session: &Session, limit: Option<u64>, ends_turn: bool, step: &mut Step) {
    let is_news = !size.is_refused;
    size.is_refused = true;
    if let Some(limit) = limit {
        learn_limit(limit, session, step);
    }
    if is_news || ends_turn {
        step.tell_user(wording::way_out(&session.id));
    }
}

/// A compaction in the middle of the work, far below the host's own point, can only have followed a refusal.
pub fn compacting_behind_gateway(size: &Size, session: &Session, step: &mut Step) {
    let facts = step.facts;
    let Some(usage) = size.usage(session, facts) else { return };
    let is_at_work = usage.at.is_some_and(|at| facts.now - at < LONGEST_PAUSE);
    let is_far_below = usage.tokens < facts.host.compaction_point(session).tokens / 3 * 2;
    if is_at_work && is_far_below && usage.tokens >= SMALLEST_GUESSED_LIMIT {
        learn_limit(usage.tokens, session, step);
    }
}

fn learn_limit(limit: u64, session: &Session, step: &mut Step) {
    let facts = step.facts;
    // If the model that last answered has taken more, the refusal was for one that the user has just chosen.
    let is_this_models = facts.transcript.usage(session).is_some_and(|usage| usage.tokens <= limit);
    let is_smaller = session.limits.window.is_none_or(|window| limit < window);
    if is_this_models && is_smaller && facts.store.model_limit(session) != Some(limit) {
        step.saves.push(Save::ModelLimit(limit));
        step.tell_user(wording::limit_learned(limit));
    }
}
