//! Facts about other processes: from `/proc` on Linux, from `ps` elsewhere.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::rotation::HostProcess;

#[derive(Debug, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    /// Tells this process from a later one with the same pid. Safe in a file name.
    pub started: String,
    pub args: Vec<String>,
    /// The device number of the terminal whose keys it reads: it is in the foreground there, and not stopped.
    reads_terminal: Option<u64>,
}

impl From<Process> for HostProcess {
    fn from(Process { pid, started, .. }: Process) -> Self {
        Self { pid, started }
    }
}

/// Leaves the caller's session, so that the end of its terminal is not this process's end.
pub fn detach() {
    let _ = rustix::process::setsid();
}

fn device(path: &Path) -> Option<u64> {
    fs::metadata(path).ok().map(|metadata| metadata.rdev())
}

impl Process {
    pub fn find(pid: u32) -> Option<Self> {
        if cfg!(target_os = "linux") { Self::from_proc(pid) } else { Self::from_ps(pid) }
    }

    /// `None` once it has ended, also if another process has its pid by now.
    pub fn find_again(known: &HostProcess) -> Option<Self> {
        Self::find(known.pid).filter(|process| process.started == known.started)
    }

    pub fn is_running(known: &HostProcess) -> bool {
        Self::find_again(known).is_some()
    }

    pub fn is_in_front_of(&self, terminal: &Path) -> bool {
        self.reads_terminal.is_some() && self.reads_terminal == device(terminal)
    }

    /// The process whose pid a variable holds.
    pub fn named_by(variable: &str) -> Option<Self> {
        Self::find(std::env::var(variable).ok()?.parse().ok()?)
    }

    /// This process's parent, its parent, and so on.
    pub fn ancestors() -> impl Iterator<Item = Self> {
        std::iter::successors(Self::find(std::os::unix::process::parent_id()), |process| Self::find(process.parent))
    }

    pub fn program_name(&self) -> &str {
        self.args.first().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
    }

    /// The values given to a long option, as `--name=a` or `--name a b`.
    pub fn option_values(&self, name: &str) -> Vec<&str> {
        let (mut values, mut inside) = (Vec::new(), false);
        for arg in &self.args {
            if arg.starts_with('-') {
                let (option, value) = arg.split_once('=').map_or((arg.as_str(), None), |(a, b)| (a, Some(b)));
                inside = option == name;
                values.extend(value.filter(|_| inside));
            } else if inside {
                values.push(arg.as_str());
            }
        }
        values
    }

    fn from_proc(pid: u32) -> Option<Self> {
        let read = |path: String| fs::read(path).ok().map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let stat = read(format!("/proc/{pid}/stat"))?;
        let fields: Vec<_> = stat.rsplit_once(')')?.1.split_whitespace().collect();
        let (state, parent, ticks) = (fields.first()?, fields.get(1)?, fields.get(19)?);
        // The start is counted from boot, so it needs the boot's id beside it.
        let boot = read("/proc/sys/kernel/random/boot_id".into()).unwrap_or_default();
        let started = format!("{}-{ticks}", boot.get(..8).unwrap_or_default());
        let args = read(format!("/proc/{pid}/cmdline"))?.split_terminator('\0').map(str::to_owned).collect();
        let (group, terminal, group_in_front) = (fields.get(2)?, fields.get(4)?, fields.get(5)?);
        let reads_terminal = terminal.parse().ok().filter(|_| group == group_in_front && *state != "T");
        (*state != "Z").then_some(Self { pid, parent: parent.parse().ok()?, started, args, reads_terminal })
    }

    fn from_ps(pid: u32) -> Option<Self> {
        let mut ps = Command::new("ps");
        ps.args(["-ww", "-o", "ppid=,stat=,tty=,lstart=,args=", "-p", &pid.to_string()])
            .env("LC_ALL", "C")
            .env("TZ", "UTC");
        let line = super::child::output(&mut ps, Duration::from_secs(2)).ok()?;
        let mut words = line.split_whitespace();
        let parent = words.next()?.parse().ok()?;
        let (state, terminal) = (words.next()?, words.next()?);
        let reads_terminal =
            device(&Path::new("/dev").join(terminal)).filter(|_| state.contains('+') && !state.starts_with('T'));
        let started = words.by_ref().take(5).collect::<String>().replace(':', "");
        (!state.starts_with('Z')).then(|| Self {
            pid,
            parent,
            started,
            args: words.map(str::to_owned).collect(),
            reads_terminal,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ps_describes_this_process_as_the_native_source_does() {
        let pid = std::process::id();
        let (native, by_ps) = (Process::find(pid).unwrap(), Process::from_ps(pid).unwrap());
        assert_eq!((by_ps.parent, by_ps.program_name()), (native.parent, native.program_name()));
        assert_eq!(Process::from_ps(pid).unwrap().started, by_ps.started);
    }

    #[test]
    fn option_values_come_in_both_spellings() {
        let args = "x --deny a b --allow c --deny=d --denyx=e".split(' ').map(str::to_owned).collect();
        let process = Process { pid: 2, parent: 1, started: String::new(), args, reads_terminal: None };
        assert_eq!(process.option_values("--deny"), ["a", "b", "d"]);
    }
}
