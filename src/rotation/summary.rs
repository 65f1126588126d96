//! Sessions and handovers as reports show them. The field names are the `--json` output.

use std::path::PathBuf;

use serde::Serialize;

use super::blindness::Meter;
use super::{
    Attempt, Band, Budget, Ending, Facts, Liveness, Method, Millis, Offer, Session, SessionId, State, Then, Usage,
    words,
};

#[derive(Serialize)]
pub struct Listing {
    pub id: SessionId,
    pub host: String,
    pub project: PathBuf,
    pub branch: Option<String>,
    pub state: State,
    pub outdated_by: Option<String>,
    pub goal: String,
    pub written_at_ms: Millis,
    /// Built from the session's files, and not written by its agent.
    pub reconstructed: bool,
}

/// What `/rotate resume N` can choose from, in the order of their numbers.
pub struct Choices {
    pub listings: Vec<Listing>,
    pub offers: Vec<Offer>,
    /// How many further handovers there are.
    pub older: usize,
}

impl Listing {
    pub fn of(session: &Session) -> Option<Self> {
        session.handover.as_ref().map(|handover| Self {
            id: session.id.clone(),
            host: session.host.clone(),
            project: handover.project.clone(),
            branch: handover.head.clone().and_then(|head| head.branch),
            state: handover.state(),
            outdated_by: handover.outdated.as_ref().map(words::cause),
            goal: handover.goal.clone(),
            written_at_ms: handover.written.at,
            reconstructed: session.id.is_reconstruction(),
        })
    }
}

#[derive(Serialize)]
pub struct Status {
    pub id: SessionId,
    pub host: String,
    pub project: PathBuf,
    pub tokens: Option<u64>,
    pub budget: Option<Budget>,
    pub band: Option<Band>,
    pub released: bool,
    pub handover: Option<Listing>,
    pub pins: Vec<String>,
    pub live: bool,
    /// Its host's process cannot be seen from here, so it may still be running.
    pub perhaps_live: bool,
    /// Why rotate cannot do its job in this session, one sentence each.
    pub problems: Vec<String>,
    /// The session's attempts to clear, oldest first.
    pub attempts: Vec<AttemptReport>,
}

#[derive(Serialize)]
pub struct AttemptReport {
    pub started_at_ms: Millis,
    pub method: Method,
    pub then: Then,
    /// `open`, `delivered`, `stopped` or `gave_up`.
    pub outcome: &'static str,
    pub detail: String,
}

impl AttemptReport {
    fn of(attempt: &Attempt) -> Self {
        let outcome = match attempt.ending {
            None => "open",
            Some(Ending::Delivered | Ending::Unprompted(_)) => "delivered",
            Some(Ending::Stopped(_)) => "stopped",
            Some(Ending::GaveUp(_)) => "gave_up",
        };
        let detail = words::clearing::outcome(attempt.ending.as_ref());
        Self { started_at_ms: attempt.started_at, method: attempt.method, then: attempt.then, outcome, detail }
    }
}

impl Status {
    pub fn of(session: &Session, facts: &dyn Facts) -> Self {
        let tokens = session.current_usage(facts).map(|usage| usage.tokens);
        let blind = match &session.meter {
            Meter::Blind(cause) if tokens.is_none() => Some(words::user::blind(cause)),
            _ => None,
        };
        let liveness = session.liveness(facts);
        Self {
            id: session.id.clone(),
            host: session.host.clone(),
            project: session.project.clone(),
            tokens,
            budget: session.budget,
            band: session.budget.zip(tokens).map(|(budget, tokens)| budget.band(tokens)),
            released: session.guard.released,
            handover: Listing::of(session),
            pins: session.pins.clone(),
            live: liveness == Liveness::Running,
            perhaps_live: liveness == Liveness::Unknown,
            problems: blind
                .into_iter()
                .chain(facts.why_calls_fail(session).as_deref().map(words::user::deaf))
                .collect(),
            attempts: session.attempts.iter().map(AttemptReport::of).collect(),
        }
    }
}

impl Session {
    pub fn liveness(&self, facts: &dyn Facts) -> Liveness {
        match &self.process {
            Some(process) if !self.ended => facts.liveness(process),
            _ => Liveness::Ended,
        }
    }

    /// The newest size, unless a compaction that the transcript does not show yet has voided it.
    pub(super) fn current_usage(&self, facts: &dyn Facts) -> Option<Usage> {
        facts.usage(self).filter(|usage| usage.at.zip(self.compacted_at).is_none_or(|(at, compacted)| at > compacted))
    }
}
