//! `rotate doctor`: runs every check, and changes nothing.

mod hosts;
mod installation;
mod mcp;
mod own_files;
mod sessions;

use anyhow::Result;
use serde_json::json;

use super::{Finish, Format, current_project, plugin};
use crate::host::setup::{Finding, Severity};
use crate::live_facts::LiveFacts;
use crate::rotation::commands::status::Overview;
use crate::rotation::{Liveness, Settings};
use crate::settings;
use crate::store::Store;
use crate::terminal::Pane;

pub fn run(format: Format) -> Result<Finish> {
    let project = current_project()?;
    let store = Store::open()?;
    let found = plugin::hosts_on_path();
    let settings = settings::load(&std::env::current_dir()?);
    let mut findings = hosts::check(&found, &project, &settings);
    if !Pane::IS_SUPPORTED {
        let message = "Windows has no tmux, so rotate never types /clear or restarts a host here";
        let remedy = "Rotating in place needs neither; otherwise type /clear when asked";
        findings.push(Finding::note("tmux", message, remedy));
    }
    findings.extend(mcp::check(&found, &project));
    findings.extend(own_files::check(&settings, &store));
    findings.extend(problems_in_live_sessions(&store));
    findings.extend(sessions::check(&store));

    let faults = findings.iter().filter(|finding| finding.severity == Severity::Fault).count();
    format.print(&json!({ "healthy": faults == 0, "findings": findings }), || {
        let verdict = match faults {
            0 => "No fault found.".into(),
            1 => "1 fault found.".into(),
            many => format!("{many} faults found."),
        };
        format!("{}\n\n{verdict}", findings.iter().map(Finding::text).collect::<Vec<_>>().join("\n"))
    })?;
    Ok(if faults == 0 { Finish::Success } else { Finish::Finding })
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
