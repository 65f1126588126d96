//! What would follow a handover now. These questions only read.

use super::plan::{Plan, Situation, plan};
use super::state::{MethodInUse, Switch};
use super::to_user;
use crate::handover::FirstStep;
use crate::rotation::base::{Facts, Objective, Obstacle};
use crate::rotation::note::{AskedBy, Content, Destination};
use crate::rotation::settings::{AfterRotation, AvailableMethods, ClearWith, Method};
use crate::rotation::work::Work;

/// What follows a handover that the guard asks for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Next {
    Swap,
    /// rotate clears once the turn has ended.
    Clear,
    /// The user has to type `/clear`.
    UserClears,
    /// No fresh context can take over, and nothing would start the run again if it ended.
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Prospect<'a> {
    switch: &'a Switch,
    work: &'a Work,
    facts: Facts<'a>,
}

impl<'a> Prospect<'a> {
    pub fn of(switch: &'a Switch, work: &'a Work, facts: Facts<'a>) -> Self {
        Self { switch, work, facts }
    }

    /// `turn_goes_on` is false at the end of a turn, where it is too late for a swap.
    pub fn method(self, asked_by: AskedBy, turn_goes_on: bool) -> Option<Method> {
        let session = &self.work.session;
        if !self.facts.settings.auto_clear {
            return None;
        }
        let mut offered = self.facts.switch.methods(session);
        if !session.attendance.may_clear() {
            offered = AvailableMethods { in_place: offered.in_place, ..AvailableMethods::default() };
        }
        offered.in_place =
            offered.in_place && turn_goes_on && self.switch.may_swap() && self.facts.files.may_write_handover(session);
        offered.choose(self.facts.settings.clear_with, asked_by)
    }

    pub fn method_in_use(self) -> MethodInUse {
        let Self { switch, work, facts } = self;
        let method = self.method(AskedBy::Guard, true);
        let remedy = match facts.settings.clear_with {
            _ if method == Some(Method::InPlace) => None,
            _ if !facts.settings.auto_clear => Some(to_user::AUTO_CLEAR_IS_OFF),
            ClearWith::Native | ClearWith::Keys | ClearWith::Respawn => Some(to_user::OTHER_METHOD_IS_CHOSEN),
            _ if !switch.may_swap() => Some(to_user::SWAPS_HAVE_FAILED),
            _ if !facts.files.may_write_handover(&work.session) => Some(to_user::FILE_IS_NOT_WRITABLE),
            ClearWith::Auto | ClearWith::InPlace => facts.switch.methods(&work.session).swap_remedy,
        };
        MethodInUse { method, remedy: remedy.map(str::to_owned) }
    }

    /// Why the chain has run away, so that the guard's next handover leads to no rotation.
    pub fn runaway(self) -> Option<Obstacle> {
        self.switch.streak.obstacle(self.method(AskedBy::Guard, true)?, None, self.facts.settings.max_rotations)
    }

    /// What would follow a handover that the guard asked for now.
    pub fn next(self) -> Next {
        let session = &self.work.session;
        let is_barred = || session.lifecycle.is_released() || self.facts.in_plan_mode(session);
        match self.method(AskedBy::Guard, true) {
            _ if self.runaway().is_some() => Next::Nothing,
            Some(Method::InPlace) if !is_barred() => Next::Swap,
            _ if !session.attendance.may_interrupt() || !self.run_would_go_on() => Next::Nothing,
            Some(_) if !is_barred() => Next::Clear,
            _ => Next::UserClears,
        }
    }

    /// Whether the work would go on if the guard had the agent stop. In autopilot, only a rotation starts it again.
    fn run_would_go_on(self) -> bool {
        let ready = self.work.note.content().filter(|_| self.work.note.is_ready());
        !self.facts.in_autopilot(&self.work.session) || self.plan(Some(AskedBy::Guard), ready, true).leads_to_rotation()
    }

    /// Whether rotate may keep a turn going, as far as the session and its user are concerned.
    pub fn may_interrupt(self) -> bool {
        self.work.session.attendance.may_interrupt() && !self.work.session.lifecycle.is_released()
    }

