//! Replaces the host's process in its pane.
//!
//! tmux is given only paths of rotate's own. The host's arguments, folder and environment go through a private
//! file, which `rotate relaunch` reads and removes before it becomes the host.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};

use super::context::Job;
use crate::rotation::{ClearerReport, Obstacle, SessionId};
use crate::store::Store;
use crate::sys::files;
use crate::sys::invocation::Invocation;

/// How long the new process may take to pick up its file.
const START_PATIENCE: Duration = Duration::from_secs(10);

/// Starts the host again with a new session. Returns the obstacle, if one kept it from being replaced.
pub(super) fn run(job: &Job, prompt: &str, objective: Option<&str>) -> Result<Option<Obstacle>> {
    let store = Store::open()?;
    let successor = SessionId::try_from(uuid::Uuid::new_v4().to_string())?;
    let invocation = job.host.relaunch(&job.session, &successor, prompt, objective)?;
    job.pane.turn_input_off()?;
    let result = replace(job, &store, &successor, &invocation);
    let turned_on = job.pane.turn_input_on();
    result.and_then(|obstacle| turned_on.map(|()| obstacle))
}

fn replace(job: &Job, store: &Store, successor: &SessionId, invocation: &Invocation) -> Result<Option<Obstacle>> {
    // The pane's input is off, so the user cannot type between this look and the kill.
    let mut look = job.look()?;
    look.obstacle.take_if(|obstacle| *obstacle == Obstacle::InputOff);
    let obstacle = job.obstacle(&look);
    if obstacle.is_some() || !job.may_go_ahead(ClearerReport::AboutToRespawn(successor.clone()))? {
        return Ok(obstacle);
    }
    let file = store.relaunch_folder().join(format!("{successor}.json"));
    let program = std::env::current_exe()?;
    let path = file.to_str().context("the state folder's path is not UTF-8")?;
    files::replace(&file, &serde_json::to_vec(invocation)?, files::PRIVATE)?;
    let respawned = job.pane.respawn(&program, ["relaunch", path]);
    let deadline = Instant::now() + START_PATIENCE;
    while respawned.is_ok() && file.exists() && Instant::now() < deadline {
        std::thread::sleep(Duration::from_millis(10));
    }
    // The file holds the environment, which may have secrets.
    let _ = std::fs::remove_file(&file);
    respawned?;
    Ok(None)
}

/// `rotate relaunch FILE`, as the pane's new process. It returns only on failure.
pub fn relaunch(file: &Path) -> Result<()> {
    let invocation: Invocation = serde_json::from_slice(&files::read(file, 16_000_000)?)?;
    std::fs::remove_file(file)?;
    Err(invocation.exec()).context("cannot start the host again")
}
