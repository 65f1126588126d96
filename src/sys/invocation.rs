//! All that it takes to start a running program again.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Invocation {
    program: PathBuf,
    pub args: Vec<String>,
    folder: PathBuf,
    /// A host keeps parts of its environment from its hooks, so this comes from the process itself.
    pub environment: Vec<(OsString, OsString)>,
}

impl Invocation {
    /// Only Linux shows another process's environment.
    pub const IS_SUPPORTED: bool = cfg!(target_os = "linux");

    /// With no arguments yet.
    pub fn of(pid: u32) -> io::Result<Self> {
        let entry = |name: &str| format!("/proc/{pid}/{name}");
        let variable = |pair: &[u8]| {
            let (name, value) = pair.split_at(pair.iter().position(|byte| *byte == b'=')?);
            Some((OsString::from_vec(name.to_vec()), OsString::from_vec(value[1..].to_vec())))
        };
        // Both must still exist, or the pane would be left with nothing.
        let [program, folder] = ["exe", "cwd"].map(|link| fs::canonicalize(entry(link)));
        let environment = fs::read(entry("environ"))?.split(|byte| *byte == 0).filter_map(variable).collect();
        Ok(Self { program: program?, args: Vec::new(), folder: folder?, environment })
    }

    /// Becomes the program, and returns only if that fails.
    pub fn exec(self) -> io::Error {
        Command::new(self.program).args(self.args).current_dir(self.folder).env_clear().envs(self.environment).exec()
    }
}
