//! rotate's settings, its state folder and its log.

use std::path::{Path, PathBuf};

use super::Finding;
use crate::rotation::DAY;
use crate::rotation::Settings;
use crate::store::{LoadError, Store};
use crate::sys::child::shell_word;
use crate::sys::{self, files, folders, owner};

pub fn check(settings: &Settings, store: &Store) -> Vec<Finding> {
    let mut findings: Vec<_> =
        settings.faults.iter().map(|fault| Finding::fault("settings", fault, "Correct or remove it")).collect();
    match (settings.enabled, findings.is_empty()) {
        (false, _) => findings.push(Finding::note("settings", "rotate is turned off", "Set enabled to true")),
        (_, true) => findings.push(Finding::ok("settings", "the settings are valid")),
        _ => {}
    }
    match owned_by_another(store.root()) {
        Some(finding) => findings.push(finding),
        None => {
            findings.push(folder(store.root()));
            findings.extend(store.session_ids().filter_map(|id| store.session(&id).err()).map(record));
        }
    }
    findings.push(recent_faults(store));
    findings
}

fn quoted(path: &Path) -> String {
    shell_word(&path.to_string_lossy())
}

fn owned_by_another(root: &Path) -> Option<Finding> {
    let (culprit, to_take) = match first_that_shuts_out(root) {
        Some(culprit) => (culprit, root),
        None if root.exists() => return None,
        // A run as root may have made the folders that lead to it, too.
        None => {
            let (nearest, home) = (root.ancestors().find(|folder| folder.exists())?, folders::home().ok()?);
            if nearest == home || !nearest.starts_with(home) || !owner::shuts_out(nearest) {
                return None;
            }
            (nearest.to_owned(), nearest)
        }
    };
    let message = format!("{} belongs to another user, as after a run with sudo or in a container", culprit.display());
    Some(Finding::fault("state", message, "Make it yours again").by_running(owner::command_to_take(&quoted(to_take))))
}

fn first_that_shuts_out(path: &Path) -> Option<PathBuf> {
    if owner::shuts_out(path) {
        return Some(path.to_owned());
    }
    files::entries(path).filter(|entry| !entry.is_symlink()).find_map(|entry| first_that_shuts_out(&entry))
}

fn folder(root: &Path) -> Finding {
    let about = |fault: &str| format!("the state folder {} {fault}", root.display());
    let is_writable = ["lock", "sessions/new", "seats/new"].iter().all(|name| files::can_create(&root.join(name)));
    match (root.is_dir(), is_writable) {
        (false, false) => Finding::fault("state", about("cannot be made"), "Clear its place, or set ROTATE_HOME"),
        (true, false) => Finding::fault("state", about("cannot be written"), "Make it writable")
            .by_running(format!("chmod -R u+rwX {}", quoted(root))),
        (true, true) if !files::is_private(root) => {
            Finding::fault("state", about("is open to others"), "Make it private")
                .by_running(format!("chmod 700 {}", quoted(root)))
        }
        _ => Finding::ok("state", about("is private and writable")),
    }
}

fn record(error: LoadError) -> Finding {
    let fault = |remedy| Finding::fault("state", error.to_string(), remedy);
    match &error {
        LoadError::Newer(..) => fault("Use the newer rotate"),
        LoadError::Unreadable(path, _) => fault("Make it readable").by_running(format!("chmod 600 {}", quoted(path))),
        LoadError::Corrupt(path, _) => fault("Set it aside, where its handover can still be read").by_running(format!(
            "mv {} {}",
            quoted(path),
            quoted(&path.with_extension("corrupt"))
        )),
    }
}

fn recent_faults(store: &Store) -> Finding {
    let (faults, log) = (store.faults_since(sys::now() - DAY), store.log_file());
    let Some(latest) = faults.last() else { return Finding::ok("faults", "no fault was logged in the last day") };
    let message = format!("faults logged in the last day: {}. The latest: {latest}", faults.len());
    Finding::fault("faults", message, "Mend the cause, then put the log away").by_running(format!(
        "mv {} {}",
        quoted(&log),
        quoted(&log.with_extension("old.log"))
    ))
}
