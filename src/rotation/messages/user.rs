//! What the user is told.

use super::{ContextSize, Next, age, cause, clearing, size, where_set};
use crate::rotation::state::handover::Handover;
use crate::rotation::state::origin::SwapNews;
use crate::rotation::{Band, Cause, Millis, Obstacle, SessionId, Settings};
use crate::text::{excerpt, grouped};

pub const RELEASED: &str =
    "Released: in this session rotate will not deny tools, keep a turn from ending, or clear. It will still warn you.";
pub const DROPPED: &str =
    "Handover dropped: after /clear, the new session will start without it. You can still get it with /rotate resume.";
pub(super) const NO_ROTATION: &str =
    "No fresh context can take over here, so the work goes on until the host compacts.";
pub const NOTHING_TO_DROP: &str = "This session has no handover to drop.";
pub const OFFER_CLEAR: &str = "type /clear to continue from the handover in a fresh session.";
pub const REPLACED: &str = "This scheduled prompt was skipped, because another session has taken over. \
                            Type a prompt here to use this one again.";
pub const NONE_SAVED: &str =
    "the agent wrote no valid handover, so a fresh session would get none. Type /rotate write to try again.";
pub const DISPLACED: &str = "the agent did not get what rotate had added to the last prompt, such as a handover or \
                             pins. Another plugin may have rewritten that prompt. rotate will send its text again \
                             with the agent's next tool call.";

/// The most faults in the settings that are spelled out. The rest are only counted.
const NAMED_FAULTS: usize = 8;

/// `hears_commands` says that a command which is typed in the middle of a turn takes effect at once.
pub fn notice(context_size: ContextSize, enforced: Band, next: Next, hears_commands: bool) -> String {
    let then = what_follows(next);
    let mut advice = match (enforced, next) {
        (_, Next::Nothing) => NO_ROTATION.into(),
        (Band::Quiet, _) => "To hand over to a fresh session, type /rotate write.".into(),
        (Band::Warn, _) => format!("The agent is asked to hand over after this step. {then}"),
        (Band::Force, _) => format!("The agent is asked to hand over now. {then}"),
        (Band::Hard, _) => format!("Tools that do more than read are denied until the agent hands over. {then}"),
    };
    if hears_commands && enforced >= Band::Force {
        advice += " To stop that, type /rotate release.";
    }
    format!("context at {}. {advice}", size(context_size))
}

pub(super) fn what_follows(next: Next) -> &'static str {
    match next {
        Next::Swap => "The work then goes on by itself in a fresh context.",
        Next::Clear => "rotate then clears by itself.",
        Next::UserClears => "Once the handover is ready, type /clear.",
        Next::Nothing => "",
    }
}

pub fn next_turn_swaps(context_size: ContextSize) -> String {
    format!("context at {}. In the next turn, the agent will hand over to a fresh context.", size(context_size))
}

pub fn disabled(settings: &Settings) -> String {
    format!("rotate is turned off by the setting `enabled`.{}", where_set("enabled", settings))
}

pub fn chain_stopped(why: &Obstacle, settings: &Settings) -> String {
    let source = if *why == Obstacle::TooManyRotations { where_set("max_rotations", settings) } else { String::new() };
    format!("no further rotation follows until you type a prompt, because {}.{source}", clearing::obstacle(why))
}

/// `kept` is the leg that has ended, if its handover is kept.
pub fn swapped(news: &SwapNews, tokens: Option<u64>, kept: Option<&SessionId>) -> String {
    let before = news.tokens_before.map_or_else(String::new, |tokens| format!(" from {} tokens", grouped(tokens)));
    let after = tokens.map_or_else(String::new, |tokens| format!(" to {} tokens", grouped(tokens)));
    let command = kept.map_or_else(String::new, |leg| format!(" (rotate show {})", leg.label()));
    format!("rotated in place{before}{after}{command}. Next: {}", news.first_step)
}

pub fn closing_reply(reply: &str) -> String {
    format!("the agent's last words before the clear: {reply}")
}

