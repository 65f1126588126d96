//! Sessions that stopped without a current handover.
//!
//! A reconstructed handover is stored under an id of its own. So it replaces nothing that an agent wrote, and no
//! `/clear` can deliver it unasked.

use std::path::Path;

use super::{Step, reviewed, words};
use crate::handover::{Draft, FirstStep, RecoveredSession};
use crate::rotation::messages::list::{Ending, Offer};
use crate::rotation::state::handover::{Content, Handover, HandoverState};
use crate::rotation::{Facts, Liveness, Millis, Session, SessionId, TranscriptMark};
use crate::text::excerpt;

/// How many sessions of each kind the list offers, in its order. Most clears are meant to leave the work behind.
const LISTED_OFFERS: [(Ending, usize); 4] =
    [(Ending::UsageLimit, 3), (Ending::Died, 5), (Ending::Unseen, 5), (Ending::Cleared, 3)];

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
    let earlier = original.handover().cloned().or_else(|| inherited_handover(original, facts));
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
        earlier_is_from_file: original.handover().is_none() && source_of(original).is_some_and(|id| id.is_import()),
        pins: &original.chain.pins.typed_rules(),
    };
    let content = Content {
        text: draft.write(max_chars).ok_or(RecoveryError::NoRoom(max_chars))?,
        goal: excerpt(
            first_prompt.or(earlier.as_ref().map(|earlier| &*earlier.content().goal)).unwrap_or("unknown"),
            120,
        ),
        first_step: FirstStep::Work,
        project: project.to_owned(),
        worktree: None,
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
    session.chain.budget = original.chain.budget.clone();
    session.chain.previous_session = original.chain.previous_session.clone();
    session.chain.words = original.chain.words.clone();
    Ok(session)
}

/// The handover with which the session's present leg began.
fn inherited_handover(session: &Session, facts: Facts) -> Option<Handover> {
    facts.store.session(&source_of(session)?)?.leg.handover
}

fn source_of(session: &Session) -> Option<SessionId> {
    session.previous_leg().or(session.chain.previous_session.clone())
}

impl Step<'_> {
    /// This project's latest sessions that could be rebuilt, a few for each way of stopping.
    pub(super) fn recovery_offers(&self) -> Vec<Offer> {
        let stopped = self.stopped_sessions();
        let latest = |(ending, count): (Ending, usize)| {
            let sessions = stopped.iter().filter(move |(.., other)| *other == ending);
            sessions.filter_map(|stopped| self.offer(stopped)).take(count)
        };
        LISTED_OFFERS.into_iter().flat_map(latest).collect()
    }

    /// Every session that could be rebuilt, listed or not, whose id starts like this.
    pub(super) fn offered_ids(&self, prefix: &str) -> Vec<SessionId> {
        let matching = self.stopped_sessions().into_iter().filter(|(session, ..)| session.id.starts_with(prefix));
        matching.filter_map(|stopped| Some(self.offer(&stopped)?.id)).collect()
    }

    /// Each with the time it last worked, newest first.
    fn stopped_sessions(&self) -> Vec<(Session, Millis, Ending)> {
        let recent = self.facts.store.recent_sessions(&self.session.project);
        // Its handover has been taken, and pruned since.
        let was_followed = |session: &Session| {
            let follows = |(later, _): &(Session, Millis)| later.chain.previous_session.as_ref() == Some(&session.id);
            session.handover().is_none() && recent.iter().any(follows)
        };
        let left = recent.iter().filter(|(session, _)| session.id != self.session.id && !was_followed(session));
        left.filter_map(|(session, at)| Some((session.clone(), *at, self.ending_of(session)?))).collect()
    }

    /// This may take a read of the transcript.
    fn offer(&self, (session, last_active, ending): &(Session, Millis, Ending)) -> Option<Offer> {
        if self.has_current_handover(session, *ending) {
            return None;
        }
        // A session that began with a file may have had no other prompt.
        let first_prompt = words::first_prompt(session, self.facts)
            .or_else(|| self.facts.history.first_prompt(session))
            .or_else(|| Some(inherited_handover(session, self.facts)?.content().goal.clone()))?;
        let (id, host) = (session.id.clone(), session.host.clone());
        Some(Offer { id, host, last_active: *last_active, first_prompt, ending: *ending })
    }

    pub(super) fn reconstruct(&self, id: &SessionId) -> Option<Result<Session, RecoveryError>> {
        let original = self.facts.store.session(id)?;
        let recovered = self.facts.history.recover(&original);
        Some(reconstruction(&original, &recovered, &self.session.project, self.facts, self.settings.max_chars))
    }

    /// `None` if the session is at work, was closed in the usual way, or has passed its work on.
    fn ending_of(&self, other: &Session) -> Option<Ending> {
        let shares_transcript = other.id.leg().is_some() || other.id.is_reconstruction();
        if shares_transcript || other.lifecycle.is_replaced() || other.lineage.has_ended_for_plan() {
            return None;
        }
        if self.facts.transcript.is_at_usage_limit(other) {
            return Some(Ending::UsageLimit);
        }
        let process = other.process.as_ref().filter(|_| other.attendance.is_offered_for_recovery())?;
        // A host may report a clear and an exit alike, and late. But after a clear its process goes on.
        let has_successor = || {
            self.session.process.as_ref().is_some_and(|own| own.is_same_as(process))
                || self.facts.store.foreground(other).is_some_and(|front| front.session != other.id)
        };
        let was_cleared = match (other.lifecycle.has_ended(), self.facts.host.liveness(process)) {
            (false, Liveness::Ended) => return Some(Ending::Died),
            (false, Liveness::Unknown) => return Some(Ending::Unseen),
            (true, Liveness::Running) => true,
            _ => has_successor(),
        };
        // An outdated or dropped handover is in the list already, and the user has been told how to get it.
        (was_cleared && other.handover().is_none()).then_some(Ending::Cleared)
    }

    fn has_current_handover(&self, other: &Session, ending: Ending) -> bool {
        let current = |session: Session| reviewed(session, self.facts, self.settings).leg.handover;
        // A handover that stayed behind when the project was copied to another disk is in no list here.
        let is_listed = |handover: &Handover| {
            self.facts.files.worktrees(&self.session.project).contains(&handover.content().project)
                || other.worked_in(self.session.project_mark.as_deref())
                || handover.delivered_to().is_some()
        };
        let own = current(other.clone()).filter(is_listed);
        let rebuilt = self.facts.store.session(&other.id.of_reconstruction()).map(current);
        let is_current = |handover: Handover| match ending {
            Ending::UsageLimit => handover.outdated_by().is_none(),
            _ => !matches!(handover.state(), HandoverState::Outdated { .. }),
        };
        own.is_some_and(is_current)
            || rebuilt.is_some_and(|handover| handover.is_none_or(|handover| handover.outdated_by().is_none()))
    }
}
