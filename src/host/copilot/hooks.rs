//! Finds the hooks that Copilot runs besides rotate's. No payload names them, so this looks where Copilot does.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{launch, paths};
use crate::host::setup::read_config;
use crate::sys::{files, folders};

/// Each event is listed by its own name, and by Claude Code's, which Copilot also takes.
pub const SUBMITTED: &[&str] = &["userPromptSubmitted", "UserPromptSubmit"];
pub const TRANSFORMED: &[&str] = &["userPromptTransformed"];
pub const PRE_COMPACT: &[&str] = &["preCompact", "PreCompact"];

const PROJECT_SETTINGS: [&str; 4] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
];
/// Where a plugin or a marketplace may have its manifest. The first that has one counts.
const MANIFEST_FOLDERS: [&str; 4] = [".plugin", "", ".github/plugin", ".claude-plugin"];
const USUAL_HOOKS_FILES: [&str; 3] = ["hooks.json", "hooks/hooks.json", "com.github.copilot/hooks/hooks.json"];
/// A repository may hold a folder of any size, or links that form a circle.
const MOST_ENTRIES: usize = 1000;

/// The files that have a hook for this event: the machine's, the user's, the repository's and other plugins'.
pub fn files_with(event: &[&str], project: &Path) -> Vec<PathBuf> {
    let Ok(root) = paths::root() else { return Vec::new() };
    let mut settings = vec![root.join("config.json"), root.join("settings.json")];
    settings.extend(PROJECT_SETTINGS.map(|name| project.join(name)));
    let plugins = plugin_folders(&settings, project);

    let hooks_folders = [policy_folder(), root.join("hooks"), project.join(".github/hooks")];
    let mut found: Vec<_> = hooks_folders.iter().flat_map(|folder| json_files_under(folder)).collect();
    found.extend(settings);
    found.extend(plugins.iter().flat_map(|folder| hooks_files_of_plugin(folder)));
    found.retain(|file| has_hook(&read_config(file), event));
    found
}

fn has_hook(file: &Value, event: &[&str]) -> bool {
    event.iter().any(|name| !file["hooks"][name][0].is_null())
}

fn policy_folder() -> PathBuf {
    match folders::from_env("ProgramData") {
        Some(data) if cfg!(windows) => data.join(r"GitHub\Copilot\policy.d"),
        _ => "/etc/github-copilot/policy.d".into(),
    }
}

fn json_files_under(folder: &Path) -> Vec<PathBuf> {
    let mut found = vec![folder.to_owned()];
    let mut next = 0;
    while let Some(path) = found.get(next) {
        let entries = files::entries(path).take(MOST_ENTRIES - found.len());
        found.extend(entries);
        next += 1;
    }
    found.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
    found.sort();
    found
}

/// In doubt a plugin counts as enabled: it is enough that one file says so.
fn plugin_folders(settings_files: &[PathBuf], project: &Path) -> Vec<PathBuf> {
    let settings: Vec<_> = settings_files.iter().map(|file| read_config(file)).collect();
    let switches = settings.iter().filter_map(|file| file["enabledPlugins"].as_object()).flatten();
    let enabled: Vec<_> = switches.filter(|(_, on)| **on == true).filter_map(|(id, _)| id.split_once('@')).collect();

    let mut folders = Vec::new();
    for copy in settings.iter().filter_map(|file| file["installedPlugins"].as_array()).flatten() {
        let is_named = enabled.iter().any(|(name, market)| copy["name"] == *name && copy["marketplace"] == *market);
        if is_named || copy["enabled"] != false {
            folders.extend(copy["cache_path"].as_str().map(PathBuf::from));
        }
    }
    for (name, market) in enabled {
        let local = settings.iter().find_map(|file| local_marketplace(file, market));
        folders.extend(local.and_then(|local| listed_folder(&project.join(local), name)));
    }
    folders.extend(launch::plugin_folders().iter().map(|folder| project.join(folder)));
    folders.sort();
    folders.dedup();
    folders
}

/// The folder of the marketplace with this name, if these settings have it as a local one.
pub fn local_marketplace<'a>(settings: &'a Value, name: &str) -> Option<&'a str> {
    let source = &settings["extraKnownMarketplaces"][name]["source"];
    source["path"].as_str().filter(|_| source["source"] == "directory")
}

fn listed_folder(marketplace: &Path, plugin: &str) -> Option<PathBuf> {
    let listing = read_config(&manifest_file(marketplace, "marketplace.json")?);
    let entry = listing["plugins"].as_array()?.iter().find(|entry| entry["name"] == plugin)?;
    Some(marketplace.join(entry["source"].as_str()?))
}

fn manifest_file(folder: &Path, name: &str) -> Option<PathBuf> {
    MANIFEST_FOLDERS.iter().map(|place| folder.join(place).join(name)).find(|file| file.is_file())
}

fn hooks_files_of_plugin(folder: &Path) -> Vec<PathBuf> {
    let file = manifest_file(folder, "plugin.json");
    let manifest = file.as_deref().map(read_config).unwrap_or_default();
    match &manifest["hooks"] {
        _ if manifest["name"] == "rotate" => Vec::new(),
        Value::String(name) => vec![folder.join(name)],
        Value::Object(_) => Vec::from_iter(file),
        _ => USUAL_HOOKS_FILES.map(|name| folder.join(name)).into(),
    }
}
