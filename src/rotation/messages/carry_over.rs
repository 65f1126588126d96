//! What the successor is told of the things that came with its handover. Others' words are quoted as JSON strings.

use serde_json::json;

use super::frame::inert;
use crate::rotation::{CarryOver, Millis, Timing, Todo, ToolNames};
use crate::text::excerpt;

/// How many running things are listed. The list shares a hook's capped output with the handover.
const SURVIVING: usize = 10;

pub fn to_agent(carried: &CarryOver, objective_is_set: bool, tools: ToolNames, now: Millis) -> String {
    let (mut text, ToolNames { completion, schedules }) = (String::new(), tools);
    let mut add = |heading: &str, items: Vec<String>| {
        if !items.is_empty() {
            text += &format!("\n{heading}\n- {}", items.join("\n- "));
        }
    };
    let objective = carried.objective.iter().filter(|_| !objective_is_set);
    add(
        "The user's autopilot objective still holds:",
        objective.map(|objective| json!(objective).to_string()).collect(),
    );
    add(
        &format!(
            "The clear cancelled these schedules. First set each one up again with {schedules}, once and unchanged:"
        ),
        carried
            .schedules
            .iter()
            .map(|schedule| format!("{}, prompt {}", timing(&schedule.timing, now), json!(schedule.prompt)))
            .collect(),
    );
    add(
        "The clear emptied the todo list. Put these open todos back, once and unchanged:",
        carried.todos.iter().map(|todo| todo_json(todo)).collect(),
    );
    let more =
        carried.surviving.len().checked_sub(SURVIVING).filter(|more| *more > 0).map(|more| format!("and {more} more"));
    add(
        "These were running at the handover. They outlive a clear and report here, so do not start them again:",
        carried.surviving.iter().take(SURVIVING).map(|line| excerpt(line, 120)).chain(more).collect(),
    );
    if carried.autopilot {
        text += &format!(
            "\nThe earlier session ran in autopilot. There, the way to wait for the user is to call {completion}."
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

/// In the largest unit that loses nothing: `90m`, `2h`.
fn duration(millis: Millis) -> String {
    let units = [(86_400_000, "d"), (3_600_000, "h"), (60_000, "m")];
    let (size, unit) = units.into_iter().find(|(size, _)| millis % size == 0).unwrap_or((1000, "s"));
    format!("{}{unit}", millis / size)
}
