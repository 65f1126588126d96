//! A throw-away home with a git project in it, and the binary run there with an empty environment.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Host {
    Claude,
    Copilot,
}

impl Host {
    pub const ALL: [Self; 2] = [Self::Claude, Self::Copilot];

    pub fn pick<T>(self, claude: T, copilot: T) -> T {
        if self == Self::Claude { claude } else { copilot }
    }

    pub fn name(self) -> &'static str {
        self.pick("claude", "copilot")
    }

    pub fn recorded(self, file: &str) -> String {
        fs::read_to_string(repository().join("tests/fast/recorded").join(self.name()).join(file)).unwrap()
    }
}

pub struct Sandbox {
    pub host: Host,
    pub home: PathBuf,
    pub project: PathBuf,
    env: Mutex<BTreeMap<String, String>>,
    /// Live processes that stand for the hosts in terminals.
    terminals: Mutex<Vec<Child>>,
    _folder: tempfile::TempDir,
}

pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON: {}{}", self.stdout, self.stderr))
    }
}

pub fn on_both_hosts(test: impl Fn(&Sandbox)) {
    for host in Host::ALL {
        let failed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(&Sandbox::new(host)))).is_err();
        assert!(!failed, "failed on {host:?}");
    }
}

impl Sandbox {
    /// The budget is 100,000 tokens, so that a size reads as a percentage.
    pub fn new(host: Host) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = real(folder.path()).join("hömé dir");
        let project = home.join("my prøject");
        for name in ["objects", "refs"] {
            fs::create_dir_all(project.join(".git").join(name)).unwrap();
        }
        write(&project.join(".git/HEAD"), "ref: refs/heads/main\n");
        let sandbox = Self { host, home, project, env: Mutex::default(), terminals: Mutex::default(), _folder: folder };
        if cfg!(windows) {
            sandbox.set("USERPROFILE", sandbox.home.to_str().unwrap());
            for name in ["PATH", "PATHEXT", "SystemRoot"] {
                sandbox.set(name, &std::env::var(name).unwrap());
            }
        } else {
            sandbox.set("HOME", sandbox.home.to_str().unwrap());
            sandbox.set("PATH", "/usr/bin:/bin");
        }
        let temporary = sandbox.home.with_file_name("tmp");
        fs::create_dir(&temporary).unwrap();
        sandbox.set(if cfg!(windows) { "TEMP" } else { "TMPDIR" }, temporary.to_str().unwrap());
        sandbox.set("ROTATE_BUDGET_TOKENS", "100000");
        sandbox
    }

    pub fn in_project(mut self, project: &Path) -> Self {
        self.project = project.to_owned();
        self
    }

    /// An empty value unsets the variable.
    pub fn set(&self, name: &str, value: &str) {
        let mut env = self.env.lock().unwrap();
        env.insert(name.into(), value.into());
        env.retain(|_, value| !value.is_empty());
    }

    pub fn state(&self) -> PathBuf {
        join(&self.home, ".local/state/rotate")
    }

    /// The record of which session is in front, in a sandbox that has had one terminal.
    pub fn seat_file(&self) -> PathBuf {
        fs::read_dir(self.state().join("seats")).unwrap().next().unwrap().unwrap().path()
    }

    pub fn faults(&self) -> String {
        fs::read_to_string(self.state().join("faults.log")).unwrap_or_default()
    }

    pub fn user_settings(&self) -> PathBuf {
        join(&self.home, ".config/rotate/config.json")
    }

    pub fn project_settings(&self) -> PathBuf {
        join(&self.project, ".claude/rotate.json")
    }

    pub fn new_terminal(&self) -> u32 {
        // With no arguments, it only reads its input.
        let process = Command::new(env!("CARGO_BIN_EXE_rotate")).stdin(Stdio::piped()).spawn().unwrap();
        let mut terminals = self.terminals.lock().unwrap();
        terminals.push(process);
        terminals.last().unwrap().id()
    }

    pub fn close_terminals(&self) {
        for mut terminal in self.terminals.lock().unwrap().drain(..) {
            terminal.wait().unwrap();
        }
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_rotate"));
        command.args(args).env_clear().envs(self.env.lock().unwrap().iter()).current_dir(&self.project);
        command
    }

    pub fn rotate(&self, args: &[&str]) -> Run {
        run(&mut self.command(args), b"")
    }

    /// The state of each handover in the project, newest first.
    pub fn states(&self) -> Vec<String> {
        let listed = self.rotate(&["list", "--json"]).json();
        listed.as_array().unwrap().iter().map(|entry| entry["state"].as_str().unwrap().to_owned()).collect()
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        self.close_terminals();
    }
}

pub fn run(command: &mut Command, input: &[u8]) -> Run {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A refusal may come before all input is read.
    let _ = child.stdin.take().unwrap().write_all(input);
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { code: output.status.code(), stdout, stderr }
}

/// Joins a relative path that is written with `/`, and gives it this system's separator.
pub fn join(folder: &Path, relative: &str) -> PathBuf {
    folder.join(relative).components().collect()
}

/// As a host names it: with no link in it, and on Windows with no `\\?\` before it.
pub fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap().to_str().unwrap().trim_start_matches(r"\\?\").into()
}

pub fn write(path: &Path, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn set_modified(path: &Path, time: std::time::SystemTime) -> std::io::Result<()> {
    fs::File::options().write(true).open(path)?.set_modified(time)
}

/// Every file under a folder, with its bytes.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| fs::read(&path).map_or_else(|_| contents(&path), |bytes| [(path.clone(), bytes)].into()))
        .collect()
}

/// Puts a folder back as [`contents`] saw it, but for its empty folders.
pub fn restore(folder: &Path, files: &BTreeMap<PathBuf, Vec<u8>>) {
    let _ = fs::remove_dir_all(folder);
    files.iter().for_each(|(path, bytes)| write(path, bytes));
}

/// The same command, run by another program.
pub fn wrapped(command: &Command, wrapper: &[&str]) -> Command {
    let mut wrapped = Command::new(wrapper[0]);
    wrapped.args(&wrapper[1..]).arg(command.get_program()).args(command.get_args());
    wrapped.env_clear().envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    wrapped.current_dir(command.get_current_dir().unwrap());
    wrapped
}

/// Runs a command under GNU `time`, and adds its seconds and its peak size in KB.
#[allow(dead_code, reason = "the benchmarks use it")]
pub fn timed(command: &Command, input: &[u8]) -> (Run, f64, u64) {
    let start = std::time::Instant::now();
    let run = run(&mut wrapped(command, &["/usr/bin/time", "-f", "%M"]), input);
    let (seconds, peak) = (start.elapsed().as_secs_f64(), run.stderr.lines().last().unwrap().parse().unwrap());
    (run, seconds, peak)
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[track_caller]
pub fn assert_has(text: &str, words: &str) {
    assert!(text.contains(words), "no {words:?} in {text:?}");
}

#[track_caller]
pub fn until(what: &str, holds: impl Fn() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(30);
    while !holds() {
        assert!(std::time::Instant::now() < deadline, "waited in vain for {what}");
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
}
