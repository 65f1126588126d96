//! What installing the plugin, and checking that, need from a host.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::adapter::Host;
use crate::sys::files;

pub trait Setup: Host {
    /// The version that rotate has been tested with.
    fn tested_version(&self) -> &'static str;
    /// The parts of the host that rotate uses and that older versions lack, oldest first.
    fn needs(&self) -> &'static [Need];
    /// The field of `plugin marketplace list --json` that ends in a local marketplace's folder.
    fn marketplace_folder_field(&self) -> &'static str;
    /// The arguments that remove what `plugin uninstall` leaves in the user's settings.
    fn tidy_up_args(&self, plugin: &str) -> Option<Vec<String>>;
    /// Reads an entry of `plugin list --json`. `None` for one that is built in.
    fn plugin(&self, entry: &Value) -> Option<Plugin>;
    /// Where in a plugin's folder this host looks for the manifest first.
    fn manifest(&self) -> &'static str;
    /// Follows a plugin's manifest to its hooks.
    fn wiring(&self, folder: &Path, manifest: &Value) -> Result<Wiring>;
    /// The payload of a prompt typed in a new session in this folder.
    fn prompt_payload(&self, prompt: &str, folder: &Path) -> Value;
    /// Each file that may hold MCP servers, with a JSON pointer to them.
    fn mcp_files(&self, project: &Path) -> Vec<(PathBuf, String)>;
    /// The host's own settings that get in the way.
    fn switches(&self, project: &Path) -> Vec<Switch>;
}

pub struct Need {
    /// Every version before this one lacks the part.
    pub since: &'static str,
    pub part: &'static str,
    /// What follows for the user where it is missing.
    pub cost: &'static str,
    /// False where rotate still does its main job without it.
    pub is_fault: bool,
}

pub struct Plugin {
    /// As the host's `plugin` commands take it.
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

pub struct Wiring {
    /// The prompt's hook, as the host would start it.
    pub prompt_hook: Command,
    pub clears_natively: bool,
}

pub struct Switch {
    pub check: &'static str,
    /// False where it is the host's default.
    pub is_fault: bool,
    pub message: String,
    pub remedy: String,
    pub command: Option<String>,
}

/// The hosts read these as strict JSON.
pub fn read_manifest(folder: &Path, name: &str) -> Result<Value> {
    let path = folder.join(name);
    let read = || anyhow::Ok(serde_json::from_slice(&files::read(&path, 1_000_000)?)?);
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// A host's configuration. One that is missing or broken sets nothing.
pub fn read_config(path: &Path) -> Value {
    files::read_json(path, 100_000_000).unwrap_or_default()
}
