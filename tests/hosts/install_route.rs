//! No route that rotate takes or recommends makes Copilot run a repository's extensions before its question about trust.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::messages::assert_says;
use crate::notes::{delivered, framed, note};
use crate::rig::stand_in::put_bundle;
use crate::rig::{Host, Rig, read_json, text, write};

const TRUST_QUESTION: &str = "Confirm folder trust";

/// Returns the pane.
fn start(rig: &Rig, command: &[&str]) -> String {
    let pane = ["new-session", "-d", "-x", "200", "-c", &text(&rig.project), "-P", "-F", "#{pane_id}"];
    rig.tmux(&[&pane, command].concat()).trim().to_owned()
}

#[track_caller]
fn shows(rig: &Rig, pane: &str, words: &str) {
    rig.until(words, || rig.tmux(&["capture-pane", "-p", "-t", pane]).contains(words).then_some(()));
}

/// Returns the pane, with Copilot's question in it.
fn start_untrusted(rig: &Rig) -> String {
    rig.sh(r#"sed -i 's/"trustedFolders"/"forgottenFolders"/' ~/.copilot/config.json"#);
    let pane = start(rig, &["copilot"]);
    shows(rig, &pane, TRUST_QUESTION);
    pane
}

fn faults(rig: &Rig) -> Vec<Value> {
    let output = rig.rotate_command().args(["doctor", "--json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "fault").cloned().collect()
}

/// Needs the flag, without which the extension would not run at all.
#[track_caller]
fn assert_healthy_and_waits_for_trust(rig: &Rig) {
    let marker = rig.plant_extension();
    let pane = start_untrusted(rig);
    // This starts Copilot twice more, which is time enough for an extension that was started early.
    assert_eq!(faults(rig), [Value::Null; 0]);
    assert!(!marker.exists(), "the repository's extension has run before the question was answered");
    rig.tmux(&["send-keys", "-t", &pane, "Enter"]);
    rig.until("the trusted repository's extension", || marker.exists().then_some(()));
}

fn add_as_marketplace(rig: &Rig, folder: &Path) {
    rig.plugin(&["marketplace", "add", &text(folder)]);
    rig.plugin(&["install", "rotate@rotate"]);
}

/// What `rotate install` did up to version 0.2.0.
fn install_as_earlier_releases_did(rig: &Rig) {
    put_bundle(&rig.home.join(".local/share/rotate/marketplace"));
    add_as_marketplace(rig, &rig.home.join(".local/share/rotate/marketplace"));
}

#[test]
fn copilot_install_offers_the_flag_and_no_repositorys_extension_runs_before_trust() {
    let rig = Rig::bare(Host::Copilot);
    let settings = || read_json(&rig.host.settings_file(&rig));
    // Copilot names its copy after the folder, and would put another folder of that name in its place.
    let neighbour = rig.home.join("marketplace");
    write(&neighbour.join("plugin.json"), r#"{ "name": "neighbour" }"#);
    rig.plugin(&["install", &text(&neighbour)]);

    let said = rig.rotate(&["install"]);
    assert_eq!(settings()["enabledFeatureFlags"], Value::Null);
    let asking = start(&rig, &["sh", "-c", r#""$0" install; cat"#, env!("CARGO_BIN_EXE_rotate")]);
    shows(&rig, &asking, "[y/N]");
    rig.tmux(&["send-keys", "-t", &asking, "y", "Enter"]);
    shows(&rig, &asking, "Next: start a new session");
    assert_healthy_and_waits_for_trust(&rig);
    assert_says(&said, "rotate install --enable-extensions");
    assert_says(&said, "Without them");

    rig.rotate(&["uninstall"]);
    assert_eq!(settings()["enabledFeatureFlags"], Value::Null);
    assert_says(&rig.sh("cat ~/.copilot/installed-plugins/_direct/*/plugin.json"), "neighbour");
}

#[test]
fn copilot_install_moves_an_earlier_install_over_and_loses_nothing() {
    let rig = Rig::bare(Host::Copilot);
    install_as_earlier_releases_did(&rig);
    let terminal = rig.open(&[]);
    terminal.command("/rotate pin Never push.", "Pinned");
    terminal.finish(rig.write_handover(terminal.ask("/rotate write"), &note("Moved.")));

    let [fault] = faults(&rig).try_into().unwrap();
    assert_eq!(fault["check"], "route");
    rig.sh(&format!("{} --enable-extensions", fault["command"].as_str().unwrap()));
    assert!(!fs::read_to_string(rig.host.settings_file(&rig)).unwrap().contains("rotate"));

    // The session that was open goes on, and the one after its clear gets the handover.
    terminal.command("/rotate status", "Budget");
    terminal.clear();
    let request = terminal.ask("Go on.");
    assert_eq!(delivered(&request.text()), [note("Moved.")]);
    assert_eq!(framed("pins", &request.text()), ["1. Never push.\n"]);
    terminal.finish(request);
    terminal.exit();
    assert_healthy_and_waits_for_trust(&rig);
    assert_eq!(rig.faults(), "");
}

#[test]
fn copilot_uninstall_removes_an_earlier_install_beside_the_new_one() {
    let rig = Rig::installed(Host::Copilot);
    install_as_earlier_releases_did(&rig);
    assert_says(&rig.rotate(&["uninstall"]), ": removed");
    assert!(!rig.plugin(&["list", "--json"]).contains("rotate"));
    assert!(!fs::read_to_string(rig.host.settings_file(&rig)).unwrap().contains("rotate"));
    assert!(!rig.home.join(".local/share/rotate").exists());
}

#[test]
fn copilot_doctor_calls_a_local_marketplace_a_fault_and_its_remedy_works() {
    let rig = Rig::bare(Host::Copilot);
    add_as_marketplace(&rig, &rig.market(put_bundle).folder);

    // It is a fault for as long as Copilot does this.
    let marker = rig.plant_extension();
    let pane = start_untrusted(&rig);
    rig.until("the repository's extension", || marker.exists().then_some(()));
    rig.tmux(&["kill-pane", "-t", &pane]);
    fs::remove_file(marker).unwrap();

    let [fault] = faults(&rig).try_into().unwrap();
    assert_eq!(fault["check"], "route");
    rig.sh(fault["command"].as_str().unwrap());
    rig.enable_extensions();
    assert_healthy_and_waits_for_trust(&rig);
}
