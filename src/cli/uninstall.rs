//! `rotate uninstall [--purge [--yes]]`

use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

use super::plugin::{self, FoundHost, HostReport, PLUGIN};
use super::purge::Purge;
use super::{Finish, Format, answers_yes, current_project, extensions, warn};
use crate::host::setup::is_rotates_folder;
use crate::sys::{files, folders, shell};
use crate::text::printable;

const WHAT_STAYS: &str = "The hosts' own transcripts, history and logs stay, and may mention rotate. So does a program \
                          that you built or linked yourself: `cargo uninstall rotate-session` removes your build.";
const REMOVED: &str = "removed";
const ADDED_BY_THE_USER: &str = "nothing to remove that `rotate install` added. For the marketplace that you added, \
                                 use the host's `plugin uninstall rotate@rotate` and `plugin marketplace remove rotate`";
const INSTALLED_BY_THE_USER: &str = "nothing to remove that `rotate install` added. For the plugin that you installed, \
                                     use the host's `plugin uninstall rotate`";

#[derive(clap::Args)]
pub struct Args {
    /// Remove the plugin however it was installed, and delete your messages, the handovers, the backups and the settings
    #[arg(long)]
    purge: bool,
    /// Do not ask before deleting
    #[arg(long, requires = "purge")]
    yes: bool,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: Args) -> Result<Finish> {
    if args.purge {
        return purge(args.yes, args.format);
    }
    let state = folders::state()?;
    let reports = unregister_all(false)?;
    // The plugin's files are removed only if no host has the plugin any more.
    let done = !reports.is_empty() && has_no_error(&reports);
    let removed = if done { remove_plugin_files()? } else { Vec::new() };
    args.format.print(&json!({ "hosts": reports, "state_folder": state }), || {
        if reports.is_empty() {
            return format!("{} Nothing was removed.", plugin::no_host_found());
        }
        let kept =
            format!("Restart any open session. Your handovers stay in {}; --purge deletes them.", state.display());
        reports.iter().map(HostReport::line).chain(removed).chain([kept]).collect::<Vec<_>>().join("\n")
    })?;
    Ok(Finish::success_if(done))
}

/// The answer to `/rotate uninstall`. It deletes nothing, because the open session would store its record again.
pub fn directions() -> Result<String> {
    let list = Purge::find()?.list(Some(&current_project()?));
    Ok(format!(
        "To remove rotate and all that it has stored, close your sessions and run this in a shell:\n\
         {} uninstall --purge\n\
         It asks first, and then deletes:\n{list}",
        shell::own_command()
    ))
}

fn purge(is_agreed: bool, format: Format) -> Result<Finish> {
    let mut purge = Purge::find()?;
    // This goes to standard error, so that standard output holds only the report.
    writeln!(io::stderr(), "This deletes:\n{}", printable(&purge.list(None)))?;
    if !is_agreed {
        write!(io::stderr(), "It cannot be undone. Delete all that? [y/N] ")?;
        if !answers_yes()? {
            warn("nothing was deleted. --yes skips the question.");
            return Ok(Finish::Finding);
        }
    }
    let reports = unregister_all(true)?;
    let mut errors = Vec::new();
    if has_no_error(&reports) {
        errors.extend(remove_plugin_files().err().map(|error| format!("{error:#}")));
    } else {
        purge.spare_programs();
    }
    errors.extend(purge.delete());
    let done = has_no_error(&reports) && errors.is_empty();
    let mut kept = purge.kept();
    kept.extend(purge.project_settings.iter().map(|file| file.as_path()));
    let report = json!({
        "hosts": reports, "state_folder": folders::state()?, "deleted": purge.items, "kept": kept, "errors": errors,
    });
    format.print(&report, || {
        let mut lines = Vec::from_iter(reports.iter().map(HostReport::line));
        lines.extend(errors.iter().map(|error| format!("Failed: {error}")));
        if done {
            lines.extend(kept.iter().map(|path| format!("Kept, as yours or the project's: {}", path.display())));
            lines.push("All that rotate stored is deleted. Restart any open session.".into());
            lines.push(WHAT_STAYS.into());
        } else {
            lines.push("The rest is deleted. Fix the cause, and run this again.".into());
        }
        lines.join("\n")
    })?;
    Ok(Finish::success_if(done))
}

fn has_no_error(reports: &[HostReport]) -> bool {
    reports.iter().all(|report| report.error.is_none())
}

/// Removes what `rotate install` wrote, and returns a line for each folder.
fn remove_plugin_files() -> Result<Vec<String>> {
    let marketplace = folders::marketplace()?;
    let mut removed = Vec::new();
    for folder in [&plugin::direct_folder(&marketplace), &marketplace] {
        if folder.exists() {
            // If the folder is a symlink, only the link is removed, because its target is the user's.
            files::remove(folder).with_context(|| format!("cannot remove {}", folder.display()))?;
            removed.push(format!("Removed {}", folder.display()));
        }
    }
    let _ = marketplace.parent().map(std::fs::remove_dir);
    Ok(removed)
}

fn unregister_all(on_any_route: bool) -> Result<Vec<HostReport>> {
    let folder = files::resolve(&folders::marketplace()?);
    Ok(plugin::hosts_on_path().iter().map(|host| host.report(unregister(host, &folder, on_any_route))).collect())
}

/// Removes the plugin if `rotate install` added it. With `on_any_route`, it may have been the user who did.
fn unregister(found: &FoundHost, folder: &Path, on_any_route: bool) -> Result<&'static str> {
    extensions::undo(found, folder)?;
    let mut result = "nothing to remove";
    let marketplace_is_own = found.marketplace_is(folder)?;
    let mut removes_marketplace = marketplace_is_own == Some(true);
    for copy in found.plugins()?.iter().filter(|plugin| plugin.name() == "rotate") {
        let is_wanted = on_any_route && copy.folder.as_deref().is_some_and(is_rotates_folder);
        let is_direct = copy.copied_from.is_some();
        if copy.id == PLUGIN && marketplace_is_own.is_some() {
            removes_marketplace |= is_wanted;
        } else if is_wanted || (is_direct && plugin::is_own(copy)) {
            found.run(["plugin", "uninstall", &copy.id])?;
            result = REMOVED;
        } else if is_direct {
            result = INSTALLED_BY_THE_USER;
        }
    }
    if removes_marketplace {
        found.remove_marketplace()?;
        return Ok(REMOVED);
    }
    Ok(if marketplace_is_own.is_some() && result != REMOVED { ADDED_BY_THE_USER } else { result })
}
