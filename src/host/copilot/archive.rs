//! The sessions that Copilot keeps.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::index::Index;
use super::workspace::Workspace;
use super::{Copilot, belongings, transcript};
use crate::handover::Remains;
use crate::host::history::Reading;
use crate::host::saved::{self, Archive, Indexed, Saved};
use crate::host::wire::row;
use crate::rotation::words::carried;
use crate::rotation::{Belongings, Mode, Objective, Schedule, SessionId, Todo};
use crate::sys::{self, files, folders, lines};

/// How many checkpoints a recovery reads.
pub const CHECKPOINTS: usize = 3;

/// Whether a path within a session's folder holds the host's state rather than the agent's work.
pub fn is_hosts_own(file: &Path) -> bool {
    let names = ["events.jsonl", "session.db", "workspace.yaml", "autopilot-objective.json", "checkpoints/index.md"];
    names.iter().chain(&["inuse.", "rewind-file-snapshots", "."]).any(|start| file.to_string_lossy().starts_with(start))
}

pub fn root() -> Result<PathBuf> {
    folders::from_env("COPILOT_HOME").map_or_else(|| Ok(folders::home()?.join(".copilot")), Ok)
}

pub fn transcript_of(session: &SessionId) -> Result<PathBuf> {
    Ok(root()?.join(format!("session-state/{session}/events.jsonl")))
}

impl Archive for Copilot {
    fn logs(&self) -> Vec<(SessionId, PathBuf)> {
        let folders = root().into_iter().flat_map(|root| files::entries(&root.join("session-state")));
        let ids = folders.filter_map(|folder| SessionId::try_from(folder.file_name()?.to_str()?.to_owned()).ok());
        ids.filter_map(|id| Some((id.clone(), transcript_of(&id).ok()?))).collect()
    }

    fn folder(&self, saved: &Saved) -> Option<PathBuf> {
        let started_in =
            |line: &[u8]| Some(row::<serde_json::Value>(line)?.pointer("/data/context/cwd")?.as_str()?.into());
        let from_log =
            || lines::find_from(&saved.transcript, 0, &["\"session.start\"", "\"session.resume\""], started_in);
        Workspace::beside(&saved.transcript).text("cwd").map(PathBuf::from).or_else(from_log)
    }

    fn salvage(&self, saved: &Saved, remains: &mut Remains) {
        let beside = |name: &str| saved.transcript.with_file_name(name);
        let Belongings { objective, schedules, todos, faults, .. } = belongings::read(&saved.transcript);
        remains.gaps.extend(faults);
        match objective {
            Objective::Active(objective) => remains.objective = Some(objective),
            Objective::Unreadable => remains.gaps.push("The autopilot objective cannot be read.".into()),
            Objective::Silent | Objective::Suspended => {}
        }
        let schedule =
            |schedule: &Schedule| format!("{}: {}", carried::timing(&schedule.timing, sys::now()), schedule.prompt);
        remains.schedules = schedules.iter().map(schedule).collect();
        let todo = |todo: Todo| {
            let description = todo.description.map(|description| format!(": {description}"));
            format!("{} ({}){}", todo.title, todo.status, description.unwrap_or_default())
        };
        remains.history.todos = todos.into_iter().map(todo).collect();
        remains.mode = match transcript::mode(&saved.transcript) {
            Mode::Normal => None,
            Mode::Plan => Some("plan"),
            Mode::Autopilot => Some("autopilot"),
        };
        remains.tables = super::database::other_tables(&beside("session.db")).unwrap_or_default();
        remains.kept_files = files::entries(&beside("files")).collect();
        remains.kept_files.sort();
        if remains.summaries.is_empty() {
            remains.summaries = checkpoints(&beside("checkpoints"));
        }
    }

    fn indexed(&self) -> Vec<Indexed> {
        Index::open().ok().flatten().and_then(|index| index.sessions().ok()).unwrap_or_default()
    }

    fn read_index(&self, id: &SessionId, reading: &mut Reading, remains: &mut Remains) -> Result<bool> {
        Index::open()?.map_or(Ok(false), |index| index.read(id, reading, remains))
    }
}

/// The newest ones first, each with its file's name.
fn checkpoints(folder: &Path) -> Vec<(String, String)> {
    let named = |path: PathBuf| {
        let name = path.file_name()?.to_str()?.to_owned();
        Some((Reverse(name.split_once('-')?.0.parse::<u32>().ok()?), name))
    };
    let mut names: Vec<_> = files::entries(folder).filter_map(named).collect();
    names.sort();
    let read = |(_, name): (_, String)| Some((format!("checkpoint {name}"), saved::read_note(&folder.join(name))?));
    names.into_iter().filter_map(read).take(CHECKPOINTS).collect()
}
