//! From a ready handover to an attempt, or to a line that offers `/clear`.

use super::attempt::Stage;
use super::plan::{Situation, plan};
use super::{Attempt, Ending, Method, Obstacle, Origin, Plan};
use crate::handover::FirstStep;
use crate::handover::secrets::clip;
use crate::rotation::words::{agent, clearing, user};
use crate::rotation::{Effect, Handover, Mode, Step};
use crate::text::digest;

/// How many attempts a session's record keeps.
const KEPT_ATTEMPTS: usize = 10;

impl Step<'_> {
    /// At the end of a turn, once for each write of the handover.
    pub(in crate::rotation) fn follow_up_handover(&mut self) {
        if !self.session.is_ready() || self.session.handover.as_ref().is_some_and(|handover| handover.user_told) {
            return;
        }
        self.record_belongings();
        // The transcript may have been behind at the write, and a reply has had no write.
        self.adopt_pins(false);
        let (plan, surviving) = (self.plan_for_handover(), self.facts.work(self.session).surviving);
        if let Some(handover) = &mut self.session.handover {
            (handover.user_told, handover.carried.surviving) =
                (true, surviving.iter().map(|work| clip(work, 200)).collect());
        }
        let (method, then, waits_for, refusal) = match plan {
            Plan::Offer => {
                if self.session.origin == Some(Origin::Guard) && self.first_step() != FirstStep::Work {
                    // An answer is on the screen, and stays there whatever a later write says.
                    self.session.origin = Some(Origin::HoldBack);
                }
                return self.tell_user(user::OFFER_CLEAR);
            }
            Plan::Clear(method, then) => (method, then, None, None),
            Plan::WaitFor(work, method, then) => (method, then, Some(work), None),
            Plan::GiveUp(obstacle, method, then) => (method, then, None, Some(obstacle)),
        };

        let (now, patience) = (self.facts.now(), self.settings.clear_patience);
        if refusal.is_none() {
            self.tell_user(clearing::starting(waits_for.as_ref(), patience));
            self.out.effects.extend((method != Method::Native).then_some(Effect::StartJob(now)));
        }
        if let Some(obstacle) = &refusal {
            self.stop_chain_if_runaway(obstacle);
            let is_guarded_run =
                self.session.origin == Some(Origin::Guard) && self.facts.mode(self.session) == Mode::Autopilot;
            if is_guarded_run && std::mem::take(&mut self.session.completion_requested) {
                // Autopilot has stopped at rotate's request, and nothing else would start it again.
                self.hold_back(agent::WORK_ON);
            }
        }
        let attempts = &mut self.session.attempts;
        attempts.drain(..attempts.len().saturating_sub(KEPT_ATTEMPTS - 1));
        attempts.push(Attempt {
            method,
            then,
            started_at: now,
            deadline: now + patience,
            stage: Stage::Waiting,
            waits_for,
            idle_since: None,
            job: None,
            ending: refusal.map(Ending::Stopped),
            user_told: false,
        });
    }

    /// Whether a handover that the guard asked for now would lead to a clear.
    pub(in crate::rotation) fn clear_can_follow(&self) -> bool {
        leads_to_clear(&self.plan(Some(Origin::Guard), None))
    }

    /// What the agent is to do now that its handover is ready.
    pub(in crate::rotation) fn next_for_agent(&mut self) -> String {
        if self.facts.mode(self.session) != Mode::Autopilot {
            return agent::END_TURN.into();
        }
        let user_asked = matches!(self.session.origin, Some(Origin::User | Origin::UserToContinue));
        let (plan, first_step) = (self.plan_for_handover(), self.first_step());
        if let Plan::GiveUp(obstacle, ..) = &plan {
            self.stop_chain_if_runaway(obstacle);
        }
        // Autopilot urges the agent on until it declares the task complete, and stays put after that.
        let stops = user_asked || first_step != FirstStep::Work || leads_to_clear(&plan);
        self.session.completion_requested = stops && first_step != FirstStep::Done;
        if stops {
            agent::declare_complete(self.facts.tool_names(self.session).completion)
        } else {
            agent::WORK_ON.into()
        }
    }

    fn first_step(&self) -> FirstStep {
        self.session.handover.as_ref().map_or(FirstStep::Work, |handover| handover.first_step)
    }

    fn stop_chain_if_runaway(&mut self, obstacle: &Obstacle) {
        if matches!(obstacle, Obstacle::SameHandover | Obstacle::TooManyRotations) {
            self.session.chain.stopped_by = Some(obstacle.clone());
        }
    }

    /// After `/new` a session lives on behind the new one, which a clear would hit instead.
    pub(super) fn is_in_front(&self) -> bool {
        self.facts.seat(self.session).is_none_or(|seat| seat.session == self.session.id)
    }

    fn plan_for_handover(&self) -> Plan {
        self.plan(self.session.origin, self.session.handover.as_ref())
    }

    fn plan(&self, origin: Option<Origin>, handover: Option<&Handover>) -> Plan {
        let allowed = self.settings.auto_clear && self.session.attended;
        let situation = Situation {
            method: allowed.then(|| self.facts.means(self.session).choose(self.settings.clear_with)).flatten(),
            origin,
            after_clear: self.settings.after_clear,
            nothing_to_do: handover.is_some_and(|handover| handover.first_step != FirstStep::Work),
            plan_mode: self.facts.mode(self.session) == Mode::Plan,
            released: self.session.guard.released,
        };
        plan(&situation, |method| {
            let by_user = matches!(origin, Some(Origin::User | Origin::UserToContinue));
            (self.chain_obstacle(handover).filter(|_| !by_user))
                .or_else(|| self.objective_obstacle())
                .or_else(|| self.terminal_obstacle(method))
                .or_else(|| self.work_obstacle())
        })
    }

    fn chain_obstacle(&self, handover: Option<&Handover>) -> Option<Obstacle> {
        let chain = &self.session.chain;
        if handover.is_some_and(|handover| chain.last_handover == Some(digest(handover.text.as_bytes()))) {
            Some(Obstacle::SameHandover)
        } else if chain.rotations >= self.settings.max_rotations {
            Some(Obstacle::TooManyRotations)
        } else {
            chain.stopped_by.clone()
        }
    }

    fn terminal_obstacle(&self, method: Method) -> Option<Obstacle> {
        let in_autopilot = || self.facts.mode(self.session) == Mode::Autopilot;
        match method {
            _ if !self.is_in_front() => Some(Obstacle::OtherSession),
            Method::Native => None,
            Method::Respawn if in_autopilot() && !self.facts.belongings(self.session).allows_all => {
                Some(Obstacle::NeedsAllowAll)
            }
            // The turn still runs, so only what will outlast it counts. Seen now, it can be told in the timeline.
            _ => self.facts.pane_obstacle(self.session).filter(|obstacle| {
                !obstacle.passes() && !matches!(obstacle, Obstacle::UnknownScreen | Obstacle::Dialog)
            }),
        }
    }

    fn work_obstacle(&self) -> Option<Obstacle> {
        let work = self.facts.work(self.session);
        work.doomed_shells.then_some(Obstacle::BackgroundShell).or(work.subagents.then_some(Obstacle::Subagent))
    }
}

/// A subagent ends by itself. A shell may be a server, and never end.
fn leads_to_clear(plan: &Plan) -> bool {
    matches!(plan, Plan::Clear(..) | Plan::WaitFor(Obstacle::Subagent, ..))
}
