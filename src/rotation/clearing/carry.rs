//! What a session has besides its history, and how that reaches the successor.

use serde::{Deserialize, Serialize};

use super::Obstacle;
use crate::handover::secrets::redact;
use crate::rotation::words::{carried, user};
use crate::rotation::{Effect, Millis, Mode, Session, Step};

/// What still runs as the turn ends.
#[derive(Clone, Default)]
pub struct Work {
    pub subagents: bool,
    /// Shells that a clear would kill.
    pub doomed_shells: bool,
    /// One line for each thing that outlives a clear.
    pub surviving: Vec<String>,
}

/// What a host with an autopilot and schedules calls the tools that the agent is asked to use.
#[derive(Clone, Copy, Default)]
pub struct ToolNames {
    pub completion: &'static str,
    pub schedules: &'static str,
}

/// What a host drops on a clear.
#[derive(Clone, Default)]
pub struct Belongings {
    pub objective: Objective,
    pub schedules: Vec<Schedule>,
    pub todos: Vec<Todo>,
    pub allows_all: bool,
    /// What could not be read.
    pub faults: Vec<String>,
}

#[derive(Clone, Default)]
pub enum Objective {
    /// There is none, or the host holds it for finished. That may be rotate's own doing.
    #[default]
    Silent,
    Active(String),
    Suspended,
    Unreadable,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    pub timing: Timing,
    pub prompt: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Timing {
    Every(Millis),
    Cron(String),
    Once(Millis),
    SelfPaced,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Todo {
    pub id: String,
    pub title: String,
    pub description: Option<String>,
    pub status: String,
    pub depends_on: Vec<String>,
}

/// What travels with a handover.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Carried {
    pub autopilot: bool,
    pub objective: Option<String>,
    pub schedules: Vec<Schedule>,
    pub todos: Vec<Todo>,
    pub surviving: Vec<String>,
}

impl Carried {
    /// The texts in which the old session's files may be named.
    fn texts(&mut self) -> impl Iterator<Item = &mut String> {
        self.objective.iter_mut().chain(self.schedules.iter_mut().map(|schedule| &mut schedule.prompt))
    }
}

impl Step<'_> {
    /// Notes beside the ready handover what a clear would drop.
    pub(in crate::rotation) fn record_belongings(&mut self) {
        let Belongings { objective, mut schedules, mut todos, faults, .. } = self.facts.belongings(self.session);
        let todo_texts = todos.iter_mut().flat_map(|todo| todo.description.iter_mut().chain([&mut todo.title]));
        schedules
            .iter_mut()
            .map(|schedule| &mut schedule.prompt)
            .chain(todo_texts)
            .for_each(|text| *text = redact(text));
        match objective {
            Objective::Active(text) => self.session.objective = Some(redact(&text)),
            Objective::Suspended => self.session.objective = None,
            Objective::Silent | Objective::Unreadable => {}
        }
        self.out.effects.extend(faults.into_iter().map(Effect::Log));
        let autopilot = self.facts.mode(self.session) == Mode::Autopilot;
        let objective = self.session.objective.clone().filter(|_| autopilot);
        if let Some(handover) = &mut self.session.handover {
            let surviving = std::mem::take(&mut handover.carried.surviving);
            handover.carried = Carried { autopilot, objective, schedules, todos, surviving };
        }
    }

    pub(super) fn objective_obstacle(&self) -> Option<Obstacle> {
        match self.facts.belongings(self.session).objective {
            Objective::Unreadable => Some(Obstacle::UnreadableObjective),
            Objective::Active(_) if self.facts.mode(self.session) != Mode::Autopilot => Some(Obstacle::ObjectiveAtOdds),
            _ => None,
        }
    }

    /// Only a handover's first taker on the same host is, or two sessions would run the same schedules.
    pub(in crate::rotation) fn is_heir_of(&self, source: &Session) -> bool {
        let is_first = source.handover.as_ref().is_some_and(|handover| handover.delivered_to.is_none());
        is_first && source.host == self.session.host && source.id != self.session.id
    }

    /// Takes over what came with a handover, and returns what the agent is to be told of it.
    pub(in crate::rotation) fn inherit(&mut self, source: &Session, objective_is_set: bool) -> String {
        let handover = source.handover.as_ref().filter(|_| self.is_heir_of(source));
        let Some(mut cargo) = handover.map(|handover| handover.carried.clone()) else { return String::new() };

        let texts: Vec<_> = cargo.texts().map(|text| text.clone()).collect();
        self.out
            .effects
            .extend((!texts.is_empty()).then(|| Effect::CopyNamedFiles { from: source.transcript.clone(), texts }));
        let (old, new) = (format!("/{}/", source.id), format!("/{}/", self.session.id));
        cargo.texts().for_each(|text| *text = text.replace(&old, &new));

        self.session.objective = cargo.objective.clone();
        if let Some(line) = user::carried(&cargo, self.facts.now()) {
            self.tell_user(line);
        }
        carried::to_agent(&cargo, objective_is_set, self.facts.tool_names(self.session), self.facts.now())
    }
}
