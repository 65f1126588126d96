//! How this Claude Code process was started and configured. No payload says.

use std::env;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::host::Launch;
use crate::sys::process::Process;
use crate::sys::{files, folders};
use crate::text;

pub fn describe(project: &Path) -> Launch {
    let process = Process::named_by("CLAUDE_PID");
    let prints = env::var("CLAUDE_CODE_ENTRYPOINT").is_ok_and(|entry| entry.starts_with("sdk"))
        || env::var("CLAUDE_CODE_SESSION_ATTENDED").is_ok_and(|attended| attended == "0");
    Launch { chosen_window: chosen_window(process.as_ref(), project), process, attended: !prints }
}

/// The user's auto-compact window: from the environment, else the flag, else the settings.
fn chosen_window(process: Option<&Process>, project: &Path) -> Option<u64> {
    if let Some(window) = env::var("CLAUDE_CODE_AUTO_COMPACT_WINDOW").ok().as_deref().and_then(token_count) {
        return Some(window);
    }
    if let Some(flag) = process.and_then(|process| process.option_values("--autocompact").first().copied()) {
        return token_count(flag);
    }
    settings_files(project).find_map(|file| read(&file)?.auto_compact_window.filter(|window| *window > 0))
}

/// The mod sets this for the hooks that come after it.
pub fn has_mod() -> bool {
    env::var_os("CLAUDE_ROTATE_MOD").is_some()
}

/// `idle`, `shell`, `busy` or `waiting`, from the record that the process keeps of itself.
pub fn status(pid: u32) -> Option<String> {
    read(&config_folder()?.join(format!("sessions/{pid}.json")))?.status
}

pub fn uses_vim(project: &Path) -> bool {
    let mut files = settings_files(project).chain(users_file());
    files.find_map(|file| read(&file)?.editor_mode).is_some_and(|mode| mode == "vim")
}

/// Holds MCP servers, and settings of older versions.
pub fn users_file() -> Option<PathBuf> {
    Some(folders::from_env("CLAUDE_CONFIG_DIR").or_else(|| folders::home().ok())?.join(".claude.json"))
}

pub fn config_folder() -> Option<PathBuf> {
    folders::from_env("CLAUDE_CONFIG_DIR").or_else(|| Some(folders::home().ok()?.join(".claude")))
}

/// The one that wins comes first.
pub fn settings_files(project: &Path) -> impl Iterator<Item = PathBuf> {
    let launched_in = folders::from_env("CLAUDE_PROJECT_DIR").unwrap_or_else(|| project.to_owned());
    let projects = [".claude/settings.local.json", ".claude/settings.json"].map(|name| launched_in.join(name));
    projects.into_iter().chain(config_folder().map(|folder| folder.join("settings.json")))
}

/// The fields that matter, of all the host's files that are read.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Config {
    auto_compact_window: Option<u64>,
    editor_mode: Option<String>,
    status: Option<String>,
}

fn read(file: &Path) -> Option<Config> {
    serde_json::from_str(&text::decode(&files::read(file, 100_000_000).ok()?).ok()?).ok()
}

/// `200000`, `200k` or `1m`.
fn token_count(text: &str) -> Option<u64> {
    let digits = text.trim().to_ascii_lowercase().replace('k', "000").replace('m', "000000");
    digits.parse().ok().filter(|count| *count > 0)
}
