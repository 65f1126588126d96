//! Rotation in place. `written.rs` decides whether a handover leads to one, and this file takes it from there:
//!
//! 1. A valid handover starts the attempt.
//! 2. Once all the calls of that reply have run, the shim asks. If the reply did anything else, the handover knows
//!    nothing of the result, so it is outdated. Otherwise the shim gets the delivery.
//! 3. The shim says that the delivery has replaced the context. Only then does the leg end. Until then nothing has
//!    changed that matters, so a swap that falls through leaves the old context, and the guard asks again.

use super::ask::request_handover;
use super::prospect::Prospect;
use super::review::{self, call_off_swap};
use super::state::Switch;
use super::{to_agent, to_user, written};
use crate::handover::{self, Claims};
use crate::rotation::base::tags::{FROM_ROTATE, is_swap_delivery};
use crate::rotation::base::{Cause, Effect, Facts, Obstacle, Session, Step, SwapNews, Tool, TranscriptMark, Verdict};
use crate::rotation::chain::{self, LegEnding};
use crate::rotation::delivery::{Giver, Occasion, Parcel, gather, preface, render_and_tell};
use crate::rotation::settings::AfterRotation;
use crate::rotation::work::Work;

/// What a shim reports about a swap.
#[derive(Debug, PartialEq)]
pub enum SwapReport {
    /// All the calls of one reply have run, and one of them named a handover's file.
    CallsDone {
        calls: Vec<Tool>,
        /// The whole text that the last of them was to write.
        text: Option<String>,
    },
    /// The agent has called rotate's own tool. It gives no text if the file is ready.
    ToolCalled {
        text: Option<String>,
        /// The other calls in the same reply.
        beside: Vec<Tool>,
    },
    /// The shim has left the old context as it is, because this reached it after the order.
    Overtaken(Cause),
    /// The last moment before the shim replaces the context. It does so only if that is approved.
    AboutToSwap,
    /// The host would not make the swap.
    Failed,
    /// The delivery has replaced the old context.
    Done,
}

/// Whether the swap ends the turn, and the host then sends the delivery as a prompt.
pub fn is_by_tool(session: &Session, facts: Facts) -> bool {
    facts.host.quirks(session).swap_tool.is_some()
}

/// Answers a shim. Returns the leg that has ended, if the swap is now made.
#[must_use]
pub fn advance(switch: &mut Switch, work: &mut Work, report: &SwapReport, step: &mut Step) -> Option<Parcel> {
    let facts = step.facts;
    match report {
        SwapReport::CallsDone { calls, text } => {
            if let ([call], Some(text)) = (&calls[..], text) {
                take_refused_write(switch, work, call, text, step);
            }
            let session = &work.session;
            let other_call = calls
                .iter()
                .find(|call| !call.may_write_handover(&session.id) && !call.writes_only_handover(session, facts));
            order(switch, work, other_call, step);
        }
        SwapReport::ToolCalled { text, beside } => {
            take_text_of_tool(switch, work, text.as_deref(), step);
            // Calls run side by side here, so even a second handover or a write of the file may still be under way.
            order(switch, work, beside.first(), step);
        }
        SwapReport::Overtaken(cause) => review::outdate(switch, work, cause.clone(), facts),
        SwapReport::AboutToSwap => step.reply.verdict = switch.attempts.has_ordered_swap().then_some(Verdict::Approve),
        SwapReport::Failed => call_off_swap(switch, work, Obstacle::NotSwapped, facts),
        SwapReport::Done => return start_next_leg(switch, work, step),
    }
    None
}

/// Settles a swap that is still under way although the session has moved on. The shim's word may have been lost, so the
/// transcript decides whether it was made. Returns the leg that has ended, if it was.
#[must_use]
pub fn settle(switch: &mut Switch, work: &mut Work, if_not_made: Obstacle, step: &mut Step) -> Option<Parcel> {
    let written = work.note.content().filter(|_| switch.attempts.has_ordered_swap()).map(|content| content.written);
    if !written.is_some_and(|written| shows_delivery_since(written, &work.session, step.facts)) {
        call_off_swap(switch, work, if_not_made, step.facts);
        return None;
    }
    resend_dropped_delivery(work, step);
    start_next_leg(switch, work, step)
}

/// A host saves a swap a moment after it has made it. If it was killed in between, it resumes with the old context.
/// The leg that has ended stays as it is, and the present one goes on from that context.
pub fn notice_if_unsaved(switch: &Switch, work: &mut Work, facts: Facts) {
    let origin = &work.session.origin;
    let Some(attempt) = switch.attempts.latest().filter(|_| origin.is_just_swapped()) else { return };
    if !shows_delivery_since(
        TranscriptMark { at: attempt.started_at, offset: origin.began().offset },
        &work.session,
        facts,
    ) {
        work.session.origin.take_news();
        work.size.forget_context();
    }
}

/// Tells the user of the swap that began this leg, once. `tokens` is the size at the leg's first model call.
pub fn tell_user(session: &mut Session, tokens: Option<u64>, step: &mut Step) {
    if let Some((news, leg)) = session.origin.take_news().zip(session.previous_leg()) {
        let is_kept = step.facts.settings.archive_keep > 0;
        step.tell_user(to_user::swapped(&news, tokens, is_kept.then_some(&leg)));
    }
}

fn shows_delivery_since(mark: TranscriptMark, session: &Session, facts: Facts) -> bool {
    facts.transcript.catch_up(session);
    facts.transcript.activity_since(session, mark).iter().any(|activity| is_swap_delivery(&activity.excerpt))
}

