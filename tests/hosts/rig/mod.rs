//! A throw-away home with one real host in it, a scripted model, and terminals on a private tmux socket.

mod clearing;
mod git_server;
mod host;
mod market;
mod model;
pub mod picture;
mod shortcuts;
pub mod stand_in;
mod swap;
mod terminal;
mod wire;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

pub use clearing::{Setup, write_program};
pub use host::Host;
pub use market::Market;
pub use model::{Call, Model, Request};
use serde_json::Value;
pub use terminal::Terminal;

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Rig {
    pub host: Host,
    pub home: PathBuf,
    pub project: PathBuf,
    pub model: Model,
    pub env: BTreeMap<String, String>,
    folder: tempfile::TempDir,
    /// See [`Rig::in_colour`].
    reports_colours: bool,
}

impl Rig {
    /// Every path has a space and a non-ASCII letter in it.
    pub fn bare(host: Host) -> Self {
        Self::named(host, "hömé dir", "my prøject")
    }

    pub fn named(host: Host, home: &str, project: &str) -> Self {
        assert!(std::env::var_os("TEST_ISOLATED").is_some(), "run the hosts only through scripts/test");
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().join(home);
        let (project, bin, tmp) = (home.join(project), folder.path().join("bin"), folder.path().join("t"));
        for path in [&project, &bin, &tmp] {
            fs::create_dir_all(path).unwrap();
        }
        std::os::unix::fs::symlink(host.program(), bin.join(host.name())).unwrap();
        let env = [
            ("HOME", text(&home)),
            ("PATH", format!("{}:/usr/bin:/bin", bin.display())),
            ("TMPDIR", text(&tmp)),
            ("XDG_RUNTIME_DIR", text(&tmp)),
            // Most scenarios type `/clear` themselves.
            ("ROTATE_AUTO_CLEAR", "false".into()),
            ("LANG", "C.UTF-8".into()),
            ("SHELL", "/bin/bash".into()),
            ("TERM", "xterm-256color".into()),
        ];
        let env = env.into_iter().map(|(name, value)| (name.to_owned(), value)).collect();
        let mut rig = Self { host, home, project, model: Model::start(), env, folder, reports_colours: false };
        host.prepare(&mut rig);
        write(&rig.home.join(".gitconfig"), "[user]\nname = User\nemail = user@example.com\n");
        write(&rig.project.join("README.md"), "hello\n");
        rig.sh("git init -q -b main && git add . && git commit -qm first");
        rig
    }

    /// The other host, working in this rig's project with this rig's state.
    pub fn other_host(&self) -> Self {
        let mut other = Self::installed(self.host.pick(Host::Copilot, Host::Claude));
        other.project = self.project.clone();
        other.host.trust_project(&other);
        other.set("ROTATE_HOME", &text(&self.state()));
        other
    }

    /// For a home that has been changed first, where the copy from [`Rig::installed`] will not do.
    pub fn run_install(self) -> Self {
        self.rotate(&["install", "--enable-extensions"]);
        self
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.env.insert(name.into(), value.into());
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(&self.project).stdin(Stdio::null());
        command
    }

    pub fn sh(&self, script: &str) -> String {
        succeeded(self.command("sh").args(["-c", script]).output().unwrap())
    }

