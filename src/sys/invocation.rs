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
    /// This is read from the host's process, because a host hides some of its variables from its hooks.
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

        let process = PathBuf::from(format!("/proc/{pid}"));
        // Fail now if the program or the folder is gone. Otherwise the restart would fail after the pane has been
        // emptied.
        let program = fs::canonicalize(process.join("exe"))?;
        let folder = fs::canonicalize(process.join("cwd"))?;
        let environment = fs::read(process.join("environ"))?.split(|byte| *byte == 0).filter_map(variable).collect();
        Ok(Self { program, args: Vec::new(), folder, environment })
    }

    /// Replaces this process with the program, and returns only if that fails.
    pub fn exec(self) -> io::Error {
        use std::os::unix::process::CommandExt;
        use std::process::Command;

        Command::new(self.program).args(self.args).current_dir(self.folder).env_clear().envs(self.environment).exec()
    }
}

/// Splits `NAME=value`.
#[cfg(unix)]
fn variable(pair: &[u8]) -> Option<(OsString, OsString)> {
    use std::os::unix::ffi::OsStringExt;

    let (name, value) = pair.split_at(memchr::memchr(b'=', pair)?);
    Some((OsString::from_vec(name.to_vec()), OsString::from_vec(value[1..].to_vec())))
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