/// If the user interrupts between the swap and its prompt, the host drops the delivery and the context is empty.
fn resend_dropped_delivery(work: &Work, step: &mut Step) {
    let Some(handover) = work.handover().filter(|_| is_by_tool(&work.session, step.facts)) else { return };
    let offset = handover.content().written.offset;
    if step.facts.transcript.agent_received(&work.session, offset, FROM_ROTATE) != Some(true) {
        step.reply.agent.extend_from_slice(handover.delivery().unwrap_or_default());
        step.tell_agent(preface::USER_CAME_BETWEEN);
    }
}

/// A host may refuse the write, as Claude Code does in a background session that has no worktree yet. Asking for the
/// text in another way would cost a model call.
fn take_refused_write(switch: &mut Switch, work: &mut Work, call: &Tool, text: &str, step: &mut Step) {
    let facts = step.facts;
    let is_awaited = work.note.request.is_open() && Prospect::of(switch, work, facts).destination().swaps;
    if !is_awaited || !call.writes_only_handover(&work.session, facts) {
        return;
    }
    let text = handover::decode(text.as_bytes());
    let file = facts.files.handover_file(&work.session.handover_path());
    if file.is_none_or(|file| file.text.as_ref().ok() != text.as_ref().ok()) {
        written::answer_write(switch, work, text, step);
    }
}

fn take_text_of_tool(switch: &mut Switch, work: &mut Work, text: Option<&str>, step: &mut Step) {
    let facts = step.facts;
    if let Some(text) = text {
        // The caller has saved the text to the file. Noting that here keeps it from passing for a second write.
        work.note.take_written_file(true, &work.session, facts);
        return written::answer_write(switch, work, handover::decode(text.as_bytes()), step);
    }
    review::review(switch, work, facts).tell_user(step);
    if !work.note.is_ready() {
        let destination = request_handover(switch, work, step);
        step.tell_agent(to_agent::nothing_to_hand_over(&destination));
    } else if !switch.attempts.is_swapping() && !written::consider_swap(switch, work, facts) {
        step.tell_agent(written::instruction_without_swap(switch, work, facts));
    }
}

/// Gives the shim the delivery, unless the handover's reply had another call too.
fn order(switch: &mut Switch, work: &mut Work, other_call: Option<&Tool>, step: &mut Step) {
    let facts = step.facts;
    if let Some(call) = other_call.filter(|_| switch.attempts.is_swapping()) {
        let cause = Cause::Tool(call.name.clone());
        review::outdate(switch, work, cause.clone(), facts);
        let size = work.size.read(&mut work.session, facts);
        let destination = request_handover(switch, work, step);
        step.reply.agent.clear();
        return step.tell_agent(to_agent::not_swapped(size, &cause, &destination));
    }
    let Some(then) = switch.attempts.order_swap(facts.now, work.session.process.clone()) else { return };
    step.reply.agent.clear();
    step.reply.verdict = prepare_delivery(work, then, step).map(|text| Verdict::Swap(text, then.first_prompt()));
}

/// Keeps the delivery, the words and the log's entry with the handover. They count only once the swap has been made.
fn prepare_delivery(work: &mut Work, then: AfterRotation, step: &mut Step) -> Option<String> {
    let facts = step.facts;
    work.note.handover.as_mut()?.carry_over_mut().surviving = facts.history.summary(&work.session).running;
    let handed_on = chain::handed_on(work.note.content()?, work.session.present_leg());
    let log_entry = work.present_leg(Some(handed_on), LegEnding::Swap, facts).keep(facts);
    let refusals = work.adopt_pins(step).refusals;
    let (delivery, words) = gather(Giver::Handover(&Parcel::of(work)?), Some(work), facts);
    let text = render_and_tell(&delivery, Occasion::Swap { then, refusals: &refusals }, None, step).concat();

    let handover = work.note.handover.as_mut()?;
    handover.set_log_entry(log_entry);
    handover.set_words(words.keep(facts));
    handover.keep_delivery(vec![text.clone()]);
    // A pin that is typed from now on has to follow by itself.
    work.chain.pins.go_with_swap();
    Some(text)
}

/// Returns the leg that has ended, which can be listed, shown and resumed like a session's handover.
#[must_use]
pub fn start_next_leg(switch: &mut Switch, work: &mut Work, step: &mut Step) -> Option<Parcel> {
    let facts = step.facts;
    let mut ended = Parcel { source: work.session.present_leg(), ..Parcel::of(work)? };
    let then = switch.attempts.finish_swap()?;
    ended.handover.deliver_to(work.session.id.clone());
    ended.chain.log = Vec::from_iter(ended.handover.log_entry().map(str::to_owned));
    step.effects.extend([Effect::KeepFileAs(work.session.path_of(&ended.source)), Effect::Prune]);

    let Work { session, size, note, chain } = work;
    let content = ended.content();
    let news = SwapNews {
        tokens_before: size.usage(session, facts).map(|usage| usage.tokens),
        first_step: Claims::of(&content.text).first_step(),
    };
    // What came after the write is read with the new leg, so a row that the host wrote late is not missed.
    let began = TranscriptMark { at: facts.now, offset: content.written.offset };
    let running = ended.handover.carry_over().surviving.clone();
    session.origin = session.origin.next(began, running, facts.switch.lasting_lines(session), news);
    session.transcript_began = facts.transcript.first_time(session);
    session.lifecycle.open();
    size.start_after_swap(facts.now);
    note.start_next_leg();
    chain.log = ended.chain.log.clone();
    chain.words.replace(ended.handover.words());
    switch.forget_failed_swaps();
    switch.streak.swapped(&content.text);
    // In autopilot, a context that is told to wait can do so only by declaring the task complete.
    switch.autopilot.request_completion(then == AfterRotation::Wait);
    Some(ended)
}
