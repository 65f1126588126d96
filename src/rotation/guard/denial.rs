//! The tool calls that the guard denies.

use super::watch::Watch;
use super::{notice, to_agent};
use crate::handover::FirstStep;
use crate::rotation::base::Step;
use crate::rotation::note::Destination;
use crate::rotation::size::{Band, ContextSize};
use crate::rotation::switch::Next;

/// Denies a tool call if the guard objects to it, and says whether it did.
pub fn denies(
    watch: &mut Watch,
    size: ContextSize,
    does_more_work: bool,
    changes_rotate: bool,
    step: &mut Step,
) -> bool {
    let facts = step.facts;
    if changes_rotate && size.band() >= Band::Warn && watch.may_enforce(size, facts) {
        let destination = watch.request_handover(step);
        step.deny(to_agent::protected(size, &destination));
        return true;
    }
    let denials_left = facts.settings.max_denials.saturating_sub(watch.guard.denials());
    if size.band() < Band::Hard || !does_more_work || denials_left == 0 || watch.enforced_band(size, facts) < Band::Hard
    {
        return false;
    }
    let next = watch.prospect(facts).next();
    let note = &watch.work.note;
    let passes_work_on = note.content().is_some_and(|content| content.first_step == FirstStep::Work);
    // Only a write brings a swap about, so ending the turn would lead nowhere, even with a handover ready.
    if note.is_ready() && (note.request.user_asked() || (passes_work_on && next != Next::Swap)) {
        step.deny(to_agent::denied_when_ready(size, &watch.prospect(facts).destination()));
    } else {
        // One reply can draw several denials, and the context has no room for the form with each.
        let form_is_known = note.request.has_had_notice(Band::Hard);
        let destination = Destination { form_is_known, ..watch.request_handover(step) };
        step.deny(to_agent::denied(size, next, &destination, denials_left == 1));
    }
    watch.guard.count_denial();
    watch.work.note.request.note_notice(Band::Hard);
    watch.work.note.request.guard_asked(next == Next::Swap);
    notice::tell_user(watch, size, step);
    true
}
