//! Sessions and handovers as `--json` prints them. Scripts rely on these names, so none is ever changed or removed.

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::rotation::commands::status::Overview;
use crate::rotation::phrases::cause;
use crate::rotation::size::{Band, Budget};
use crate::rotation::switch::{Attempt, AttemptStage, Failure, to_user};
use crate::rotation::{AfterRotation, Basis, Liveness, Method, Millis, Parcel, Record, SessionId, Source};

#[derive(Serialize)]
pub struct HandoverReport {
    id: Source,
    leg: u32,
    host: String,
    project: PathBuf,
    branch: Option<String>,
    state: &'static str,
    outdated_by: Option<String>,
    goal: String,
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
    band: Option<Band>,
    released: bool,
    off: bool,
    /// How it rotates by itself, if it does.
    method: Option<Method>,
    method_remedy: Option<&'a str>,
    handover: Option<HandoverReport>,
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
    basis: Basis,
    warn: u64,
    force: u64,
    hard: u64,
}

#[derive(Serialize)]
struct AttemptReport {
    started_at_ms: Millis,
    method: Method,
    then: AfterRotation,
    outcome: &'static str,
    detail: String,
}

impl HandoverReport {
    pub fn of(parcel: &Parcel) -> Self {
        let content = parcel.content();
        Self {
            id: parcel.source.without_leg(),
            leg: parcel.leg(),
            host: parcel.host().into(),
            project: content.project.clone(),
            branch: content.head.as_ref().and_then(|head| head.branch.clone()),
            state: parcel.handover.state_name(),
            outdated_by: parcel.handover.outdated_by().map(cause),
            goal: content.goal.clone(),
            written_at_ms: content.written.at,
            reconstructed: parcel.is_rebuilt(),
        }
    }
}

impl<'a> SessionReport<'a> {
    pub fn of(record: &'a Record, overview: &'a Overview) -> Self {
        let session = record.session();
        let numbered_pins = (1..).zip(record.work.chain.pins.all());
        Self {
            id: &session.id,
            leg: session.origin.number(),
            host: &session.host,
            project: &session.project,
            tokens: overview.tokens,
            budget: record.work.size.last_budget().map(BudgetReport::of),
            band: record.work.size.last_budget().zip(overview.tokens).map(|(budget, tokens)| budget.band(tokens)),
            released: session.lifecycle.is_released(),
            off: session.lifecycle.is_off(),
            method: record.switch.method.as_ref().and_then(|in_use| in_use.method),
            method_remedy: record.switch.method.as_ref().and_then(|in_use| in_use.remedy.as_deref()),
            handover: Parcel::of(&record.work).as_ref().map(HandoverReport::of),
            pins: record.work.chain.pins.texts(),
            pins_from_file: numbered_pins.filter(|(_, pin)| pin.from_file).map(|(number, _)| number).collect(),
            live: overview.liveness == Liveness::Running,
            perhaps_live: overview.liveness == Liveness::Unknown,
            problems: &overview.problems,
            attempts: record.switch.attempts.all().iter().map(AttemptReport::of).collect(),
        }
    }
}

impl BudgetReport {
    pub fn of(Budget { tokens, basis, warn, force, hard }: Budget) -> Self {
        Self { tokens, basis, warn, force, hard }
    }
}

impl AttemptReport {
    fn of(attempt: &Attempt) -> Self {
        let outcome = match attempt.stage {
            AttemptStage::Waiting { .. } | AttemptStage::Ordered => "open",
            AttemptStage::Delivered { .. } | AttemptStage::Failed { failure: Failure::Unprompted(_), .. } => {
                "delivered"
            }
            AttemptStage::Failed { failure: Failure::Stopped(_), .. } => "stopped",
            AttemptStage::Failed { failure: Failure::GaveUp(_), .. } => "gave_up",
        };
        let detail = to_user::outcome(attempt);
        Self { started_at_ms: attempt.started_at, method: attempt.method, then: attempt.then, outcome, detail }
    }
}
