//! What Copilot's `/clear` drops: the objective, the schedules and the todos, and the session's own files.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;

use crate::host::wire::{Text, millis, row};
use crate::rotation::{Belongings, Millis, Objective, Schedule, Timing, Todo};
use crate::sys::{self, files, lines};

#[derive(Deserialize)]
struct Line<'a> {
    r#type: &'a str,
    timestamp: Option<&'a str>,
    data: Data,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Data {
    id: Option<u64>,
    prompt: Option<Text>,
    interval_ms: Option<Millis>,
    cron: Option<String>,
    at: Option<Millis>,
    recurring: Option<bool>,
    allow_all_permissions: Option<bool>,
}

pub fn read(transcript: &Path) -> Belongings {
    let (mut found, mut schedules) = (Belongings::default(), BTreeMap::new());
    lines::each_from(transcript, 0, &["\"session.schedule_c", "\"session.permissions_changed\""], |line| {
        let Some(Line { r#type, timestamp, data }) = row(line) else { return };
        match r#type {
            "session.schedule_created" => schedules.extend(data.id.zip(schedule(data, millis(timestamp)))),
            "session.schedule_cancelled" => drop(data.id.and_then(|id| schedules.remove(&id))),
            "session.permissions_changed" => found.allows_all = data.allow_all_permissions == Some(true),
            _ => {}
        }
    });
    found.schedules = schedules.into_values().collect();
    found.objective = objective(&transcript.with_file_name("autopilot-objective.json"));
    let database = transcript.with_file_name("session.db");
    match database.is_file().then(|| open_todos(&database)).transpose() {
        Ok(todos) => found.todos = todos.unwrap_or_default(),
        Err(error) => found.faults.push(format!("cannot read the todos in {}: {error}", database.display())),
    }
    found
}

/// `None` for a single run that is past.
fn schedule(data: Data, created: Option<Millis>) -> Option<Schedule> {
    let timing = match data {
        Data { at: Some(at), .. } => Timing::Once(at),
        Data { interval_ms: Some(delay), recurring: Some(false), .. } => Timing::Once(created? + delay),
        Data { interval_ms: Some(interval), .. } => Timing::Every(interval),
        Data { cron: Some(ref expression), .. } => Timing::Cron(expression.clone()),
        _ => Timing::SelfPaced,
    };
    let is_past = matches!(timing, Timing::Once(at) if at < sys::now());
    data.prompt.filter(|_| !is_past).map(|prompt| Schedule { timing, prompt: prompt.0 })
}

fn objective(path: &Path) -> Objective {
    #[derive(Deserialize)]
    struct File {
        current: Option<Current>,
    }
    #[derive(Deserialize)]
    struct Current {
        objective: Text,
        status: String,
    }
    let file = match files::read(path, 16_000_000) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Objective::Silent,
        bytes => bytes.ok().and_then(|bytes| row::<File>(&bytes)),
    };
    match file.map(|file| file.current) {
        None => Objective::Unreadable,
        Some(Some(Current { objective, status })) if status == "active" => Objective::Active(objective.0),
        Some(Some(Current { status, .. })) if status == "completed" => Objective::Silent,
        Some(_) => Objective::Suspended,
    }
}

fn connect(database: &Path) -> rusqlite::Result<Connection> {
    let connection = Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
    connection.busy_timeout(std::time::Duration::from_secs(1))?;
    Ok(connection)
}

/// The names of the tables that the agent made.
pub fn other_tables(database: &Path) -> rusqlite::Result<Vec<String>> {
    let is_hosts = |name: &String| {
        ["todos", "todo_deps"].contains(&name.as_str())
            || ["factory_", "workflow_", "sqlite_"].iter().any(|start| name.starts_with(start))
    };
    let connection = connect(database)?;
    let mut tables = connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table' ORDER BY name")?;
    tables.query_map([], |row| row.get(0))?.filter(|name| !name.as_ref().is_ok_and(is_hosts)).collect()
}

fn open_todos(database: &Path) -> rusqlite::Result<Vec<Todo>> {
    let connection = connect(database)?;
    if !connection.table_exists(None, "todos")? {
        return Ok(Vec::new());
    }
    let mut todos =
        connection.prepare("SELECT id, title, description, status FROM todos WHERE status != 'done' ORDER BY rowid")?;
    // A todo that is done is not passed on, so nothing can depend on it there.
    let mut blockers = connection.prepare(
        "SELECT depends_on FROM todo_deps JOIN todos ON id = depends_on WHERE todo_id = ? AND status != 'done' ORDER BY 1",
    )?;
    let todo = |row: &rusqlite::Row| {
        let id: String = row.get(0)?;
        let depends_on = blockers.query_map([&id], |row| row.get(0))?.collect::<Result<_, _>>()?;
        Ok(Todo { id, title: row.get(1)?, description: row.get(2)?, status: row.get(3)?, depends_on })
    };
    todos.query_map([], todo)?.collect()
}

/// A text names a file by its path within the session's folder, or by the path of a folder that holds it.
pub fn copy_named_files(from: &Path, to: &Path, texts: &[String]) -> Result<()> {
    let (from, to) = from.parent().zip(to.parent()).context("a transcript has no folder")?;
    let id = from.file_name().unwrap_or_default().to_string_lossy();
    let is_named = |path: &str| texts.iter().any(|text| text.contains(path));
    let mut pending: Vec<_> = files::entries(from).map(|path| (path, false)).collect();
    while let Some((path, in_named_folder)) = pending.pop() {
        let (name, copy) = (path.strip_prefix(from)?, to.join(path.strip_prefix(from)?));
        if super::archive::is_hosts_own(name) || path.is_symlink() {
            continue;
        }
        if path.is_dir() {
            let named =
                in_named_folder || texts.iter().any(|text| names_folder(text, &format!("{id}/{}", name.display())));
            pending.extend(files::entries(&path).map(|entry| (entry, named)));
        } else if (in_named_folder || is_named(&name.to_string_lossy())) && path.is_file() && !copy.exists() {
            fs::create_dir_all(copy.parent().unwrap_or(to))?;
            fs::copy(&path, &copy).with_context(|| format!("cannot copy {}", path.display()))?;
        }
    }
    Ok(())
}

/// Whether the text names the folder itself, rather than something in it.
fn names_folder(text: &str, folder: &str) -> bool {
    text.split(folder).skip(1).any(|rest| !rest.trim_start_matches('/').starts_with(char::is_alphanumeric))
}
