//! Sessions that ended without a current handover.
//!
//! A reconstructed handover gets a record of its own. So it replaces nothing that an agent wrote, and no `/clear` can
//! deliver it unasked.

use std::path::Path;

use super::{Carried, Facts, Handover, Liveness, Mark, Millis, Session, SessionId, State, Step, reviewed};
use crate::handover::{Draft, FirstStep, Remains};
use crate::text::excerpt;

/// How many dead sessions a list offers.
const OFFERS: usize = 5;

/// A session that died or cannot be seen, as the resume list shows it.
pub struct Offer {
    pub id: SessionId,
    pub host: String,
    pub last_active: Millis,
    pub first_prompt: String,
    pub perhaps_live: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum RecoveryError {
    #[error("nothing is left of session {0}: no prompt, reply, edit, plan or summary")]
    NothingLeft(String),
    #[error("max_chars is {0}, which is too few for a reconstructed handover")]
    NoRoom(usize),
}

/// The record that holds the handover built from a session's remains, listed in `project`.
pub fn reconstruction(
    original: &Session,
    remains: &Remains,
    project: &Path,
    facts: &dyn Facts,
    max_chars: usize,
) -> Result<Session, RecoveryError> {
    let earlier = original.handover.clone().or_else(|| facts.session(original.follows.as_ref()?)?.handover);
    let first_prompt = original.first_prompt.as_deref().or(remains.history.first_prompt.as_deref());
    let has_notes = remains.plan.is_some() || !remains.summaries.is_empty() || earlier.is_some();
    if remains.conversation.turns.is_empty() && remains.history.edits.is_empty() && !has_notes {
        return Err(RecoveryError::NothingLeft(original.id.short().into()));
    }
    let remains = &Remains { objective: remains.objective.clone().or(original.objective.clone()), ..remains.clone() };
    let draft = Draft {
        remains,
        folder: &original.project,
        has_moved: original.project != project,
        first_prompt,
        earlier_handover: earlier.as_ref().map(|handover| handover.text.as_str()),
        pins: &original.pins,
    };
    let handover = Handover {
        text: draft.write(max_chars).ok_or(RecoveryError::NoRoom(max_chars))?,
        goal: excerpt(first_prompt.unwrap_or("unknown"), 120),
        first_step: FirstStep::Work,
        carried: Carried::default(),
        project: project.to_owned(),
        head: facts.head(project),
        files: Vec::new(),
        written: Mark { at: facts.now(), offset: facts.transcript_bytes(original) },
        seen_in: Vec::new(),
        outdated: None,
        dropped: false,
        delivered_to: None,
        user_told: false,
        announced: false,
    };
    let record =
        Session::new(original.id.of_reconstruction(), &original.host, project.to_owned(), original.transcript.clone());
    Ok(Session {
        handover: Some(handover),
        ended: true,
        pins: original.pins.clone(),
        unpinned: original.unpinned.clone(),
        follows: original.follows.clone(),
        first_prompt: original.first_prompt.clone(),
        ..record
    })
}

impl Step<'_> {
    /// This project's sessions that have no current handover, and whose host has died or cannot be seen.
    pub(super) fn offers(&self) -> Vec<Offer> {
        let offer = |(session, last_active): (Session, Millis)| {
            let first_prompt = session.first_prompt.clone().or_else(|| self.facts.first_prompt(&session))?;
            let perhaps_live = session.liveness(self.facts) == Liveness::Unknown;
            Some(Offer { id: session.id, host: session.host, last_active, first_prompt, perhaps_live })
        };
        let sessions = self.facts.recent_sessions(&self.session.project).into_iter();
        let offers = sessions.filter(|(session, _)| self.needs_recovery(session)).filter_map(offer);
        let mut offers: Vec<_> = offers.take(OFFERS).collect();
        offers.sort_by_key(|offer| offer.perhaps_live);
        offers
    }

    pub(super) fn reconstruct(&self, id: &SessionId) -> Option<Result<Session, RecoveryError>> {
        let original = self.facts.session(id)?;
        let remains = self.facts.remains(&original);
        Some(reconstruction(&original, &remains, &self.session.project, self.facts, self.settings.max_chars))
    }

    fn needs_recovery(&self, session: &Session) -> bool {
        let current = |session: Session| reviewed(session, self.facts, self.settings).handover;
        let may_have_died =
            !session.ended && session.process.is_some() && session.liveness(self.facts) != Liveness::Running;
        let is_covered = || {
            // A handover that stayed behind when the project was copied to another disk is in no list here.
            let is_listed = |handover: &Handover| {
                handover.project == self.session.project
                    || session.worked_in(self.session.project_mark.as_deref())
                    || handover.delivered_to.is_some()
            };
            let own = current(session.clone()).filter(is_listed);
            let rebuilt = self.facts.session(&session.id.of_reconstruction()).map(current);
            own.is_some_and(|handover| handover.state() != State::Outdated)
                || rebuilt.is_some_and(|handover| handover.is_none_or(|handover| handover.outdated.is_none()))
        };
        may_have_died && session.attended && !session.retired && session.id != self.session.id && !is_covered()
    }
}
