//! How Claude Code stores its plugins, its MCP servers, and the settings that affect rotate.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::{Claude, launch};
use crate::host::setup::{
    Finding, Need, Plugin, Setup, SwapGap, Wiring, builds_in, is_rotates_folder, read_config, read_manifest,
};
use crate::paths;
use crate::sys::files;

const MODS_SINCE: &str = "2.1.287";

pub struct ClaudeSetup;

impl Setup for ClaudeSetup {
    fn host(&self) -> &'static dyn crate::host::Host {
        &Claude
    }

    fn tested_version(&self) -> &'static str {
        "2.1.358"
    }

    fn needs(&self) -> &'static [Need] {
        &[
            Need { since: "2.1.139", part: "arguments for hooks", cost: "rotate does nothing at all", is_fault: true },
            Need {
                since: "2.1.145",
                part: "a list of background work for hooks",
                cost: "rotate cannot wait for that work, or name it to the next session",
                is_fault: false,
            },
            Need {
                since: MODS_SINCE,
                part: "mods",
                cost: "rotate cannot rotate in place, clears only inside tmux, and is not told where the host compacts",
                is_fault: false,
            },
        ]
    }

    fn marketplace_folder_field(&self) -> &'static str {
        "path"
    }

    /// The host keeps each version that it has installed, for sessions that may still run it.
    fn leftovers(&self) -> Vec<PathBuf> {
        let Some(plugins) = launch::config_folder().map(|folder| folder.join("plugins")) else { return Vec::new() };
        let cached = files::entries(&plugins.join("cache")).map(|marketplace| marketplace.join("rotate"));
        let own = cached.filter(|plugin| files::entries(plugin).any(|version| is_rotates_folder(&version)));
        own.chain(builds_in(&plugins.join("data"))).collect()
    }

    fn plugin(&self, entry: &Value) -> Option<Plugin> {
        Some(Plugin {
            id: entry["id"].as_str().filter(|id| !id.ends_with("@builtin"))?.into(),
            enabled: entry["enabled"] != false,
            folder: entry["readFromFolder"].as_str().or(entry["installPath"].as_str()).map(PathBuf::from),
            copied_from: None,
            harm_of_route: None,
            errors: texts(&entry["errors"]).map(str::to_owned).collect(),
        })
    }

    fn manifest(&self) -> &'static str {
        ".claude-plugin/plugin.json"
    }

    fn wiring(&self, folder: &Path, _manifest: &Value) -> Result<Wiring> {
        let hooks = read_manifest(folder, "hooks/hooks.json")?;
        for module in texts(&hooks["modules"]) {
            ensure!(folder.join("hooks").join(module).is_file(), "hooks/hooks.json names {module}, which is not there");
        }
        let entry = &hooks["hooks"]["UserPromptSubmit"][0]["hooks"][0];
        let program = entry["command"].as_str().context("hooks/hooks.json has no entry for a prompt")?;
        let mut prompt_hook = Command::new(program.replace("${CLAUDE_PLUGIN_ROOT}", &folder.to_string_lossy()));
        prompt_hook.args(texts(&entry["args"])).env_remove("CLAUDE_PROJECT_DIR");
        Ok(Wiring { prompt_hook, clears_natively: texts(&hooks["modules"]).next().is_some() })
    }

    fn mods_since(&self) -> Option<&'static str> {
        Some(MODS_SINCE)
    }

    fn swap_gap(&self, wiring: &Wiring, project: &Path) -> Option<SwapGap> {
        if !wiring.clears_natively {
            let remedy = "To rotate in place, have mods allowed, and update the host";
            return Some(SwapGap { remedy, command: Some("claude update".into()) });
        }
        let remedy =
            "To rotate in place, turn auto-compact on in /config, and unset DISABLE_AUTO_COMPACT and DISABLE_COMPACT";
        (!compacts_by_itself(project)).then_some(SwapGap { remedy, command: None })
    }

    fn prompt_payload(&self, prompt: &str, folder: &Path) -> Value {
        json!({ "session_id": "probe", "cwd": folder, "transcript_path": folder.join("probe.jsonl"), "prompt": prompt })
    }

    fn mcp_files(&self, project: &Path) -> Vec<(PathBuf, String)> {
        let key = paths::with_slashes(&project.to_string_lossy()).replace('~', "~0").replace('/', "~1");
        let own = ["/mcpServers".into(), format!("/projects/{key}/mcpServers")];
        let users = own.into_iter().filter_map(|pointer| Some((launch::users_file()?, pointer)));
        users.chain([(project.join(".mcp.json"), "/mcpServers".into())]).collect()
    }

    fn check_settings(&self, project: &Path) -> Vec<Finding> {
        let setting = launch::settings_files(project)
            .find_map(|file| Some((read_config(&file)["disableAllHooks"].as_bool()?, file)));
        let Some((true, file)) = setting else { return Vec::new() };
        let remedy = format!("Remove it from {}", file.display());
        vec![Finding::fault("hooks", "disableAllHooks is set, so rotate never runs", remedy)]
    }
}

fn compacts_by_itself(project: &Path) -> bool {
    let configs: Vec<_> =
        launch::settings_files(project).chain(launch::users_file()).map(|file| read_config(&file)).collect();
    let is_enabled = configs.iter().find_map(|config| config["autoCompactEnabled"].as_bool());
    is_enabled != Some(false)
        && !is_variable_set(&configs, "DISABLE_AUTO_COMPACT")
        && !is_variable_set(&configs, "DISABLE_COMPACT")
}

/// The host's settings can set a variable too, and then win over the environment.
fn is_variable_set(configs: &[Value], name: &str) -> bool {
    let in_settings = configs.iter().find_map(|config| config["env"][name].as_str()).map(str::to_owned);
    let value = in_settings.or_else(|| std::env::var(name).ok()).unwrap_or_default();
    matches!(value.to_lowercase().as_str(), "1" | "true" | "yes" | "on")
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
