//! `rotate uninstall`

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use super::plugin::{self, FoundHost, HostReport};
use super::{Finish, Format, extensions};
use crate::sys::{files, folders};

const REMOVED: &str = "removed";
const ADDED_BY_THE_USER: &str = "nothing to remove that `rotate install` added. For the marketplace that you added, \
                                 use the host's `plugin uninstall rotate@rotate` and `plugin marketplace remove rotate`";
const INSTALLED_BY_THE_USER: &str = "nothing to remove that `rotate install` added. For the plugin that you installed, \
                                     use the host's `plugin uninstall rotate`";

pub fn run(format: Format) -> Result<Finish> {
    let folder = folders::marketplace()?;
    let state = folders::state()?;
    let registered = files::resolve(&folder);
    let reports: Vec<_> =
        plugin::hosts_on_path().iter().map(|host| host.report(unregister(host, &registered))).collect();
    // The plugin's files are removed only if no host has the plugin any more.
    let done = !reports.is_empty() && reports.iter().all(|report| report.error.is_none());
    let mut removed = Vec::new();
    for folder in [plugin::direct_folder(&folder), folder] {
        if done && folder.exists() {
            // If the folder is a symlink, only the link is removed, because its target is the user's.
            files::remove(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
            removed.push(format!("Removed {}", folder.display()));
        }
    }
    format.print(&json!({ "hosts": reports, "state_folder": state }), || {
        if reports.is_empty() {
            return format!("{} Nothing was removed.", plugin::no_host_found());
        }
        let kept = format!("Restart any open session. Your handovers stay in {}", state.display());
        reports.iter().map(HostReport::line).chain(removed).chain([kept]).collect::<Vec<_>>().join("\n")
    })?;
    Ok(if done { Finish::Success } else { Finish::Finding })
}

fn unregister(found: &FoundHost, folder: &Path) -> Result<&'static str> {
    extensions::undo(found, folder)?;
    let direct = found.plugins()?.into_iter().find(|plugin| plugin.name() == "rotate" && plugin.copied_from.is_some());
    let mut result = match direct {
        Some(copy) if plugin::is_own(&copy) => {
            found.run(["plugin", "uninstall", &copy.id])?;
            REMOVED
        }
        Some(_) => INSTALLED_BY_THE_USER,
        None => "nothing to remove",
    };
    match found.marketplace_is(folder)? {
        Some(true) => {
            found.remove_marketplace()?;
            result = REMOVED;
        }
        Some(false) if result != REMOVED => result = ADDED_BY_THE_USER,
        _ => {}
    }
    Ok(result)
}
