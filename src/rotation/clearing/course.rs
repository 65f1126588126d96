//! The course of an attempt. The mod or the job reports what it sees, and is given one order at a time.

use super::attempt::Stage;
use super::{Attempt, Chain, Ending, Method, Obstacle, Order, Sight, Then};
use crate::rotation::words::clearing;
use crate::rotation::{Effect, HostProcess, Liveness, Millis, Session, Step, Verdict};
use crate::text::digest;

/// How long a successor may take to appear, and then to take its first prompt.
const SUCCESSOR_PATIENCE: Millis = 30_000;
/// A prompt is idle for a moment between the end of background work and its report.
const SETTLE: Millis = 1500;
/// How far past its deadline an attempt may be before nobody can be working on it.
const GRACE: Millis = 5000;

impl Session {
    fn open_attempt(&mut self) -> Option<&mut Attempt> {
        self.attempts.last_mut().filter(|attempt| attempt.ending.is_none())
    }

    /// Ends the open attempt, and says whether there was one.
    pub(in crate::rotation) fn stop_attempt(&mut self, obstacle: Obstacle) -> bool {
        let Some(attempt) = self.open_attempt() else { return false };
        // These have lines of their own.
        attempt.user_told = matches!(obstacle, Obstacle::Outdated(_) | Obstacle::Rewritten);
        attempt.ending = Some(Ending::Stopped(obstacle));
        true
    }

    /// Whether only running work kept the present handover from being cleared with.
    pub(in crate::rotation) fn gave_up_on_work(&self) -> bool {
        let since_write = |attempt: &&Attempt| {
            self.handover.as_ref().is_some_and(|handover| attempt.started_at >= handover.written.at)
        };
        let ending = self.attempts.last().filter(since_write).and_then(|attempt| attempt.ending.as_ref());
        matches!(ending, Some(Ending::GaveUp(work)) if work.passes())
    }

    /// Whether its successor is to be expected in a new host process.
    pub(in crate::rotation) fn was_respawned(&self) -> bool {
        self.attempts.last().is_some_and(|attempt| attempt.method == Method::Respawn && attempt.stage != Stage::Waiting)
    }

    /// For a session's end. Once the clear is ordered, that is the attempt's own doing.
    pub(in crate::rotation) fn cancel_waiting_attempt(&mut self) {
        if self.open_attempt().is_some_and(|attempt| attempt.stage == Stage::Waiting) {
            self.stop_attempt(Obstacle::UserActivity);
        }
    }

    /// Settles the attempt as the handover is taken, and returns the taker's chain if that was the attempt's doing.
    pub(in crate::rotation) fn complete_attempt(&mut self, asked: bool) -> Option<Chain> {
        let Some(attempt) = self.open_attempt().filter(|attempt| !asked && attempt.stage == Stage::Clearing) else {
            self.stop_attempt(Obstacle::UserActivity);
            return None;
        };
        (attempt.ending, attempt.user_told) = (Some(Ending::Delivered), true);
        let kickoff = Some(attempt.then);
        let last_handover = self.handover.as_ref().map(|handover| digest(handover.text.as_bytes()));
        Some(Chain { rotations: self.chain.rotations + 1, last_handover, kickoff, stopped_by: None })
    }
}

impl Attempt {
    /// Whether the successor is started with a real objective rather than a prompt.
    pub(in crate::rotation) fn sets_objective(&self) -> bool {
        self.method == Method::Respawn && self.then == Then::Continue
    }
}

