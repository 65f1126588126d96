//! Checks the installed plugin: its files, its names and versions, a real call of its hook, and how it will clear.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::cli::plugin::{FILES, PROGRAM, is_own};
use crate::host::setup::{Finding, Plugin, Setup, SwapGap, Wiring, read_manifest};
use crate::rotation::note::AskedBy;
use crate::rotation::switch::to_user as status;
use crate::rotation::{AvailableMethods, ClearWith, Settings};
use crate::sys::{child, files};
use crate::terminal::Pane;

const OWN_VERSION: &str = env!("CARGO_PKG_VERSION");
/// The time limit that the hosts give a hook.
const PATIENCE: Duration = Duration::from_secs(10);

const INSTALL_A_BINARY: &str = "Remove it, with the host's `plugin marketplace remove rotate` if it has a marketplace. Then install this program instead";

#[derive(Debug, thiserror::Error)]
#[error("the plugin was installed from its source, which is not built by itself on Windows")]
struct NotBuilt;

/// Where the plugin is to run.
pub struct Surroundings<'a> {
    /// `None` if the host does not print its version.
    pub host_version: Option<&'a str>,
    pub project: &'a Path,
    pub settings: &'a Settings,
}

/// Each step depends on the one before, so the check stops at the first fault.
pub fn check(host: &dyn Setup, plugin: &Plugin, around: &Surroundings) -> Vec<Finding> {
    let Some(folder) = &plugin.folder else {
        let message = "the host does not say where the plugin is";
        return vec![Finding::note("manifests", message, "Try /rotate status in that host")];
    };
    let is_own = is_own(plugin);
    let (manifest, mut wiring) = match read_files(host, folder, plugin) {
        Ok(read) => read,
        Err(error) => return vec![broken("manifests", error, is_own)],
    };
    if host.mods_since().zip(around.host_version).is_some_and(|(since, version)| numbers(version) < numbers(since)) {
        wiring.clears_natively = false;
    }
    let gap = host.swap_gap(&wiring, around.project);
    let complete = Finding::ok("manifests", format!("the plugin's files are complete, in {}", folder.display()));
    let versions = match version(folder, &manifest, is_own) {
        Ok(message) => Finding::ok("versions", message),
        Err(error) => return vec![complete, broken("versions", error, is_own)],
    };
    if let Err(error) = round_trip(host, wiring.prompt_hook) {
        return vec![complete, versions, broken("round-trip", error, is_own)];
    }
    let answers = Finding::ok("round-trip", "the hook answers /rotate status");
    vec![complete, versions, answers, clearing(host, wiring.clears_natively, gap, around.settings)]
}

/// The fault for a broken plugin. `is_own` says that `rotate install` put it there, and so can put it right.
fn broken(check: &'static str, error: anyhow::Error, is_own: bool) -> Finding {
    let message = format!("{error:#}");
    if error.is::<NotBuilt>() {
        Finding::fault(check, message, INSTALL_A_BINARY).with_rotate_command("install")
    } else if is_own {
        Finding::fault(check, message, "Write the plugin's files again").with_rotate_command("install")
    } else {
        Finding::fault(check, message, "Fetch or unpack the plugin again, and install that")
    }
}

/// The numbers in a version, for comparing versions.
pub fn numbers(version: &str) -> Vec<u64> {
    version.split(['.', '-']).map_while(|number| number.parse().ok()).collect()
}

fn read_files(host: &dyn Setup, folder: &Path, plugin: &Plugin) -> Result<(Value, Wiring)> {
    let manifest = read_manifest(folder, host.manifest())?;
    let wiring = host.wiring(folder, &manifest)?;
    // Only this version's list of files is known.
    if manifest["version"] == OWN_VERSION {
        for (name, _) in FILES {
            ensure!(folder.join(name).is_file(), "{} is missing", folder.join(name).display());
        }
    }
    let program = folder.join(PROGRAM);
    ensure!(!cfg!(windows) || program.exists() || !folder.join("Cargo.toml").exists(), NotBuilt);
    ensure!(which::which(&program).is_ok(), "{} is missing, or cannot be run", program.display());
    ensure!(plugin.errors.is_empty(), "the host reports: {}", plugin.errors.join("; "));
    Ok((manifest, wiring))
}

