//! The size at which Claude Code compacts, held against what rotate reads from its settings.

use std::fs;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::rig::{Host, Request, Rig, succeeded, text, write};

fn rig() -> Rig {
    let mut rig = Rig::installed(Host::Claude);
    rig.set("ROTATE_BUDGET_TOKENS", "5000000");
    fs::create_dir_all(rig.scratch("etc")).unwrap();
    rig
}

/// A failed test must not leave the host waiting for its model.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// Starts the host in a mount namespace of its own, where a folder of the rig's stands for `/etc`.
fn start(rig: &Rig, session: &str, flags: &[&str]) -> Child {
    let mut unshare = rig.command("unshare");
    unshare.args(["--mount", "sh", "-c", r#"mount --bind "$0" /etc && exec "$@""#, &text(&rig.scratch("etc"))]);
    unshare.args(["claude", "-p", "Work", "--session-id", session]).args(flags).stdout(Stdio::null()).spawn().unwrap()
}

/// Sees that rotate names this point, and that the host goes on just below it and compacts just above it.
#[track_caller]
fn assert_compacts_at(rig: &Rig, flags: &[&str], point: u64, basis: &str) {
    let session = uuid::Uuid::new_v4().to_string();
    let mut host = Running(start(rig, &session, flags));
    let is_compacted = |request: &Request| request.whole_text().contains("Work went on.");
    rig.request().at(20_000).call(rig.read_call());
    rig.request().at(point - 1500).call(rig.read_call());
    let below = rig.request();
    let budget = &rig.rotate_json(&["status", &session])["budget"];
    assert_eq!((&budget["tokens"], &budget["basis"]), (&json!(point), &json!(basis)), "{flags:?}");
    assert!(!is_compacted(&below), "{flags:?}: the host compacted before {point}");
    below.at(point + 1500).call(rig.read_call());
    let above = rig.request();
    assert!(is_compacted(&above), "{flags:?}: the host did not compact at {point}");
    above.say("Done.");
    assert!(host.0.wait().unwrap().success());
}

#[test]
fn each_source_of_the_window_wins_over_the_one_before() {
    let mut rig = rig();
    // With no mod to report the point to, rotate has to work it out.
    rig.turn_mods_off();
    let window = |tokens: u64| json!({ "autoCompactWindow": tokens }).to_string();
    let chosen = |rig: &Rig, flags: &[&str], point| assert_compacts_at(rig, flags, point, "chosen_window");

    // A setting below 100,000 is passed over.
    rig.edit_json(&Host::Claude.settings_file(&rig), |settings| settings["autoCompactWindow"] = 160_000.into());
    write(&rig.project.join(".claude/settings.local.json"), &window(200));
    write(&rig.project.join(".claude/settings.json"), &window(150_000));
    chosen(&rig, &["--setting-sources", "user,local"], 127_000);
    write(&rig.project.join("given.json"), &window(170_000));
    chosen(&rig, &["--settings", "given.json"], 137_000);

    let managed = rig.scratch("etc").join("claude-code");
    write(&managed.join("managed-settings.json"), &window(180_000));
    chosen(&rig, &["--settings", "given.json"], 147_000);
    for (name, tokens) in [("1.json", 190_000), ("2.json", 210_000), ("3.txt", 220_000)] {
        write(&managed.join("managed-settings.d").join(name), &window(tokens));
    }
    chosen(&rig, &[], 177_000);

    chosen(&rig, &["--autocompact", "200"], 167_000);
    rig.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "0.5m");
    chosen(&rig, &["--autocompact", "200"], 467_000);
    // Unlike the flag, the variable does not count in thousands, and is raised to 100,000.
    rig.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "200");
    chosen(&rig, &[], 67_000);
}

#[test]
fn a_percentage_lowers_the_point_that_the_host_reports() {
    let mut rig = rig();
    // This is where `/autocompact` keeps its value. rotate learns of it only through the mod.
    let for_the_model = json!({ "modelSettings": { "claude-opus-5-6": { "autoCompactWindow": 250_000 } } }).to_string();
    assert_compacts_at(&rig, &["--settings", &for_the_model], 217_000, "reported");
    rig.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "20");
    assert_compacts_at(&rig, &[], 196_000, "chosen_window");
    rig.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "50");
    assert_compacts_at(&rig, &["--autocompact", "200"], 90_000, "chosen_window");
}

#[test]
fn the_mods_override_never_leaks_however_its_handlers_overlap() {
    succeeded(Command::new("node").arg("tests/hosts/mod_races.mjs").output().unwrap());
}
