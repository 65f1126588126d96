//! Processes on Linux, from `/proc`.

use std::fs;
use std::path::Path;

use super::found::Process;
pub use super::unix::{detach, device, pid_is_taken};
use crate::rotation::ProcessSpace;
use crate::sys::{clock, files};
use crate::text::digest;

/// Linux reports times to programs in ticks of this length, whatever the kernel's own tick is.
const MILLIS_PER_TICK: i64 = 10;
const STOPPED: &str = "T";
const ENDED: &str = "Z";

pub fn find(pid: u32) -> Option<Process> {
    let stat = read_about(pid, "stat")?;
    let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
    let [state, parent, group, _session, terminal, group_in_front, ..] = fields[..] else { return None };
    if state == ENDED {
        return None;
    }
    let start_ticks = fields.get(19)?;
    Some(Process {
        pid,
        parent: parent.parse().ok()?,
        // The start time is counted from boot, so it is only unique together with the boot id.
        started: format!("{}-{start_ticks}", boot_id()),
        args: read_about(pid, "cmdline")?.split_terminator('\0').map(str::to_owned).collect(),
        reads_terminal: terminal.parse().ok().filter(|_| group == group_in_front && state != STOPPED),
    })
}

fn read_about(pid: u32, file: &str) -> Option<String> {
    let bytes = fs::read(format!("/proc/{pid}/{file}")).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

pub fn all() -> Vec<Process> {
    files::entries(Path::new("/proc")).filter_map(|folder| find(folder.file_name()?.to_str()?.parse().ok()?)).collect()
}

pub fn own_parent() -> Option<Process> {
    find(std::os::unix::process::parent_id())
}

/// Unlike [`find`], this also sees a process that has ended and that its parent has not collected yet.
pub fn is_visible(pid: u32) -> bool {
    Path::new(&format!("/proc/{pid}")).exists()
}

pub fn started_at(started: &str) -> Option<i64> {
    let ticks: i64 = started.split_once('-')?.1.parse().ok()?;
    let now = clock::now();
    let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
    Some(now - (uptime * 1000.0) as i64 + (ticks - 1) * MILLIS_PER_TICK)
}

/// Claude Code records the clock ticks since boot.
pub fn is_same_start(started: &str, recorded: &str) -> bool {
    started.rsplit('-').next() == Some(recorded)
}

pub fn own_space() -> Option<ProcessSpace> {
    let link = fs::read_link("/proc/self/ns/pid").ok()?;
    let namespace = link.to_str()?.strip_prefix("pid:[")?.strip_suffix(']')?.to_owned();
    let names = ["/etc/machine-id", "/proc/sys/kernel/hostname"].map(|file| fs::read(file).unwrap_or_default());
    Some(ProcessSpace { machine: digest(&names.concat()), namespace })
}

pub fn is_from_another_boot(started: &str) -> bool {
    !started.starts_with(&boot_id())
}

/// An id that changes at each boot. Containers have the same one as their host machine.
fn boot_id() -> String {
    let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    id.get(..8).unwrap_or_default().to_owned()
}
