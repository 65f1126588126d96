//! A checked handover, and the states that it goes through.
//!
//! It starts ready. From there it is outdated, dropped or delivered, and no method makes it ready again.
//! Instead, [`Handover::accept`] replaces it with a new one. `freshness.rs` says when it is outdated or replaced.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::handover::{Checked, FirstStep};
use crate::rotation::base::{CarryOver, Cause, FileSnapshot, GitHead, HostProcess, Millis, SessionId, TranscriptMark};

/// rotate's own copy of the handover. Only this is ever delivered, never the file in the project.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Handover {
    content: Content,
    state: HandoverState,
    /// The objective, schedules, todos and background work that go to the next session with it.
    carry_over: CarryOver,
    /// The host processes in which the user has had its session open since the write. Only there does `/clear`
    /// deliver it.
    seen_in: Vec<HostProcess>,
    /// A fresh launch has told the user that this handover waits.
    announced: bool,
    /// Names the stored messages of the user's up to this handover, which outlast the transcript.
    words: Vec<String>,
    /// The messages in which it was last sent to a context.
    delivery: Option<Vec<String>>,
    /// Names the stored entry of its leg, which joins the chain's log if the swap with this handover is made.
    log_entry: Option<String>,
}

/// What is fixed at the write.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Content {
    pub text: String,
    pub goal: String,
    pub first_step: FirstStep,
    pub project: PathBuf,
    /// Another worktree of the repository, if the agent worked there. `head` and `files` are then that one's.
    pub worktree: Option<PathBuf>,
    pub head: Option<GitHead>,
    /// Each path under "Files touched", from the worktree's root, with the digest of what was there.
    pub files: Vec<(String, Option<String>)>,
    pub written: TranscriptMark,
}

impl Content {
    /// The worktree in which the agent worked.
    pub fn root(&self) -> &Path {
        self.worktree.as_deref().unwrap_or(&self.project)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum HandoverState {
    /// It describes the session as it is. At the end of the turn rotate considers, once, whether to clear with it.
    Ready {
        is_considered: bool,
    },
    /// The session has gone further, so `/clear` does not deliver it.
    Outdated {
        cause: Cause,
        user_told: bool,
    },
    /// The user has typed `/rotate drop`. It can still be resumed by hand, so what outdates it is still noted.
    Dropped {
        outdated_by: Option<Cause>,
    },
    Delivered {
        to: SessionId,
        outdated_by: Option<Cause>,
    },
}

impl Handover {
    /// A text that has passed the check. It takes the place of the session's earlier handover, in whatever state.
    pub fn accept(content: Content, earlier: Option<Self>, process: Option<&HostProcess>) -> Self {
        let mut handover = Self {
            content,
            state: HandoverState::Ready { is_considered: false },
            carry_over: CarryOver::default(),
            seen_in: Vec::from_iter(process.cloned()),
            announced: false,
            words: Vec::new(),
            delivery: None,
            log_entry: None,
        };
        if let Some(earlier) = earlier {
            handover.carry_over = earlier.carry_over;
            // The same time of writing means that this is only an edit of the earlier one.
            if earlier.content.written == handover.content.written {
                handover.seen_in = earlier.seen_in;
            }
        }
        handover
    }

    /// Takes an edit that has passed the check. That adds nothing of what has happened since, so the state stays.
    pub fn edit(&mut self, text: String, checked: Checked) {
        self.content.text = text;
        self.content.goal = checked.goal;
        self.content.first_step = checked.first_step;
    }

    pub fn content(&self) -> &Content {
        &self.content
    }

    pub fn state(&self) -> &HandoverState {
        &self.state
    }

    pub fn carry_over(&self) -> &CarryOver {
        &self.carry_over
    }

    pub fn seen_in(&self) -> &[HostProcess] {
        &self.seen_in
    }

    pub fn words(&self) -> &[String] {
        &self.words
    }

    pub fn set_words(&mut self, keys: Vec<String>) {
        self.words = keys;
    }

    pub fn delivery(&self) -> Option<&[String]> {
        self.delivery.as_deref()
    }

    pub fn keep_delivery(&mut self, messages: Vec<String>) {
        self.delivery = Some(messages);
    }

    pub fn log_entry(&self) -> Option<&str> {
        self.log_entry.as_deref()
    }

    pub fn set_log_entry(&mut self, key: String) {
        self.log_entry = Some(key);
    }

    /// Whether it is ready, and no launch has looked at it.
    pub fn is_news(&self) -> bool {
        self.is_ready() && !self.announced
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.state, HandoverState::Ready { .. })
    }

    pub fn was_seen_in(&self, process: &HostProcess) -> bool {
        self.seen_in.iter().any(|seen| seen.is_same_as(process))
    }

    pub fn outdated_by(&self) -> Option<&Cause> {
        match &self.state {
            HandoverState::Ready { .. } => None,
            HandoverState::Outdated { cause, .. } => Some(cause),
            HandoverState::Dropped { outdated_by } | HandoverState::Delivered { outdated_by, .. } => {
                outdated_by.as_ref()
            }
        }
    }

    pub fn delivered_to(&self) -> Option<&SessionId> {
        if let HandoverState::Delivered { to, .. } = &self.state { Some(to) } else { None }
    }

    /// The word for its state, in lists and in JSON.
    pub fn state_name(&self) -> &'static str {
        match self.state {
            HandoverState::Ready { .. } => "ready",
            HandoverState::Outdated { .. } => "outdated",
            HandoverState::Dropped { .. } => "dropped",
            HandoverState::Delivered { .. } => "delivered",
        }
    }

