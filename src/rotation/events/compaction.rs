//! Gives the user's words and the pins again, after the host's own compaction or a change to the pins.

use crate::rotation::base::{Millis, Step};
use crate::rotation::delivery::{Giver, Occasion, gather, render_and_tell, render_pins, working_set};
use crate::rotation::records::Record;
use crate::rotation::work::Work;

/// A summary that has not come in this time is taken to have failed.
const SUMMARY_PATIENCE: Millis = 600_000;

/// For a host that raises no event after its compaction.
pub fn begins(Record { work, inbox, .. }: &mut Record, step: &Step) {
    work.chain.words.are_due = true;
    inbox.awaits_summary = Some(step.facts.mark_now(&work.session));
}

/// Both hosts write the summary down only after their hooks have run. So what it leaves out follows with a later event.
pub fn add_working_set(Record { work, inbox, switch, .. }: &mut Record, step: &mut Step) {
    let facts = step.facts;
    // A swap since then has brought the working set with it.
    inbox.awaits_summary.take_if(|began| began.at <= work.session.origin.began().at);
    let Some(began) = inbox.awaits_summary.filter(|_| !switch.attempts.has_ordered_swap()) else { return };
    if let Some((summary, place)) = facts.history.hosts_summary(&work.session, began.offset) {
        inbox.awaits_summary = None;
        let set = facts.history.working_set(&work.session, Some(place));
        step.reply.agent.extend(working_set::after_compaction(set, &summary, work, facts));
    } else if (facts.now - began.at).abs() > SUMMARY_PATIENCE {
        inbox.awaits_summary = None;
    }
}

/// The host starts one hook call for each part. The first to run works out the parts, and each then carries its own.
pub fn after(record: &mut Record, part: usize, step: &mut Step) {
    let Record { work, inbox, switch, .. } = record;
    // A host may report a swap as a compaction too, but that delivery has all of this.
    if work.session.origin.is_just_swapped() || switch.attempts.has_ordered_swap() {
        inbox.stop_restating();
        if part == 1 {
            work.size.host_compacted(step.facts.event_time);
        }
        return;
    }
    if !inbox.is_first_call_of_compaction(part, step.facts.now) {
        return;
    }
    inbox.stop_restating();
    work.size.host_compacted(step.facts.event_time);
    inbox.awaits_summary = Some(step.facts.mark_now(&work.session));
    work.chain.pins.were_delivered();
    // A fork's transcript does not show the words yet, so they go out with the next prompt or tool call.
    work.chain.words.are_due = work.session.lineage.awaits_copy();
    if !work.chain.words.are_due {
        let parts = words_and_pins(work, step);
        if !parts.is_empty() {
            inbox.restate(parts);
        }
    }
}

/// Runs at the first event that reaches the model after a compaction or a change to the pins.
pub fn restate_what_is_due(Record { work, inbox, .. }: &mut Record, step: &mut Step) {
    let pins_have_changed = work.chain.pins.take_need_to_restate();
    // A fork that compacts before its copy is written has none of the dropped words in its transcript yet.
    let must_wait = work.session.lineage.awaits_copy() && work.size.compacted_at().is_some();
    let words_are_due = !must_wait && std::mem::take(&mut work.chain.words.are_due);
    let parts = if words_are_due { words_and_pins(work, step) } else { Vec::new() };
    if parts.len() > 1 {
        // This hook call has room for one part at most, so the next ones carry the rest.
        inbox.restate(parts);
    } else if !parts.is_empty() {
        step.reply.agent.extend(parts);
    } else if pins_have_changed {
        step.reply.agent.extend(render_pins(&work.chain.pins));
    }
}

/// What the host's summary may have lost.
fn words_and_pins(work: &Work, step: &mut Step) -> Vec<String> {
    let facts = step.facts;
    let (mut delivery, _) = gather(Giver::NoHandover(work), Some(work), facts);
    let kept = facts.host.kept_prompts(&work.session);
    delivery.quotes.retain(|quote| quote.marks.pin.is_some() || !kept.iter().any(|prompt| quote.stands_in(prompt)));
    delivery.background.leave_out_restored(&work.session, &kept, facts);
    let occasion = Occasion::Compaction { keeps_prompts: !kept.is_empty() };
    render_and_tell(&delivery, occasion, facts.host.quirks(&work.session).output_limit, step)
}
