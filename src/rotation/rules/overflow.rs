//! A provider may take fewer tokens than the host assumes, as behind a gateway. Only its refusal shows that.

use super::Step;
use crate::rotation::messages::user;
use crate::rotation::{Millis, Save};

/// A small context is compacted for other reasons too, such as its pictures, so no limit is guessed below this.
const SMALLEST_GUESSED_LIMIT: u64 = 100_000;
/// A host also compacts a session that has been idle for long.
const LONGEST_PAUSE: Millis = 10 * 60 * 1000;

impl Step<'_> {
    pub fn too_long(&mut self, limit: Option<u64>, ends_turn: bool) {
        let is_news = !self.session.leg.guard.is_refused();
        self.session.leg.guard.note_refusal(true);
        if let Some(limit) = limit {
            self.learn_limit(limit);
        }
        if is_news || ends_turn {
            self.tell_user(user::way_out(&self.session.id));
        }
    }

    /// A compaction in the middle of the work, far below the host's own point, can only have followed a refusal.
    pub fn compacting_behind_gateway(&mut self) {
        let Some(usage) = self.facts.current_usage(self.session) else { return };
        let is_at_work = usage.at.is_some_and(|at| self.facts.now - at < LONGEST_PAUSE);
        let is_far_below = usage.tokens < self.facts.host.compaction_point(self.session).tokens / 3 * 2;
        if is_at_work && is_far_below && usage.tokens >= SMALLEST_GUESSED_LIMIT && !self.session.attempts.is_swapping()
        {
            self.learn_limit(usage.tokens);
        }
    }

    fn learn_limit(&mut self, limit: u64) {
        // The model that last answered has taken more, so the refusal was for one that the user has just chosen.
        let is_this_models = self.facts.transcript.usage(self.session).is_some_and(|usage| usage.tokens <= limit);
        let is_smaller = self.session.limits.window.is_none_or(|window| limit < window);
        if is_this_models && is_smaller && self.facts.store.model_limit(self.session) != Some(limit) {
            self.save(Save::ModelLimit(limit));
            self.tell_user(user::limit_learned(limit));
        }
    }
}
