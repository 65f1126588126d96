//! How Copilot stores its plugins, its MCP servers, and the settings that affect rotate.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::switch::{self, Extensions, own_file};
use super::{Copilot, hooks, paths};
use crate::host::setup::{
    Finding, Need, Plugin, Setup, SwapGap, Switch, SwitchState, Wiring, builds_in, read_manifest,
};
use crate::sys::files;

const NO_NOTIFICATIONS: &str = "COPILOT_DISABLE_DESKTOP_NOTIFICATIONS";

pub struct CopilotSetup;

impl Setup for CopilotSetup {
    fn host(&self) -> &'static dyn crate::host::Host {
        &Copilot
    }

    fn tested_version(&self) -> &'static str {
        "1.0.102"
    }

    fn needs(&self) -> &'static [Need] {
        &[
            Need {
                since: "1.0.44",
                part: "hooks that answer a prompt",
                cost: "/rotate commands go to the model",
                is_fault: true,
            },
            Need {
                since: "1.0.65",
                part: "hooks that add text to a prompt",
                cost: "no handover reaches the next session",
                is_fault: true,
            },
            // Version 1.0.92 writes no usage records and 1.0.102 does. The changelog does not say which one started it.
            Need {
                since: "1.0.93",
                part: "usage records in its log",
                cost: "rotate cannot measure the context, and never warns",
                is_fault: true,
            },
        ]
    }

    /// See [`switch::LOCAL_MARKETPLACE_HARM`].
    fn installs_directly(&self) -> bool {
        true
    }

    fn marketplace_folder_field(&self) -> &'static str {
        "source"
    }

    fn tidy_up_args(&self, plugin: &str) -> Option<Vec<String>> {
        Some(vec!["config".into(), "--rm".into(), format!("enabledPlugins.{plugin}")])
    }

    fn leftovers(&self) -> Vec<PathBuf> {
        let Ok(root) = paths::root() else { return Vec::new() };
        files::entries(&root.join("plugin-data")).flat_map(|marketplace| builds_in(&marketplace)).collect()
    }

    fn plugin(&self, entry: &Value) -> Option<Plugin> {
        if entry["source"] == "builtin" {
            return None;
        }
        let name = entry["name"].as_str()?;
        let marketplace = entry["marketplace"].as_str().unwrap_or_default();
        let config = own_file("config.json");
        let mut copies = config["installedPlugins"].as_array().into_iter().flatten();
        let copy = copies.find(|copy| copy["name"] == name && copy["marketplace"] == entry["marketplace"]);
        let copied_to =
            if entry["source"] == "live" { None } else { copy.and_then(|copy| copy["cache_path"].as_str()) };
        let copied_from = copy.and_then(|copy| copy["source"]["path"].as_str()).filter(|_| marketplace.is_empty());
        let is_local =
            entry["source"] == "live" || hooks::local_marketplace(&own_file("settings.json"), marketplace).is_some();
        let does_harm = is_local && Extensions::now() != Extensions::Disabled;
        Some(Plugin {
            // Given a bare name, Copilot may pick a marketplace's plugin of that name.
            id: format!("{name}@{marketplace}"),
            enabled: entry["enabled"] != false,
            folder: copied_to.or(entry["installedFrom"].as_str()).map(PathBuf::from),
            copied_from: copied_from.map(PathBuf::from),
            harm_of_route: does_harm.then_some(switch::LOCAL_MARKETPLACE_HARM),
            errors: Vec::new(),
        })
    }

    fn manifest(&self) -> &'static str {
        "plugin.json"
    }

    fn wiring(&self, folder: &Path, manifest: &Value) -> Result<Wiring> {
        let name = manifest["hooks"].as_str().context("plugin.json names no hooks file")?;
        let hooks = read_manifest(folder, name)?;
        let (key, mut prompt_hook) = hook_shell();
        let line = hooks["hooks"]["userPromptSubmitted"][0][key].as_str();
        prompt_hook.args(["-c", line.with_context(|| format!("{name} has no entry for a prompt"))?]);
        prompt_hook.env("PLUGIN_ROOT", folder);
        Ok(Wiring { prompt_hook, clears_natively: false })
    }

    fn extension_switch(&self) -> Option<Switch> {
        Some(Switch {
            key: switch::FLAG,
            state: match Extensions::now() {
                Extensions::On => SwitchState::On,
                Extensions::Unset => SwitchState::Unset,
                Extensions::FlagOff | Extensions::Disabled => SwitchState::TurnedOff,
            },
            offer: switch::OFFER,
        })
    }

    fn swap_gap(&self, _wiring: &Wiring, _project: &Path) -> Option<SwapGap> {
        let command = match Extensions::now() {
            Extensions::On => return None,
            Extensions::Disabled => "copilot config --rm extensions.mode".into(),
            Extensions::Unset | Extensions::FlagOff => format!("copilot config {} true", switch::FLAG),
        };
        let remedy = "To rotate in place, turn extensions on. That also lets a trusted repository's own \
                      .github/extensions run unasked";
        Some(SwapGap { remedy, command: Some(command) })
    }

    fn prompt_payload(&self, prompt: &str, folder: &Path) -> Value {
        json!({ "sessionId": "probe", "cwd": folder, "prompt": prompt })
    }

    fn mcp_files(&self, project: &Path) -> Vec<(PathBuf, String)> {
        let users = paths::root().map(|root| root.join("mcp-config.json"));
        let files = users.into_iter().chain([".mcp.json", ".github/mcp.json"].map(|name| project.join(name)));
        files.map(|file| (file, "/mcpServers".into())).collect()
    }

    fn check_settings(&self, project: &Path) -> Vec<Finding> {
        let settings = own_file("settings.json");
        let mut findings = Vec::new();
        if settings["disableAllHooks"] == true {
            let fault = Finding::fault("hooks", "disableAllHooks is set, so rotate never runs", "Remove that setting");
            findings.push(fault.with_command("copilot config --rm disableAllHooks"));
        }
        if std::env::var(NO_NOTIFICATIONS).is_ok_and(|value| value == "1") {
            let message = format!("{NO_NOTIFICATIONS} is 1, so no desktop notification tells you that a session waits");
            let remedy = "Unset it where your shell sets it, and start Copilot again";
            findings.push(Finding::fault("notifications", message, remedy));
        } else if settings["notifications"] != true {
            let remedy = "To hear when a session waits for you, turn them on";
            let note = Finding::note("notifications", "desktop notifications are off", remedy);
            findings.push(note.with_command("copilot config notifications true"));
        }
        for file in hooks::files_with(hooks::PRE_COMPACT, project) {
            let message =
                format!("the preCompact hook in {} does not run when rotate replaces the context", file.display());
            let remedy = "Copilot runs it only at its own compaction. If you need it at each rotation, add it as an \
                          agentStop hook too; that also runs at the end of every turn";
            findings.push(Finding::note("pre-compact", message, remedy));
        }
        findings
    }
}

/// The key of the line that Copilot takes from a hook's entry on this system, and the shell that it gives it to.
fn hook_shell() -> (&'static str, Command) {
    if !cfg!(windows) {
        return ("bash", Command::new("bash"));
    }
    let mut shell = Command::new(which::which("pwsh").unwrap_or("powershell".into()));
    shell.args(["-NoProfile", "-NoLogo"]);
    ("powershell", shell)
}
