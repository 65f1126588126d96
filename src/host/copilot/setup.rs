//! How Copilot holds plugins, MCP servers and its own switches.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::{Copilot, paths};
use crate::host::setup::{Need, Plugin, Setup, Switch, Wiring, read_config, read_manifest};

const NO_NOTIFICATIONS: &str = "COPILOT_DISABLE_DESKTOP_NOTIFICATIONS";

impl Setup for Copilot {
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
            // 1.0.92 has none and 1.0.102 has them. The changelog does not say which version between them was the first.
            Need {
                since: "1.0.93",
                part: "usage records in its log",
                cost: "rotate cannot measure the context, and never warns",
                is_fault: true,
            },
        ]
    }

    fn marketplace_folder_field(&self) -> &'static str {
        "source"
    }

    fn tidy_up_args(&self, plugin: &str) -> Option<Vec<String>> {
        Some(vec!["config".into(), "--rm".into(), format!("enabledPlugins.{plugin}")])
    }

    fn plugin(&self, entry: &Value) -> Option<Plugin> {
        let name = entry["name"].as_str().filter(|_| entry["source"] != "builtin")?;
        let marketplace = entry["marketplace"].as_str().filter(|marketplace| !marketplace.is_empty());
        let config = own_file("config.json");
        let is_it = |copy: &&Value| copy["name"] == name && copy["marketplace"] == entry["marketplace"];
        let copy = config["installedPlugins"].as_array().and_then(|copies| copies.iter().find(is_it));
        let copied_to = copy.filter(|_| entry["source"] != "live").and_then(|copy| copy["cache_path"].as_str());
        Some(Plugin {
            id: marketplace.map_or(name.into(), |marketplace| format!("{name}@{marketplace}")),
            enabled: entry["enabled"] != false,
            folder: copied_to.or(entry["installedFrom"].as_str()).map(PathBuf::from),
            errors: Vec::new(),
        })
    }

    fn manifest(&self) -> &'static str {
        "plugin.json"
    }

    fn wiring(&self, folder: &Path, manifest: &Value) -> Result<Wiring> {
        let name = manifest["hooks"].as_str().context("plugin.json names no hooks file")?;
        let hooks = read_manifest(folder, name)?;
        let line = hooks["hooks"]["userPromptSubmitted"][0]["bash"].as_str();
        let mut prompt_hook = Command::new("bash");
        prompt_hook.args(["-c", line.with_context(|| format!("{name} has no entry for a prompt"))?]);
        prompt_hook.env("PLUGIN_ROOT", folder);
        Ok(Wiring { prompt_hook, clears_natively: false })
    }

    fn prompt_payload(&self, prompt: &str, folder: &Path) -> Value {
        json!({ "sessionId": "probe", "cwd": folder, "prompt": prompt })
    }

    fn mcp_files(&self, project: &Path) -> Vec<(PathBuf, String)> {
        let users = paths::root().map(|root| root.join("mcp-config.json"));
        let files = users.into_iter().chain([".mcp.json", ".github/mcp.json"].map(|name| project.join(name)));
        files.map(|file| (file, "/mcpServers".into())).collect()
    }

    fn switches(&self, _project: &Path) -> Vec<Switch> {
        let settings = own_file("settings.json");
        let hooks_off = (settings["disableAllHooks"] == true).then(|| Switch {
            check: "hooks",
            is_fault: true,
            message: "disableAllHooks is set, so rotate never runs".into(),
            remedy: "Remove that setting".into(),
            command: Some("copilot config --rm disableAllHooks".into()),
        });
        let silenced = std::env::var(NO_NOTIFICATIONS).is_ok_and(|value| value == "1").then(|| Switch {
            check: "notifications",
            is_fault: true,
            message: format!("{NO_NOTIFICATIONS} is 1, so no desktop notification tells you that a session waits"),
            remedy: "Unset it where your shell sets it, and start Copilot again".into(),
            command: None,
        });
        let never_on = (settings["notifications"] != true).then(|| Switch {
            check: "notifications",
            is_fault: false,
            message: "desktop notifications are off".into(),
            remedy: "To hear when a session waits for you, turn them on".into(),
            command: Some("copilot config notifications true".into()),
        });
        hooks_off.into_iter().chain(silenced.or(never_on)).collect()
    }
}

fn own_file(name: &str) -> Value {
    paths::root().map(|root| read_config(&root.join(name))).unwrap_or_default()
}
