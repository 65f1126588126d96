//! Processes on macOS, from `ps`.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use super::Process;
pub use super::unix::{detach, device, own_parent, pid_is_taken};
use crate::rotation::ProcessSpace;
use crate::sys::child;

pub fn find(pid: u32) -> Option<Process> {
    list(&["-p", &pid.to_string()]).pop()
}

pub fn all() -> Vec<Process> {
    list(&["-A"])
}

pub fn is_visible(pid: u32) -> bool {
    find(pid).is_some()
}

pub fn started_at(started: &str) -> Option<i64> {
    // The day has one or two digits, so split by the fixed length of the time and year after it.
    let (day, time) = started.get(3..)?.split_at_checked(started.len().checked_sub(13)?)?;
    let time = format!("{day} {time} +0000");
    jiff::Timestamp::strptime("%b%d %H%M%S%Y %z", time).ok().map(|time| time.as_millisecond())
}

/// Claude Code records the time as `ps` prints it.
pub fn is_same_start(started: &str, recorded: &str) -> bool {
    started == recorded.replace([' ', ':'], "")
}

/// There are no pid namespaces.
pub fn own_space() -> Option<ProcessSpace> {
    None
}

/// A start time is a date, which tells nothing of the boot.
pub fn is_from_another_boot(_started: &str) -> bool {
    false
}

fn list(selection: &[&str]) -> Vec<Process> {
    let mut ps = Command::new("ps");
    ps.args(["-ww", "-o", "pid=,ppid=,stat=,tty=,lstart=,args="]).args(selection).env("LC_ALL", "C").env("TZ", "UTC");
    child::output(&mut ps, Duration::from_secs(2)).unwrap_or_default().lines().filter_map(parse).collect()
}

fn parse(line: &str) -> Option<Process> {
    let mut words = line.split_whitespace();
    let (pid, parent) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
    let (state, terminal) = (words.next()?, words.next()?);
    let is_in_front = state.contains('+') && !state.starts_with('T');
    let reads_terminal = if is_in_front { device(&Path::new("/dev").join(terminal)) } else { None };
    let started = words.by_ref().take(5).collect::<String>().replace(':', "");
    let args = words.map(str::to_owned).collect();
    (!state.starts_with('Z')).then_some(Process { pid, parent, started, args, reads_terminal })
}
