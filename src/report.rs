//! Sessions and handovers as `--json` prints them. Scripts rely on these names, so none is ever changed or removed.

use std::path::Path;

use serde::Serialize;

use crate::rotation::messages::status::Overview;
use crate::rotation::messages::{self, clearing};
use crate::rotation::state::attempt::{Attempt, AttemptStage, Failure};
use crate::rotation::{AfterClear, Basis, Budget, Liveness, Method, Millis, Session, SessionId};

#[derive(Serialize)]
pub struct HandoverReport<'a> {
    id: SessionId,
    leg: u32,
    host: &'a str,
    project: &'a Path,
    branch: Option<&'a str>,
    state: &'static str,
    outdated_by: Option<String>,
    goal: &'a str,
    written_at_ms: Millis,
    /// rotate built it from the session's files, and no agent wrote it.
    reconstructed: bool,
}

#[derive(Serialize)]
pub struct SessionReport<'a> {
    id: &'a SessionId,
    leg: u32,
    host: &'a str,
    project: &'a Path,
    tokens: Option<u64>,
    budget: Option<BudgetReport>,
    band: Option<&'static str>,
    released: bool,
    off: bool,
    /// How it rotates by itself, if it does.
    method: Option<&'static str>,
    method_remedy: Option<&'a str>,
    handover: Option<HandoverReport<'a>>,
    pins: Vec<String>,
    /// The numbers of those that came with a handover file, counted from 1.
    pins_from_file: Vec<usize>,
    live: bool,
    /// Its host's process cannot be seen from here, so it may still be running.
    perhaps_live: bool,
    problems: &'a [String],
    /// Oldest first.
    attempts: Vec<AttemptReport>,
}

#[derive(Serialize)]
pub struct BudgetReport {
    tokens: u64,
    basis: &'static str,
    warn: u64,
    force: u64,
    hard: u64,
}

#[derive(Serialize)]
struct AttemptReport {
    started_at_ms: Millis,
    method: &'static str,
    then: &'static str,
    outcome: &'static str,
    detail: String,
}

impl<'a> HandoverReport<'a> {
    pub fn of(session: &'a Session) -> Option<Self> {
        let handover = session.handover()?;
        let content = handover.content();
        Some(Self {
            id: session.id.session(),
            leg: session.leg.origin.number(),
            host: &session.host,
            project: &content.project,
            branch: content.head.as_ref().and_then(|head| head.branch.as_deref()),
            state: handover.state_name(),
            outdated_by: handover.outdated_by().map(messages::cause),
            goal: &content.goal,
            written_at_ms: content.written.at,
            reconstructed: session.id.is_reconstruction(),
        })
    }
}

impl<'a> SessionReport<'a> {
    pub fn of(session: &'a Session, overview: &'a Overview) -> Self {
        let numbered_pins = (1..).zip(session.chain.pins.all());
        Self {
            id: &session.id,
            leg: session.leg.origin.number(),
            host: &session.host,
            project: &session.project,
            tokens: overview.tokens,
            budget: session.budget.map(BudgetReport::of),
            band: session.budget.zip(overview.tokens).map(|(budget, tokens)| budget.band(tokens).name()),
            released: session.lifecycle.is_released(),
            off: session.lifecycle.is_off(),
            method: session.method.as_ref().and_then(|in_use| in_use.method).map(Method::name),
            method_remedy: session.method.as_ref().and_then(|in_use| in_use.remedy.as_deref()),
            handover: HandoverReport::of(session),
            pins: session.chain.pins.rules(),
            pins_from_file: numbered_pins.filter(|(_, pin)| pin.from_file).map(|(number, _)| number).collect(),
            live: overview.liveness == Liveness::Running,
            perhaps_live: overview.liveness == Liveness::Unknown,
            problems: &overview.problems,
            attempts: session.attempts.all().iter().map(AttemptReport::of).collect(),
        }
    }
}

impl BudgetReport {
    pub fn of(Budget { tokens, basis, warn, force, hard }: Budget) -> Self {
        let basis = match basis {
            Basis::Setting => "setting",
            Basis::Chain => "chain",
            Basis::Reported => "reported",
            Basis::ChosenWindow => "chosen_window",
            Basis::Window => "window",
            Basis::Refusal => "refusal",
            Basis::Guess => "guess",
        };
        Self { tokens, basis, warn, force, hard }
    }
}

impl AttemptReport {
    fn of(attempt: &Attempt) -> Self {
        let outcome = match attempt.stage {
            AttemptStage::Waiting { .. } | AttemptStage::Clearing => "open",
            AttemptStage::Delivered { .. } | AttemptStage::Failed { failure: Failure::Unprompted(_), .. } => {
                "delivered"
            }
            AttemptStage::Failed { failure: Failure::Stopped(_), .. } => "stopped",
            AttemptStage::Failed { failure: Failure::GaveUp(_), .. } => "gave_up",
        };
        let then = if attempt.after_clear == AfterClear::Wait { "wait" } else { "continue" };
        let detail = clearing::outcome(attempt);
        Self { started_at_ms: attempt.started_at, method: attempt.method.name(), then, outcome, detail }
    }
}
