//! The sessions that Copilot keeps.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::database;
use super::index::{CHECKPOINTS, Index};
use crate::handover::RecoveredSession;
use crate::host::Host;
use crate::host::copilot::paths::{root, transcript_of};
use crate::host::copilot::workspace::Workspace;
use crate::host::copilot::{Copilot, carry_over};
use crate::host::history::Reading;
use crate::host::transcript::TurnReader;
use crate::host::wire::parse_line;
use crate::rescue::archive::{self, Archive, Indexed, Saved};
use crate::rotation::messages::carry_over::timing;
use crate::rotation::messages::frame;
use crate::rotation::state::origin::Origin;
use crate::rotation::{CarryOverReading, Mode, Objective, Schedule, SessionId, Todo};
use crate::sys::{self, files, lines};

pub struct CopilotArchive;

impl Archive for CopilotArchive {
    fn host(&self) -> &'static dyn Host {
        &Copilot
    }

    fn transcripts(&self) -> Vec<(SessionId, PathBuf)> {
        let folders = root().into_iter().flat_map(|root| files::entries(&root.join("session-state")));
        let ids = folders.filter_map(|folder| SessionId::try_from(folder.file_name()?.to_str()?.to_owned()).ok());
        ids.filter_map(|id| Some((id.clone(), transcript_of(&id).ok()?))).collect()
    }

    fn folder(&self, saved: &Saved) -> Option<PathBuf> {
        let started_in =
            |line: &[u8]| Some(parse_line::<serde_json::Value>(line)?.pointer("/data/context/cwd")?.as_str()?.into());
        let from_log =
            || lines::find_from(&saved.transcript, 0, &["\"session.start\"", "\"session.resume\""], started_in);
        Workspace::beside(&saved.transcript).text("cwd").map(PathBuf::from).or_else(from_log)
    }

    fn salvage(&self, saved: &Saved, recovered: &mut RecoveredSession) {
        let beside = |name: &str| saved.transcript.with_file_name(name);
        let CarryOverReading { objective, schedules, todos, faults, .. } =
            carry_over::read(&saved.transcript, &Origin::default());
        recovered.gaps.extend(faults);
        match objective {
            Objective::Active(objective) => recovered.objective = Some(objective),
            Objective::Unreadable => recovered.gaps.push("The autopilot objective cannot be read.".into()),
            Objective::NoneOrFinished | Objective::Suspended => {}
        }
        let schedule = |schedule: &Schedule| format!("{}: {}", timing(&schedule.timing, sys::now()), schedule.prompt);
        recovered.schedules = schedules.iter().map(schedule).collect();
        let todo = |todo: Todo| match &todo.description {
            Some(description) => format!("{todo}: {description}"),
            None => todo.to_string(),
        };
        recovered.history.todos = todos.into_iter().map(todo).collect();
        recovered.mode = match Copilot.mode(&saved.transcript) {
            Mode::Normal => None,
            Mode::Plan => Some("plan"),
            Mode::Autopilot => Some("autopilot"),
        };
        recovered.tables = database::other_tables(&beside("session.db")).unwrap_or_default();
        recovered.kept_files = files::entries(&beside("files")).collect();
        recovered.kept_files.sort();
        if recovered.summaries.is_empty() {
            recovered.summaries = checkpoints(&beside("checkpoints"));
        }
    }

    fn indexed(&self) -> Vec<Indexed> {
        Index::open().ok().flatten().and_then(|index| index.sessions(&Self).ok()).unwrap_or_default()
    }

    fn read_index(&self, id: &SessionId, reading: &mut Reading, recovered: &mut RecoveredSession) -> Result<bool> {
        Index::open()?.map_or(Ok(false), |index| index.read(id, reading, recovered))
    }
}

/// The newest ones first, each with its file's name. That of a swap is left out: it only repeats a handover.
fn checkpoints(folder: &Path) -> Vec<(String, String)> {
    let named = |path: PathBuf| {
        let name = path.file_name()?.to_str()?.to_owned();
        Some((Reverse(name.split_once('-')?.0.parse::<u32>().ok()?), name))
    };
    let mut names: Vec<_> = files::entries(folder).filter_map(named).collect();
    names.sort();
    let read = |(_, name): (_, String)| Some((format!("checkpoint {name}"), archive::read_note(&folder.join(name))?));
    names.into_iter().filter_map(read).filter(|(_, text)| !frame::is_swap_delivery(text)).take(CHECKPOINTS).collect()
}
