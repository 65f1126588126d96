//! Checks each host: its version, its settings and its plugins.

use std::path::Path;

use anyhow::Result;

use super::installation::{self, Surroundings, numbers};
use crate::cli::plugin::{self, FoundHost, PLUGIN};
use crate::host::setup::{Finding, Need, Plugin, read_manifest};
use crate::rotation::Settings;
use crate::sys::{folders, shell};

pub fn check(found: &[FoundHost], project: &Path, settings: &Settings) -> Vec<Finding> {
    if found.is_empty() {
        return vec![Finding::fault("host", plugin::no_host_found(), "Install one, or add its folder to PATH")];
    }
    let listed: Vec<_> = found.iter().map(FoundHost::plugins).collect();
    let is_used_anywhere = listed.iter().flatten().flatten().any(is_rotate);
    let mut all = Vec::new();
    for (found, plugins) in found.iter().zip(listed) {
        let printed = found.run(["--version"]);
        let around = Surroundings { host_version: printed.as_deref().ok().and_then(version_in), project, settings };
        let mut findings = version(found, &printed);
        match plugins {
            Ok(plugins) if plugins.iter().any(is_rotate) => findings.extend(registered(found, &plugins, &around)),
            Ok(_) => findings.push(unregistered(found).only_a_note_if(is_used_anywhere)),
            Err(error) => {
                findings.push(Finding::fault("registration", format!("{error:#}"), "Fix the cause of that error"))
            }
        }
        findings.extend(found.host.check_settings(project));
        all.extend(findings.into_iter().map(|finding| finding.on(found.host.host())));
    }
    all
}

fn is_rotate(plugin: &Plugin) -> bool {
    plugin.name() == "rotate"
}

fn version_in(printed: &str) -> Option<&str> {
    printed.split_whitespace().map(|word| word.trim_end_matches('.')).find(|word| numbers(word).len() >= 3)
}

fn version(found: &FoundHost, printed: &Result<String>) -> Vec<Finding> {
    let tested = found.host.tested_version();
    let printed = match printed {
        Ok(printed) => printed,
        Err(error) => return vec![Finding::fault("host", format!("{error:#}"), "Install the host again")],
    };
    let Some(version) = version_in(printed) else {
        let remedy = format!("rotate was tested with {tested}");
        return vec![Finding::note("host", "it does not print its version", remedy)];
    };
    let mut findings = Vec::new();
    for Need { since, part, cost, is_fault } in found.host.needs() {
        if numbers(version) < numbers(since) {
            let message = format!("version {version} is older than {since} and lacks {part}, so {cost}");
            let fault = Finding::fault("host", message, format!("Update the host; rotate was tested with {tested}"));
            findings.push(fault.with_command(format!("{} update", found.host.name())).only_a_note_if(!is_fault));
        }
    }
    if !findings.is_empty() {
        findings
    } else if version == tested {
        vec![Finding::ok("host", format!("version {version}"))]
    } else {
        vec![Finding::ok("host", format!("version {version}; rotate was tested with {tested}"))]
    }
}

fn unregistered(found: &FoundHost) -> Finding {
    let finding = Finding::fault("registration", "the plugin is not installed", "Install it");
    match folders::marketplace().and_then(|folder| found.marketplace_is(&folder)) {
        Ok(Some(false)) => finding.with_command(plugin_command(found, "install", PLUGIN)),
        _ => finding.with_rotate_command("install"),
    }
}

fn registered(found: &FoundHost, plugins: &[Plugin], around: &Surroundings) -> Vec<Finding> {
    let mut copies: Vec<_> = plugins.iter().filter(|plugin| is_rotate(plugin)).collect();
    // The best copy counts as the installed one, and any other as a second copy.
    copies.sort_by_key(|copy| (!copy.enabled, copy.harm_of_route.is_some(), !plugin::is_own(copy), copy.id != PLUGIN));
    let ours = copies[0];
    let label = ours.label();
    let mut findings = Vec::new();
    if ours.enabled {
        findings.push(Finding::ok("registration", format!("{label} is installed and enabled")));
    } else {
        let fault = Finding::fault("registration", format!("{label} is disabled"), "Enable it");
        findings.push(fault.with_command(plugin_command(found, "enable", label)));
    }
    for copy in copies[1..].iter().filter(|copy| copy.enabled) {
        let message = format!("{} is a second copy of the plugin, beside {label}", copy.label());
        let fault = Finding::fault("second-copy", message, "Remove one");
        findings.push(fault.with_command(plugin_command(found, "uninstall", &copy.id)));
    }
    findings.extend(harmful_route(found, ours));
    findings.extend(installation::check(found.host, ours, around));

    let rivals = plugins.iter().filter(|plugin| plugin.enabled && !is_rotate(plugin) && rotates_too(found, plugin));
    for rival in rivals.map(Plugin::label) {
        let message = format!("{rival} seems to hand sessions over too, and the two would get in each other's way");
        let fault = Finding::fault("other-plugin", message, "Keep one of them");
        findings.push(fault.with_command(plugin_command(found, "disable", rival)));
    }
    findings
}

fn harmful_route(found: &FoundHost, plugin: &Plugin) -> Option<Finding> {
    let harm = plugin.harm_of_route.filter(|_| plugin.enabled)?;
    let remedy = "Install it without a marketplace, and restart the host";
    let fault = Finding::fault("route", format!("{} {harm}", plugin.label()), remedy);
    Some(match &plugin.folder {
        _ if plugin::is_own(plugin) => fault.with_rotate_command("install"),
        Some(folder) => {
            let install = plugin_command(found, "install", &folder.to_string_lossy());
            fault.with_command(format!("{install}; {}", plugin_command(found, "uninstall", &plugin.id)))
        }
        None => fault,
    })
}

/// Guesses from a plugin's name and description whether it also rotates sessions. A plugin without hooks acts only when
/// asked, so it cannot get in rotate's way.
fn rotates_too(found: &FoundHost, plugin: &Plugin) -> bool {
    let Some(folder) = &plugin.folder else { return false };
    let mut places = std::iter::once(found.host).chain(crate::host::with_setup()).map(|host| host.manifest());
    let manifest = places.find_map(|name| read_manifest(folder, name).ok()).unwrap_or_default();
    let about = format!("{} {}", plugin.name(), manifest["description"]).to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| about.contains(word));
    let has_hooks =
        !manifest["hooks"].is_null() || ["hooks", "hooks.json"].iter().any(|name| folder.join(name).exists());
    has_hooks && (says(&["handover", "handoff", "hand-off"]) || (says(&["context", "session"]) && says(&["rotat"])))
}

fn plugin_command(found: &FoundHost, verb: &str, id: &str) -> String {
    format!("{} plugin {verb} {}", found.host.name(), shell::word(id))
}
