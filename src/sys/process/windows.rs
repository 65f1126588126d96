//! Processes on Windows. Each look at one reads the whole process table, so an ordinary event looks at none.

use std::path::Path;

use sysinfo::{Pid, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

use super::found::Process;
use crate::rotation::ProcessSpace;

const FILETIME_TICKS_PER_SECOND: u64 = 10_000_000;
const SECONDS_FROM_1601_TO_1970: u64 = 11_644_473_600;

pub fn find(pid: u32) -> Option<Process> {
    look_at(ProcessesToUpdate::Some(&[Pid::from_u32(pid)])).processes().values().find_map(describe)
}

pub fn all() -> Vec<Process> {
    look_at(ProcessesToUpdate::All).processes().values().filter_map(describe).collect()
}

pub fn own_parent() -> Option<Process> {
    find(find(std::process::id())?.parent)
}

/// Whether some process has this pid, even one whose details the system hides from us.
pub fn pid_is_taken(pid: u32) -> bool {
    !look_at(ProcessesToUpdate::Some(&[Pid::from_u32(pid)])).processes().is_empty()
}

pub fn is_visible(pid: u32) -> bool {
    find(pid).is_some()
}

pub fn started_at(started: &str) -> Option<i64> {
    started.parse::<i64>().ok()?.checked_mul(1000)
}

/// Claude Code records a FILETIME.
pub fn is_same_start(started: &str, recorded: &str) -> bool {
    let Ok(ticks) = recorded.parse::<u64>() else { return false };
    let seconds = (ticks / FILETIME_TICKS_PER_SECOND).checked_sub(SECONDS_FROM_1601_TO_1970);
    seconds.is_some_and(|seconds| seconds.to_string() == started)
}

/// Windows has no pid namespaces.
pub fn own_space() -> Option<ProcessSpace> {
    None
}

/// A start time is a date here, so it is unique without a boot id.
pub fn is_from_another_boot(_started: &str) -> bool {
    false
}

/// Only the job that types into tmux detaches, and it never runs here.
pub fn detach() {}

/// A Windows console has no device number.
pub fn device(_terminal: &Path) -> Option<u64> {
    None
}

fn look_at(which: ProcessesToUpdate) -> System {
    let mut system = System::new();
    system.refresh_processes_specifics(which, false, ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always));
    system
}

/// `None` for a process that this user may not look at: it has no start time.
fn describe(process: &sysinfo::Process) -> Option<Process> {
    let mut args: Vec<_> = process.cmd().iter().map(|arg| arg.to_string_lossy().into_owned()).collect();
    // An elevated process hides its command line.
    if args.is_empty() {
        args.push(process.name().to_string_lossy().into_owned());
    }
    (process.start_time() != 0).then(|| Process {
        pid: process.pid().as_u32(),
        parent: process.parent().map_or(0, Pid::as_u32),
        started: process.start_time().to_string(),
        args,
        reads_terminal: None,
    })
}
