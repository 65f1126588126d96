//! What the next session's agent is told about the objective, schedules, todos and background work that it inherits.
//! Text that rotate did not write is quoted as a JSON string.

use serde_json::json;

use super::frame::inert;
use crate::rotation::{CarryOver, Millis, Timing, Todo, ToolNames};
use crate::text::excerpt;

/// The most background tasks that are listed. A hook's output is limited, and the handover has to fit in it too.
const MAX_BACKGROUND_TASKS: usize = 10;

pub fn to_agent(carried: &CarryOver, objective_is_set: bool, tools: ToolNames, now: Millis) -> String {
    let (mut text, ToolNames { completion, schedules }) = (String::new(), tools);
    let mut add = |heading: &str, items: Vec<String>| {
        if !items.is_empty() {
            text += &format!("\n{heading}\n- {}", items.join("\n- "));
        }
    };
    let objective = carried.objective.iter().filter(|_| !objective_is_set);
    add(
        "The user's autopilot objective still applies:",
        objective.map(|objective| json!(objective).to_string()).collect(),
    );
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
    );
    add(
        "Clearing the earlier session emptied the todo list. Add each of these open todos again, once and exactly as \
         it was:",
        carried.todos.iter().map(todo_json).collect(),
    );
    let left_out = carried.surviving.len().saturating_sub(MAX_BACKGROUND_TASKS);
    let more = (left_out > 0).then(|| format!("and {left_out} more"));
    add(
        "These background tasks were running when the handover was written. Clearing does not stop them, and they \
         report to this session, so do not start them again:",
        carried.surviving.iter().take(MAX_BACKGROUND_TASKS).map(|line| excerpt(line, 120)).chain(more).collect(),
    );
    if carried.autopilot {
        text += &format!(
            "\nThe earlier session ran in autopilot. If you need to wait for the user while in autopilot, call \
             {completion}."
        );
    }
    inert(&text)
}

fn todo_json(Todo { id, title, description, status, depends_on }: &Todo) -> String {
    json!({ "id": id, "title": title, "description": description, "status": status, "depends_on": depends_on })
        .to_string()
}

pub fn timing(timing: &Timing, now: Millis) -> String {
    match timing {
        Timing::Every(interval) => format!("interval {}", duration(*interval)),
        Timing::Cron(expression) => format!("cron {}", json!(expression)),
        Timing::Once(at) => {
            format!("once, in {} (stop it after its first run)", duration((at - now).max(60_000) / 60_000 * 60_000))
        }
        Timing::SelfPaced => "self-paced".into(),
    }
}

/// Uses the largest unit that gives a whole number: `90m`, `2h`.
fn duration(millis: Millis) -> String {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m")];
    let (size, unit) = units.into_iter().find(|(size, _)| millis % size == 0).unwrap_or((1000, "s"));
    format!("{}{unit}", millis / size)
}
