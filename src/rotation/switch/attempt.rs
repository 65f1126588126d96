//! An attempt to rotate without the user, from its start to its end. `prospect.rs` decides whether one starts.
//!
//! A *clearer* does the work: Claude Code's mod, or a job that types into tmux. It reports what it sees, again and
//! again, and gets one order at a time. With no order, it stops.
//!
//! A swap is an attempt too, with the method `InPlace`. It waits for the other calls of the agent's reply, is ordered
//! once, and counts as delivered when the shim says so.

use serde::{Deserialize, Serialize};

use crate::rotation::base::{HostProcess, Millis, Obstacle, Order, SessionId};
use crate::rotation::settings::{AfterRotation, Method};

const KEPT_ATTEMPTS: usize = 10;
/// How long the fresh session may take to appear, and then to take its first prompt.
const SUCCESSOR_PATIENCE: Millis = 30_000;
/// The prompt is idle for a moment between the end of background work and its report. That moment does not count.
const IDLE_AT_LEAST: Millis = 1500;
/// An attempt that is this far past its deadline has lost its clearer.
const ABANDONED_AFTER: Millis = 5000;

/// A session's newest attempts, oldest first. Only the last one can still be under way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Attempts(Vec<Attempt>);

/// The fields can be read anywhere, but only [`Attempts`] hands out one to change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attempt {
    pub method: Method,
    /// What the fresh context is asked to do.
    pub then: AfterRotation,
    /// A job names its attempt by this time.
    pub started_at: Millis,
    /// When the present stage has taken too long.
    pub deadline: Millis,
    pub job: Option<HostProcess>,
    pub stage: AttemptStage,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AttemptStage {
    /// It waits for an idle, empty prompt. A running turn, a subagent and a background shell are waited out. Any other
    /// obstacle, such as a draft, a dialog or a key of the user's, stops it.
    Waiting {
        for_work: Option<Obstacle>,
        idle_since: Option<Millis>,
    },
    /// The clear or the swap has been ordered. That happens only once.
    Ordered,
    /// The fresh session has the handover.
    Delivered {
        prompt_ordered: bool,
    },
    Failed {
        failure: Failure,
        was_ordered: bool,
        user_told: bool,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Failure {
    Stopped(Obstacle),
    /// It waited until its deadline.
    GaveUp(Obstacle),
    /// The fresh session has the handover, but its first prompt could not be sent.
    Unprompted(Obstacle),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ClearerReport {
    /// The prompt is idle and empty.
    Idle,
    Blocked(Obstacle),
    /// The last moment before the clearer presses Enter.
    AboutToSend,
    /// The last moment before the clearer replaces the host with one that runs this new session.
    AboutToRespawn(SessionId),
    /// An order could not be carried out.
    Failed(Obstacle),
}

impl Attempts {
    pub fn all(&self) -> &[Attempt] {
        &self.0
    }

    pub fn latest(&self) -> Option<&Attempt> {
        self.0.last()
    }

    pub fn is_swapping(&self) -> bool {
        self.latest().is_some_and(|attempt| attempt.method == Method::InPlace && attempt.is_open())
    }

    /// Whether a clear has been decided on, and not yet ordered.
    pub fn is_clear_waiting(&self) -> bool {
        !self.is_swapping() && self.latest().is_some_and(Attempt::is_waiting)
    }

    pub fn wait_until(&mut self, deadline: Millis) {
        if let Some(attempt) = self.0.last_mut() {
            attempt.deadline = deadline;
        }
    }

    /// Whether a shim has the delivery, and has not said yet what became of it.
    pub fn has_ordered_swap(&self) -> bool {
        self.is_swapping() && self.latest().is_some_and(|attempt| attempt.stage == AttemptStage::Ordered)
    }

    /// Returns what the next leg is to do, if a swap was waiting. The host's process counts as its job.
    pub fn order_swap(&mut self, now: Millis, host: Option<HostProcess>) -> Option<AfterRotation> {
        let attempt = self.0.last_mut().filter(|attempt| attempt.method == Method::InPlace && attempt.is_waiting())?;
        attempt.stage = AttemptStage::Ordered;
        attempt.deadline = now + SUCCESSOR_PATIENCE;
        attempt.job = host;
        Some(attempt.then)
    }

    /// The shim's word counts even if the attempt was given up meanwhile, since the old context is gone.
    pub fn finish_swap(&mut self) -> Option<AfterRotation> {
        let attempt = self.0.last_mut().filter(|attempt| attempt.method == Method::InPlace)?;
        let was_ordered =
            matches!(attempt.stage, AttemptStage::Ordered | AttemptStage::Failed { was_ordered: true, .. });
        was_ordered.then(|| {
            attempt.stage = AttemptStage::Delivered { prompt_ordered: true };
            attempt.then
        })
    }

    /// Whether the next session is to be expected in a new host process.
    pub fn ordered_respawn(&self) -> bool {
        let Some(attempt) = self.latest().filter(|attempt| attempt.method == Method::Respawn) else { return false };
        !matches!(attempt.stage, AttemptStage::Waiting { .. } | AttemptStage::Failed { was_ordered: false, .. })
    }

    /// Whether an attempt since this time failed only because background work ran for too long.
    pub fn gave_up_on_work_since(&self, time: Millis) -> bool {
        let stage = self.latest().filter(|attempt| attempt.started_at >= time).map(|attempt| &attempt.stage);
        matches!(stage, Some(AttemptStage::Failed { failure: Failure::GaveUp(work), .. }) if work.ends_by_itself())
    }

    pub fn start(
        &mut self,
        method: Method,
        then: AfterRotation,
        for_work: Option<Obstacle>,
        now: Millis,
        patience: Millis,
    ) {
        self.0.drain(..self.0.len().saturating_sub(KEPT_ATTEMPTS - 1));
        let stage = AttemptStage::Waiting { for_work, idle_since: None };
        self.0.push(Attempt { method, then, started_at: now, deadline: now + patience, job: None, stage });
    }

    /// Ends an attempt that has not delivered yet, and says whether there was one.
    pub fn stop(&mut self, obstacle: Obstacle) -> bool {
        let Some(attempt) = self.0.last_mut().filter(|attempt| attempt.is_open()) else { return false };
        attempt.fail(Failure::Stopped(obstacle));
        true
    }

    /// If the clear was not ordered yet, the user has ended the session first.
    pub fn session_ended(&mut self) {
        if self.latest().is_some_and(Attempt::is_waiting) {
            self.stop(Obstacle::UserActivity);
        }
    }

    /// Ends an attempt whose job was killed, or that the mod never took up.
    pub fn stop_if_abandoned(&mut self, now: Millis, has_ended: impl Fn(&HostProcess) -> bool) {
        // The host runs the user's own hooks before a swap, and they may take minutes.
        if self.has_ordered_swap()
            && self.latest().and_then(|attempt| attempt.job.as_ref()).is_some_and(|host| !has_ended(host))
        {
            return;
        }
        // A clear that has been ordered may still go through without its job.
        let is_abandoned = |attempt: &Attempt| {
            now > attempt.deadline + ABANDONED_AFTER
                || (attempt.is_waiting() && attempt.job.as_ref().is_some_and(has_ended))
        };
        if self.latest().is_some_and(is_abandoned) {
            self.stop(Obstacle::Abandoned);
        }
    }

    /// A session takes the handover. Returns the attempt if rotate's own clear led to that.
    pub fn handover_taken(&mut self, by_command: bool) -> Option<Attempt> {
        let Some(attempt) = self.0.last_mut().filter(|attempt| !by_command && attempt.awaits_successor()) else {
            self.stop(Obstacle::UserActivity);
            return None;
        };
        attempt.stage = AttemptStage::Delivered { prompt_ordered: false };
        Some(attempt.clone())
    }

    /// The failure of which the user has not been told. With `counts_as_told`, it is returned only this once.
    pub fn untold_failure(&mut self, counts_as_told: bool) -> Option<Failure> {
        let AttemptStage::Failed { failure, user_told: told @ false, .. } = &mut self.0.last_mut()?.stage else {
            return None;
        };
        *told = counts_as_told;
        Some(failure.clone())
    }

    /// Whether the latest attempt is this clearer's. `job` is `None` for the mod, which serves every native attempt.
    pub fn admit_clearer(&mut self, job: Option<&(Millis, HostProcess)>) -> bool {
        let is_theirs = |attempt: &&mut Attempt| match job {
            Some((started_at, _)) => attempt.started_at == *started_at,
            None => attempt.method == Method::Native,
        };
        let Some(attempt) = self.0.last_mut().filter(is_theirs) else { return false };
        attempt.job = job.map(|(_, process)| process.clone());
        true
    }

    /// Takes the clearer's report, and gives its next order.
    pub fn advance(&mut self, report: &ClearerReport, now: Millis, objective: Option<String>) -> Option<Order> {
        let attempt = self.0.last_mut()?;
        let next = match attempt.stage {
            AttemptStage::Waiting { .. } => attempt.while_waiting(report, now, objective),
            AttemptStage::Ordered => attempt.once_ordered(report, now),
            AttemptStage::Delivered { prompt_ordered } => {
                attempt.after_delivery(report, now, prompt_ordered, objective)
            }
            AttemptStage::Failed { .. } => Ok(None),
        };
        next.map_err(|failure| attempt.fail(failure)).ok()?
    }
}

type NextOrder = Result<Option<Order>, Failure>;

impl Attempt {
    /// Whether the handover has still to be delivered by it.
    pub fn is_open(&self) -> bool {
        matches!(self.stage, AttemptStage::Waiting { .. } | AttemptStage::Ordered)
    }

    fn is_waiting(&self) -> bool {
        matches!(self.stage, AttemptStage::Waiting { .. })
    }

    /// Whether the fresh session is started with the user's objective, in place of rotate's prompt. Setting one starts
    /// the work, so a session that is to wait is only told of it.
    pub fn sets_objective(&self) -> bool {
        matches!(self.method, Method::Respawn | Method::Native) && self.then == AfterRotation::Continue
    }

    /// A respawned host starts by itself, so it counts even if it took longer than its job waited.
    fn awaits_successor(&self) -> bool {
        match &self.stage {
            AttemptStage::Failed { failure: Failure::GaveUp(Obstacle::NoSuccessor), .. } => {
                self.method == Method::Respawn
            }
            stage => *stage == AttemptStage::Ordered && self.method != Method::InPlace,
        }
    }

    fn fail(&mut self, failure: Failure) {
        let was_ordered = !self.is_waiting();
        // The user hears of an outdated or rewritten handover in a line of its own.
        let user_told = matches!(failure, Failure::Stopped(Obstacle::Outdated(_) | Obstacle::Rewritten));
        self.stage = AttemptStage::Failed { failure, was_ordered, user_told };
    }

    fn while_waiting(&mut self, report: &ClearerReport, now: Millis, objective: Option<String>) -> NextOrder {
        let AttemptStage::Waiting { for_work, idle_since } = &mut self.stage else { return Ok(None) };
        let awaited = match (report, &*for_work) {
            (ClearerReport::Blocked(obstacle), work) if obstacle.ends_by_itself() => {
                *idle_since = None;
                work.as_ref().unwrap_or(obstacle)
            }
            (ClearerReport::Blocked(obstacle) | ClearerReport::Failed(obstacle), _) => {
                return Err(Failure::Stopped(obstacle.clone()));
            }
            // The mod cannot see background work. The work's report will outdate the handover, and a new attempt
            // follows.
            (_, Some(work)) if self.method == Method::Native => work,
            (_, Some(work)) if now < *idle_since.get_or_insert(now) + IDLE_AT_LEAST => work,
            _ => {
                self.stage = AttemptStage::Ordered;
                self.deadline = now + SUCCESSOR_PATIENCE;
                let objective = if self.sets_objective() { objective } else { None };
                return Ok(Some(Order::Clear { method: self.method, prompt: self.then.first_prompt(), objective }));
            }
        };
        if now > self.deadline { Err(Failure::GaveUp(awaited.clone())) } else { Ok(Some(Order::Wait)) }
    }

    fn once_ordered(&self, report: &ClearerReport, now: Millis) -> NextOrder {
        match report {
            ClearerReport::Failed(obstacle) => Err(Failure::Stopped(obstacle.clone())),
            _ if now > self.deadline => Err(Failure::GaveUp(Obstacle::NoSuccessor)),
            // The screen can show anything while the host changes sessions.
            ClearerReport::Idle | ClearerReport::Blocked(_) => Ok(Some(Order::Wait)),
            ClearerReport::AboutToSend | ClearerReport::AboutToRespawn(_) => Ok(Some(Order::GoAhead)),
        }
    }

    fn after_delivery(
        &mut self,
        report: &ClearerReport,
        now: Millis,
        prompt_ordered: bool,
        objective: Option<String>,
    ) -> NextOrder {
        match report {
            ClearerReport::AboutToSend => Ok(Some(Order::GoAhead)),
            ClearerReport::Failed(obstacle) => Err(Failure::Unprompted(obstacle.clone())),
            _ if prompt_ordered => Ok(None),
            ClearerReport::Blocked(obstacle) if obstacle.ends_by_itself() && now <= self.deadline => {
                Ok(Some(Order::Wait))
            }
            ClearerReport::Blocked(obstacle) => Err(Failure::Unprompted(obstacle.clone())),
            _ => {
                self.stage = AttemptStage::Delivered { prompt_ordered: true };
                Ok(Some(match objective {
                    Some(goal) if self.method == Method::Native && self.sets_objective() => Order::SetGoal(goal),
                    _ => Order::Prompt(self.then.first_prompt()),
                }))
            }
        }
    }
}