impl Step<'_> {
    /// `job` is `None` for the host's own mod, which serves whichever native attempt is the newest.
    pub(in crate::rotation) fn advance_attempt(&mut self, job: Option<&(Millis, HostProcess)>, sight: &Sight) {
        let is_theirs = |attempt: &&mut Attempt| match job {
            Some((started_at, _)) => attempt.started_at == *started_at,
            None => attempt.method == Method::Native,
        };
        let Some(attempt) = self.session.attempts.last_mut().filter(is_theirs) else { return };
        attempt.job = job.map(|(_, process)| process.clone());
        if attempt.ending.is_none() {
            self.review();
        }
        let Some(mut attempt) = self.session.attempts.pop() else { return };
        let order = match (&attempt.ending, attempt.stage) {
            (None, Stage::Waiting) if !self.is_in_front() => Err(Ending::Stopped(Obstacle::OtherSession)),
            (None, Stage::Waiting) => self.while_waiting(&mut attempt, sight),
            (None, _) => self.while_clearing(&mut attempt, sight),
            (Some(Ending::Delivered), _) => self.after_delivery(&mut attempt, sight),
            (Some(_), _) => Ok(None),
        };
        match order {
            Ok(order) => self.out.reply.verdict = order.map(Verdict::Order),
            Err(ending) => (attempt.ending, attempt.user_told) = (Some(ending), false),
        }
        // A job can only flash its line in tmux, so the next hook says it again.
        if !attempt.user_told
            && let Some(ending) = &attempt.ending
        {
            attempt.user_told = job.is_none();
            self.tell_user(clearing::ended(ending, self.session.is_ready()));
        }
        self.session.attempts.push(attempt);
    }

    pub(in crate::rotation) fn report_attempt(&mut self) {
        let is_ready = self.session.is_ready();
        if let Some(Attempt { ending: Some(ending), user_told: told @ false, .. }) = self.session.attempts.last_mut() {
            *told = true;
            let line = clearing::ended(ending, is_ready);
            self.tell_user(line);
        }
    }

    /// Closes an attempt whose job was killed, or whose mod never came.
    pub(in crate::rotation) fn review_attempt(&mut self) {
        let (now, facts) = (self.facts.now(), self.facts);
        let is_abandoned = |attempt: &mut Attempt| {
            let job_is_gone = attempt.job.as_ref().is_some_and(|job| facts.liveness(job) == Liveness::Ended);
            // A clear that was ordered may still go through without its job.
            now > attempt.deadline + GRACE || (job_is_gone && attempt.stage == Stage::Waiting)
        };
        if self.session.open_attempt().is_some_and(is_abandoned) {
            self.session.stop_attempt(Obstacle::Abandoned);
        }
    }

    fn while_waiting(&mut self, attempt: &mut Attempt, sight: &Sight) -> Result<Option<Order>, Ending> {
        let now = self.facts.now();
        let awaited = match (sight, &attempt.waits_for) {
            (Sight::Blocked(obstacle), work) if obstacle.passes() => {
                attempt.idle_since = None;
                work.as_ref().unwrap_or(obstacle)
            }
            (Sight::Blocked(obstacle) | Sight::Failed(obstacle), _) => return Err(Ending::Stopped(obstacle.clone())),
            // The mod cannot see background work. Its report will outdate the handover, and a new attempt follows.
            (_, Some(work)) if attempt.method == Method::Native => work,
            (_, Some(work)) if now < *attempt.idle_since.get_or_insert(now) + SETTLE => work,
            _ => {
                (attempt.stage, attempt.deadline) = (Stage::Clearing, now + SUCCESSOR_PATIENCE);
                let carried = self.session.handover.as_ref().and_then(|handover| handover.carried.objective.clone());
                let (prompt, objective) =
                    (clearing::kickoff(attempt.then), carried.filter(|_| attempt.sets_objective()));
                return Ok(Some(Order::Clear { method: attempt.method, prompt, objective }));
            }
        };
        if now > attempt.deadline { Err(Ending::GaveUp(awaited.clone())) } else { Ok(Some(Order::Wait)) }
    }

    fn while_clearing(&mut self, attempt: &mut Attempt, sight: &Sight) -> Result<Option<Order>, Ending> {
        match sight {
            Sight::Failed(obstacle) => return Err(Ending::Stopped(obstacle.clone())),
            _ if self.facts.now() > attempt.deadline => return Err(Ending::GaveUp(Obstacle::NoSuccessor)),
            // The screen passes through anything while the host changes sessions.
            Sight::Idle | Sight::Blocked(_) => return Ok(Some(Order::Wait)),
            Sight::AboutToSend => {}
            Sight::AboutToRespawn(id) => {
                let Session { host, project, .. } = &*self.session;
                let successor = Session::new(id.clone(), host, project.clone(), Default::default());
                let successor = Session { opened: true, awaits: Some(self.session.id.clone()), ..successor };
                self.out.effects.push(Effect::Save(Box::new(successor)));
            }
        }
        // The user can add a schedule without raising a hook.
        self.record_belongings();
        Ok(Some(Order::GoAhead))
    }

    fn after_delivery(&mut self, attempt: &mut Attempt, sight: &Sight) -> Result<Option<Order>, Ending> {
        let successor =
            self.session.handover.as_ref().and_then(|handover| self.facts.session(handover.delivered_to.as_ref()?));
        if !successor.is_some_and(|successor| successor.chain.kickoff.is_some() && !successor.ended) {
            return Ok(None);
        }
        match (sight, attempt.stage) {
            (Sight::AboutToSend, _) => Ok(Some(Order::GoAhead)),
            (Sight::Failed(obstacle), _) => Err(Ending::Unprompted(obstacle.clone())),
            (_, Stage::Prompting) => Ok(None),
            (Sight::Blocked(obstacle), _) if obstacle.passes() && self.facts.now() <= attempt.deadline => {
                Ok(Some(Order::Wait))
            }
            (Sight::Blocked(obstacle), _) => Err(Ending::Unprompted(obstacle.clone())),
            _ => {
                attempt.stage = Stage::Prompting;
                Ok(Some(Order::Prompt(clearing::kickoff(attempt.then))))
            }
        }
    }
}
