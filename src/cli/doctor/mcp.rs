//! Checks the hosts' MCP entries. It starts no server and prints no value from an entry.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::Value;

use crate::cli::plugin::FoundHost;
use crate::handover::secrets;
use crate::host::setup::Finding;
use crate::sys::files;

const CHECK: &str = "mcp";

pub fn check(found: &[FoundHost], project: &Path) -> Vec<Finding> {
    let places: BTreeSet<_> = found.iter().flat_map(|found| found.host.mcp_files(project)).collect();
    let mut findings = Vec::new();
    let mut count = 0;
    let mut unreadable = BTreeSet::new();
    for (file, pointer) in &places {
        let config = files::read_json(file, 100_000_000).unwrap_or_else(|error| {
            let message = format!("cannot read {}: {error}", file.display());
            if unreadable.insert(file) {
                findings.push(Finding::fault(CHECK, message, "Fix the file"));
            }
            Value::Null
        });
        for (name, server) in config.pointer(pointer).and_then(Value::as_object).into_iter().flatten() {
            count += 1;
            let faults = [bad_name(name), bad_command(server, project), credential(server)];
            for (fault, remedy) in faults.into_iter().flatten() {
                let message = format!("the MCP server \"{name}\" in {} {fault}", file.display());
                findings.push(Finding::fault(CHECK, message, remedy));
            }
        }
    }
    if findings.is_empty() { vec![Finding::ok(CHECK, format!("MCP entries: {count}, none faulty"))] } else { findings }
}

fn bad_name(name: &str) -> Option<(String, &'static str)> {
    let is_plain = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    (!is_plain).then(|| ("has a name that may not load".into(), "Use only letters, digits, - and _ in it"))
}

fn bad_command(server: &Value, project: &Path) -> Option<(String, &'static str)> {
    // The hosts expand variables in a command, so a command that has one cannot be checked here.
    let command = server["command"].as_str().filter(|command| !command.contains("${"))?;
    let is_on_path = which::which_in(command, std::env::var_os("PATH"), project).is_ok();
    if is_on_path || which::which_in(command, server["env"]["PATH"].as_str(), project).is_ok() {
        return None;
    }
    let remedy = if command.contains([' ', '~', '$']) {
        "No shell runs it: give the program's full path as \"command\", and the rest as \"args\""
    } else {
        "Install the program, or give its full path as \"command\""
    };
    Some(("has a command that cannot be started".into(), remedy))
}

fn credential(server: &Value) -> Option<(String, &'static str)> {
    let (field, kind) = server.as_object()?.iter().find_map(|(field, value)| {
        let found = secrets::find(&spelled_out(field, value));
        Some((field, found.first()?.1))
    })?;
    let remedy = "Put it in an environment variable and write ${NAME} in its place; replace it if the file was shared";
    Some((format!("has a literal credential ({kind}) under \"{field}\""), remedy))
}

/// A JSON value as it would be written in an environment, a header or a command line. Those are the forms in which
/// secrets are recognised.
fn spelled_out(name: &str, value: &Value) -> String {
    match value {
        Value::String(text) => format!("{name}: {text}\n"),
        Value::Array(words) => words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" "),
        Value::Object(members) => members.iter().map(|(name, value)| spelled_out(name, value)).collect(),
        _ => String::new(),
    }
}