    /// The paths in and beside the home that hold this text. A running host removes lock folders all the time, and
    /// `find` fails if one goes while it looks.
    pub fn paths_with(&self, text: &str) -> Vec<PathBuf> {
        let (mut paths, mut folders) = (Vec::new(), vec![self.home.parent().unwrap().to_owned()]);
        while let Some(folder) = folders.pop() {
            for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
                folders.extend(entry.file_type().is_ok_and(|kind| kind.is_dir()).then(|| entry.path()));
                paths.push(entry.path());
            }
        }
        assert!(paths.contains(&self.project), "the search has missed the project");
        paths.retain(|path| path.to_string_lossy().contains(text));
        paths
    }

    /// `scripts/test-install` names a binary that was installed from elsewhere.
    pub fn rotate_command(&self) -> Command {
        let given = std::env::var("TEST_PROGRAM").ok().filter(|path| !path.is_empty());
        self.command(given.as_deref().unwrap_or(env!("CARGO_BIN_EXE_rotate")))
    }

    pub fn rotate(&self, args: &[&str]) -> String {
        succeeded(self.rotate_command().args(args).output().unwrap())
    }

    pub fn rotate_json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.rotate(&[args, &["--json"]].concat())).unwrap()
    }

    /// Where the host reads the plugin after `rotate install`. Copilot reads a copy of its own.
    pub fn marketplace(&self) -> PathBuf {
        let copilots = ".copilot/installed-plugins/_direct/rotate-plugin";
        self.home.join(self.host.pick(".local/share/rotate/marketplace", copilots))
    }

    pub fn state(&self) -> PathBuf {
        self.home.join(".local/state/rotate")
    }

    /// The id of the one live session.
    pub fn live_session(&self) -> String {
        self.rotate_json(&["status"])[0]["id"].as_str().unwrap().to_owned()
    }

    pub fn log_of(&self, session: &str) -> PathBuf {
        match self.host {
            Host::Claude => self.sh(&format!("find ~/.claude/projects -name {session}.jsonl")).trim_end().into(),
            Host::Copilot => self.home.join(format!(".copilot/session-state/{session}/events.jsonl")),
        }
    }

    pub fn faults(&self) -> String {
        fs::read_to_string(self.state().join("faults.log")).unwrap_or_default()
    }

    pub fn edit_json(&self, path: &Path, change: impl FnOnce(&mut Value)) {
        let mut value = read_json(path);
        change(&mut value);
        write(path, &value.to_string());
    }

    /// Waits until rotate's meter shows this size: hosts write their transcripts late.
    pub fn await_meter(&self, tokens: u64) {
        let shown =
            || self.rotate_json(&["status"]).as_array().unwrap().iter().any(|session| session["tokens"] == tokens);
        self.until(&format!("the meter to show {tokens}"), || shown().then_some(()));
    }

    #[track_caller]
    pub fn until<T>(&self, what: &str, mut found: impl FnMut() -> Option<T>) -> T {
        let start = Instant::now();
        while start.elapsed() < PATIENCE {
            if let Some(value) = found() {
                return value;
            }
            // Most looks start a process, which slows the host that is awaited.
            std::thread::sleep((Duration::from_millis(35) + start.elapsed() / 8).min(Duration::from_millis(150)));
        }
        panic!("waited in vain for {what}");
    }

    /// For a scenario that has failed.
    fn describe(&self) -> String {
        let panes = self.tmux(&["list-panes", "-a", "-F", "#{pane_id}"]);
        let screens: String = panes.lines().map(|pane| self.tmux(&["capture-pane", "-p", "-t", pane])).collect();
        let screens: Vec<_> = screens.lines().filter(|line| !line.trim().is_empty()).collect();
        // It says how each rotation ended, which tells a lost one from a host that hangs.
        let status = self.rotate_command().arg("status").output().map(|output| output.stdout).unwrap_or_default();
        format!("{}\nstatus: {}\nfaults: {}", screens.join("\n"), String::from_utf8_lossy(&status), self.faults())
    }

    /// The main agent's next request.
    #[track_caller]
    pub fn request(&self) -> Request {
        self.until("a request to the model", || self.model.take(false))
    }

    #[track_caller]
    pub fn subagent_request(&self) -> Request {
        self.until("a subagent's request", || self.model.take(true))
    }

    pub fn tmux(&self, args: &[&str]) -> String {
        let mut tmux = self.command(real_tmux());
        tmux.args(["-u", "-f", "/dev/null", "-S"]).arg(self.folder.path().join("tmux")).args(args);
        String::from_utf8_lossy(&tmux.output().unwrap().stdout).into_owned()
    }
}

impl Drop for Rig {
    #[allow(clippy::print_stderr, reason = "the test harness shows it with the failure")]
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.describe());
        }
        // Each pane leads a process group; a hang-up alone would leave the host writing into a folder that is going.
        for pid in self.tmux(&["list-panes", "-a", "-F", "#{pane_pid}"]).lines() {
            let group = rustix::process::Pid::from_raw(pid.parse().unwrap()).unwrap();
            let _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
        self.tmux(&["kill-server"]);
    }
}

fn real_tmux() -> PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    std::env::split_paths(&path).map(|folder| folder.join("tmux")).find(|file| file.exists()).expect("tmux is missing")
}

pub fn text(path: &Path) -> String {
    path.to_str().unwrap().to_owned()
}

pub fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub fn read_json(path: &Path) -> Value {
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}

#[track_caller]
pub fn succeeded(output: Output) -> String {
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(output.status.success(), "{}: {stdout}{stderr}", output.status);
    stdout
}
