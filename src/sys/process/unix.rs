//! What Linux and macOS do alike.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

/// Whether some process has this pid, even one whose details the system hides from us.
pub fn pid_is_taken(pid: u32) -> bool {
    let pid = pid.try_into().ok().and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Leaves the caller's session, so that this process survives when the terminal closes.
pub fn detach() {
    let _ = rustix::process::setsid();
}

pub fn device(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|metadata| metadata.rdev())
}
