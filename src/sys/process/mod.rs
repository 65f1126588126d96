//! Facts about other processes. Each system has a module of its own, and all of them offer the same functions.

mod found;
#[cfg(any(target_os = "macos", test))]
mod macos_records;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;
#[cfg(unix)]
mod unix;

use std::path::Path;

pub use found::Process;
use system::own_space;
pub use system::{detach, pid_is_taken};

use crate::rotation::{HostProcess, Liveness};

impl From<Process> for HostProcess {
    fn from(Process { pid, started, .. }: Process) -> Self {
        Self { pid, started, space: own_space() }
    }
}

/// The number of this process's pid namespace, on Linux. Containers and sandboxes have their own.
pub fn own_namespace() -> Option<String> {
    own_space().map(|space| space.namespace)
}

impl Process {
    pub fn find(pid: u32) -> Option<Self> {
        system::find(pid)
    }

    /// `None` if the process has ended or cannot be seen from here, or if another process has its pid now.
    pub fn find_again(known: &HostProcess) -> Option<Self> {
        let is_visible = known.space.as_ref().is_none_or(|space| Some(&space.namespace) == own_namespace().as_ref());
        Self::find(known.pid).filter(|process| is_visible && process.started == known.started)
    }

    pub fn is_running(known: &HostProcess) -> bool {
        Self::find_again(known).is_some()
    }

    pub fn liveness(known: &HostProcess) -> Liveness {
        if Self::is_running(known) {
            return Liveness::Running;
        }
        let has_ended = match (&known.space, own_space()) {
            // If the machine is the same, it has restarted and the process has ended. Otherwise the process is on
            // another machine that shares the home folder.
            (Some(then), Some(now)) if system::is_from_another_boot(&known.started) => then.machine == now.machine,
            (Some(then), Some(now)) if then.namespace != now.namespace => false,
            (Some(_), None) => false,
            _ => system::is_visible(known.pid) || !pid_is_taken(known.pid),
        };
        if has_ended { Liveness::Ended } else { Liveness::Unknown }
    }

    pub fn is_in_front_of(&self, terminal: &Path) -> bool {
        self.reads_terminal.is_some() && self.reads_terminal == system::device(terminal)
    }

    /// The process whose pid a variable holds.
    pub fn named_by(variable: &str) -> Option<Self> {
        Self::find(std::env::var(variable).ok()?.parse().ok()?)
    }

    /// This process's parent, its parent, and so on.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        std::iter::successors(system::own_parent(), |process| Self::find(process.parent))
    }

    /// Whether this process started at `start`, which is in the form that Claude Code records on this system.
    pub fn has_start(&self, start: &str) -> bool {
        system::is_same_start(&self.started, start)
    }

    /// The start time in milliseconds since the epoch. It may be slightly too early, but never too late.
    pub fn started_at(&self) -> Option<i64> {
        system::started_at(&self.started)
    }

    /// Every process whose command line holds a word. This reads the whole process table.
    pub fn mentioning(word: &str) -> Vec<Self> {
        system::all().into_iter().filter(|found| found.args.iter().any(|arg| arg.contains(word))).collect()
    }

    pub fn program_name(&self) -> String {
        self.args.first().map(|path| crate::paths::program_name(path)).unwrap_or_default()
    }

    /// The values given to a long option, as `--name=a` or `--name a b`.
    pub fn option_values(&self, name: &str) -> Vec<&str> {
        let mut values = Vec::new();
        let mut is_wanted = false;
        for arg in &self.args {
            if arg.starts_with('-') {
                let mut option_and_value = arg.splitn(2, '=');
                is_wanted = option_and_value.next() == Some(name);
                values.extend(option_and_value.filter(|_| is_wanted));
            } else if is_wanted {
                values.push(arg.as_str());
            }
        }
        values
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn this_process_is_found_with_its_parent_and_its_start() {
        let me = Process::find(std::process::id()).unwrap();
        assert_eq!(me.args, std::env::args().collect::<Vec<_>>());
        // Wine gives its first process no parent.
        assert_eq!(Process::ancestors().next().map_or(0, |parent| parent.pid), me.parent);
        let age = crate::sys::now() - me.started_at().unwrap();
        assert!((0..3_600_000).contains(&age), "{age}");
        assert!(Process::mentioning(&me.program_name()).iter().any(|found| found.pid == me.pid));
        let known = HostProcess::from(me);
        assert_eq!(Process::liveness(&known), Liveness::Running);
        let earlier = HostProcess { started: known.started.clone() + "0", ..known };
        assert_eq!(Process::liveness(&earlier), Liveness::Ended);
    }

    #[test]
    fn option_values_come_in_both_spellings() {
        let args = "x --deny a b --allow c --deny=d --denyx=e".split(' ').map(str::to_owned).collect();
        let process = Process { pid: 2, parent: 1, started: String::new(), args, reads_terminal: None };
        assert_eq!(process.option_values("--deny"), ["a", "b", "d"]);
    }
}
