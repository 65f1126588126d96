//! Whatever outdates or replaces a handover also calls off the rotation that was to use it. So both happen here.
//! `note/freshness.rs` says what outdates one.

use super::state::Switch;
use crate::handover::Fault;
use crate::rotation::base::{Cause, Facts, Liveness, Obstacle, Step, Tool, ToolKind, TranscriptMark};
use crate::rotation::note::{FileChange, to_user};
use crate::rotation::size::Band;
use crate::rotation::work::Work;

/// The length of a handover that a change to its file has made ready.
#[must_use]
pub struct MadeReady(Option<usize>);

impl MadeReady {
    pub fn tell_user(self, step: &mut Step) {
        if let Some(chars) = self.0 {
            step.tell_user(to_user::valid(chars));
        }
    }
}

/// Ends a swap that is under way, if there is one. The guard then asks again.
pub fn call_off_swap(switch: &mut Switch, work: &mut Work, why: Obstacle, facts: Facts) {
    if switch.attempts.has_ordered_swap() {
        work.chain.pins.delivery_fell_through();
    }
    if switch.attempts.is_swapping() {
        work.note.request.forget_notices_above(Band::Quiet);
        switch.count_failed_swap(&why);
        switch.attempts.stop(why);
        switch.note_method(work, facts);
    }
}

pub fn outdate(switch: &mut Switch, work: &mut Work, cause: Cause, facts: Facts) {
    call_off_swap(switch, work, Obstacle::Outdated(cause.clone()), facts);
    let note = &mut work.note;
    let ready = note.content().filter(|_| note.is_ready());
    let clear_was_waiting = switch.attempts.stop(Obstacle::Outdated(cause.clone()))
        || ready.is_some_and(|content| switch.attempts.gave_up_on_work_since(content.written.at));
    note.request.session_moved_on(&cause, ready.is_some(), clear_was_waiting);
    if let Some(handover) = &mut note.handover {
        handover.outdate(cause);
    }
}

pub fn outdate_by_tool(switch: &mut Switch, work: &mut Work, tool: &Tool, step: &mut Step) {
    if matches!(tool.kind, ToolKind::ReadOnly | ToolKind::Completion | ToolKind::OwnTool) {
        return;
    }
    // If the user has edited the file, that text is taken first, so that `/rotate resume` has it.
    if work.note.is_ready() {
        look_at_file(switch, work, step.facts).tell_user(step);
    }
    outdate(switch, work, Cause::Tool(tool.name.clone()), step.facts);
}

/// Makes a valid text the ready handover, and returns its length in characters.
pub fn accept(
    switch: &mut Switch,
    work: &mut Work,
    text: String,
    written: TranscriptMark,
    facts: Facts,
) -> Result<usize, Vec<Fault>> {
    let chars = work.note.accept(text, written, &work.session, facts)?;
    switch.attempts.stop(Obstacle::Rewritten);
    Ok(chars)
}

/// The same for the text of the handover's file. One that fails the check outdates the handover that is there.
pub fn accept_file(
    switch: &mut Switch,
    work: &mut Work,
    text: Result<String, Fault>,
    written: TranscriptMark,
    facts: Facts,
) -> Result<usize, Vec<Fault>> {
    let accepted = text.map_err(|fault| vec![fault]).and_then(|text| accept(switch, work, text, written, facts));
    if accepted.is_err() {
        outdate(switch, work, Cause::FileChanged, facts);
    }
    accepted
}

/// Looks for what raises no hook: an edit of the file, a `!command`, a message typed in mid-turn, a rewind.
pub fn review(switch: &mut Switch, work: &mut Work, facts: Facts) -> MadeReady {
    let made_ready = look_at_file(switch, work, facts);
    switch.attempts.stop_if_abandoned(facts.now, |job| facts.host.liveness(job) == Liveness::Ended);
    look_at_transcript(switch, work, facts);
    made_ready
}

/// Takes in a change to the file that no tool event showed.
pub fn look_at_file(switch: &mut Switch, work: &mut Work, facts: Facts) -> MadeReady {
    let Some(FileChange { text, written, is_edit }) = work.note.take_file_change(&work.session, facts) else {
        return MadeReady(None);
    };
    let chars = accept_file(switch, work, text, written, facts).ok();
    if chars.is_some() && is_edit {
        look_at_transcript(switch, work, facts);
    }
    MadeReady(chars.filter(|_| work.note.is_ready()))
}

fn look_at_transcript(switch: &mut Switch, work: &mut Work, facts: Facts) {
    for cause in work.note.later_causes(&work.session, facts) {
        outdate(switch, work, cause, facts);
    }
}
