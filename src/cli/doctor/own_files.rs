//! Checks rotate's settings, its state folder and its fault log.

use std::path::{Path, PathBuf};

use crate::host::setup::Finding;
use crate::rotation::{DAY, Settings};
use crate::store::{LoadError, Store};
use crate::sys::{self, files, folders, owner, shell};

pub fn check(settings: &Settings, store: &Store) -> Vec<Finding> {
    let mut findings: Vec<_> =
        settings.faults.iter().map(|fault| Finding::fault("settings", fault, "Correct or remove it")).collect();
    if !settings.enabled {
        findings.push(Finding::note("settings", "rotate is turned off", "Set enabled to true"));
    } else if findings.is_empty() {
        findings.push(Finding::ok("settings", "the settings are valid"));
    }
    match owned_by_another(store.root()) {
        Some(finding) => findings.push(finding),
        None => {
            findings.push(state_folder(store.root()));
            findings.extend(store.sources().filter_map(|id| store.stored(&id).err()).map(unusable_record));
        }
    }
    findings.push(recent_faults(store));
    findings
}

fn owned_by_another(root: &Path) -> Option<Finding> {
    let (culprit, to_take) = match first_inaccessible(root) {
        Some(culprit) => (culprit, root),
        None if root.exists() => return None,
        // A run as root may also have created the folders above the state folder.
        None => {
            let nearest = root.ancestors().find(|folder| folder.exists())?;
            let home = folders::home().ok()?;
            if nearest == home || !nearest.starts_with(home) || !owner::is_inaccessible(nearest) {
                return None;
            }
            (nearest.to_owned(), nearest)
        }
    };
    let message = format!("{} belongs to another user, as after a run with sudo or in a container", culprit.display());
    Some(
        Finding::fault("state", message, "Make it yours again")
            .with_command(owner::command_to_take(&shell::path(to_take))),
    )
}

fn first_inaccessible(path: &Path) -> Option<PathBuf> {
    if owner::is_inaccessible(path) {
        return Some(path.to_owned());
    }
    files::entries(path).filter(|entry| !entry.is_symlink()).find_map(|entry| first_inaccessible(&entry))
}

fn state_folder(root: &Path) -> Finding {
    let about = |fault: &str| format!("the state folder {} {fault}", root.display());
    let is_writable = ["lock", "sessions/new", "seats/new"].iter().all(|name| files::can_create(&root.join(name)));
    if !is_writable && !root.is_dir() {
        Finding::fault("state", about("cannot be made"), "Remove what is in its way, or set ROTATE_HOME")
    } else if !is_writable {
        Finding::fault("state", about("cannot be written"), "Make it writable").with_command(shell::make_writable(root))
    } else if root.is_dir() && !files::is_private(root) {
        Finding::fault("state", about("is open to others"), "Make it private").with_command(shell::make_private(root))
    } else {
        Finding::ok("state", about("is private and writable"))
    }
}

fn unusable_record(error: LoadError) -> Finding {
    let fault = |remedy| Finding::fault("state", error.to_string(), remedy);
    match &error {
        LoadError::Newer(..) => fault("Use the newer rotate"),
        LoadError::Unreadable(path, _) => fault("Make it readable").with_command(shell::make_private(path)),
        LoadError::Corrupt(path, _) => {
            fault("Rename it; its handover can still be read there").with_command(move_command(path, "corrupt"))
        }
    }
}

fn recent_faults(store: &Store) -> Finding {
    let faults = store.faults_since(sys::now() - DAY);
    let log = store.log_file();
    let Some(latest) = faults.last() else { return Finding::ok("faults", "no fault was logged in the last day") };
    let message = format!("faults logged in the last day: {}. The latest: {latest}", faults.len());
    Finding::fault("faults", message, "Fix the cause, then rename the log").with_command(move_command(&log, "old.log"))
}

fn move_command(path: &Path, new_extension: &str) -> String {
    format!("mv {} {}", shell::path(path), shell::path(&path.with_extension(new_extension)))
}
