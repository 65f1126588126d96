//! A session that follows a clear gets the handover of the one before it, unasked.

use super::take::take;
use super::{fork, to_user};
use crate::rotation::base::{Effect, Session, Step};
use crate::rotation::chain;
use crate::rotation::note::HandoverState;
use crate::rotation::records::{Record, Records, Stored};

/// Delivers the handover of the session just before this one, or tells the user why not.
pub fn receive_handover(record: &mut Record, records: &mut Records, step: &mut Step) {
    let Some(earlier) = record.inbox.take_expected().and_then(|id| records.session(&id)) else { return };
    let has_ordered_swap = earlier.switch.attempts.has_ordered_swap();
    let earlier = earlier.reviewed(step.facts);
    if let Some(handover) =
        earlier.handover().filter(|handover| !matches!(handover.state(), HandoverState::Dropped { .. }))
    {
        let mut stored = Stored::from(earlier.clone());
        let is_due = handover.is_ready() && was_written_here(&earlier, record.session());
        if is_due {
            take(record, &mut stored, false, records, step);
        } else {
            step.tell_user(to_user::withheld(&earlier.session().id, handover));
        }
        // Only that session can settle a swap that it has ordered, once it is resumed.
        if is_due || !has_ordered_swap {
            records.save(stored);
            step.effects.push(Effect::Prune);
        }
    }
    if record.work.chain.previous.is_some() {
        return;
    }
    let pins = earlier.work.chain.pins.all().len();
    if earlier.session().lineage.has_ended_for_plan() {
        fork::follow_plan(record, &earlier.work, step);
    } else if pins > 0 {
        step.tell_user(chain::wording::left_behind(pins));
    }
}

/// The earlier session may have been resumed in another terminal before this one showed itself, and have written the
/// handover there.
fn was_written_here(earlier: &Record, session: &Session) -> bool {
    let Some((handover, process)) = earlier.handover().zip(session.process.as_ref()) else { return true };
    handover.was_seen_in(process) || handover.seen_in().is_empty() || earlier.switch.attempts.ordered_respawn()
}