fn version(folder: &Path, manifest: &Value, is_own: bool) -> Result<String> {
    let version = manifest["version"].as_str().context("the manifest has no version")?;
    let listed = &read_manifest(folder, ".claude-plugin/marketplace.json")?["plugins"][0];
    let name = &manifest["name"];
    let listed_name = &listed["name"];
    ensure!(name == "rotate" && listed_name == name, "the plugin is {name}, and its marketplace lists {listed_name}");
    let offered = listed["version"].as_str().unwrap_or(version);
    ensure!(offered == version, "the plugin has version {version}, and its marketplace lists {offered}");

    let printed = child::output(Command::new(folder.join(PROGRAM)).arg("--version"), PATIENCE)?;
    let built = printed.trim().trim_start_matches("rotate ");
    ensure!(built == version, "the plugin has version {version}, and its binary {built}");
    let is_behind = is_own && numbers(version) < numbers(OWN_VERSION);
    ensure!(!is_behind, "the plugin has version {version}, and this program {OWN_VERSION}");
    let this = if version == OWN_VERSION { String::new() } else { format!("; this program is {OWN_VERSION}") };
    Ok(format!("marketplace, plugin and binary are rotate {version}{this}"))
}

/// Sends `/rotate status` through the installed hook. It uses a temporary state folder, so that it leaves nothing
/// behind.
fn round_trip(host: &dyn Setup, mut hook: Command) -> Result<()> {
    let folder = files::private_temporary_folder()?;
    let payload = folder.path().join("payload.json");
    let state = folder.path().join("state");
    fs::write(&payload, host.prompt_payload("/rotate status", folder.path()).to_string())?;
    hook.current_dir(&folder).env("ROTATE_HOME", &state).env("ROTATE_ENABLED", "true");
    let reply = child::output_for(&mut hook, File::open(payload)?.into(), PATIENCE)?;
    let has_answered = reply.contains("Handover") && state.is_dir();
    ensure!(has_answered, "the hook does not answer /rotate status: `{}`", reply.trim());
    Ok(())
}

/// Says how rotate would rotate when the context fills, and what the user can do to get a better method.
fn clearing(host: &dyn Setup, native: bool, gap: Option<SwapGap>, settings: &Settings) -> Finding {
    let keys = Pane::current().is_some() && which::which("tmux").is_ok();
    let methods = AvailableMethods {
        in_place: gap.is_none(),
        swap_remedy: None,
        native,
        keys,
        respawn: keys && host.host().can_respawn(),
    };
    let method = methods.choose(settings.clear_with, AskedBy::Guard);
    let in_use = match method {
        Some(_) => format!("rotates {}", status::method(method)),
        None => "rotate has no way to clear here, so you type /clear".into(),
    };
    if !settings.auto_clear {
        return Finding::ok("clearing", "auto_clear is off, so you type /clear");
    }
    if method.is_none() && methods.choose(ClearWith::Auto, AskedBy::Guard).is_some() {
        return Finding::fault("clearing", "the method in clear_with does not apply here", "Set clear_with to auto");
    }
    if matches!(settings.clear_with, ClearWith::Native | ClearWith::Keys | ClearWith::Respawn) {
        return Finding::note("clearing", in_use, "To rotate in place, set clear_with to auto");
    }
    let Some(gap) = gap else { return Finding::ok("clearing", in_use) };
    let note = Finding::note("clearing", in_use, gap.remedy);
    match gap.command {
        Some(command) => note.with_command(command),
        None => note,
    }
}
