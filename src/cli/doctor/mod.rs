//! `rotate doctor`: runs every check, and changes nothing.

mod hosts;
mod installation;
mod mcp;
mod own_files;
mod sessions;

use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::json;

use super::{Finish, Format, current_project, current_settings, plugin};
use crate::host::setup::{Finding, Severity};
use crate::live_facts::LiveFacts;
use crate::rotation::commands::status::Overview;
use crate::rotation::{Liveness, Settings};
use crate::store::Store;
use crate::terminal::Pane;

/// A host gives a hook 10 s. After that it would send the command to the model.
const PATIENCE_IN_HOST: Duration = Duration::from_secs(7);

type Check = fn() -> Result<Vec<Finding>>;

/// Each has the name by which the user is told that it took too long.
const CHECKS: [(&str, Check); 3] =
    [("the hosts", check_hosts), ("rotate's own files", check_own_files), ("the saved sessions", check_sessions)];

pub fn run(format: Format) -> Result<Finish> {
    let findings = examine(None)?;
    let is_healthy = count_faults(&findings) == 0;
    format.print(&json!({ "healthy": is_healthy, "findings": findings }), || text(&findings))?;
    Ok(Finish::success_if(is_healthy))
}

/// The answer to `/rotate doctor`.
pub fn answer() -> Result<String> {
    Ok(text(&examine(Some(Instant::now() + PATIENCE_IN_HOST))?))
}

/// The checks run side by side, so that a slow one costs only its own findings.
fn examine(deadline: Option<Instant>) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (name, result) in CHECKS.map(|(name, check)| (name, start(check))) {
        let patience = deadline.map_or(Duration::MAX, |deadline| deadline.saturating_duration_since(Instant::now()));
        match result.recv_timeout(patience) {
            Ok(found) => findings.extend(found?),
            Err(_) => {
                let message = format!("the check of {name} did not end in time, so a fault there is not listed");
                findings.push(Finding::note("time", message, "Run it in a shell").with_rotate_command("doctor"));
            }
        }
    }
    Ok(findings)
}

fn start(check: Check) -> Receiver<Result<Vec<Finding>>> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || drop(sender.send(check())));
    receiver
}

fn check_hosts() -> Result<Vec<Finding>> {
    let project = current_project()?;
    let found = plugin::hosts_on_path();
    let mut findings = hosts::check(&found, &project, &current_settings()?);
    if !Pane::IS_SUPPORTED {
        let message = "Windows has no tmux, so rotate never types /clear or restarts a host here";
        let remedy = "Rotating in place needs neither; otherwise type /clear when asked";
        findings.push(Finding::note("tmux", message, remedy));
    }
    findings.extend(mcp::check(&found, &project));
    Ok(findings)
}

fn check_own_files() -> Result<Vec<Finding>> {
    let store = Store::open()?;
    let mut findings = own_files::check(&current_settings()?, &store);
    findings.extend(problems_in_live_sessions(&store));
    Ok(findings)
}

fn check_sessions() -> Result<Vec<Finding>> {
    Ok(sessions::check(&Store::open()?))
}

fn count_faults(findings: &[Finding]) -> usize {
    findings.iter().filter(|finding| finding.severity == Severity::Fault).count()
}

fn text(findings: &[Finding]) -> String {
    let verdict = match count_faults(findings) {
        0 => "No fault found.".into(),
        1 => "1 fault found.".into(),
        many => format!("{many} faults found."),
    };
    format!("{}\n\n{verdict}", findings.iter().map(Finding::text).collect::<Vec<_>>().join("\n"))
}

fn problems_in_live_sessions(store: &Store) -> Vec<Finding> {
    let live = LiveFacts::new(store, None);
    let mut findings = Vec::new();
    let defaults = Settings::default();
    let facts = live.facts(&defaults);
    let records = store.session_ids().filter_map(|id| store.record(&id).ok()?);
    for record in records.filter(|record| facts.liveness_of(record.session()) == Liveness::Running) {
        for problem in Overview::of(&record, facts).problems {
            let message = format!("in session {}, rotate {problem}", record.session().id.short());
            findings.push(Finding::fault("meter", message, "Remove that cause, or look for a newer rotate"));
        }
    }
    findings
}
