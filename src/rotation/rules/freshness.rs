//! When a ready handover becomes outdated, and what makes it ready again. `state/handover.rs` has the states.
//!
//! It is outdated by anything that the next session would need to know and cannot learn from it:
//! - a prompt: typed, typed in mid-turn, scheduled, or a background task's report. rotate's own request to keep a turn
//!   going, the host urging the agent on, and the commands that rotate answers itself do not count.
//!   `/rotate write` and `/rotate resume N` do, since they reach the model;
//! - a tool call that is not denied, also a subagent's, unless it only reads or declares the task complete;
//! - before a swap, any other call in the same reply, even a read, since the agent has not seen its result;
//! - a `!command`, or a rewind to before the write;
//! - a change to its file that fails the check.
//!
//! Time and compaction outdate nothing. Only a text that passes the check makes it ready again: one that the agent
//! gives as its reply when asked for a handover, or a change to the file that [`Step::take_written_file`] counts as a
//! write.

use super::Step;
use crate::handover::check;
use crate::rotation::messages::{SIGNATURE, import, user};
use crate::rotation::state::handover::{FileChange, HandoverState};
use crate::rotation::state::request::Write;
use crate::rotation::{
    Cause, Facts, FileSnapshot, Liveness, Obstacle, Session, Settings, Tool, ToolKind, TranscriptMark,
};

/// The session as it stands once its file and its transcript have been looked at again.
pub fn reviewed(mut session: Session, facts: Facts, settings: &Settings) -> Session {
    // Nothing more happens in a leg that has ended, or to what was taken from a file.
    if session.id.leg().is_none() && !session.id.is_import() {
        Step::new(&mut session, facts, settings).review();
    }
    session
}

/// For a handover that the user asks for: takes in an edit of its file that came after it was delivered. Returns what to
/// tell the user if the file differs.
pub(super) fn take_late_edit(source: &mut Session, facts: Facts, settings: &Settings) -> Option<String> {
    // These have no file of their own, so one with that name was put there by someone else.
    if source.id.is_import() || source.id.is_reconstruction() {
        return None;
    }
    let file = facts.files.handover_file(source)?;
    let path = source.handover_path();
    let handover = source.leg.handover.as_mut()?;
    let content = handover.content();
    if file.modified <= content.written.at || file.text.as_ref() == Ok(&content.text) {
        return None;
    }
    let text = file.text.unwrap_or_default();
    let Ok(checked) = check(&text, settings.max_chars) else { return Some(import::edit_refused(&path)) };
    // The change may be a formatter's, or a later write that nothing has accepted.
    if handover.outdated_by().is_some() {
        return Some(import::edit_ignored(&path));
    }
    handover.edit(text, checked);
    Some(import::edit_taken(&path))
}

