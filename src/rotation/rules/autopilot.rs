//! All the rules for Copilot's autopilot, and for what a `/clear` drops on either host.
//!
//! In autopilot the host urges the agent on after each turn, until the agent declares the task complete. Then nothing
//! starts it again. On a host without these things, each method here gives the plain answer.

use super::Step;
use super::clearing::Plan;
use crate::handover::FirstStep;
use crate::handover::secrets::redact;
use crate::rotation::messages::agent;
use crate::rotation::messages::carry_over::{self, ObjectiveFate};
use crate::rotation::state::attempt::Attempt;
use crate::rotation::state::handover::{Handover, HandoverState};
use crate::rotation::state::request::AskedBy;
use crate::rotation::{AfterClear, CarryOver, CarryOverReading, Effect, Method, Mode, Objective, Obstacle, Session};

impl Step<'_> {
    fn in_autopilot(&self) -> bool {
        self.facts.host.mode(self.session) == Mode::Autopilot
    }

    pub(super) fn has_goals(&self) -> bool {
        self.quirks().has_goals
    }

    /// Whether the agent speaks to a waiting user when it ends a turn.
    pub(super) fn turn_ends_with_answer(&self) -> bool {
        !self.in_autopilot()
    }

    /// Whether the work would go on if the guard had the agent stop. In autopilot, only a rotation starts it again.
    pub(super) fn run_would_go_on(&self) -> bool {
        let ready = self.session.handover().filter(|handover| handover.is_ready()).map(Handover::content);
        !self.in_autopilot() || self.plan_clear(Some(AskedBy::Guard), ready, true).leads_to_clear()
    }

    /// In autopilot, a fresh session that is told to wait can do so only by declaring the task complete.
    pub(super) fn start_autopilot_turn(&mut self, own_prompt: Option<AfterClear>) {
        self.session.autopilot.request_completion(own_prompt == Some(AfterClear::Wait));
    }

    /// What the agent is to do now that its handover is ready, if no swap follows.
    pub(super) fn instruction_after_handover(&mut self) -> String {
        let user_asked = self.session.leg.request.user_asked();
        let first_step = self.session.handover().map_or(FirstStep::Work, |handover| handover.content().first_step);
        let in_autopilot = self.in_autopilot();
        let tool = self.quirks().tool_names.completion;
        if first_step != FirstStep::Work && !user_asked {
            // That is only rotate's reading of step 1, so the agent decides whether its work is over.
            self.session.leg.guard.ask_again();
            self.session.autopilot.request_completion(in_autopilot && first_step == FirstStep::AskTheUser);
            return if in_autopilot { agent::report_and_complete(tool) } else { agent::GIVE_ANSWER.into() };
        }
        if !in_autopilot {
            let plan = self.plan_clear_with_handover(true);
            let has_run_away = matches!(plan, Plan::GiveUp(Obstacle::SameHandover | Obstacle::TooManyRotations, ..));
            let was_withdrawn = self.session.lifecycle.is_released() && self.session.leg.request.asked_by().is_none();
            let stops = user_asked || (self.session.attendance.may_interrupt() && !has_run_away && !was_withdrawn);
            return if stops { agent::END_TURN } else { agent::WORK_ON }.into();
        }
        // A clear is considered only once for a handover, but the agent may offer it again.
        let is_new = HandoverState::Ready { clear_considered: false };
        let leads_to_clear = self.plan_clear_with_handover(false).leads_to_clear()
            && self.session.handover().is_some_and(|handover| *handover.state() == is_new);
        let stops = leads_to_clear || user_asked;
        self.session.autopilot.request_completion(stops);
        if stops { agent::declare_complete(tool) } else { agent::WORK_ON.into() }
    }

    /// For a clear that falls through after the guard has had the agent end its run.
    pub(super) fn restart_autopilot(&mut self) {
        let guard_asked = self.session.leg.request.asked_by() == Some(AskedBy::Guard);
        if guard_asked && self.in_autopilot() && self.session.autopilot.is_completion_requested() {
            self.session.autopilot.request_completion(false);
            self.hold_back(agent::WORK_ON);
        }
    }

    /// Why a clear would lose the objective, or leave autopilot stuck.
    pub(super) fn autopilot_obstacle(&self, method: Method) -> Option<Obstacle> {
        let found = self.facts.clearing.carry_over(self.session);
        match found.objective {
            Objective::Unreadable => Some(Obstacle::UnreadableObjective),
            Objective::Active(_) if !self.in_autopilot() && !self.has_goals() => Some(Obstacle::ObjectiveAtOdds),
            _ => (method == Method::Respawn && self.in_autopilot() && !found.allows_all)
                .then_some(Obstacle::NeedsAllowAll),
        }
    }

    /// Notes beside the handover what a clear would drop.
    pub(super) fn record_carry_over(&mut self) {
        let CarryOverReading { objective, mut schedules, mut todos, todo_folder, agent, faults, .. } =
            self.facts.clearing.carry_over(self.session);
        let todo_texts = todos.iter_mut().flat_map(|todo| todo.description.iter_mut().chain([&mut todo.title]));
        for text in schedules.iter_mut().map(|schedule| &mut schedule.prompt).chain(todo_texts) {
            *text = redact(text);
        }
        let objective = current_objective(self.session, objective);
        self.session.autopilot.set_objective(objective.clone());
        self.out.effects.extend(faults.into_iter().map(Effect::Log));
        let autopilot = self.in_autopilot();
        let objective = if autopilot || self.has_goals() { objective } else { None };
        let shell_folder = self.facts.host.shell_folder(self.session);
        if let Some(handover) = &mut self.session.leg.handover {
            let earlier = handover.carry_over().clone();
            let shell_folder = shell_folder.or(earlier.shell_folder);
            *handover.carry_over_mut() =
                CarryOver { autopilot, objective, schedules, todos, todo_folder, agent, shell_folder, ..earlier };
        }
    }

    /// Takes over what came with a handover, and returns what the agent is to be told of it. Only the first session
    /// to take the handover does so, on the same host, or two sessions would run the same schedules. `attempt` is
    /// rotate's own clear, if that led here, and `room` the UTF-16 units that the listed items may take.
    pub(super) fn inherit_carry_over(
        &mut self,
        source: &mut Session,
        attempt: Option<&Attempt>,
        room: usize,
    ) -> String {
        let is_other_session_on_same_host = source.host == self.session.host && source.id != self.session.id;
        let handover =
            source.handover().filter(|handover| is_other_session_on_same_host && handover.delivered_to().is_none());
        let Some(mut carried) = handover.map(|handover| handover.carry_over().clone()) else { return String::new() };
        source.lifecycle.replace();
        if self.has_goals() {
            // The host checks a goal after rotate's last hook of the turn, and `/goal clear` raises no hook.
            carried.objective = current_objective(source, self.facts.clearing.carry_over(source).objective);
            if let Some(handover) = &mut source.leg.handover {
                handover.carry_over_mut().objective = carried.objective.clone();
            }
        }
        if attempt.is_some_and(|attempt| attempt.method == Method::Respawn) {
            carried.agent = None;
        }
        let (here, files) = (self.facts.host.shell_folder(self.session), self.facts.files);
        carried.shell_folder.take_if(|folder| here.as_ref() == Some(folder) || files.digest(folder).is_none());

        // These texts may name files in the old session's folder.
        let (old, new, mut texts) = (&source.id, &self.session.id, Vec::new());
        let moved =
            |text: String, slash| text.replace(&format!("{slash}{old}{slash}"), &format!("{slash}{new}{slash}"));
        for text in
            carried.objective.iter_mut().chain(carried.schedules.iter_mut().map(|schedule| &mut schedule.prompt))
        {
            texts.push(std::mem::replace(text, ['/', '\\'].into_iter().fold(text.clone(), moved)));
        }
        if !texts.is_empty() {
            self.effect(Effect::CopyReferencedFiles { from: source.transcript.clone(), texts });
        }
        // A goal counts only once the host has it again, and then the transcript shows it.
        if !self.has_goals() {
            self.session.autopilot.set_objective(carried.objective.clone());
        }
        let fate = match (self.has_goals(), attempt.is_some_and(Attempt::sets_objective)) {
            (true, true) => ObjectiveFate::GoalIsSetAgain,
            (true, false) => ObjectiveFate::GoalHasEnded,
            (false, true) => ObjectiveFate::IsFirstPrompt,
            (false, false) => ObjectiveFate::IsPassedOn,
        };
        for line in carry_over::to_user(&carried, fate, self.facts.now) {
            self.tell_user(line);
        }
        carry_over::to_agent(&carried, fate, self.quirks().tool_names, self.facts.now, room)
    }
}

/// What the host shows now, or else what the session's record remembers.
fn current_objective(session: &Session, found: Objective) -> Option<String> {
    match found {
        Objective::Active(text) => Some(redact(&text)),
        Objective::Suspended => None,
        Objective::NoneOrFinished | Objective::Unreadable => session.autopilot.objective().map(str::to_owned),
    }
}
