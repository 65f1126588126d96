//! How this Claude Code process was started and configured. No payload says.

use std::env;
use std::path::Path;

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
    let launched_in = folders::from_env("CLAUDE_PROJECT_DIR").unwrap_or_else(|| project.to_owned());
    let users = folders::from_env("CLAUDE_CONFIG_DIR").or_else(|| Some(folders::home().ok()?.join(".claude")));
    let projects = [".claude/settings.local.json", ".claude/settings.json"].map(|name| launched_in.join(name));
    projects.into_iter().chain(users.map(|folder| folder.join("settings.json"))).find_map(|file| window_in(&file))
}

fn window_in(settings: &Path) -> Option<u64> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Settings {
        auto_compact_window: u64,
    }
    let text = text::decode(&files::read(settings, 10_000_000).ok()?).ok()?;
    serde_json::from_str::<Settings>(&text)
        .ok()
        .map(|settings| settings.auto_compact_window)
        .filter(|window| *window > 0)
}

/// `200000`, `200k` or `1m`.
fn token_count(text: &str) -> Option<u64> {
    let digits = text.trim().to_ascii_lowercase().replace('k', "000").replace('m', "000000");
    digits.parse().ok().filter(|count| *count > 0)
}
