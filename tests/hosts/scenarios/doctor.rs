//! `rotate doctor` on the faults that involve a host. `tests/fast/doctor.rs` has those in files alone.

use std::fs;

use serde_json::{Value, json};

use super::method_finding;
use crate::messages::{Message, assert_says};
use crate::notes::{holds_a_key, keys};
use crate::rig::stand_in::{VERSION, put_bundle};
use crate::rig::{Host, Rig, text, write, write_program};

fn faults(rig: &Rig) -> Vec<Value> {
    let output = rig.rotate_command().args(["doctor", "--json"]).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(!holds_a_key(&report.to_string()));
    let mut findings = report["findings"].as_array().unwrap().clone();
    findings.retain(|finding| finding["severity"] == "fault");
    assert_eq!(output.status.code(), Some(i32::from(!findings.is_empty())));
    findings
}

/// Asserts that this is the only fault, which also shows that the remedy before it worked.
#[track_caller]
fn only_fault(rig: &Rig, check: &str, words: &str) -> Value {
    let [fault] = faults(rig).try_into().unwrap_or_else(|all| panic!("not one fault: {all:#?}"));
    assert!(fault["check"] == check && fault["message"].as_str().unwrap().contains(words), "{fault}");
    fault
}

#[track_caller]
fn cure(rig: &Rig, check: &str, words: &str) {
    rig.sh(only_fault(rig, check, words)["command"].as_str().unwrap());
}

/// Adds a marketplace of this name with one plugin, and installs that.
fn add_plugin(rig: &Rig, market: &str, name: &str, fill: impl FnOnce(&std::path::Path)) {
    let folder = rig.home.join(market);
    fill(&folder);
    let listing = json!({ "name": market, "owner": { "name": "User" }, "plugins": [{ "name": name, "source": "./" }] });
    write(&folder.join(".claude-plugin/marketplace.json"), &listing.to_string());
    rig.plugin(&["marketplace", "add", &text(&folder)]);
    rig.plugin(&["install", &format!("{name}@{market}")]);
}

pub fn doctor_finds_each_planted_fault_and_its_remedy_works(host: Host) {
    let mut rig = Rig::bare(host);
    cure(&rig, "registration", "not installed");
    assert!(faults(&rig).is_empty());
    assert!(!rig.state().exists(), "the round trip leaves no trace");
    rig.plugin(&["disable", host.pick("rotate@rotate", "rotate")]);
    cure(&rig, "registration", "is disabled");

    let (manifest, hooks) =
        host.pick((".claude-plugin/plugin.json", "hooks/hooks.json"), ("plugin.json", "hooks/copilot.json"));
    let file = |name: &str| rig.marketplace().join(name);
    let change = |name, old, new| write(&file(name), &fs::read_to_string(file(name)).unwrap().replace(old, new));
    change(manifest, "\"name\"", "name");
    cure(&rig, "manifests", "cannot read");
    change(host.pick(hooks, manifest), host.pick("register.js", "copilot.json"), "gone");
    cure(&rig, "manifests", "gone");
    fs::remove_file(file("bin/rotate")).unwrap();
    cure(&rig, "manifests", "bin/rotate is missing");
    change(manifest, VERSION, "0.0.1");
    cure(&rig, "versions", &format!("version 0.0.1, and its binary {VERSION}"));
    change(".claude-plugin/marketplace.json", "\"source\"", "\"version\": \"0.0.2\", \"source\"");
    cure(&rig, "versions", "its marketplace lists 0.0.2");
    change(manifest, "\"rotate\"", "\"other\"");
    rig.sh(faults(&rig)[0]["command"].as_str().unwrap());
    change(hooks, host.pick("\"claude\"", "hook copilot"), host.pick("\"other\"", "hook other"));
    cure(&rig, "round-trip", "does not answer");

    add_plugin(&rig, "team", "rotate", put_bundle);
    cure(&rig, "second-copy", "rotate@team is a second copy");
    add_plugin(&rig, "others", "baton", |folder| {
        let manifest = json!({ "name": "baton", "version": "1.0.0", "description": "Session handoff" });
        write(&folder.join(".claude-plugin/plugin.json"), &manifest.to_string());
        write(&folder.join("hooks/hooks.json"), r#"{ "hooks": {} }"#);
    });
    cure(&rig, "other-plugin", "baton@others");

    let mcp = |arguments: &str| rig.sh(&format!("{} mcp {arguments}", host.name()));
    mcp(&format!("add tracker --env TOKEN={} -- /bin/cat", keys()[2].1));
    only_fault(&rig, "mcp", "\"tracker\"");
    mcp("remove tracker");
    mcp("add tracker --env 'TOKEN=${TOKEN}' -- /bin/true");

    rig.edit_json(&host.settings_file(&rig), |settings| settings["disableAllHooks"] = true.into());
    match only_fault(&rig, "hooks", "disableAllHooks")["command"].as_str() {
        Some(command) => drop(rig.sh(command)),
        None => rig.edit_json(&host.settings_file(&rig), |settings| settings["disableAllHooks"] = false.into()),
    }
    if host == Host::Claude {
        rig.set("ROTATE_AUTO_CLEAR", "true");
        rig.set("ROTATE_CLEAR_WITH", "keys");
        only_fault(&rig, "clearing", "does not apply");
        rig.set("ROTATE_CLEAR_WITH", "auto");
        assert_says(&method_finding(&rig).to_string(), Message::RotatesInPlace);
        rig.turn_swaps_off();
        let finding = method_finding(&rig).to_string();
        assert_says(&finding, Message::RotatesNatively);
        assert_says(&finding, "unset DISABLE_AUTO_COMPACT");
        rig.env.remove("DISABLE_AUTO_COMPACT");
    } else {
        rig.set("COPILOT_DISABLE_DESKTOP_NOTIFICATIONS", "1");
        only_fault(&rig, "notifications", "is 1");
        rig.env.remove("COPILOT_DISABLE_DESKTOP_NOTIFICATIONS");
        rig.sh(rig.rotate(&["doctor"]).lines().find(|line| line.contains("config notifications")).unwrap());
    }

    // An old host, which its own `update` replaces.
    let (program, real) = (rig.scratch("bin").join(host.name()), text(&host.program()));
    let version = host.pick("2.1.138", "1.0.92");
    let old = format!(
        "case $1 in --version) echo {version} ;; update) ln -sf {real} \"$0\" ;; *) exec {real} \"$@\" ;; esac"
    );
    write_program(&program, &old);
    cure(&rig, "host", host.pick("lacks arguments for hooks", "lacks usage records"));

    rig.enable_extensions();
    let terminal = rig.open(&[]);
    terminal.command("/rotate status", "Budget");
    assert!(!rig.rotate(&["doctor"]).contains("\nnote "));
}
