//! What a `/clear` would drop on either host: it is noted beside the handover, and the next session takes it over.

use super::attempt::Attempt;
use super::state::Switch;
use crate::handover::secrets::redact;
use crate::rotation::base::{CarryOver, CarryOverReading, Effect, Objective, Session, Step};
use crate::rotation::delivery::{Carried, ObjectiveFate, carried};
use crate::rotation::settings::Method;
use crate::rotation::work::Work;

pub fn record(switch: &mut Switch, work: &mut Work, step: &mut Step) {
    let facts = step.facts;
    let session = &work.session;
    let CarryOverReading { objective, mut schedules, mut todos, todo_folder, agent, faults, .. } =
        facts.switch.carry_over(session);
    for schedule in &mut schedules {
        schedule.prompt = redact(&schedule.prompt);
    }
    for todo in &mut todos {
        todo.title = redact(&todo.title);
        todo.description = todo.description.as_deref().map(redact);
    }
    let objective = current_objective(objective, switch.autopilot.objective());
    switch.autopilot.set_objective(objective.clone());
    step.effects.extend(faults.into_iter().map(Effect::NoteFault));
    let Some(handover) = &mut work.note.handover else { return };
    let autopilot = facts.in_autopilot(session);
    let objective = objective.filter(|_| autopilot || facts.host.quirks(session).has_goals);
    let earlier = handover.carry_over().clone();
    let shell_folder = facts.host.shell_folder(session).or(earlier.shell_folder);
    *handover.carry_over_mut() =
        CarryOver { autopilot, objective, schedules, todos, todo_folder, agent, shell_folder, ..earlier };
}

/// What the host shows now, or else what rotate remembers.
pub fn current_objective(found: Objective, remembered: Option<&str>) -> Option<String> {
    match found {
        Objective::Active(text) => Some(redact(&text)),
        Objective::Suspended => None,
        Objective::NoneOrFinished | Objective::Unreadable => remembered.map(str::to_owned),
    }
}

/// Takes over what came with the handover of `writer`, and tells the user. `attempt` is rotate's own clear, if that led
/// here.
pub fn inherit(
    switch: &mut Switch,
    session: &Session,
    writer: &Session,
    mut items: CarryOver,
    attempt: Option<&Attempt>,
    step: &mut Step,
) -> Carried {
    let facts = step.facts;
    if attempt.is_some_and(|attempt| attempt.method == Method::Respawn) {
        items.agent = None;
    }
    let here = facts.host.shell_folder(session);
    items.shell_folder.take_if(|folder| here.as_ref() == Some(folder) || !facts.exists(folder));
    move_referenced_files(&mut items, writer, session, step);

    let has_goals = facts.host.quirks(session).has_goals;
    // A goal counts only once the host has it again, and then the transcript shows it.
    if !has_goals {
        switch.autopilot.set_objective(items.objective.clone());
    }
    let fate = match (has_goals, attempt.is_some_and(Attempt::sets_objective)) {
        (true, true) => ObjectiveFate::GoalIsSetAgain,
        (true, false) => ObjectiveFate::GoalHasEnded,
        (false, true) => ObjectiveFate::IsFirstPrompt,
        (false, false) => ObjectiveFate::IsPassedOn,
    };
    for line in carried::to_user(&items, fate, facts.now) {
        step.tell_user(line);
    }
    Carried { items, fate }
}

/// An objective or a schedule may name files in the old session's folder.
fn move_referenced_files(items: &mut CarryOver, old: &Session, new: &Session, step: &mut Step) {
    let mut texts = Vec::new();
    for text in items.objective.iter_mut().chain(items.schedules.iter_mut().map(|schedule| &mut schedule.prompt)) {
        texts.push(text.clone());
        for slash in ['/', '\\'] {
            *text = text.replace(&format!("{slash}{}{slash}", old.id), &format!("{slash}{}{slash}", new.id));
        }
    }
    if !texts.is_empty() {
        step.effects.push(Effect::CopyReferencedFiles { from: old.transcript.clone(), texts });
    }
}
