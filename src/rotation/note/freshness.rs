//! When a ready handover becomes outdated, and what makes it ready again. `handover.rs` has the states.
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
//! gives as its reply when asked for a handover, or a change to the file that [`Note::take_written_file`] counts as a
//! write.

use std::path::Path;

use super::handover::{Difference, Handover, HandoverState};
use super::request::Write;
use super::state::Note;
use super::to_user;
use crate::handover::{Fault, check};
use crate::rotation::base::tags::SIGNATURE;
use crate::rotation::base::{Cause, Facts, FileSnapshot, Session, TranscriptMark};

/// A change to the handover's file that no tool event showed, such as an edit by the user.
pub struct FileChange {
    pub text: Result<String, Fault>,
    pub written: TranscriptMark,
    /// An edit keeps the time of the write, so whatever has happened since then still outdates it.
    pub is_edit: bool,
}

impl Note {
    /// What the transcript shows since the write that outdates the handover, oldest first.
    pub fn later_causes(&self, session: &Session, facts: Facts) -> Vec<Cause> {
        let Some(handover) = &self.handover else { return Vec::new() };
        // An outdated handover is looked at too if rotate means to ask for it again: a message of the user's cancels
        // that.
        let rewrite_is_due = self.request.rewrite().is_some();
        if handover.outdated_by().is_some() && !rewrite_is_due {
            return Vec::new();
        }
        let mut activities = facts.transcript.activity_since(session, handover.content().written);
        // A host records rotate's own request for the rewrite as a prompt.
        activities.retain(|activity| !(rewrite_is_due && activity.excerpt.starts_with(SIGNATURE)));
        // While the last write stands refused, the only tool call since the handover can be that write itself.
        let is_refused = self.request.write() == Some(Write::Refused);
        let causes = activities.into_iter().map(|activity| activity.cause);
        causes.skip_while(|cause| is_refused && matches!(cause, Cause::Tool(_))).collect()
    }

    /// Whether a change to the file would be a new handover, and not an edit of the one there is. It is new if the
    /// agent's last call named the file, or if this is the turn of `/rotate write`.
    pub fn expects_write(&self) -> bool {
        self.handover.is_none() || self.request.write().is_some() || self.request.is_commanded()
    }

    /// Returns the handover's file if its change counts as a write. The caller checks it, and a valid text is then
    /// ready.
    pub fn take_written_file(&mut self, by_file_tool: bool, session: &Session, facts: Facts) -> Option<FileSnapshot> {
        let file = facts.files.handover_file(&session.handover_path())?;
        let difference = self.file.update(&file);
        (by_file_tool || self.counts_as_write(&file, difference)).then_some(file)
    }

    fn counts_as_write(&self, file: &FileSnapshot, difference: Difference) -> bool {
        let is_changed = difference == Difference::Changed;
        // The user may edit a ready handover.
        let Some(earlier) = self.handover.as_ref().filter(|earlier| !earlier.is_ready()) else { return is_changed };
        if difference == Difference::None {
            return false;
        }
        if self.expects_write() && !file.text.as_ref().is_ok_and(|text| is_reformatted(text, &earlier.content().text)) {
            // The same text again counts only if rotate has asked for a handover. Otherwise a formatter saved it.
            return is_changed || self.request.is_open();
        }
        // Anyone may correct a file that failed the check, if nothing else has happened since. But a formatter, or a
        // search and replace over the project, must not bring an old handover back.
        is_changed && matches!(earlier.state(), HandoverState::Outdated { cause: Cause::FileChanged, .. })
    }

    pub fn take_file_change(&mut self, session: &Session, facts: Facts) -> Option<FileChange> {
        let file = self.take_written_file(false, session, facts)?;
        let earlier = self.content().map(|content| content.written).unwrap_or_default();
        let is_edit = !self.expects_write();
        let written = if is_edit { earlier } else { TranscriptMark { at: file.modified, offset: earlier.offset } };
        Some(FileChange { text: file.text, written, is_edit })
    }
}

/// For a handover that the user asks for: takes in an edit of its file that came after it was delivered. Returns what to
/// tell the user if the file differs.
pub fn take_late_edit(handover: &mut Handover, path: &Path, facts: Facts) -> Option<String> {
    let file = facts.files.handover_file(path)?;
    let content = handover.content();
    if file.modified <= content.written.at || file.text.as_ref() == Ok(&content.text) {
        return None;
    }
    let text = file.text.unwrap_or_default();
    let Ok(checked) = check(&text, facts.settings.max_chars) else { return Some(to_user::edit_refused(path)) };
    // The change may be a formatter's, or a later write that nothing has accepted.
    if handover.outdated_by().is_some() {
        return Some(to_user::edit_ignored(path));
    }
    handover.edit(text, checked);
    Some(to_user::edit_taken(path))
}

/// Whether two different texts have the same letters, and differ only in spacing, punctuation or numbering.
fn is_reformatted(text: &str, earlier: &str) -> bool {
    text != earlier && letters(text) == letters(earlier)
}

fn letters(text: &str) -> String {
    let without_numbering = text.lines().map(|line| line.trim_start_matches(|c: char| !c.is_alphabetic()));
    without_numbering.flat_map(str::chars).filter(|c| c.is_alphanumeric()).collect()
}
