//! Finds and repairs damage in Claude Code's sessions.

mod calls;
mod kinds;
mod parent_links;

use std::fs;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::{Claude, launch};
use crate::host::repair::{Inspector, Kind, Record, shared_kinds};
use crate::host::saved::{InUse, Repairer, Saved};
use crate::host::wire::parse_file;
use crate::sys::files;
use crate::sys::process::{Process, own_namespace};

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

impl Repairer for Claude {
    fn in_use(&self, saved: &Saved) -> Option<InUse> {
        let records = files::entries(&launch::config_folder()?.join("sessions"));
        let registrations = records.filter_map(|path| parse_file::<Registration>(&path, 1_000_000));
        let uses =
            registrations.filter(|found| found.session_id == saved.id.to_string()).filter_map(Registration::in_use);
        // Prefer a certain use to a possible one, because `--force` overrides only a possible one.
        uses.max_by_key(|found| matches!(found, InUse::Certainly { .. }))
    }

    fn companions(&self, saved: &Saved) -> Vec<PathBuf> {
        Some(saved.transcript.with_extension("")).into_iter().filter(|folder| folder.is_dir()).collect()
    }

    fn body_key(&self) -> &'static str {
        "message"
    }

    fn is_record(&self, record: &Record) -> bool {
        let has = |key: &&str| record.head.get(key).is_some();
        !record.kind().is_empty() && ["parentUuid", "sessionId", "messageId", "leafUuid"].iter().any(has)
    }

    fn identity<'a>(&self, record: &Record<'a>) -> Option<&'a str> {
        record.head.word("uuid")
    }

    fn kind_of(&self, flaw: &'static Kind) -> &'static Kind {
        match flaw {
            shared_kinds::BAD_UTF8 => &kinds::BAD_UTF8,
            shared_kinds::TORN_TAIL => &kinds::TORN_TAIL,
            other => other,
        }
    }

    fn inspector(&self, _: &Saved) -> Box<dyn Inspector> {
        Box::<parent_links::ParentLinks>::default()
    }
}
