//! The plugin's files, the hosts on PATH, and their own `plugin` commands.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result};
use serde::Serialize;
use serde_json::Value;

use crate::host;
use crate::host::setup::{Plugin, Setup};
use crate::paths::comparable;
use crate::sys::{child, files, folders};

pub const MARKETPLACE: &str = "rotate";
pub const PLUGIN: &str = "rotate@rotate";

macro_rules! embedded {
    ($($path:literal),*) => { &[$(($path, include_str!(concat!("../../", $path)))),*] };
}

/// The path and content of every file of the plugin, except the binary.
pub const FILES: &[(&str, &str)] = embedded![
    "plugin.json",
    ".claude-plugin/plugin.json",
    ".claude-plugin/marketplace.json",
    "commands/rotate-doctor.md",
    "commands/rotate-recover.md",
    "extensions/rotate/extension.mjs",
    "hooks/hooks.json",
    "hooks/copilot.json",
    "hooks/register.js",
    "skills/context-health/SKILL.md",
    "skills/rotate/SKILL.md",
    "skills/session-repair/SKILL.md",
    "skills/session-repair/references/mcp.md",
    "skills/session-repair/references/plugin-install.md",
    "skills/session-repair/references/resume.md",
    "skills/session-repair/references/windows-notifications.md"
];
pub const PROGRAM: &str = if cfg!(windows) { r"bin\rotate.exe" } else { "bin/rotate" };

/// The plugin's folder for a host that installs it directly. Copilot names its copy after this folder, and overwrites
/// another plugin's copy of the same name, so the marketplace's own folder will not do.
pub fn direct_folder(marketplace: &Path) -> PathBuf {
    marketplace.with_file_name("rotate-plugin")
}

/// Whether `rotate install` has put this plugin there.
pub fn is_own(plugin: &Plugin) -> bool {
    let Ok(marketplace) = folders::marketplace() else { return false };
    match (&plugin.copied_from, &plugin.folder) {
        (Some(source), _) => files::resolve(source) == files::resolve(&direct_folder(&marketplace)),
        (None, Some(folder)) => files::resolve(folder) == files::resolve(&marketplace),
        (None, None) => false,
    }
}

/// A host whose program is on PATH.
pub struct FoundHost {
    pub host: &'static dyn Setup,
    program: PathBuf,
}

/// The result of installing or uninstalling in one host.
#[derive(Serialize)]
pub struct HostReport {
    pub host: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    pub result: &'static str,
    pub error: Option<String>,
}

impl HostReport {
    pub fn line(&self) -> String {
        let error = self.error.as_ref().map_or_else(String::new, |error| format!(": {error}"));
        format!("{}: {}{error}", self.title, self.result)
    }
}

pub fn hosts_on_path() -> Vec<FoundHost> {
    host::with_setup().filter_map(|host| Some(FoundHost { host, program: which::which(host.name()).ok()? })).collect()
}

pub fn no_host_found() -> String {
    let wanted: Vec<_> = host::with_setup().map(|host| format!("`{}` ({})", host.name(), host.title())).collect();
    format!("No host found: neither {} is on PATH.", wanted.join(" nor "))
}

impl FoundHost {
    pub fn run<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Result<String> {
        child::output(Command::new(&self.program).args(args), Duration::from_secs(120))
    }

    /// Whether the marketplace called `rotate` is `folder`; `None` if the host has none of that name.
    pub fn marketplace_is(&self, folder: &Path) -> Result<Option<bool>> {
        let listed = self.listed(&["plugin", "marketplace", "list", "--json"])?;
        let Some(entry) = listed.iter().find(|entry| entry["name"] == MARKETPLACE) else { return Ok(None) };
        let source = entry[self.host.marketplace_folder_field()].as_str().unwrap_or_default();
        Ok(Some(comparable(source).ends_with(&*comparable(&folder.to_string_lossy()))))
    }

    /// Removes the marketplace called `rotate`, and its plugin.
    pub fn remove_marketplace(&self) -> Result<()> {
        if self.plugins()?.iter().any(|plugin| plugin.id == PLUGIN) {
            self.run(["plugin", "uninstall", PLUGIN])?;
        }
        self.run(["plugin", "marketplace", "remove", MARKETPLACE])?;
        if let Some(args) = self.host.tidy_up_args(PLUGIN) {
            self.run(args)?;
        }
        Ok(())
    }

    pub fn plugins(&self) -> Result<Vec<Plugin>> {
        let listed = self.listed(&["plugin", "list", "--json"])?;
        Ok(listed.iter().filter_map(|entry| self.host.plugin(entry)).collect())
    }

    pub fn report(&self, result: Result<&'static str>) -> HostReport {
        let host = self.host.name();
        let title = self.host.title();
        match result {
            Ok(result) => HostReport { host, title, result, error: None },
            Err(error) => HostReport { host, title, result: "failed", error: Some(format!("{error:#}")) },
        }
    }

    fn listed(&self, args: &[&str]) -> Result<Vec<Value>> {
        serde_json::from_str(&self.run(args)?)
            .with_context(|| format!("`{} {}` printed no JSON list", self.host.name(), args.join(" ")))
    }
}