    /// Where the agent is to put a handover.
    pub fn destination(self) -> Destination {
        let Self { work: Work { session, note, .. }, facts, .. } = self;
        let asked_by =
            note.request.asked_by().filter(|_| note.request.is_commanded() || note.request.is_clear_postponed());
        let swaps = match asked_by {
            Some(asked_by) => self.method(asked_by, true) == Some(Method::InPlace),
            None => self.next() == Next::Swap,
        };
        Destination {
            path: session.handover_path(),
            max_chars: facts.settings.max_chars,
            instructions: facts.settings.instructions.clone(),
            as_reply: !facts.files.may_write_handover(session) || facts.in_plan_mode(session),
            swaps,
            form_is_known: false,
            tool: facts.host.quirks(session).swap_tool.filter(|_| swaps),
        }
    }

    /// `handover` is `None` for one that is still to be written.
    pub fn plan(self, asked_by: Option<AskedBy>, handover: Option<&Content>, turn_goes_on: bool) -> Plan {
        let session = &self.work.session;
        let situation = Situation {
            method: asked_by.and_then(|asked_by| self.method(asked_by, turn_goes_on)),
            asked_by,
            // Where nobody attends, nobody would end the wait.
            then: if session.attendance.may_wait() { self.facts.settings.after_clear } else { AfterRotation::Continue },
            nothing_to_do: handover.is_some_and(|content| content.first_step != FirstStep::Work),
            plan_mode: self.facts.in_plan_mode(session),
            released: session.lifecycle.is_released(),
        };
        plan(&situation, |method| self.obstacle(method, asked_by.is_some_and(AskedBy::is_user), handover))
    }

    fn obstacle(self, method: Method, user_asked: bool, handover: Option<&Content>) -> Option<Obstacle> {
        let text = handover.map(|content| content.text.as_str());
        let runaway =
            self.switch.streak.obstacle(method, text, self.facts.settings.max_rotations).filter(|_| !user_asked);
        // A swap keeps the draft, the objective and all running work.
        if method == Method::InPlace {
            return runaway;
        }
        runaway
            .or_else(|| self.autopilot_obstacle(method))
            .or_else(|| self.is_behind_other_session().then_some(Obstacle::OtherSession))
            .or_else(|| self.lasting_obstacle_in_pane(method))
            .or_else(|| self.running_work())
    }

    /// Why a clear would lose the objective, or leave autopilot stuck.
    fn autopilot_obstacle(self, method: Method) -> Option<Obstacle> {
        let session = &self.work.session;
        let found = self.facts.switch.carry_over(session);
        let in_autopilot = self.facts.in_autopilot(session);
        match found.objective {
            Objective::Unreadable => Some(Obstacle::UnreadableObjective),
            Objective::Active(_) if !in_autopilot && !self.facts.host.quirks(session).has_goals => {
                Some(Obstacle::ObjectiveAtOdds)
            }
            _ => (method == Method::Respawn && in_autopilot && !found.allows_all).then_some(Obstacle::NeedsAllowAll),
        }
    }

    /// After `/new` a session lives on behind the new one, and a clear would hit that one instead.
    pub fn is_behind_other_session(self) -> bool {
        self.facts.store.foreground(&self.work.session).is_some_and(|front| front.session != self.work.session.id)
    }

    /// The turn is still running, so only what will outlast it counts: a draft, copy mode and the like.
    fn lasting_obstacle_in_pane(self, method: Method) -> Option<Obstacle> {
        if method == Method::Native {
            return None;
        }
        let found = self.facts.switch.pane_obstacle(&self.work.session)?;
        (!found.ends_by_itself() && !matches!(found, Obstacle::UnknownScreen | Obstacle::Dialog)).then_some(found)
    }

    fn running_work(self) -> Option<Obstacle> {
        let running = self.facts.switch.background_work(&self.work.session);
        if running.has_shells_that_clear_kills {
            return Some(Obstacle::BackgroundShell);
        }
        running.has_subagents.then_some(Obstacle::Subagent)
    }
}

impl Switch {
    pub fn note_method(&mut self, work: &Work, facts: Facts) {
        self.method = Some(Prospect::of(self, work, facts).method_in_use());
    }

    /// The plan for the handover that is there. If the chain has run away, no rotation follows until the user types.
    pub fn plan_for_handover(&mut self, work: &Work, turn_goes_on: bool, facts: Facts) -> Plan {
        let plan =
            Prospect::of(self, work, facts).plan(work.note.request.asked_by(), work.note.content(), turn_goes_on);
        if let Plan::GiveUp(obstacle, ..) = &plan {
            self.streak.note_obstacle(obstacle);
        }
        plan
    }
}
