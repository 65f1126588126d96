//! `rotate install`: writes the plugin and a copy of this program to a folder, and installs it from there in each host.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::extensions::{self, Consent};
use super::plugin::{self, FILES, FoundHost, HostReport, MARKETPLACE, PLUGIN, PROGRAM};
use super::{Finish, Format};
use crate::sys::{files, folders};

const NEXT_STEP: &str = "Next: start a new session, or restart an open one, and type /rotate status to see it running.\n\
                         rotate then stays quiet until the context has grown long; /rotate write hands over at any time.";

pub fn run(enable_extensions: bool, format: Format) -> Result<Finish> {
    let hosts = plugin::hosts_on_path();
    let folder = folders::marketplace()?;
    if !hosts.is_empty() {
        write_plugin(&folder)?;
    }
    let direct_folder = plugin::direct_folder(&folder);
    let folder = files::resolve(&folder);
    let consent = if enable_extensions {
        Consent::Given
    } else if format.json {
        Consent::NotGiven
    } else {
        Consent::Ask
    };
    let mut notes = Vec::new();
    let mut reports = Vec::new();
    for host in &hosts {
        let result = register(host, &folder, &direct_folder).and_then(|()| extensions::offer(host, &folder, consent));
        notes.extend(result.as_ref().ok().cloned().flatten());
        reports.push(host.report(result.map(|_| "installed")));
    }
    let installed = reports.iter().filter(|report| report.error.is_none()).count();
    format.print(&json!({ "folder": folder, "hosts": reports, "notes": notes }), || {
        if reports.is_empty() {
            return format!("{} Install one, then run `rotate install` again.", plugin::no_host_found());
        }
        let next = (installed > 0).then(|| NEXT_STEP.to_owned());
        reports.iter().map(HostReport::line).chain(notes).chain(next).collect::<Vec<_>>().join("\n")
    })?;
    Ok(Finish::success_if(installed > 0 && installed == reports.len()))
}

fn write_plugin(folder: &Path) -> Result<()> {
    write_files(folder).with_context(|| format!("cannot write the plugin to {}", folder.display()))
}

/// Each file is replaced in one step, so a running session never sees half of one.
fn write_files(folder: &Path) -> Result<()> {
    let program = std::env::current_exe()?;
    let copy = folder.join(PROGRAM);
    // The running program may be that copy itself, and Windows lets no running program be replaced.
    if files::resolve(&copy) != files::resolve(&program) {
        files::replace(&copy, &std::fs::read(program)?, files::PROGRAM)?;
    }
    for (path, text) in FILES {
        files::replace(&folder.join(path), text.as_bytes(), files::READABLE)?;
    }
    Ok(())
}

fn register(found: &FoundHost, marketplace: &Path, direct_folder: &Path) -> Result<()> {
    let has_marketplace = match found.marketplace_is(marketplace)? {
        Some(true) => true,
        Some(false) => bail!(
            "it has another marketplace named {MARKETPLACE}. To replace that, run `{} plugin marketplace remove \
             {MARKETPLACE}`, then `rotate install` again",
            found.host.name()
        ),
        None => false,
    };
    if found.host.installs_directly() {
        write_plugin(direct_folder)?;
        found.run(["plugin".as_ref(), "install".as_ref(), direct_folder.as_os_str()])?;
        // Earlier releases installed through the marketplace. It is removed last, so that a failure leaves the host
        // with a plugin.
        if has_marketplace {
            found.remove_marketplace()?;
            hide_from_copilot(marketplace)?;
        }
    } else {
        if !has_marketplace {
            found.run(["plugin".as_ref(), "marketplace".as_ref(), "add".as_ref(), marketplace.as_os_str()])?;
        }
        found.run(["plugin", "install", PLUGIN])?;
    }
    Ok(())
}

/// A Copilot that is open remembers the marketplace. At its next `/clear` it would install a second copy of the plugin
/// from there, and run no hook meanwhile. It prefers this listing to Claude Code's, and finds nothing in it.
fn hide_from_copilot(marketplace: &Path) -> Result<()> {
    let listing = json!({ "name": MARKETPLACE, "owner": { "name": MARKETPLACE }, "plugins": [] });
    let file = marketplace.join(".plugin/marketplace.json");
    files::replace(&file, listing.to_string().as_bytes(), files::READABLE)
        .with_context(|| format!("cannot write {}", file.display()))
}
