//! Everything needed to start a running program again.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct Invocation {
    program: PathBuf,
    pub args: Vec<String>,
    folder: PathBuf,
    /// Read from the host's process, because a host hides some of its variables from its hooks.
    pub environment: Vec<(OsString, OsString)>,
}

impl Invocation {
    /// Only Linux shows another process's environment.
    pub const IS_SUPPORTED: bool = cfg!(target_os = "linux");
}

#[cfg(unix)]
impl Invocation {
    /// Reads the program, folder and environment of a running process. The caller fills in `args`.
    pub fn of(pid: u32) -> io::Result<Self> {
        use std::fs;
        use std::os::unix::ffi::OsStringExt;

        let entry = |name: &str| format!("/proc/{pid}/{name}");
        let variable = |pair: &[u8]| {
            let (name, value) = pair.split_at(pair.iter().position(|byte| *byte == b'=')?);
            Some((OsString::from_vec(name.to_vec()), OsString::from_vec(value[1..].to_vec())))
        };
        // Fail now if the program or the folder is gone. Otherwise the restart would fail after the pane has been
        // emptied.
        let [program, folder] = ["exe", "cwd"].map(|link| fs::canonicalize(entry(link)));
        let environment = fs::read(entry("environ"))?.split(|byte| *byte == 0).filter_map(variable).collect();
        Ok(Self { program: program?, args: Vec::new(), folder: folder?, environment })
    }

    /// Replaces this process with the program, and returns only if that fails.
    pub fn exec(self) -> io::Error {
        use std::os::unix::process::CommandExt;
        use std::process::Command;

        Command::new(self.program).args(self.args).current_dir(self.folder).env_clear().envs(self.environment).exec()
    }
}

#[cfg(windows)]
impl Invocation {
    pub fn of(_pid: u32) -> io::Result<Self> {
        Err(io::ErrorKind::Unsupported.into())
    }

    pub fn exec(self) -> io::Error {
        io::ErrorKind::Unsupported.into()
    }
}
