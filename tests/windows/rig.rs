//! A throw-away home on Windows, with one real host in it and a scripted model.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Once;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::model::{Call, Model, Request};

/// Wine is slow to start a host, and Copilot unpacks itself first.
const PATIENCE: Duration = Duration::from_secs(600);
const API_KEY: &str = "made-up-key-for-the-scripted-model";
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
/// Where `scripts/setup-wine` puts the hosts.
const PACKAGES: &str = r"Z:\opt\hosts\node_modules";

#[derive(Clone, Copy, PartialEq)]
pub enum Host {
    Claude,
    Copilot,
}

impl Host {
    pub fn pick<T>(self, claude: T, copilot: T) -> T {
        if self == Self::Claude { claude } else { copilot }
    }

    fn folder(self) -> PathBuf {
        Path::new(PACKAGES).join(self.pick(r"@anthropic-ai\claude-code-win32-x64", r"@github\copilot-win32-x64"))
    }
}

pub struct Rig {
    pub host: Host,
    pub home: PathBuf,
    pub project: PathBuf,
    model: Model,
    env: BTreeMap<&'static str, OsString>,
    _folder: tempfile::TempDir,
}

/// A program whose output goes to a file, because Copilot cannot write to a pipe under Wine.
pub struct Running {
    child: Child,
    output: tempfile::NamedTempFile,
}

impl Rig {
    /// Every path has a space and a non-ASCII letter in it, and no bash is on PATH.
    pub fn new(host: Host) -> Self {
        assert!(std::env::var_os("TEST_ISOLATED").is_some(), "run the hosts only through scripts/test-windows");
        let (folder, model) = (tempfile::tempdir().unwrap(), Model::start());
        let home = folder.path().join("Hömé dir");
        let project = home.join("My prøject");
        write(&project.join("README.md"), "hello\n");
        let inherited = ["SystemRoot", "ComSpec", "PATHEXT", "TEMP", "TMP"];
        let mut env: BTreeMap<_, _> = inherited.map(|name| (name, std::env::var_os(name).unwrap())).into();
        let path = format!("{};{}", host.folder().display(), std::env::var("PATH").unwrap());
        let (url, unpacked) = (model.url(), std::env::temp_dir().join("copilot-cache"));
        let own: &[(&str, &str)] = match host {
            Host::Claude => &[
                ("ANTHROPIC_API_KEY", API_KEY),
                ("ANTHROPIC_BASE_URL", &url),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ("CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
            ],
            Host::Copilot => &[
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_AUTO_UPDATE", "false"),
                ("COPILOT_MODEL", "claude-sonnet-4.6"),
                ("COPILOT_PROVIDER_TYPE", "anthropic"),
                ("COPILOT_PROVIDER_BASE_URL", &url),
                ("COPILOT_PROVIDER_API_KEY", API_KEY),
                ("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "1000000"),
                ("COPILOT_PKG_CACHE_HOME", unpacked.to_str().unwrap()),
            ],
        };
        let shared = [("PATH", &*path), ("USERPROFILE", home.to_str().unwrap()), ("ROTATE_BUDGET_TOKENS", "100000")];
        env.extend(own.iter().chain(&shared).map(|(name, value)| (*name, value.into())));
        write(&home.join(".claude/settings.json"), &json!({ "permissions": { "defaultMode": "default" } }).to_string());
        write(&home.join(".copilot/config.json"), &json!({ "trustedFolders": [project] }).to_string());
        let rig = Self { host, home, project, model, env, _folder: folder };
        if host == Host::Copilot {
            // It unpacks itself on first use; once serves all tests.
            static UNPACKED: Once = Once::new();
            UNPACKED.call_once(|| drop(rig.start_host(&["plugin", "list"]).succeeds()));
        }
        rig
    }

    fn start(&self, program: impl AsRef<OsStr>, args: &[&str]) -> Running {
        let output = tempfile::NamedTempFile::new_in(&self.home).unwrap();
        let mut command = Command::new(program);
        command.args(args).env_clear().envs(&self.env).current_dir(&self.project).stdin(Stdio::null());
        // It gets a console of its own. PowerShell does nothing without one.
        command.creation_flags(CREATE_NO_WINDOW);
        let file = || File::options().append(true).open(&output).unwrap();
        Running { child: command.stdout(file()).stderr(file()).spawn().unwrap(), output }
    }

    pub fn start_host(&self, args: &[&str]) -> Running {
        self.start(self.host.folder().join(self.host.pick("claude.exe", "copilot.exe")), args)
    }

    /// Shell commands need no approval there, and file writes do.
    pub fn start_task(&self, prompt: &str) -> Running {
        self.start_host(&["-p", prompt, self.host.pick("--allowedTools=PowerShell", "--allow-tool=shell")])
    }

    pub fn start_rotate(&self, args: &[&str]) -> Running {
        self.start(std::path::absolute(env!("CARGO_BIN_EXE_rotate")).unwrap(), args)
    }

    pub fn rotate_json(&self, command: &str) -> Value {
        let printed = self.start_rotate(&[command, "--json"]).end().1;
        serde_json::from_str(&printed).unwrap_or_else(|_| panic!("no JSON: {printed}"))
    }

    pub fn faults(&self) -> String {
        fs::read_to_string(self.home.join(".local/state/rotate/faults.log")).unwrap_or_default()
    }

    /// The main agent's next request.
    #[track_caller]
    pub fn request(&self, host: &mut Running) -> Request {
        let next = until(|| match self.model.take(false) {
            None => host.child.try_wait().unwrap().map(|_| None),
            request => Some(request),
        });
        next.flatten().unwrap_or_else(|| panic!("no request came\n{}\nfaults: {}", host.printed(), self.faults()))
    }

    pub fn shell_call(&self, command: &str) -> Call {
        Call(self.host.pick("PowerShell", "powershell"), json!({ "command": command, "description": "Run it" }))
    }

    pub fn read_call(&self) -> Call {
        let path = self.project.join("README.md");
        self.host.pick(Call("Read", json!({ "file_path": path })), Call("view", json!({ "path": path })))
    }

    pub fn write_call(&self, path: &str, content: &str) -> Call {
        let claude = Call("Write", json!({ "file_path": path, "content": content }));
        self.host.pick(claude, Call("create", json!({ "path": path, "file_text": content })))
    }
}

impl Running {
    fn printed(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.output).unwrap()).into_owned()
    }

    /// Waits for its end. Returns whether it succeeded, and what it printed.
    #[track_caller]
    pub fn end(mut self) -> (bool, String) {
        let status = until(|| self.child.try_wait().unwrap());
        (status.unwrap_or_else(|| panic!("it did not end\n{}", self.printed())).success(), self.printed())
    }

    #[track_caller]
    pub fn succeeds(self) -> String {
        let (succeeded, printed) = self.end();
        assert!(succeeded, "{printed}");
        printed
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// `None` if patience runs out first.
pub fn until<T>(mut found: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(value) = found() {
            return Some(value);
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    None
}

pub fn write(path: &Path, content: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}
