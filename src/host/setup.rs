//! What `rotate install`, `uninstall` and `doctor` need from a host.

mod finding;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::adapter::Host;
use crate::sys::files;
pub use finding::{Finding, Severity};

pub trait Setup: Host {
    /// The version that rotate has been tested with.
    fn tested_version(&self) -> &'static str;
    /// The host's features that rotate uses and that older versions lack, oldest first.
    fn needs(&self) -> &'static [Need];
    /// The field of `plugin marketplace list --json` that ends in a local marketplace's folder.
    fn marketplace_folder_field(&self) -> &'static str;
    /// The arguments that remove what `plugin uninstall` leaves in the user's settings.
    fn tidy_up_args(&self, _plugin: &str) -> Option<Vec<String>> {
        None
    }
    /// Reads an entry of `plugin list --json`. `None` for a built-in plugin.
    fn plugin(&self, entry: &Value) -> Option<Plugin>;
    /// Where in a plugin's folder this host looks for the manifest first.
    fn manifest(&self) -> &'static str;
    /// Reads the hooks that a plugin's manifest points to.
    fn wiring(&self, folder: &Path, manifest: &Value) -> Result<Wiring>;
    /// The host's switch for extensions, if rotating in place needs one.
    fn extension_switch(&self) -> Option<Switch> {
        None
    }
    /// What keeps the plugin in this folder from rotating in place. `None` if nothing does.
    fn swap_gap(&self, folder: &Path, wiring: &Wiring, project: &Path) -> Option<SwapGap>;
    /// The first version that loads the plugin's mod, on a host that has mods.
    fn mods_since(&self) -> Option<&'static str> {
        None
    }
    /// The payload of a prompt typed in a new session in this folder.
    fn prompt_payload(&self, prompt: &str, folder: &Path) -> Value;
    /// Each file that may hold MCP servers, with a JSON pointer to them.
    fn mcp_files(&self, project: &Path) -> Vec<(PathBuf, String)>;
    /// Reports the host's own settings that keep rotate from working well.
    fn check_settings(&self, project: &Path) -> Vec<Finding>;
}

/// A feature of the host that rotate uses.
pub struct Need {
    /// The first version that may have the feature.
    pub since: &'static str,
    pub part: &'static str,
    /// What happens to the user if the feature is missing.
    pub cost: &'static str,
    /// False if rotate still does its main job without the feature.
    pub is_fault: bool,
}

/// A setting that the host's `config` command reads, sets and removes.
pub struct Switch {
    pub key: &'static str,
    pub state: SwitchState,
    /// What turning it on gains, and what else it allows.
    pub offer: &'static str,
    /// What `rotate install` exposes the user to, even with the switch unset.
    pub risk_of_install: Option<&'static str>,
}

pub enum SwitchState {
    On,
    Unset,
    /// By the user, so rotate must not change it.
    TurnedOff,
}

/// How to get rotation in place, where it is missing.
pub struct SwapGap {
    /// It is missing only in print mode.
    pub swaps_in_terminal: bool,
    pub remedy: &'static str,
    pub command: Option<String>,
}

pub struct Plugin {
    /// The id that the host's `plugin` commands accept.
    pub id: String,
    pub enabled: bool,
    pub folder: Option<PathBuf>,
    pub errors: Vec<String>,
}

impl Plugin {
    pub fn name(&self) -> &str {
        self.id.split('@').next().unwrap_or_default()
    }
}

/// How an installed plugin is connected to its host.
pub struct Wiring {
    /// The command that the host runs for a prompt.
    pub prompt_hook: Command,
    pub clears_natively: bool,
}

/// Reads a plugin's JSON file. Comments are not allowed, because the hosts do not allow them either.
pub fn read_manifest(folder: &Path, name: &str) -> Result<Value> {
    let path = folder.join(name);
    let read = || anyhow::Ok(serde_json::from_slice(&files::read(&path, 1_000_000)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads a host's configuration file. A missing or invalid file counts as empty.
pub fn read_config(path: &Path) -> Value {
    files::read_json(path, 100_000_000).unwrap_or_default()
}