pub fn valid(chars: usize) -> String {
    format!("the handover is valid and ready ({} characters).", grouped(chars as u64))
}

pub fn valid_from_reply(chars: usize) -> String {
    format!("the handover in the reply is valid and ready ({} characters).", grouped(chars as u64))
}

pub fn outdated(by: &Cause) -> String {
    format!(
        "the handover is outdated, because {} came after it. /clear will not deliver it. Type /rotate write for a new \
         one.",
        cause(by)
    )
}

pub fn delivered(handover: &Handover, tokens: Option<u64>, pins: usize) -> String {
    let pins = if pins == 0 { String::new() } else { format!(", with your pins ({pins})") };
    let size = tokens.map_or_else(String::new, |tokens| format!(" from a session of {} tokens", grouped(tokens)));
    let mark = handover.outdated_by().map_or_else(String::new, |by| format!(", marked as outdated by {}", cause(by)));
    format!("handover delivered{size}{pins}{mark}. Goal: {}", handover.content().goal)
}

pub fn drifted(entries: &[String]) -> String {
    super::appendix::listing("since the handover was written", entries, 160).trim_end().to_owned()
}

pub fn withheld(id: &SessionId, handover: &Handover) -> String {
    let why = match (handover.delivered_to(), handover.outdated_by()) {
        (Some(taker), _) => format!("session {} has already received it", taker.short()),
        (None, Some(by)) => format!("{} made it outdated", cause(by)),
        (None, None) => "it was written in another terminal".into(),
    };
    format!("the handover was not delivered, because {why}. To get it anyway, type /rotate resume {}.", id.short())
}

pub fn waiting(id: &SessionId, handover: &Handover, now: Millis) -> String {
    let (age, goal) = (age(handover.content().written.at, now), excerpt(&handover.content().goal, 60));
    format!(
        "this project has an unused handover, written {age}. To continue from it, type /rotate resume {}. Goal: {goal}",
        id.short()
    )
}

pub fn cannot_resume(cause: &str) -> String {
    format!("Nothing was resumed: {cause}. To list this project's handovers, type /rotate resume.")
}

pub fn no_number(number: usize) -> String {
    format!("the list has no number {number}")
}

pub fn gone(id: &SessionId) -> String {
    format!("the handover {} is no longer kept", id.label())
}

pub fn settings_faults(faults: &[String]) -> String {
    let named = &faults[..faults.len().min(NAMED_FAULTS)];
    let more = match faults.len() - named.len() {
        0 => String::new(),
        more => format!("; and {more} more"),
    };
    format!("settings: {}{more}.", named.join("; "))
}

pub fn slow_transcript(bytes: u64) -> String {
    let megabytes = grouped(bytes / 1_000_000);
    format!(
        "this session's log has grown to {megabytes} MB and will be slow to resume. To hand over to a fresh session, \
         type /rotate write."
    )
}

pub fn interrupted(source: &SessionId) -> String {
    let id = source.label();
    format!(
        "the delivery was interrupted, so the handover may not have arrived whole. To get it again, type /rotate \
         resume {id}."
    )
}

pub fn out_of_order(cause: &str) -> String {
    format!("cannot save or deliver handovers: {cause}")
}

pub fn blind(cause: &str) -> String {
    format!("cannot measure the context, so no warning will come as it fills. The cause: {cause}.")
}

pub fn calls_fail(cause: &str) -> String {
    format!("cannot follow this session, so it may not warn you or hand over. The cause: {cause}.")
}

pub fn not_delivered(cause: &str) -> String {
    format!("no handover was delivered. {cause}")
}

pub fn limit_learned(tokens: u64) -> String {
    format!(
        "this model takes only about {} tokens here, less than the host assumes. rotate now hands over before that.",
        grouped(tokens)
    )
}

pub fn way_out(session: &SessionId) -> String {
    format!(
        "the provider has refused this context as too long. If the session stays stuck, type /clear and then /rotate \
         resume {}: rotate rebuilds a handover from its files, with no model call.",
        session.short()
    )
}
