//! What Claude Code's `/clear` drops: the `/goal` and the tasks. It keeps a custom agent.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::row::Row;
use crate::host::wire::{Text, parse_file};
use crate::rotation::{CarryOverReading, Objective, Session, Todo};
use crate::sys::{files, lines};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    #[serde(default)]
    id: String,
    subject: Text,
    description: Option<Text>,
    status: String,
    #[serde(default)]
    blocked_by: Vec<String>,
}

pub fn read(session: &Session) -> CarryOverReading {
    CarryOverReading {
        objective: goal(session),
        todos: open_tasks(&session.transcript),
        todo_folder: task_folder(&session.transcript),
        ..CarryOverReading::default()
    }
}

/// This folder has one file for each task, and is still there after a clear.
fn task_folder(transcript: &Path) -> Option<PathBuf> {
    Some(transcript.ancestors().nth(3)?.join("tasks").join(transcript.file_stem()?))
}

pub fn open_tasks(transcript: &Path) -> Vec<Todo> {
    let Some(folder) = task_folder(transcript) else { return Vec::new() };
    let mut paths: Vec<_> = files::entries(&folder).collect();
    paths.sort_by_key(|path| (path.as_os_str().len(), path.clone()));
    let mut tasks: Vec<Task> = paths.iter().filter_map(|path| parse_file(path, 1_000_000)).collect();
    tasks.retain(|task| task.status != "completed");
    let open_ids: Vec<_> = tasks.iter().map(|task| task.id.clone()).collect();
    let mut todos = Vec::new();
    for mut task in tasks {
        task.blocked_by.retain(|id| open_ids.contains(id));
        todos.push(Todo {
            id: task.id,
            title: task.subject.0,
            description: task.description.map(|text| text.0),
            status: task.status,
            depends_on: task.blocked_by,
        });
    }
    todos
}

/// The host writes the goal's status when it is set or cleared, and after each check.
///
/// This reads the present leg only. The session's record remembers a goal from an earlier one.
fn goal(session: &Session) -> Objective {
    let start = lines::checked_offset(&session.transcript, session.origin.began().offset);
    let mut goal = Objective::NoneOrFinished;
    lines::each_from(&session.transcript, start, &["\"goal_status\""], |line| {
        if let Some(status) = Row::parse(line).and_then(|row| row.attachment)
            && status.r#type == Some("goal_status")
            && let Some((condition, is_met)) = status.condition.get().zip(status.met.get())
        {
            let has_ended = is_met || status.failed.get() == Some(true);
            goal = if has_ended { Objective::Suspended } else { Objective::Active(condition.0) };
        }
    });
    goal
}
