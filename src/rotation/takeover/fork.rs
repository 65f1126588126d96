//! Sessions that the host makes out of another: a fork, and the fresh session for an accepted plan. Both inherit the
//! user's words and pins, and neither takes a handover.

use crate::rotation::base::{Facts, Millis, Session, Step};
use crate::rotation::chain::{LegEnding, Words};
use crate::rotation::delivery::{Giver, Occasion, gather, render_and_tell};
use crate::rotation::records::{Record, Records};
use crate::rotation::work::Work;

/// In a damaged log, forks could name each other in a circle.
const MAX_UNUSED_FORKS: usize = 20;

pub fn start(work: &mut Work, forked_at: Millis, records: &Records, step: &mut Step) {
    work.session.lineage.look_for_parent(forked_at);
    link(work, records, step);
}

/// Runs at each event until the parent is found and the copy is written, since a host may name the parent only in that
/// copy.
pub fn link(work: &mut Work, records: &Records, step: &mut Step) {
    let facts = step.facts;
    if work.session.lineage.unlinked_since().is_none() && !work.session.lineage.awaits_copy() {
        return;
    }
    let has_copy = facts.transcript.usage(&work.session).is_some() || work.size.why_blind().is_some();
    if let Some(mut parent) = missing_parent(&work.session, records, facts) {
        // The parent may be a fork that has had no event since its copy was written. Its record is not changed.
        if let Some(grandparent) = missing_parent(parent.session(), records, facts) {
            inherit(&mut parent.work, &grandparent, &mut Step::new(facts));
        }
        // A parent that is still unlinked gets until this copy is written, by when its own is there too.
        if has_copy || parent.session().lineage.unlinked_since().is_none() {
            inherit(work, &parent, step);
        }
    }
    if has_copy {
        work.session.lineage.copy_has_arrived();
    }
}

/// The parent of a fork that has not inherited from it yet.
fn missing_parent(session: &Session, records: &Records, facts: Facts) -> Option<Record> {
    session.lineage.unlinked_since()?;
    let mut child = session.id.clone();
    for _ in 0..MAX_UNUSED_FORKS {
        let parent = facts.host.fork(session, &child).filter(|fork| fork.parent != child)?.parent;
        if let Some(known) = records.session(&parent) {
            return Some(known);
        }
        // A fork in which nothing was typed may have no record. This transcript names its parent too.
        child = parent;
    }
    None
}

/// The fork's context is a copy of the parent's, so it is sent only what the parent was still due to get.
fn inherit(work: &mut Work, parent: &Record, step: &mut Step) {
    let facts = step.facts;
    let Some(forked_at) = work.session.lineage.stop_looking() else { return };
    let earlier = &parent.work.chain;
    // Pins that the fork has by now change the numbers of those in its context.
    let pins_are_due = earlier.pins.are_due() || work.chain.pins != Default::default();
    let words_are_due = earlier.words.are_due || parent.inbox.is_restating() || work.chain.words.are_due;
    work.inherit_budget_and_pins(&parent.work.size, earlier, step);
    // The parent's present leg goes on in both sessions, so it has no entry yet.
    let completed = parent.work.present_leg(None, LegEnding::Open, facts).completed;
    work.chain.log.extend(earlier.log.iter().cloned());
    work.chain.log.extend(completed.map(|entry| facts.new_items.add(&entry)));
    work.chain.words.join(words_not_copied(&parent.work, forked_at, facts).keep(facts));
    work.chain.words.are_due = words_are_due;
    if pins_are_due {
        work.chain.pins.make_due();
    }
}

/// The parent's words that the fork's transcript may lack: those of earlier legs, and those from before a compaction.
/// The rest are read from that transcript, so that a rewind in the fork drops them.
fn words_not_copied(parent: &Work, forked_at: Millis, facts: Facts) -> Words {
    let mut history = facts.history.summary(&parent.session);
    let compacted_at = parent.size.compacted_at();
    history.messages.retain(|message| message.at.is_some_and(|at| at <= forked_at && Some(at) < compacted_at));
    history.guidance.retain(|(_, at)| at.is_some_and(|at| at <= forked_at && Some(at) < compacted_at));
    history.closing_answer = None;
    history.unread_from = history.unread_from.filter(|_| compacted_at.is_some());
    // The parent may have swapped since, and stored what the fork never saw.
    parent.chain.words.with_history(history, false, &parent.session, parent.handover(), facts).until(forked_at, facts)
}

/// The host has cleared the planning session, and is about to send the plan as this session's first message.
pub fn follow_plan(record: &mut Record, planner: &Work, step: &mut Step) {
    let facts = step.facts;
    record.work.inherit_budget_and_pins(&planner.size, &planner.chain, step);
    record.work.chain.log.push(planner.present_leg(None, LegEnding::Plan, facts).keep(facts));
    let (mut delivery, words) = gather(Giver::NoHandover(planner), Some(&record.work), facts);
    // The plan that the host is about to send replaces any earlier one.
    delivery.background.plan = None;
    record.work.chain.words.join(words.keep(facts));
    let parts = render_and_tell(&delivery, Occasion::Plan, facts.host.quirks(record.session()).output_limit, step);
    if !parts.is_empty() {
        record.inbox.fill(parts);
    }
}
