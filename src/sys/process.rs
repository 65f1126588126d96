//! Facts about other processes: from `/proc` on Linux, from `ps` elsewhere.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use crate::rotation::{HostProcess, Liveness, ProcessSpace};
use crate::text::digest;

/// Linux reports times to programs in ticks of this length, whatever the kernel's own tick is.
const MILLIS_PER_TICK: i64 = 10;

#[derive(Debug, PartialEq)]
pub struct Process {
    pub pid: u32,
    pub parent: u32,
    /// The start time, which tells this process from a later one with the same pid. It is safe to use in a file name.
    pub started: String,
    pub args: Vec<String>,
    /// The device number of the terminal from which the process gets keys. `None` if it is in the background or
    /// stopped.
    reads_terminal: Option<u64>,
}

impl From<Process> for HostProcess {
    fn from(Process { pid, started, .. }: Process) -> Self {
        Self { pid, started, space: own_space() }
    }
}

/// The number of this process's pid namespace. Containers and sandboxes have their own.
pub fn own_namespace() -> Option<String> {
    let link = fs::read_link("/proc/self/ns/pid").ok()?;
    Some(link.to_str()?.strip_prefix("pid:[")?.strip_suffix(']')?.to_owned())
}

fn own_space() -> Option<ProcessSpace> {
    let names = ["/etc/machine-id", "/proc/sys/kernel/hostname"].map(|file| fs::read(file).unwrap_or_default());
    Some(ProcessSpace { machine: digest(&names.concat()), namespace: own_namespace()? })
}

/// An id that changes at each boot. Containers have the same one as their host machine.
fn boot_id() -> String {
    let id = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    id.get(..8).unwrap_or_default().to_owned()
}

/// Whether some process has this pid, even one whose details the system hides from us.
pub fn pid_is_taken(pid: u32) -> bool {
    let pid = pid.try_into().ok().and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Leaves the caller's session, so that this process survives when the terminal closes.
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
            // The boot id differs. If the machine is the same, it has restarted and the process has ended. Otherwise
            // the process is on another machine that shares the home folder.
            (Some(then), Some(now)) if !known.started.starts_with(&boot_id()) => then.machine == now.machine,
            (Some(then), Some(now)) if then.namespace != now.namespace => false,
            (Some(_), None) => false,
            _ => Self::is_visible(known.pid) || !pid_is_taken(known.pid),
        };
        if has_ended { Liveness::Ended } else { Liveness::Unknown }
    }

    /// Unlike [`Self::find`], this also sees a process that has ended and that its parent has not collected yet.
    fn is_visible(pid: u32) -> bool {
        Path::new(&format!("/proc/{pid}")).exists() || Self::find(pid).is_some()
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

    /// Whether this process started at `start`, which is given in clock ticks on Linux and as `ps` prints it elsewhere.
    pub fn has_start(&self, start: &str) -> bool {
        self.started.rsplit('-').next() == Some(&start.replace([' ', ':'], ""))
    }

    /// The start time in milliseconds since the epoch. It may be slightly too early, but never too late.
    pub fn started_at(&self) -> Option<i64> {
        match self.started.split_once('-') {
            Some((_, ticks)) => {
                let now = super::now();
                let uptime: f64 = fs::read_to_string("/proc/uptime").ok()?.split(' ').next()?.parse().ok()?;
                Some(now - (uptime * 1000.0) as i64 + (ticks.parse::<i64>().ok()? - 1) * MILLIS_PER_TICK)
            }
            None => {
                // The day has one or two digits, so split by the fixed length of the time and year after it.
                let (day, time) = self.started.get(3..)?.split_at_checked(self.started.len().checked_sub(13)?)?;
                let time = format!("{day} {time} +0000");
                jiff::Timestamp::strptime("%b%d %H%M%S%Y %z", time).ok().map(|time| time.as_millisecond())
            }
        }
    }

    /// Every process whose command line holds a word.
    pub fn mentioning(word: &str) -> Vec<Self> {
        let pids: Vec<u32> = if cfg!(target_os = "linux") {
            let folders = super::files::entries(Path::new("/proc"));
            folders.filter_map(|folder| folder.file_name()?.to_str()?.parse().ok()).collect()
        } else {
            let listed = super::child::output(Command::new("pgrep").args(["-a", "-f", word]), Duration::from_secs(2));
            listed.unwrap_or_default().lines().filter_map(|pid| pid.parse().ok()).collect()
        };
        pids.into_iter()
            .filter_map(Self::find)
            .filter(|found| found.args.iter().any(|arg| arg.contains(word)))
            .collect()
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
                if inside {
                    values.extend(value);
                }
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
        // The start time is counted from boot, so it is only unique together with the boot id.
        let started = format!("{}-{ticks}", boot_id());
        let args = read(format!("/proc/{pid}/cmdline"))?.split_terminator('\0').map(str::to_owned).collect();
        let (group, terminal, group_in_front) = (fields.get(2)?, fields.get(4)?, fields.get(5)?);
        let reads_terminal = if group == group_in_front && *state != "T" { terminal.parse().ok() } else { None };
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
        let is_in_front = state.contains('+') && !state.starts_with('T');
        let reads_terminal = if is_in_front { device(&Path::new("/dev").join(terminal)) } else { None };
        let started = words.by_ref().take(5).collect::<String>().replace(':', "");
        let args = words.map(str::to_owned).collect();
        (!state.starts_with('Z')).then_some(Self { pid, parent, started, args, reads_terminal })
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
        assert!((by_ps.started_at().unwrap() - native.started_at().unwrap()).abs() < 3000);
    }

    #[test]
    fn option_values_come_in_both_spellings() {
        let args = "x --deny a b --allow c --deny=d --denyx=e".split(' ').map(str::to_owned).collect();
        let process = Process { pid: 2, parent: 1, started: String::new(), args, reads_terminal: None };
        assert_eq!(process.option_values("--deny"), ["a", "b", "d"]);
    }
}
