//! What `rotate install`, `uninstall` and `doctor` need from a host.

mod finding;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::adapter::Host;
use crate::sys::files;
pub use finding::{Finding, Severity};

pub trait Setup: Sync {
    fn host(&self) -> &'static dyn Host;

    fn name(&self) -> &'static str {
        self.host().name()
    }

    fn title(&self) -> &'static str {
        self.host().title()
    }

    /// The version that rotate has been tested with.
    fn tested_version(&self) -> &'static str;
    /// The host's features that rotate uses and that older versions lack, oldest first.
    fn needs(&self) -> &'static [Need];
    /// Whether `rotate install` gives the plugin's folder straight to `plugin install`, with no marketplace.
    fn installs_directly(&self) -> bool {
        false
    }
    /// The field of `plugin marketplace list --json` that ends in a local marketplace's folder.
    fn marketplace_folder_field(&self) -> &'static str;
    /// The arguments that remove what `plugin uninstall` leaves in the user's settings.
    fn tidy_up_args(&self, _plugin: &str) -> Option<Vec<String>> {
        None
    }
    /// The folders in which the host may keep a copy of rotate's program after `plugin uninstall`.
    fn leftovers(&self) -> Vec<PathBuf>;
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
    /// What keeps the plugin from rotating in place. `None` if nothing does.
    fn swap_gap(&self, wiring: &Wiring, project: &Path) -> Option<SwapGap>;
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
    /// What is lost without it, and what else it allows.
    pub offer: &'static str,
}

pub enum SwitchState {
    On,
    Unset,
    /// The user has turned it off, so rotate must not change it.
    TurnedOff,
}

/// How to get rotation in place, where it is missing.
pub struct SwapGap {
    pub remedy: &'static str,
    pub command: Option<String>,
}

pub struct Plugin {
    /// The id that `plugin uninstall` cannot take for another plugin's.
    pub id: String,
    pub enabled: bool,
    pub folder: Option<PathBuf>,
    /// The folder that the host has copied it from, if it has no marketplace.
    pub copied_from: Option<PathBuf>,
    /// The harm that the host does because of the way in which the plugin was installed.
    pub harm_of_route: Option<&'static str>,
    pub errors: Vec<String>,
}

impl Plugin {
    pub fn name(&self) -> &str {
        self.id.split('@').next().unwrap_or_default()
    }

    /// The id as people know it, and as `plugin enable` and `plugin disable` take it.
    pub fn label(&self) -> &str {
        self.id.trim_end_matches('@')
    }
}

/// How an installed plugin is connected to its host.
pub struct Wiring {
    /// The command that the host runs for a prompt.
    pub prompt_hook: Command,
    pub clears_natively: bool,
}

/// Whether a plugin's folder holds this program, and not another of the same name.
pub fn is_rotates_folder(folder: &Path) -> bool {
    let hooks = read_manifest(folder, "hooks/copilot.json").unwrap_or_default();
    hooks["hooks"].to_string().contains("hook copilot userPromptSubmitted")
}

/// rotate's data folders among those in `folder`. They hold the launcher's builds, if anything.
pub fn builds_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    const BUILDS: &str = "rotate-builds";
    let candidates = files::entries(folder).filter(|data| data.ends_with("rotate") || data.join(BUILDS).is_dir());
    candidates.filter(|data| data.is_dir() && files::entries(data).all(|entry| entry.ends_with(BUILDS)))
}

/// Reads a plugin's JSON file. Comments are not allowed, because the hosts do not allow them either.
pub fn read_manifest(folder: &Path, name: &str) -> Result<Value> {
    let path = folder.join(name);
    read_strict_json(&path).with_context(|| format!("cannot read {}", path.display()))
}

fn read_strict_json(path: &Path) -> Result<Value> {
    Ok(serde_json::from_slice(&files::read(path, 1_000_000)?)?)
}

/// Reads a host's configuration file. A missing or invalid file counts as empty.
pub fn read_config(path: &Path) -> Value {
    files::read_json(path, 100_000_000).unwrap_or_default()
}
