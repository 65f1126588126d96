//! Settings, resolved once a run: defaults, the user's file, the project's file, the environment.

mod keys;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Map, Value};

use crate::rotation::Settings;
use crate::sys::{files, folders};
use crate::text::excerpt;

const MAX_FILE_BYTES: u64 = 1_000_000;

/// Where a value comes from. A project's file may have come with a cloned repository, so it is trusted less.
#[derive(Clone, Copy, PartialEq)]
enum Source {
    User,
    Project,
}

pub fn project_file(project: &Path) -> PathBuf {
    project.join(".claude/rotate.json")
}

/// Never fails. A bad file or value is ignored and listed in [`Settings::faults`], and the other settings still apply.
pub fn load(project: &Path) -> Settings {
    let mut settings = Settings::default();
    if let Ok(path) = folders::user_settings() {
        apply_file(&mut settings, &path, Source::User);
    }
    apply_file(&mut settings, &project_file(project), Source::Project);
    apply_environment(&mut settings);
    let Settings { warn_percent: warn, force_percent: force, hard_percent: hard, .. } = settings;
    if warn > force || force > hard {
        settings.faults.push(format!(
            "warn_percent, force_percent and hard_percent are {warn}, {force} and {hard}: they do not rise, so a band is skipped"
        ));
    }
    settings
}

fn apply_file(settings: &mut Settings, path: &Path, source: Source) {
    let entries = read_entries(path).unwrap_or_else(|cause| {
        settings.faults.push(format!("{} is ignored: {cause}", path.display()));
        Map::new()
    });
    for (key, value) in entries.iter().filter(|(key, _)| *key != "$schema") {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        if let Err(cause) = keys::set(settings, &key.to_ascii_lowercase(), &value, source) {
            settings.faults.push(format!("{}: \"{}\" is ignored: {cause}", path.display(), excerpt(key, 40)));
        }
    }
}

fn read_entries(path: &Path) -> Result<Map<String, Value>, String> {
    match files::read_json(path, MAX_FILE_BYTES).map_err(|error| error.to_string())? {
        Value::Object(entries) => Ok(entries),
        Value::Null => Ok(Map::new()),
        _ => Err("it must hold one JSON object".into()),
    }
}

/// Other programs use names that start with `ROTATE_` too, so only the known ones are looked at.
fn apply_environment(settings: &mut Settings) {
    settings.clear_patience = for_tests("ROTATE_TEST_PATIENCE_MS").map_or(settings.clear_patience, i64::from);
    for key in keys::ALL {
        let variable = format!("ROTATE_{}", key.to_ascii_uppercase());
        if let Some(value) = std::env::var_os(&variable).filter(|value| !value.is_empty())
            && let Err(cause) = keys::set(settings, key, &value.to_string_lossy(), Source::User)
        {
            settings.faults.push(format!("{variable} is ignored: {cause}"));
        }
    }
}

/// The time limit for reading a transcript's history. It has to stay well below a hook's limit of 10 s.
pub fn history_patience() -> Duration {
    Duration::from_millis(for_tests("ROTATE_TEST_HISTORY_MS").unwrap_or(2000).into())
}

/// Reads a variable that lets a test shorten a wait. These are not settings for users.
fn for_tests(variable: &str) -> Option<u32> {
    std::env::var(variable).ok()?.parse().ok()
}
