//! The offer to hand over long before the context is full, since every model call pays for all of it again.

use super::due::{self, Due, Growth};
use super::state::Invitations;
use super::watch::Watch;
use super::{to_agent, to_user};
use crate::rotation::base::{Facts, Step};
use crate::rotation::note::AskedBy;
use crate::rotation::settings::Method;
use crate::rotation::size::{Band, Budget, ContextSize};
use crate::rotation::switch::Next;
use crate::rotation::work::Work;

impl Invitations {
    /// `None` if the context's starting size is not known.
    pub fn growth(&self, tokens: u64, work: &Work, facts: Facts) -> Option<Growth> {
        let start = self.start.or_else(|| work.size.starting_size(&work.session, facts))?;
        Some(Growth {
            start: start.min(tokens),
            room_ends_at: work.size.room_ends_at(tokens, &work.session, facts),
            invited_at: self.last_at.map(|size| size.min(tokens)),
        })
    }
}

pub fn leg_tokens(work: &Work, budget: Budget, facts: Facts) -> Option<u64> {
    due::leg_tokens(facts.settings, work.size.chosen_budget(), work.session.limits, budget)
}

/// Invites the agent if the context has grown enough, and a swap would follow. Nothing is enforced.
pub fn offer(watch: &mut Watch, size: ContextSize, step: &mut Step) {
    let facts = step.facts;
    let Some(leg_tokens) = leg_tokens(watch.work, size.budget, facts) else { return };
    let invitations = &mut watch.guard.invitations;
    if invitations.start.is_none() && size.tokens < leg_tokens {
        return;
    }
    let Some(growth) = invitations.growth(size.tokens, watch.work, facts) else { return };
    *invitations = Invitations { start: Some(growth.start), last_at: growth.invited_at };
    // A context that has shrunk this far no longer holds the invitation.
    if size.tokens - growth.start < leg_tokens / 2 {
        watch.work.note.request.withdraw_invitation();
    }
    let is_due = matches!(Due::next(growth, Some(leg_tokens), size.budget), Due::Invitation(at) if size.tokens >= at);
    if !is_due || size.band() > Band::Quiet || !may_invite(watch, facts) {
        return;
    }
    let destination = watch.request_handover(step);
    step.tell_agent(to_agent::invitation(size, &destination));
    if growth.invited_at.is_none() {
        step.tell_user(to_user::invitation(size));
    }
    watch.guard.invitations.last_at = Some(size.tokens);
    watch.work.note.request.invite();
    watch.switch.note_method(watch.work, facts);
}

fn may_invite(watch: &Watch, facts: Facts) -> bool {
    let note = &watch.work.note;
    // An invitation would make the user's own request the guard's. While their command stands, no swap would follow.
    if note.is_ready() || note.request.user_asked() || note.request.is_commanded() || note.request.is_clear_postponed()
    {
        return false;
    }
    // The method is asked for first, since weighing a clear takes time.
    let prospect = watch.prospect(facts);
    prospect.method(AskedBy::Guard, true) == Some(Method::InPlace) && prospect.next() == Next::Swap
}
