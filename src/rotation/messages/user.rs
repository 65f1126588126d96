//! What the user is told.

use super::carry_over::timing;
use super::{ContextSize, age, cause, size};
use crate::rotation::state::handover::Handover;
use crate::rotation::{Band, CarryOver, Cause, Millis, Schedule, SessionId};
use crate::text::{excerpt, grouped};

pub const USAGE: &str =
    "Usage: /rotate [write [focus] | resume [N or ID] | release | drop | status | pin TEXT | unpin N]";
pub const DISABLED: &str = "rotate is turned off by the setting `enabled`.";
pub const RELEASED: &str = "Released: rotate will not deny, hold back or clear in this session. Notices go on.";
pub const DROPPED: &str = "Handover dropped: /clear now gives a clean start. /rotate resume still lists it.";
pub const NOTHING_TO_DROP: &str = "This session has no handover to drop.";
pub const OFFER_CLEAR: &str = "type /clear to continue from the handover in a fresh session.";
pub const REPLACED: &str = "Skipped: another session has taken over this work. Type here to use this one again.";
pub const NONE_SAVED: &str = "no handover passed the check, so /clear would deliver none. /rotate write tries again.";
pub const DISPLACED: &str = "another plugin rewrote the last prompt, so the agent did not get what rotate had added to it, \
                             such as a handover or pins. It gets that with its next tool call.";

/// How many faults of the settings one line names.
const NAMED_FAULTS: usize = 8;

pub fn notice(level: ContextSize, enforced: Band) -> String {
    let next = match enforced {
        Band::Quiet => "/rotate write hands over to a fresh session.",
        Band::Warn => "Time to hand over after this step; /rotate write does it now.",
        Band::Force => "The agent is asked to hand over now; /rotate release lets it work on.",
        Band::Hard => "Tools other than reads are denied for now; /rotate release lifts that.",
    };
    format!("context at {}. {next}", size(level))
}

pub fn valid(chars: usize) -> String {
    format!("the handover is valid and ready ({} characters).", grouped(chars as u64))
}

pub fn valid_from_reply(chars: usize) -> String {
    format!("the handover in the reply is valid and ready ({} characters).", grouped(chars as u64))
}

pub fn outdated(by: &Cause) -> String {
    format!("the handover was outdated by {}, so /clear will not deliver it. /rotate write renews it.", cause(by))
}

pub fn delivered(handover: &Handover, tokens: Option<u64>, pins: usize) -> String {
    let pins = if pins == 0 { String::new() } else { format!(", with {pins} pinned") };
    let size = tokens.map_or_else(String::new, |tokens| format!(" from a session of {} tokens", grouped(tokens)));
    let mark = handover.outdated_by().map_or_else(String::new, |by| format!(", marked as outdated by {}", cause(by)));
    format!("handover delivered{size}{pins}{mark}. Goal: {}", handover.content().goal)
}

/// `None` if nothing came along that the user would miss.
pub fn carried(carried: &CarryOver, now: Millis) -> Option<String> {
    let quoted = |text: &str| format!("\"{}\"", excerpt(text, 60));
    let objective = carried.objective.iter().map(|objective| format!("the objective {}", quoted(objective)));
    let schedule =
        |schedule: &Schedule| format!("the schedule {} ({})", quoted(&schedule.prompt), timing(&schedule.timing, now));
    let todos = (!carried.todos.is_empty()).then(|| format!("open todos: {}", carried.todos.len()));
    let items: Vec<_> = objective.chain(carried.schedules.iter().map(schedule)).chain(todos).collect();
    (!items.is_empty()).then(|| format!("passed on to this session: {}.", items.join("; ")))
}

pub fn drifted(entries: &[String]) -> String {
    super::appendix::listing("since the handover was written", entries, 160).trim_end().to_owned()
}

pub fn withheld(id: &SessionId, handover: &Handover) -> String {
    let why = match (handover.delivered_to(), handover.outdated_by()) {
        (Some(taker), _) => format!("session {} has already taken it", taker.short()),
        (None, Some(by)) => format!("it was outdated by {}", cause(by)),
        (None, None) => "it was written in another terminal".into(),
    };
    format!("handover withheld: {why}. /rotate resume {} fetches it anyway.", id.short())
}

pub fn waiting(id: &SessionId, handover: &Handover, now: Millis) -> String {
    let (age, goal) = (age(handover.content().written.at, now), excerpt(&handover.content().goal, 60));
    format!("a handover written {age} waits in this project; /rotate resume {} takes it. Goal: {goal}", id.short())
}

pub fn cannot_resume(cause: &str) -> String {
    format!("Nothing resumed: {cause}. /rotate resume lists this project's handovers.")
}

pub fn no_number(number: usize) -> String {
    format!("the list has no number {number}")
}

pub fn gone(id: &SessionId) -> String {
    format!("the handover {} is no longer kept", id.short())
}

pub fn settings_faults(faults: &[String]) -> String {
    let named = &faults[..faults.len().min(NAMED_FAULTS)];
    let more = match faults.len() - named.len() {
        0 => String::new(),
        more => format!("; and {more} more"),
    };
    format!("settings: {}{more}.", named.join("; "))
}

pub fn large_start(start: u64, force: u64) -> String {
    format!(
        "this session started at {} tokens, and the force band begins at {}, which leaves little room to work. Raise \
         budget_tokens, choose a model with a larger window, or load fewer MCP servers, skills and instruction files.",
        grouped(start),
        grouped(force)
    )
}

pub fn slow_transcript(bytes: u64) -> String {
    let megabytes = grouped(bytes / 1_000_000);
    format!(
        "this session's log has grown to {megabytes} MB and will be slow to resume. /rotate write hands over to a fresh one."
    )
}

pub fn interrupted(source: &SessionId) -> String {
    let id = source.short();
    format!(
        "the delivery was interrupted, so the handover may not have arrived whole. /rotate resume {id} fetches it again."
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
    format!("no handover delivered. {cause}")
}
