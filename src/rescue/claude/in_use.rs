//! Whether a Claude Code process has a session open.

use std::fs;

use serde::Deserialize;
use serde_json::Value;

use crate::host::claude::launch;
use crate::host::wire::parse_file;
use crate::rescue::archive::{InUse, Saved};
use crate::sys::files;
use crate::sys::process::{Process, own_namespace};

pub fn in_use(saved: &Saved) -> Option<InUse> {
    let paths = files::entries(&launch::config_folder()?.join("sessions"));
    let registrations = paths.filter_map(|path| parse_file::<Registration>(&path, 1_000_000));
    let uses = registrations.filter(|found| found.session_id == saved.id.to_string()).filter_map(Registration::in_use);
    // Prefer a certain use to a possible one, because `--force` overrides only a possible one.
    uses.max_by_key(|found| matches!(found, InUse::Certainly { .. }))
}

/// The file in which a Claude Code process names its session. A killed process leaves the file behind.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Registration {
    pid: u32,
    session_id: String,
    proc_start: Option<Value>,
    /// The machine and the pid namespace that `pid` belongs to.
    pid_domain: Option<String>,
}

impl Registration {
    fn in_use(self) -> Option<InUse> {
        if self.pid_domain.as_deref().is_some_and(is_another_domain) {
            return Some(InUse::OutOfSight);
        }
        let process = Process::find(self.pid)?;
        match self.proc_start.map(|start| start.as_str().map_or_else(|| start.to_string(), str::to_owned)) {
            Some(start) => process.has_start(&start).then_some(InUse::Certainly { pid: self.pid }),
            None => Some(InUse::Possibly { pid: self.pid }),
        }
    }
}

/// On Linux a domain reads `linux:MACHINE-ID:pid:[NAMESPACE]`.
fn is_another_domain(domain: &str) -> bool {
    let Some(namespace) = own_namespace() else { return domain.starts_with("linux:") };
    let machine = fs::read_to_string("/etc/machine-id").unwrap_or_default();
    domain != format!("linux:{}:pid:[{namespace}]", machine.trim())
}