impl Step<'_> {
    pub(super) fn outdate(&mut self, cause: Cause) {
        self.swap_fell_through(Obstacle::Outdated(cause.clone()));
        let Session { leg, attempts, .. } = &mut *self.session;
        let ready = leg.handover.as_ref().filter(|handover| handover.is_ready());
        let clear_was_waiting = attempts.stop(Obstacle::Outdated(cause.clone()))
            || ready.is_some_and(|handover| attempts.gave_up_on_work_since(handover.content().written.at));
        leg.request.session_moved_on(&cause, ready.is_some(), clear_was_waiting);
        if let Some(handover) = &mut leg.handover {
            handover.outdate(cause);
        }
    }

    /// For a cause that the user need not hear of, since they have just asked for another handover.
    pub(super) fn outdate_quietly(&mut self, cause: Cause) {
        self.outdate(cause);
        if let Some(handover) = &mut self.session.leg.handover {
            handover.take_untold_cause();
        }
    }

    pub(super) fn outdate_by_tool(&mut self, tool: &Tool) {
        if matches!(tool.kind, ToolKind::ReadOnly | ToolKind::Completion | ToolKind::OwnTool) {
            return;
        }
        // If the user has edited the file, that text is taken first, so that `/rotate resume` has it.
        if self.session.has_ready_handover() {
            self.notice_file_change();
        }
        self.outdate(Cause::Tool(tool.name.clone()));
    }

    /// Looks for what raises no hook: an edit of the file, a `!command`, a message typed in mid-turn, a rewind.
    pub(super) fn review(&mut self) {
        self.notice_file_change();
        let host = self.facts.host;
        self.session.attempts.stop_if_abandoned(self.facts.now, |job| host.liveness(job) == Liveness::Ended);
        self.review_transcript();
    }

    fn review_transcript(&mut self) {
        // An outdated handover is looked at too if rotate means to ask for it again: a message of the user's cancels
        // that.
        let rewrite_is_due = self.session.leg.request.rewrite().is_some();
        let handover = self.session.handover().filter(|handover| rewrite_is_due || handover.outdated_by().is_none());
        let Some(written) = handover.map(|handover| handover.content().written) else { return };
        for activity in self.facts.transcript.activity_since(self.session, written) {
            // A host records rotate's own request for the rewrite as a prompt.
            let is_own_request = rewrite_is_due && activity.excerpt.starts_with(SIGNATURE);
            // While the last write stands refused, the only tool call since the handover can be that write itself.
            let is_refused_write =
                self.session.leg.request.write() == Some(Write::Refused) && matches!(activity.cause, Cause::Tool(_));
            if !is_own_request && !is_refused_write {
                self.outdate(activity.cause);
            }
        }
    }

    /// Whether a change to the file would be a new handover, and not an edit of the one there is. It is new if the
    /// agent's last call named the file, or if this is the turn of `/rotate write`.
    pub(super) fn expects_write(&self) -> bool {
        let request = &self.session.leg.request;
        self.session.handover().is_none() || request.write().is_some() || request.is_commanded()
    }

    /// Returns the handover's file if its change counts as a write. The caller checks it, and a valid text is then
    /// ready.
    pub(super) fn take_written_file(&mut self, by_file_tool: bool) -> Option<FileSnapshot> {
        let file = self.facts.files.handover_file(self.session)?;
        let change = self.session.file.update(&file);
        let is_changed = change == FileChange::Changed;
        let Some(earlier) = self.session.handover() else { return (by_file_tool || is_changed).then_some(file) };
        let is_only_reformatted = || file.text.as_ref().is_ok_and(|text| is_reformatted(text, &earlier.content().text));
        let counts = match earlier.state() {
            _ if by_file_tool => true,
            // The user may edit a ready handover.
            HandoverState::Ready { .. } => is_changed,
            _ if change == FileChange::None => false,
            // The same text again counts only if rotate has asked for a handover. Otherwise a formatter saved it.
            _ if self.expects_write() && !is_only_reformatted() => is_changed || self.session.leg.request.is_open(),
            // Anyone may correct a file that failed the check, if nothing else has happened since.
            HandoverState::Outdated { cause: Cause::FileChanged, .. } => is_changed,
            // A formatter, or a search and replace over the project, must not bring an old handover back.
            _ => false,
        };
        counts.then_some(file)
    }

    /// Takes in a change to the file that no tool event showed, such as an edit by the user.
    pub(super) fn notice_file_change(&mut self) {
        let Some(file) = self.take_written_file(false) else { return };
        let earlier = self.session.handover().map(|handover| handover.content().written);
        // An edit keeps the time of the write, so whatever has happened since then still outdates it.
        let (written, is_edit) = match earlier {
            Some(written) if !self.expects_write() => (written, true),
            _ => (TranscriptMark { at: file.modified, offset: earlier.map_or(0, |mark| mark.offset) }, false),
        };
        let Ok(chars) = self.accept_file(file.text, written) else { return };
        if is_edit {
            self.review_transcript();
        }
        if self.session.has_ready_handover() {
            self.tell_user(user::valid(chars));
        }
    }
}

/// Whether two different texts have the same letters, and differ only in spacing, punctuation or numbering.
fn is_reformatted(text: &str, earlier: &str) -> bool {
    let words = |text: &str| -> String {
        let without_numbering = text.lines().map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()));
        without_numbering.flat_map(str::chars).filter(|c| c.is_alphanumeric()).collect()
    };
    text != earlier && words(text) == words(earlier)
}
