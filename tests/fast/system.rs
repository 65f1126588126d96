//! What the tests have to do differently on each system.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::sandbox::{Sandbox, write};

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

/// The branch that rotate finds in a sandbox. Wine has no git, so there it finds none.
pub fn branch() -> Option<&'static str> {
    (cfg!(unix) || Command::new("git").arg("--version").output().is_ok()).then_some("main")
}

/// Puts a program of this name in a folder: the first script on Unix, and the second as a `.cmd` file on Windows.
pub fn put_script(folder: &Path, name: &str, [sh, cmd]: [&str; 2]) -> PathBuf {
    if cfg!(windows) {
        // As npm installs a program.
        write(&folder.join(name), "#!/bin/sh\n");
        let path = folder.join(format!("{name}.cmd"));
        write(&path, format!("@echo off\n{cmd}\n").replace('\n', "\r\n"));
        return path;
    }
    // Another process writes it, or a child that this one forks meanwhile would keep it open for writing.
    let put = r#"mkdir -p "${1%/*}" && printf '#!/bin/sh\n%s\n' "$2" >"$1" && chmod +x "$1""#;
    let path = folder.join(name);
    assert!(Command::new("/bin/sh").args(["-c", put, "sh"]).arg(&path).arg(sh).status().unwrap().success());
    path
}

/// Takes from a command root's right to write everywhere, so that a read-only folder is read-only for it.
pub fn bound_by_permissions(command: Command) -> Command {
    #[cfg(target_os = "linux")]
    if rustix::process::geteuid().is_root() {
        return crate::sandbox::wrapped(&command, &["/usr/bin/setpriv", "--bounding-set=-dac_override"]);
    }
    command
}

/// Runs a command that rotate has printed, in the shell that it is meant for.
pub fn run_in_shell(sandbox: &Sandbox, line: &str) {
    let output = shell(&sandbox.home).args(["-c", line]).current_dir(&sandbox.project).output().unwrap();
    assert!(output.status.success(), "{line}: {output:?}");
}

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::PermissionsExt;
    pub use std::os::unix::fs::symlink;

    use super::{Command, Path};

    pub fn shell(home: &Path) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.env_clear().env("HOME", home);
        shell
    }

    pub fn is_private(path: &Path) -> bool {
        path.metadata().unwrap().permissions().mode() & 0o077 == 0
    }
}

#[cfg(windows)]
mod windows {
    pub use std::os::windows::fs::symlink_file as symlink;
    use std::os::windows::process::CommandExt;

    use windows_permissions::constants::{SeObjectType, SecurityInformation};

    use super::{Command, Path};

    pub fn shell(home: &Path) -> Command {
        // PowerShell does nothing without a console, and this gives it one.
        const CREATE_NO_WINDOW: u32 = 0x0800_0000;
        let mut shell = Command::new("pwsh");
        shell.arg("-NoProfile").env("USERPROFILE", home).creation_flags(CREATE_NO_WINDOW);
        shell
    }

    /// Whether only this user, the system and the administrators are admitted.
    pub fn is_private(path: &Path) -> bool {
        let kind = SeObjectType::SE_FILE_OBJECT;
        let found = windows_permissions::wrappers::GetNamedSecurityInfo(path, kind, SecurityInformation::Dacl).unwrap();
        let rules = found.dacl().unwrap();
        let user = windows_permissions::utilities::current_process_sid().unwrap();
        let mut admitted = (0..rules.len()).map(|index| rules.get_ace(index).unwrap().sid().unwrap().to_string());
        admitted.all(|sid| [&user.to_string(), "S-1-5-18", "S-1-5-32-544"].contains(&&*sid))
    }
}
