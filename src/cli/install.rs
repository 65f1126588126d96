//! `rotate install`: writes the plugin and a copy of this program to a local marketplace, and registers it with each
//! host.

use std::path::Path;

use anyhow::{Context, Result, bail};
use serde_json::json;

use super::extensions::{self, Consent};
use super::plugin::{self, FILES, FoundHost, HostReport, MARKETPLACE, PLUGIN, PROGRAM};
use super::{Finish, Format};
use crate::sys::{files, folders};

const NEXT_STEP: &str = "Next: start a new session, or restart an open one, and type /rotate status to see it running.\n\
                         rotate then stays quiet until the context fills; /rotate write hands over at any time.";

pub fn run(enable_extensions: bool, format: Format) -> Result<Finish> {
    let hosts = plugin::hosts_on_path();
    let folder = folders::marketplace()?;
    if !hosts.is_empty() {
        write_marketplace(&folder).with_context(|| format!("cannot write the plugin to {}", folder.display()))?;
    }
    let folder = files::resolve(&folder);
    let consent = match (enable_extensions, format.json) {
        (true, _) => Consent::Given,
        (false, true) => Consent::NotGiven,
        (false, false) => Consent::Ask,
    };
    let mut notes = Vec::new();
    let mut install = |host| {
        register(host, &folder)?;
        notes.extend(extensions::offer(host, &folder, consent)?);
        Ok("installed")
    };
    let reports: Vec<_> = hosts.iter().map(|host| host.report(install(host))).collect();
    let installed = reports.iter().filter(|report| report.error.is_none()).count();
    format.print(&json!({ "folder": folder, "hosts": reports, "notes": notes }), || match reports.is_empty() {
        true => format!("{} Install one, then run `rotate install` again.", plugin::no_host_found()),
        false => {
            let next = (installed > 0).then(|| NEXT_STEP.to_owned());
            reports.iter().map(HostReport::line).chain(notes).chain(next).collect::<Vec<_>>().join("\n")
        }
    })?;
    Ok(if installed > 0 && installed == reports.len() { Finish::Success } else { Finish::Finding })
}

/// Each file is replaced in one step, so a running session never sees half of one.
fn write_marketplace(folder: &Path) -> Result<()> {
    let (program, copy) = (std::env::current_exe()?, folder.join(PROGRAM));
    // This may be that very copy, and Windows lets no running program be replaced.
    if files::resolve(&copy) != files::resolve(&program) {
        files::replace(&copy, &std::fs::read(program)?, files::PROGRAM)?;
    }
    for (path, text) in FILES {
        files::replace(&folder.join(path), text.as_bytes(), files::READABLE)?;
    }
    Ok(())
}

/// Both hosts read a local marketplace where it is, so an upgrade only has to write the new files.
fn register(found: &FoundHost, folder: &Path) -> Result<()> {
    match found.marketplace_is(folder)? {
        Some(true) => {}
        Some(false) => bail!(
            "it has another marketplace named {MARKETPLACE}. To replace that, run `{} plugin marketplace remove \
             {MARKETPLACE}`, then `rotate install` again",
            found.host.name()
        ),
        None => drop(found.run(["plugin".as_ref(), "marketplace".as_ref(), "add".as_ref(), folder.as_os_str()])?),
    }
    found.run(["plugin", "install", PLUGIN])?;
    Ok(())
}
