//! How this Claude Code process was started and configured. No hook payload gives this.

use std::env;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::sys::process::Process;
use crate::sys::{files, folders};
use crate::{paths, text};

/// Where an organisation puts the settings that no user can override.
const MANAGED_FOLDER: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode"
} else if cfg!(windows) {
    r"C:\Program Files\ClaudeCode"
} else {
    "/etc/claude-code"
};

/// False in print mode, and in a background session.
pub fn is_attended() -> bool {
    let prints = env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk"));
    !prints && !env::var("CLAUDE_CODE_SESSION_ATTENDED").is_ok_and(|attended| attended == "0")
}

/// The value of a flag that takes one. Of several, the last holds.
pub fn flag<'a>(process: Option<&'a Process>, name: &str) -> Option<&'a str> {
    let args = &process?.args;
    args.iter().enumerate().rev().find_map(|(index, arg)| match arg.strip_prefix(name)? {
        "" => args.get(index + 1).map(String::as_str),
        rest => rest.strip_prefix('='),
    })
}

pub fn has_gateway() -> bool {
    folders::from_env("ANTHROPIC_BASE_URL").is_some()
}

/// The mod sets this for the hooks that come after it.
pub fn has_mod() -> bool {
    env::var_os("CLAUDE_ROTATE_MOD").is_some()
}

/// The mod sets this while the host's auto-compaction is on, which a swap needs.
pub fn mod_can_compact() -> bool {
    env::var_os("CLAUDE_ROTATE_COMPACTS").is_some_and(|value| value == "1")
}

/// `idle`, `shell`, `busy` or `waiting`, from the record that the process keeps of itself.
pub fn status(pid: u32) -> Option<String> {
    read(&config_folder()?.join(format!("sessions/{pid}.json")))?.status
}

pub fn uses_vim(project: &Path) -> bool {
    let mut files = settings_files(project).chain(users_file());
    files.find_map(|file| read(&file)?.editor_mode).is_some_and(|mode| mode == "vim")
}

/// `.claude.json`, which holds MCP servers and the settings of older versions.
pub fn users_file() -> Option<PathBuf> {
    Some(folders::from_env("CLAUDE_CONFIG_DIR").or_else(|| folders::home().ok())?.join(".claude.json"))
}

pub fn config_folder() -> Option<PathBuf> {
    folders::from_env("CLAUDE_CONFIG_DIR").or_else(|| Some(folders::home().ok()?.join(".claude")))
}

/// The files of settings, for a host started without flags. The one that wins comes first.
pub fn settings_files(project: &Path) -> impl Iterator<Item = PathBuf> {
    managed_files().chain(ordinary_files(project).map(|(_, file)| file))
}

/// The settings of a running host. The ones that win come first.
pub fn settings(process: Option<&Process>, project: &Path) -> impl Iterator<Item = Config> {
    let given = flag(process, "--settings")
        .and_then(|value| serde_json::from_str(value).ok().or_else(|| read(&launch_folder(project).join(value))));
    let sources = flag(process, "--setting-sources").unwrap_or("user,project,local");
    let ordinary = ordinary_files(project).filter(|(source, _)| sources.contains(source));
    managed_files().filter_map(|file| read(&file)).chain(given).chain(ordinary.filter_map(|(_, file)| read(&file)))
}

/// Files in `managed-settings.d` win over the main one, and a later name over an earlier one.
fn managed_files() -> impl Iterator<Item = PathBuf> {
    let folder = Path::new(MANAGED_FOLDER);
    let mut added: Vec<_> = files::entries(&folder.join("managed-settings.d")).collect();
    added.retain(|file| {
        let name = paths::file_name(file);
        name.ends_with(".json") && !name.starts_with('.')
    });
    added.sort();
    added.into_iter().rev().chain([folder.join("managed-settings.json")])
}

/// The settings files, each with the name by which `--setting-sources` selects it.
fn ordinary_files(project: &Path) -> impl Iterator<Item = (&'static str, PathBuf)> {
    let folder = launch_folder(project).join(".claude");
    let projects = [("local", folder.join("settings.local.json")), ("project", folder.join("settings.json"))];
    projects.into_iter().chain(config_folder().map(|folder| ("user", folder.join("settings.json"))))
}

fn launch_folder(project: &Path) -> PathBuf {
    folders::from_env("CLAUDE_PROJECT_DIR").unwrap_or_else(|| project.to_owned())
}

/// The fields that matter, of all the host's files that are read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Config {
    /// This may have any type, so that a bad value does not hide the other fields.
    pub auto_compact_window: Option<Value>,
    pub model_settings: Option<Value>,
    editor_mode: Option<String>,
    status: Option<String>,
}

fn read(file: &Path) -> Option<Config> {
    serde_json::from_str(&text::decode(&files::read(file, 100_000_000).ok()?).ok()?).ok()
}
