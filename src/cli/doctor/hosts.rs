//! Each host: its version, its switches, and the plugins that it has.

use std::path::Path;

use anyhow::Result;

use super::Finding;
use super::installation::{self, numbers};
use crate::cli::plugin::{self, Found, PLUGIN};
use crate::host::setup::{Need, Plugin, Switch, read_manifest};
use crate::rotation::Settings;
use crate::sys::child::shell_word;
use crate::sys::folders;

pub fn check(found: &[Found], project: &Path, settings: &Settings) -> Vec<Finding> {
    if found.is_empty() {
        return vec![Finding::fault("host", plugin::no_host_found(), "Install one, or add its folder to PATH")];
    }
    let listed: Vec<_> = found.iter().map(Found::plugins).collect();
    let is_used_anywhere = listed.iter().flatten().flatten().any(is_rotate);
    let of_host = |(found, plugins): (&Found, Result<Vec<Plugin>>)| {
        let mut findings = version(found);
        match plugins {
            Ok(plugins) if plugins.iter().any(is_rotate) => findings.extend(registered(found, &plugins, settings)),
            Ok(_) => findings.push(unregistered(found).only_a_note_if(is_used_anywhere)),
            Err(error) => findings.push(Finding::fault("registration", format!("{error:#}"), "Mend what it names")),
        }
        findings.extend(found.host.switches(project).into_iter().map(switch));
        findings.into_iter().map(|finding| finding.on(found.host)).collect::<Vec<_>>()
    };
    found.iter().zip(listed).flat_map(of_host).collect()
}

fn is_rotate(plugin: &Plugin) -> bool {
    plugin.name() == "rotate"
}

fn version(found: &Found) -> Vec<Finding> {
    let setup = found.host;
    let tested = setup.tested_version();
    let printed = match found.run(["--version"]) {
        Ok(printed) => printed,
        Err(error) => return vec![Finding::fault("host", format!("{error:#}"), "Install the host again")],
    };
    let mut words = printed.split_whitespace().map(|word| word.trim_end_matches('.'));
    let Some(version) = words.find(|word| numbers(word).len() >= 3) else {
        return vec![Finding::note("host", "it does not name its version", format!("rotate was tested with {tested}"))];
    };
    let lacks = |Need { since, part, cost, is_fault }: &Need| {
        let message = format!("version {version} is older than {since} and lacks {part}, so {cost}");
        Finding::fault("host", message, format!("Update the host; rotate was tested with {tested}"))
            .by_running(format!("{} update", found.host.name()))
            .only_a_note_if(!is_fault)
    };
    let missing: Vec<_> =
        setup.needs().iter().filter(|need| numbers(version) < numbers(need.since)).map(lacks).collect();
    if !missing.is_empty() {
        missing
    } else if version == tested {
        vec![Finding::ok("host", format!("version {version}"))]
    } else {
        vec![Finding::ok("host", format!("version {version}; rotate was tested with {tested}"))]
    }
}

fn unregistered(found: &Found) -> Finding {
    let finding = Finding::fault("registration", "the plugin is not installed", "Install it");
    match folders::marketplace().and_then(|folder| found.marketplace_is(&folder)) {
        Ok(Some(false)) => finding.by_running(plugin_command(found, "install", PLUGIN)),
        _ => finding.by_rotate("install"),
    }
}

fn registered(found: &Found, plugins: &[Plugin], settings: &Settings) -> Vec<Finding> {
    let mut copies: Vec<_> = plugins.iter().filter(|plugin| is_rotate(plugin)).collect();
    copies.sort_by_key(|copy| (!copy.enabled, copy.id != PLUGIN));
    let (ours, others) = (copies[0], copies[1..].iter().filter(|copy| copy.enabled));
    let mut findings = vec![match ours.enabled {
        true => Finding::ok("registration", format!("{} is installed and enabled", ours.id)),
        false => Finding::fault("registration", format!("{} is disabled", ours.id), "Enable it")
            .by_running(plugin_command(found, "enable", &ours.id)),
    }];
    findings.extend(others.map(|copy| {
        let message = format!("{} is a second copy of the plugin, beside {}", copy.id, ours.id);
        Finding::fault("second-copy", message, "Remove one").by_running(plugin_command(found, "uninstall", &copy.id))
    }));
    findings.extend(installation::check(found.host, ours, settings));

    let rivals = plugins.iter().filter(|plugin| plugin.enabled && !is_rotate(plugin) && rotates_too(found, plugin));
    findings.extend(rivals.map(|rival| {
        let message = format!("{} seems to hand sessions over too, and two would clear against each other", rival.id);
        Finding::fault("other-plugin", message, "Keep one of them")
            .by_running(plugin_command(found, "disable", &rival.id))
    }));
    findings
}

/// Goes by what a plugin says of itself. One without hooks acts only when asked, and is in nobody's way.
fn rotates_too(found: &Found, plugin: &Plugin) -> bool {
    let Some(folder) = &plugin.folder else { return false };
    let mut places = std::iter::once(found.host).chain(crate::host::with_setup()).map(|host| host.manifest());
    let manifest = places.find_map(|name| read_manifest(folder, name).ok()).unwrap_or_default();
    let about = format!("{} {}", plugin.name(), manifest["description"]).to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| about.contains(word));
    let has_hooks =
        !manifest["hooks"].is_null() || ["hooks", "hooks.json"].iter().any(|name| folder.join(name).exists());
    has_hooks && (says(&["handover", "handoff", "hand-off"]) || (says(&["context", "session"]) && says(&["rotat"])))
}

fn switch(Switch { check, is_fault, message, remedy, command }: Switch) -> Finding {
    Finding::fault(check, message, remedy).by_running(command).only_a_note_if(!is_fault)
}

fn plugin_command(found: &Found, verb: &str, id: &str) -> String {
    format!("{} plugin {verb} {}", found.host.name(), shell_word(id))
}
