//! A leg's handover together with the request for it, and how a text becomes that handover.

use serde::{Deserialize, Serialize};

use super::files::{listed_files, other_worktree_in_use};
use super::handover::{Content, Handover, KnownFile};
use super::request::Request;
use crate::handover::{Checked, Fault, check};
use crate::rotation::base::{Facts, Session, TranscriptMark};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub request: Request,
    pub handover: Option<Handover>,
    pub file: KnownFile,
}

impl Note {
    pub fn content(&self) -> Option<&Content> {
        self.handover.as_ref().map(Handover::content)
    }

    pub fn is_ready(&self) -> bool {
        self.handover.as_ref().is_some_and(Handover::is_ready)
    }

    /// Makes a valid text the ready handover, and returns its length in characters.
    pub fn accept(
        &mut self,
        text: String,
        written: TranscriptMark,
        session: &Session,
        facts: Facts,
    ) -> Result<usize, Vec<Fault>> {
        let Checked { goal, chars, first_step } = check(&text, facts.settings.max_chars)?;
        let worktree = other_worktree_in_use(session, facts);
        let root = worktree.as_ref().unwrap_or(&session.project);
        let files = listed_files(&text, root, session, facts);
        let head = facts.history.git_head(root);
        let content =
            Content { text, goal, first_step, project: session.project.clone(), worktree, head, files, written };
        self.handover = Some(Handover::accept(content, self.handover.take(), session.process.as_ref()));
        self.request.finish();
        Ok(chars)
    }

    pub fn start_next_leg(&mut self) {
        self.request = Request::default();
        self.handover = None;
    }
}