    /// The first cause is kept, with one exception. After [`Cause::FileChanged`], a corrected file is accepted as
    /// ready. That must not happen once something else has outdated the handover too, so a later cause replaces that
    /// one.
    pub fn outdate(&mut self, new: Cause) {
        if self.outdated_by().is_some_and(|first| *first != Cause::FileChanged) {
            return;
        }
        match &mut self.state {
            HandoverState::Ready { .. } => self.state = HandoverState::Outdated { cause: new, user_told: false },
            HandoverState::Outdated { cause, .. } => *cause = new,
            HandoverState::Dropped { outdated_by } | HandoverState::Delivered { outdated_by, .. } => {
                *outdated_by = Some(new)
            }
        }
    }

    /// Why it is outdated, if the user has not been told yet. From here on they count as told.
    pub fn take_untold_cause(&mut self) -> Option<Cause> {
        let HandoverState::Outdated { cause, user_told: told @ false } = &mut self.state else { return None };
        *told = true;
        Some(cause.clone())
    }

    /// Notes that a clear is being considered. Returns true only the first time, and only for a ready handover.
    pub fn consider_clear(&mut self) -> bool {
        let HandoverState::Ready { is_considered } = &mut self.state else { return false };
        !std::mem::replace(is_considered, true)
    }

    /// Drops the handover. Returns false if it is too late, since it has been delivered.
    pub fn drop_by_command(&mut self) -> bool {
        let is_waiting = self.delivered_to().is_none();
        if is_waiting {
            self.state = HandoverState::Dropped { outdated_by: self.outdated_by().cloned() };
        }
        is_waiting
    }

    pub fn deliver_to(&mut self, session: SessionId) {
        self.state = HandoverState::Delivered { to: session, outdated_by: self.outdated_by().cloned() };
    }

    pub fn note_seen_in(&mut self, process: &HostProcess) {
        if !self.was_seen_in(process) {
            self.seen_in.push(process.clone());
        }
    }

    pub fn announce(&mut self) {
        self.announced = true;
    }

    pub fn carry_over_mut(&mut self) -> &mut CarryOver {
        &mut self.carry_over
    }
}

/// The handover's file in the project, as rotate last saw it. Only a difference from this can be a write.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct KnownFile {
    digest: Option<String>,
    modified: Option<Millis>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Difference {
    None,
    /// The same bytes were written again.
    Touched,
    Changed,
}

impl KnownFile {
    pub fn digest(&self) -> Option<&str> {
        self.digest.as_deref()
    }

    /// A file that is there before the session has written one, as from a clone.
    pub fn found(digest: Option<String>) -> Self {
        Self { digest, modified: None }
    }

    pub fn update(&mut self, now: &FileSnapshot) -> Difference {
        let before = std::mem::replace(self, Self { digest: Some(now.digest.clone()), modified: Some(now.modified) });
        if before.digest != self.digest {
            Difference::Changed
        } else if before.modified.is_some_and(|modified| modified != now.modified) {
            Difference::Touched
        } else {
            Difference::None
        }
    }
}
