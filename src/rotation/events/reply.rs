//! Adds to an event's reply whatever has been waiting to be said, if this kind of event can carry it.

use super::compaction;
use super::event::{Event, Prompt};
use crate::rotation::base::{PromptHook, Reply, Session, Step, Verdict};
use crate::rotation::delivery::{self, Inbox};
use crate::rotation::note::{self, Handover};
use crate::rotation::records::Record;
use crate::rotation::switch::clear;

/// A host drops what a hook adds to a prompt that nobody typed.
fn is_typed_prompt(event: &Event) -> bool {
    matches!(event, Event::Prompt(Prompt::Input(cause)) if cause.is_users()) || *event == Event::Prompt(Prompt::Kickoff)
}

/// A part may fill a hook's whole output, so it needs a reply that has nothing else for the agent.
pub fn has_room_for_part(event: &Event, reply: &Reply) -> bool {
    let reaches_agent = is_typed_prompt(event) || matches!(event, Event::BeforeTool(_) | Event::AfterTool(_));
    reaches_agent && reply.agent.is_empty() && reply.verdict.is_none()
}

pub fn finish(record: &mut Record, event: &Event, part: usize, step: &mut Step) {
    if matches!(event, Event::Start(_) | Event::Prompt(_) | Event::NextPart) && !step.has_verdict() {
        step.reply.agent.splice(0..0, record.inbox.take_part(part));
    }
    let can_carry_pins = is_typed_prompt(event)
        || matches!(event, Event::Prompt(Prompt::Command(_) | Prompt::WithSkill) | Event::BeforeTool(_));
    // A swap that is under way brings the pins with it.
    if can_carry_pins && !step.has_verdict() && !record.switch.attempts.has_ordered_swap() {
        compaction::restate_what_is_due(record, step);
    }
    if matches!(
        event,
        Event::Prompt(_) | Event::BeforeTool(_) | Event::AfterTool(_) | Event::Stop { .. } | Event::Swap(_)
    ) {
        if let Some(cause) = record.work.note.handover.as_mut().and_then(Handover::take_untold_cause) {
            step.tell_user(note::to_user::outdated(&cause));
        }
        clear::tell_of_failure(&mut record.switch, &record.work, true, step);
    }
    // A part is left over if the hook call that should have carried it was killed.
    if has_room_for_part(event, &step.reply) {
        step.reply.agent.extend(record.inbox.take_first_part_left());
    }
    // The working set may fill a hook's output too, but on some hosts a prompt takes any amount.
    let has_no_limit = is_typed_prompt(event) && step.facts.host.quirks(record.session()).output_limit.is_none();
    if has_room_for_part(event, &step.reply) || has_no_limit && !step.has_verdict() {
        compaction::add_working_set(record, step);
    }
    pass_on_prompt_text(&mut record.inbox, &record.work.session, event, step);
}

/// For a host on which hooks displace each other's text in a prompt. rotate's goes with the second hook, or else with the
/// first, or with the next tool call if others have both.
pub fn pass_on_prompt_text(inbox: &mut Inbox, session: &Session, event: &Event, step: &mut Step) {
    let facts = step.facts;
    if matches!(event, Event::Prompt(_) | Event::BeforeTool(_) | Event::Stop { .. }) {
        check_prompt_text_arrived(inbox, session, event, step);
    }
    match event {
        Event::Prompt(_) if facts.host.quirks(session).adds_prompt_text_later => {
            if let Some(text) = step.reply.context() {
                step.reply.agent.clear();
                inbox.keep_for_prompt(text, facts.transcript.bytes(session));
            }
            if has_unsent_text(inbox)
                && !step.has_verdict()
                && facts.host.shares_hook(session, PromptHook::Second)
                && !facts.host.shares_hook(session, PromptHook::First)
            {
                step.reply.agent.extend(inbox.send_with_prompt());
            }
        }
        Event::PromptReady(prompt)
            if has_unsent_text(inbox) && !facts.host.shares_hook(session, PromptHook::Second) =>
        {
            step.reply.agent.extend(inbox.send_with_prompt());
            step.reply.verdict = Some(Verdict::Extend(prompt.clone()));
        }
        Event::BeforeTool(_) if !step.has_verdict() => {
            step.reply.agent.splice(0..0, inbox.send_with_tool_call());
        }
        _ => {}
    }
}

fn has_unsent_text(inbox: &Inbox) -> bool {
    inbox.prompt_text().is_some_and(|kept| !kept.is_sent)
}

fn check_prompt_text_arrived(inbox: &mut Inbox, session: &Session, event: &Event, step: &mut Step) {
    let arrived = match inbox.prompt_text() {
        Some(kept) if kept.is_sent => {
            // Another hook may have taken a secret out of the rest, and sending it again would put that back.
            let first_line = kept.text.lines().next().unwrap_or_default();
            step.facts.transcript.agent_received(session, kept.offset, first_line)
        }
        // No hook could add it to the prompt, and no tool call has followed.
        Some(_) if matches!(event, Event::Stop { .. }) => Some(false),
        _ => return,
    };
    match arrived {
        Some(false) => {
            inbox.prompt_text_was_displaced();
            step.tell_user(delivery::to_user::DISPLACED);
        }
        // The transcript is written late.
        None if matches!(event, Event::BeforeTool(_)) => {}
        // If it never shows the prompt, sending the text again could deliver a handover twice.
        Some(true) | None => inbox.prompt_text_arrived(),
    }
}
