//! Settings, resolved once a run: defaults, the user's file, the project's files, the environment.

mod edit;

use std::path::Path;
use std::time::Duration;

use serde_json::{Map, Value};

pub use crate::rotation::SettingSource as Source;
use crate::rotation::phrases::where_set;
use crate::rotation::{Author, KEYS, Key, Session, Settings};
use crate::sys::{files, folders, git};
use crate::text::excerpt;
pub use edit::edit;

const MAX_FILE_BYTES: u64 = 1_000_000;
const PROJECT_FILE: &str = ".claude/rotate.json";

/// The files that apply in a folder, whether or not they exist: the user's, then the project's from its root down.
fn files_down_to(project: &Path, subfolder: &Path) -> Vec<Source> {
    let in_project = subfolder
        .ancestors()
        .map(|folder| Source::ProjectFile(crate::paths::join(&project.join(folder), PROJECT_FILE)));
    let mut files: Vec<_> = in_project.chain(folders::user_settings().map(Source::UserFile)).collect();
    files.reverse();
    files
}

pub fn files_in(folder: &Path) -> Vec<Source> {
    files_down_to(&git::worktree_root(folder), &git::subfolder(folder))
}

pub fn files_of(session: &Session) -> Vec<Source> {
    files_down_to(&session.project, &session.subfolder)
}

/// The settings of a host that would be started in this folder.
pub fn load(folder: &Path) -> Settings {
    resolve(&files_in(folder))
}

pub fn of(session: &Session) -> Settings {
    resolve(&files_of(session))
}

/// Never fails. A bad file or value is ignored and listed in [`Settings::faults`], and the other settings still apply.
pub fn resolve(files: &[Source]) -> Settings {
    let users = of_user(files);
    let mut settings = users.clone();
    for file in files.iter().filter(|file| file.is_project()) {
        apply_file(&mut settings, file, Author::Project(&users));
    }
    apply_environment(&mut settings);
    let Settings { warn_percent: warn, force_percent: force, hard_percent: hard, .. } = settings;
    if warn > force || force > hard {
        let sources = ["warn_percent", "force_percent", "hard_percent"].map(|key| where_set(key, &settings)).concat();
        settings.faults.push(format!(
            "warn_percent, force_percent and hard_percent are {warn}, {force} and {hard}: they do not rise, so a band \
             is skipped.{}",
            sources.trim_end_matches('.')
        ));
    }
    settings
}

/// The settings as the user's own file makes them.
pub fn of_user(files: &[Source]) -> Settings {
    let mut settings = Settings::default();
    for file in files.iter().filter(|file| !file.is_project()) {
        apply_file(&mut settings, file, Author::User);
    }
    settings
}

fn apply_file(settings: &mut Settings, source: &Source, author: Author) {
    let Some(path) = source.file() else { return };
    let entries = read_entries(path).unwrap_or_else(|cause| {
        settings.faults.push(format!("{source} is ignored: {cause}"));
        Map::new()
    });
    for (name, value) in entries.iter().filter(|(name, _)| *name != "$schema") {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        match Key::named(name).and_then(|key| (key.set)(settings, &value, author).and(Ok(key))) {
            Ok(key) => settings.sources.push((key.name, source.clone())),
            Err(cause) => settings.faults.push(format!("{source}: \"{}\" is ignored: {cause}", excerpt(name, 40))),
        }
    }
}

/// Other programs use names that start with `ROTATE_` too, so only the known ones are looked at.
fn apply_environment(settings: &mut Settings) {
    if let Some(patience) = for_tests("ROTATE_TEST_PATIENCE_MS") {
        settings.clear_patience = patience.into();
    }
    for key in KEYS {
        let variable = format!("ROTATE_{}", key.name.to_ascii_uppercase());
        let Some(value) = std::env::var_os(&variable).filter(|value| !value.is_empty()) else { continue };
        match (key.set)(settings, &value.to_string_lossy(), Author::User) {
            Ok(_) => settings.sources.push((key.name, Source::Variable(variable))),
            Err(cause) => settings.faults.push(format!("{variable} is ignored: {cause}")),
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

/// The time limit for reading a transcript's history. It has to stay well below a hook's limit of 10 s.
pub fn history_patience() -> Duration {
    Duration::from_millis(for_tests("ROTATE_TEST_HISTORY_MS").unwrap_or(2000).into())
}

/// How long a hook waits for the store's lock before it gives up and lets the host go on.
pub fn lock_patience() -> Duration {
    Duration::from_millis(for_tests("ROTATE_TEST_LOCK_MS").unwrap_or(3000).into())
}

/// Reads a variable that lets a test change a wait. These are not settings for users.
fn for_tests(variable: &str) -> Option<u32> {
    std::env::var(variable).ok()?.parse().ok()
}
