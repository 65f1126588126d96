//! The sessions that Copilot keeps.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::index::{CHECKPOINTS, Index};
use super::{checkpoints, database};
use crate::handover::RecoveredSession;
use crate::host::Host;
use crate::host::copilot::paths::{root, transcript_of};
use crate::host::copilot::row::Row;
use crate::host::copilot::workspace::Workspace;
use crate::host::copilot::{Copilot, carry_over};
use crate::host::history::Reading;
use crate::host::transcript::TurnReader;
use crate::rescue::archive::{self, Archive, Indexed, Saved, name_of};
use crate::rotation::Origin;
use crate::rotation::phrases::timing;
use crate::rotation::tags;
use crate::rotation::{CarryOverReading, Mode, Objective, Schedule, SessionId};
use crate::sys::{self, files, lines};

pub struct CopilotArchive;

impl Archive for CopilotArchive {
    fn host(&self) -> &'static dyn Host {
        &Copilot
    }

    fn transcripts(&self) -> Vec<(SessionId, PathBuf)> {
        let folders = root().into_iter().flat_map(|root| files::entries(&root.join("session-state")));
        let ids = folders.filter_map(|folder| SessionId::try_from(name_of(&folder).to_owned()).ok());
        ids.filter_map(|id| Some((id.clone(), transcript_of(&id).ok()?))).collect()
    }

    fn folder(&self, saved: &Saved) -> Option<PathBuf> {
        if let Some(folder) = Workspace::beside(&saved.transcript).text("cwd") {
            return Some(folder.into());
        }
        lines::find_from(&saved.transcript, 0, &["\"session.start\"", "\"session.resume\""], |line| {
            Some(Row::parse(line)?.data.context.get()?.cwd)
        })
    }

    fn salvage(&self, saved: &Saved, recovered: &mut RecoveredSession) {
        let folder = saved.folder();
        let CarryOverReading { objective, schedules, todos, faults, .. } =
            carry_over::read(&saved.transcript, &Origin::default());
        recovered.gaps.extend(faults);
        match objective {
            Objective::Active(objective) => recovered.objective = Some(objective),
            Objective::Unreadable => recovered.gaps.push("The autopilot objective cannot be read.".into()),
            Objective::NoneOrFinished | Objective::Suspended => {}
        }
        recovered.schedules = schedules.iter().map(schedule_line).collect();
        recovered.history.todos = todos;
        recovered.mode = match Copilot.mode(&saved.transcript) {
            Mode::Normal => None,
            Mode::Plan => Some("plan"),
            Mode::Autopilot => Some("autopilot"),
        };
        recovered.tables = database::other_tables(&folder.join("session.db")).unwrap_or_default();
        recovered.kept_files = files::entries(&folder.join("files")).collect();
        recovered.kept_files.sort();
        if recovered.summaries.is_empty() {
            recovered.summaries = summaries(folder);
        }
    }

    fn indexed(&self) -> Vec<Indexed> {
        Index::open().ok().flatten().and_then(|index| index.sessions(&Self).ok()).unwrap_or_default()
    }

    fn read_index(&self, id: &SessionId, reading: &mut Reading, recovered: &mut RecoveredSession) -> Result<bool> {
        Index::open()?.map_or(Ok(false), |index| index.read(id, reading, recovered))
    }
}

fn schedule_line(schedule: &Schedule) -> String {
    format!("{}: {}", timing(&schedule.timing, sys::now()), schedule.prompt)
}

/// The session's latest checkpoints, newest first, each with a title. The checkpoint of a swap is left out, because it
/// only repeats a handover.
fn summaries(folder: &Path) -> Vec<(String, String)> {
    let mut all: Vec<_> = checkpoints::all(folder).map(|(number, path)| (Reverse(number), path)).collect();
    all.sort();
    all.iter()
        .filter_map(|(_, path)| Some((format!("checkpoint {}", name_of(path)), archive::read_note(path)?)))
        .filter(|(_, text)| !tags::is_swap_delivery(text))
        .take(CHECKPOINTS)
        .collect()
}
