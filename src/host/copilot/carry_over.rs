//! What Copilot's `/clear` drops: the objective, the schedules, the todos, a custom agent, and the session's own files.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result};
use serde::Deserialize;

use super::row::{Data, Row};
use super::{database, paths};
use crate::host::referenced_files::ReferencedFiles;
use crate::host::transcript::each_in_effect;
use crate::host::wire::{Text, millis, parse_line};
use crate::rotation::Origin;
use crate::rotation::{CarryOverReading, Millis, Objective, Schedule, Timing};
use crate::sys::{self, files};

/// What the transcript shows to be in effect, each with the offset of the line that says so.
#[derive(Default)]
pub struct InEffect {
    schedules: BTreeMap<u64, (Schedule, u64)>,
    allows_all: Option<u64>,
    agent: Option<(String, u64)>,
}

impl InEffect {
    pub fn read(transcript: &Path, origin: &Origin) -> Self {
        let mut in_effect = Self::default();
        let needles = ["\"session.schedule_c", "\"session.permissions_changed\"", "selected\""];
        each_in_effect(transcript, origin, &needles, |offset, line| {
            let Some(Row { r#type, timestamp, agent_id, data, .. }) = Row::parse(line) else { return };
            let here = Some(offset);
            match r#type {
                "session.schedule_created" => {
                    in_effect.schedules.extend(data.id.get().zip(schedule(&data, millis(timestamp)).zip(here)));
                }
                "session.schedule_cancelled" => drop(data.id.get().and_then(|id| in_effect.schedules.remove(&id))),
                "session.permissions_changed" => {
                    in_effect.allows_all = (data.allow_all_permissions.get() == Some(true)).then_some(offset);
                }
                "subagent.selected" | "subagent.deselected" if agent_id.is_none() => {
                    in_effect.agent = data.agent_name.get().zip(here);
                }
                _ => {}
            }
        });
        in_effect
    }

    pub fn offsets(self) -> impl Iterator<Item = u64> {
        let schedules = self.schedules.into_values().map(|(_, offset)| offset);
        schedules.chain(self.allows_all).chain(self.agent.map(|(_, offset)| offset))
    }
}

pub fn read(transcript: &Path, origin: &Origin) -> CarryOverReading {
    let in_effect = InEffect::read(transcript, origin);
    let mut found = CarryOverReading {
        objective: objective(&transcript.with_file_name("autopilot-objective.json")),
        schedules: in_effect.schedules.into_values().map(|(schedule, _)| schedule).collect(),
        agent: in_effect.agent.map(|(name, _)| name),
        allows_all: in_effect.allows_all.is_some(),
        ..CarryOverReading::default()
    };
    let database = transcript.with_file_name("session.db");
    match database.is_file().then(|| database::open_todos(&database)).transpose() {
        Ok(todos) => found.todos = todos.unwrap_or_default(),
        Err(error) => found.faults.push(format!("cannot read the todos in {}: {error}", database.display())),
    }
    found
}

/// `None` for a one-time schedule whose time has passed.
fn schedule(data: &Data, created: Option<Millis>) -> Option<Schedule> {
    let timing = if let Some(at) = data.at.get() {
        Timing::Once(at)
    } else if let Some(interval) = data.interval_ms.get() {
        if data.recurring.get() == Some(false) { Timing::Once(created? + interval) } else { Timing::Every(interval) }
    } else {
        data.cron.get().map_or(Timing::SelfPaced, Timing::Cron)
    };
    let is_past = matches!(timing, Timing::Once(at) if at < sys::now());
    if is_past { None } else { Some(Schedule { timing, prompt: data.prompt.get()?.0 }) }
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
        Err(error) if error.kind() == ErrorKind::NotFound => return Objective::NoneOrFinished,
        bytes => bytes.ok().and_then(|bytes| parse_line::<File>(&bytes)),
    };
    match file.map(|file| file.current) {
        None => Objective::Unreadable,
        Some(Some(Current { objective, status })) if status == "active" => Objective::Active(objective.0),
        Some(Some(Current { status, .. })) if status == "completed" => Objective::NoneOrFinished,
        Some(_) => Objective::Suspended,
    }
}

pub fn copy_referenced_files(from: &Path, to: &Path, texts: &[String]) -> Result<()> {
    let (from, to) = from.parent().zip(to.parent()).context("a transcript has no folder")?;
    let mut named = ReferencedFiles::among(from, paths::is_hosts_own);
    texts.iter().for_each(|text| named.search(text));
    for (path, copy) in named.files().iter().map(|name| (from.join(name), to.join(name))) {
        if !files::is_not_regular_file(&path) && !copy.exists() {
            files::make_parent(&copy)?;
            fs::copy(&path, &copy).with_context(|| format!("cannot copy {}", path.display()))?;
        }
    }
    Ok(())
}
