//! What the next session's agent and the user are told about the things that a clear drops or passes on. For the agent,
//! text that rotate did not write is quoted as a JSON string.

use serde_json::json;

use crate::handover::Todo;
use crate::rotation::base::phrases::timing;
use crate::rotation::base::{CarryOver, Millis, Schedule, ToolNames, inert};
use crate::text::excerpt;

/// The most background tasks that are listed, so that they leave room for the todos.
const MAX_BACKGROUND_TASKS: usize = 10;

/// What a clear has dropped, as the fresh session gets it.
pub struct Carried {
    pub items: CarryOver,
    pub fate: ObjectiveFate,
}

/// What becomes of an objective in the fresh session.
#[derive(Clone, Copy, PartialEq)]
pub enum ObjectiveFate {
    /// Autopilot goes on, and the agent is told the objective.
    IsPassedOn,
    /// The host is started with it.
    IsFirstPrompt,
    GoalIsSetAgain,
    GoalHasEnded,
}

/// The items may take `room` UTF-16 units in all. Those that do not fit are counted.
pub fn to_agent(carried: &CarryOver, fate: ObjectiveFate, tools: ToolNames, now: Millis, mut room: usize) -> String {
    let ToolNames { completion, schedules } = tools;
    let mut text = String::new();
    let mut add = |heading: &str, items: Vec<String>, where_to_look: &str| {
        if !items.is_empty() {
            text += &format!("\n{heading}");
        }
        let mut left_out = 0;
        for line in items.iter().map(|item| inert(&format!("\n- {item}"))) {
            match room.checked_sub(line.encode_utf16().count()) {
                Some(left) => {
                    room = left;
                    text += &line;
                }
                None => left_out += 1,
            }
        }
        if left_out > 0 {
            text += &inert(&format!("\nLeft out of this list for lack of room: {left_out}.{where_to_look}"));
        }
    };
    let quoted = |text: Option<&str>| Vec::from_iter(text.map(|text| json!(text).to_string()));
    add(
        "The earlier session's shell was in another folder than yours. Change to it before you go on:",
        quoted(carried.shell_folder.as_deref().and_then(|folder| folder.to_str())),
        "",
    );
    add(
        "The earlier session ran as this custom agent. Its instructions and its limits on tools do not carry over \
         unless the user selects it again:",
        quoted(carried.agent.as_deref()),
        "",
    );
    let objective = quoted(carried.objective.as_deref());
    match fate {
        ObjectiveFate::IsPassedOn => add("The user's autopilot objective still applies:", objective, ""),
        ObjectiveFate::IsFirstPrompt => {}
        ObjectiveFate::GoalIsSetAgain => add("The user's goal still applies:", objective, ""),
        ObjectiveFate::GoalHasEnded => add(
            "The user had set this goal with /goal, and it was not met yet. Nothing checks it in this session:",
            objective,
            "",
        ),
    }
    add(
        &format!(
            "Clearing the earlier session cancelled these schedules. Before anything else, create each one again with \
             {schedules}, once and exactly as it was:"
        ),
        carried
            .schedules
            .iter()
            .map(|schedule| format!("{}, prompt {}", timing(&schedule.timing, now), json!(schedule.prompt)))
            .collect(),
        "",
    );
    let left_out = carried.surviving.len().saturating_sub(MAX_BACKGROUND_TASKS);
    let more = (left_out > 0).then(|| format!("and {left_out} more"));
    add(
        "These background tasks were running when the handover was written. Clearing does not stop them, and they \
         report to this session, so do not start them again:",
        carried
            .surviving
            .iter()
            .take(MAX_BACKGROUND_TASKS)
            .map(|work| excerpt(&work.to_string(), 120))
            .chain(more)
            .collect(),
        "",
    );
    let todo_folder = carried.todo_folder.as_ref().map(|folder| excerpt(&folder.to_string_lossy(), 300));
    add(
        "Clearing the earlier session emptied the todo list. Add each of these open todos again, once and exactly as \
         it was:",
        carried.todos.iter().map(todo_json).collect(),
        &todo_folder.map_or_else(String::new, |folder| format!(" Each todo is a file in {folder}")),
    );
    if carried.autopilot {
        text += &format!(
            "\nThe earlier session ran in autopilot. If you need to wait for the user while in autopilot, call \
             {completion}."
        );
    }
    text
}

pub fn to_user(carried: &CarryOver, fate: ObjectiveFate, now: Millis) -> Vec<String> {
    let quoted = |text: &str| format!("\"{}\"", excerpt(text, 60));
    let mut lines = Vec::new();
    let mut passed_on = Vec::new();
    if let Some(objective) = carried.objective.as_deref().map(quoted) {
        match fate {
            ObjectiveFate::IsPassedOn | ObjectiveFate::IsFirstPrompt => {
                passed_on.push(format!("the objective {objective}"))
            }
            ObjectiveFate::GoalIsSetAgain => lines.push(format!(
                "the clear ended your goal {objective}, so rotate sets it again. To check that, type /goal."
            )),
            ObjectiveFate::GoalHasEnded => lines.push(format!(
                "your goal {objective} is not set in this session. The agent has its text, but nothing checks it \
                 until you set it again with /goal."
            )),
        }
    }
    let schedule =
        |schedule: &Schedule| format!("the schedule {} ({})", quoted(&schedule.prompt), timing(&schedule.timing, now));
    passed_on.extend(carried.schedules.iter().map(schedule));
    if !carried.todos.is_empty() {
        passed_on.push(format!("open todos: {}", carried.todos.len()));
    }
    if !passed_on.is_empty() {
        lines.push(format!("passed on to this session: {}.", passed_on.join("; ")));
    }
    if let Some(agent) = carried.agent.as_deref().map(quoted) {
        lines.push(format!(
            "the custom agent {agent} does not carry over to a fresh session. To select it, type /agent."
        ));
    }
    if let Some(folder) = &carried.shell_folder {
        lines.push(format!(
            "the earlier session's shell was in {}. The agent is told to go back there.",
            folder.display()
        ));
    }
    lines
}

fn todo_json(Todo { id, title, description, status, depends_on }: &Todo) -> String {
    json!({ "id": id, "title": title, "description": description, "status": status, "depends_on": depends_on })
        .to_string()
}
