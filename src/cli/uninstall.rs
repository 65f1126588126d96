//! `rotate uninstall`

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use super::plugin::{self, FoundHost, HostReport, MARKETPLACE, PLUGIN};
use super::{Finish, Format, extensions};
use crate::sys::{files, folders};

const ADDED_BY_THE_USER: &str = "nothing to remove that `rotate install` added. For the marketplace that you added, \
                                 use the host's `plugin uninstall rotate@rotate` and `plugin marketplace remove rotate`";

pub fn run(format: Format) -> Result<Finish> {
    let folder = folders::marketplace()?;
    let state = folders::state()?;
    let registered = files::resolve(&folder);
    let reports: Vec<_> =
        plugin::hosts_on_path().iter().map(|host| host.report(unregister(host, &registered))).collect();
    // The plugin's files are removed only if no host has the plugin any more.
    let done = !reports.is_empty() && reports.iter().all(|report| report.error.is_none());
    let removes_folder = done && folder.exists();
    if removes_folder {
        // If the folder is a symlink, only the link is removed, because its target is the user's.
        files::remove(&folder).with_context(|| format!("cannot remove {}", folder.display()))?;
    }
    format.print(&json!({ "hosts": reports, "state_folder": state }), || match reports.is_empty() {
        true => format!("{} Nothing was removed.", plugin::no_host_found()),
        false => {
            let kept = format!("Restart any open session. Your handovers stay in {}", state.display());
            let removed = removes_folder.then(|| format!("Removed {}", folder.display()));
            reports.iter().map(HostReport::line).chain(removed).chain([kept]).collect::<Vec<_>>().join("\n")
        }
    })?;
    Ok(if done { Finish::Success } else { Finish::Finding })
}

fn unregister(found: &FoundHost, folder: &Path) -> Result<&'static str> {
    extensions::undo(found, folder)?;
    match found.marketplace_is(folder)? {
        Some(true) => {}
        Some(false) => return Ok(ADDED_BY_THE_USER),
        None => return Ok("nothing to remove"),
    }
    if found.plugins()?.iter().any(|plugin| plugin.id == PLUGIN) {
        found.run(["plugin", "uninstall", PLUGIN])?;
    }
    found.run(["plugin", "marketplace", "remove", MARKETPLACE])?;
    if let Some(args) = found.host.tidy_up_args(PLUGIN) {
        found.run(args)?;
    }
    Ok("removed")
}
