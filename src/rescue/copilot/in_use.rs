//! Whether a Copilot process has a session open.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::host::copilot::paths;
use crate::host::wire::{millis, parse_file};
use crate::rescue::archive::name_of;
use crate::rescue::archive::{InUse, Saved};
use crate::sys::process::Process;
use crate::sys::{files, locks};

pub fn in_use(saved: &Saved) -> Option<InUse> {
    match locks(saved.folder()).find(|(lock, _)| locks::is_held(lock)) {
        Some((_, pid)) => Some(InUse::Certainly { pid }),
        None => listed_as_open(saved),
    }
}

/// The `inuse` files that no process has locked. The pid in a file's name proves nothing, because another process may
/// have that pid by now.
pub fn stale_locks(folder: &Path) -> Vec<PathBuf> {
    let stale = locks(folder).filter(|(_, pid)| !locks::is_held(&folder.join(format!("inuse.{pid}.hold"))));
    stale.map(|(lock, _)| lock).collect()
}

fn locks(folder: &Path) -> impl Iterator<Item = (PathBuf, u32)> + use<> {
    files::entries(folder).filter_map(|path| {
        let (pid, ending) = name_of(&path).strip_prefix("inuse.")?.split_once('.')?;
        let pid = pid.parse().ok()?;
        matches!(ending, "lock" | "hold").then_some((path, pid))
    })
}

/// Checks Copilot's list of open sessions, because a resumed session has no lock until its first prompt. An entry names
/// no process and stays after a kill, so it only shows that the session may be in use.
fn listed_as_open(saved: &Saved) -> Option<InUse> {
    let list: Value = parse_file(&paths::root().ok()?.join("open-sessions-state.json"), 16_000_000)?;
    let entry = list.get(saved.id.to_string())?;
    let opened = time(&entry["openedAt"]).unwrap_or(i64::MAX);
    let mut running = Process::mentioning("copilot").into_iter().filter(is_copilot);
    if let Some(process) = running.find(|process| process.started_at().is_none_or(|started| started <= opened)) {
        return Some(InUse::Possibly { pid: process.pid });
    }
    // A prompt refreshes the entry. After that a running Copilot would hold the lock, even in another container, and
    // the caller has seen that nobody does.
    let was_prompted = time(&entry["refreshedAt"]).is_some_and(|refreshed| refreshed > opened);
    if was_prompted { None } else { Some(InUse::OutOfSight) }
}

fn time(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| millis(value.as_str()))
}

fn is_copilot(process: &Process) -> bool {
    let runs_script =
        process.program_name() == "node" && process.args.get(1).is_some_and(|arg| arg.contains("copilot"));
    runs_script || process.program_name().starts_with("copilot")
}
