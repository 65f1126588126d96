//! Sessions that ended without a current handover.
//!
//! A reconstructed handover is stored under an id of its own. So it replaces nothing that an agent wrote, and no
//! `/clear` can deliver it unasked.

use std::path::Path;

use super::{Step, reviewed, words};
use crate::handover::{Draft, FirstStep, RecoveredSession};
use crate::rotation::messages::list::Offer;
use crate::rotation::state::handover::{Content, Handover, HandoverState};
use crate::rotation::{Facts, Liveness, Millis, Session, SessionId, TranscriptMark};
use crate::text::excerpt;

#[derive(Debug, thiserror::Error)]
pub enum RecoveryError {
    #[error("nothing is left of session {0}: no prompt, reply, edit, plan or summary")]
    NothingLeft(String),
    #[error("max_chars is {0}, which is too few for a reconstructed handover")]
    NoRoom(usize),
}

/// A stand-in session that holds the handover built from what was recovered, and is listed in `project`.
pub fn reconstruction(
    original: &Session,
    recovered: &RecoveredSession,
    project: &Path,
    facts: Facts,
    max_chars: usize,
) -> Result<Session, RecoveryError> {
    let inherited = || {
        let source = original.previous_leg().or(original.chain.previous_session.clone())?;
        facts.store.session(&source)?.leg.handover
    };
    let earlier = original.handover().cloned().or_else(inherited);
    let first_prompt = words::first_prompt(original, facts);
    let first_prompt = first_prompt.as_deref().or(recovered.history.messages.first().map(|first| first.text.as_str()));
    let has_notes = recovered.plan.is_some() || !recovered.summaries.is_empty() || earlier.is_some();
    if recovered.conversation.turns.is_empty() && recovered.history.edits.is_empty() && !has_notes {
        return Err(RecoveryError::NothingLeft(original.id.short().into()));
    }
    let objective = recovered.objective.as_deref().or(original.autopilot.objective()).map(str::to_owned);
    let draft = Draft {
        recovered: &RecoveredSession { objective, ..recovered.clone() },
        folder: &original.project,
        has_moved: original.project != project,
        first_prompt,
        earlier_handover: earlier.as_ref().map(|handover| handover.content().text.as_str()),
        pins: &original.chain.pins.rules(),
    };
    let content = Content {
        text: draft.write(max_chars).ok_or(RecoveryError::NoRoom(max_chars))?,
        goal: excerpt(first_prompt.unwrap_or("unknown"), 120),
        first_step: FirstStep::Work,
        project: project.to_owned(),
        head: facts.history.git_head(project),
        files: Vec::new(),
        written: TranscriptMark { at: facts.now, offset: facts.transcript.bytes(original) },
    };
    let mut session =
        Session::new(original.id.of_reconstruction(), &original.host, project.to_owned(), original.transcript.clone());
    session.lifecycle.end();
    let mut handover = Handover::accept(content, None, None);
    handover.set_words(original.handover().and_then(Handover::words).map(str::to_owned));
    session.leg.handover = Some(handover);
    session.chain.pins = original.chain.pins.clone();
    session.chain.previous_session = original.chain.previous_session.clone();
    session.chain.words = original.chain.words.clone();
    Ok(session)
}

impl Step<'_> {
    /// This project's sessions that have no current handover, and whose host has died or, after those, cannot be seen.
    /// An offer may take a read of its transcript, so each is made only when the caller gets to it.
    pub(super) fn recovery_offers(&self) -> impl Iterator<Item = Offer> {
        let mut sessions = self.facts.store.recent_sessions(&self.session.project);
        sessions.retain(|(session, _)| self.may_have_died(session));
        let is_unseen = |session: &Session| self.facts.liveness_of(session) == Liveness::Unknown;
        sessions.sort_by_cached_key(|(session, _)| is_unseen(session));
        let offer = move |(session, last_active): (Session, Millis)| {
            let first_prompt =
                words::first_prompt(&session, self.facts).or_else(|| self.facts.history.first_prompt(&session))?;
            let perhaps_live = is_unseen(&session);
            Some(Offer { id: session.id, host: session.host, last_active, first_prompt, perhaps_live })
        };
        sessions.into_iter().filter(|(session, _)| !self.has_current_handover(session)).filter_map(offer)
    }

    pub(super) fn reconstruct(&self, id: &SessionId) -> Option<Result<Session, RecoveryError>> {
        let original = self.facts.store.session(id)?;
        let recovered = self.facts.history.recover(&original);
        Some(reconstruction(&original, &recovered, &self.session.project, self.facts, self.settings.max_chars))
    }

    fn may_have_died(&self, other: &Session) -> bool {
        let was_at_work = other.process.is_some() && !other.lifecycle.has_ended() && !other.lifecycle.is_replaced();
        other.id != self.session.id
            && was_at_work
            && other.attendance.is_offered_for_recovery()
            && self.facts.liveness_of(other) != Liveness::Running
    }

    fn has_current_handover(&self, other: &Session) -> bool {
        let current = |session: Session| reviewed(session, self.facts, self.settings).leg.handover;
        // A handover that stayed behind when the project was copied to another disk is in no list here.
        let is_listed = |handover: &Handover| {
            handover.content().project == self.session.project
                || other.worked_in(self.session.project_mark.as_deref())
                || handover.delivered_to().is_some()
        };
        let own = current(other.clone()).filter(is_listed);
        let rebuilt = self.facts.store.session(&other.id.of_reconstruction()).map(current);
        own.is_some_and(|handover| !matches!(handover.state(), HandoverState::Outdated { .. }))
            || rebuilt.is_some_and(|handover| handover.is_none_or(|handover| handover.outdated_by().is_none()))
    }
}
