//! State folders as released versions wrote them. Every later version has to open each whole, so none is ever changed.

use std::fs;
use std::hash::Hasher;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::notes::{framed, note};
use crate::sandbox::{Host, Sandbox, assert_has, contents, repository, write};

/// What stands for the sandbox's paths in a kept folder.
const HOME: &str = "/home/user";
const INDEX: &str = "projects/INDEX";

fn kept(version: &str) -> PathBuf {
    repository().join("tests/fast/stored").join(version)
}

/// The pairs of what is in a sandbox and what stands for it.
fn stand_ins(sandbox: &Sandbox) -> [(String, String); 2] {
    let mut digest = fnv::FnvHasher::default();
    digest.write(sandbox.project.to_str().unwrap().as_bytes());
    [(sandbox.home.to_str().unwrap().into(), HOME.into()), (format!("projects/{:016x}", digest.finish()), INDEX.into())]
}

fn copy(from: &Path, to: &Path, swaps: &[(String, String)]) {
    let swapped = |text: &str| swaps.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    for (path, bytes) in contents(from) {
        let name = swapped(path.strip_prefix(from).unwrap().to_str().unwrap());
        write(&to.join(name), swapped(str::from_utf8(&bytes).unwrap()));
    }
}

fn opened(version: &str) -> Sandbox {
    let sandbox = Sandbox::new(Host::Copilot);
    let swaps = stand_ins(&sandbox).map(|(real, stand_in)| (stand_in, real));
    copy(&kept(version).join("state"), &sandbox.state(), &swaps);
    copy(&kept(version).join("mended"), &sandbox.home.join(".claude/projects/p"), &swaps);
    sandbox
}

fn is_within(old: &Value, new: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(name, value)| is_within(value, &new[name])),
        Value::Array(items) => items.iter().enumerate().all(|(index, item)| is_within(item, &new[index])),
        _ => old == new,
    }
}

#[test]
fn version_0_1_0_opens_whole() {
    let sandbox = opened("0.1.0");
    assert_eq!(sandbox.states(), ["ready", "dropped", "outdated", "ready", "delivered"]);
    let listed = sandbox.rotate(&["list", "--json"]).json();
    let id = |index: usize| listed[index]["id"].as_str().unwrap();
    for (index, goal) in [(1, "Dropped."), (2, "Outdated."), (3, "Ready."), (4, "Delivered.")] {
        assert_eq!(sandbox.rotate(&["show", id(index)]).stdout, note(goal));
    }
    assert_eq!(sandbox.rotate(&["status", id(4), "--json"]).json()["attempts"][0]["outcome"], "delivered");

    // Saved again by this version, each record still has all that it had.
    let records = contents(&sandbox.state().join("sessions"));
    for (path, bytes) in &records {
        let mut old: Value = serde_json::from_slice(bytes).unwrap();
        let report = json!({ "session_id": old["record"]["id"], "auto_compact_threshold": 12_345 });
        crate::sandbox::run(&mut sandbox.command(&["hook", "claude", "ModUsage"]), report.to_string().as_bytes());
        old["record"]["gauge"]["reported_point"] = 12_345.into();
        old["record"].as_object_mut().unwrap().remove("budget");
        assert!(
            is_within(&old["record"], &serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["record"]),
            "{path:?}"
        );
    }
    assert_eq!(records.len(), 5);

    let said = sandbox.launch().command(&format!("resume {}", id(3)));
    assert_eq!(
        (said.delivered(), framed("pins", &said.agent)),
        (vec![note("Ready.")], vec!["1. Never push.\n".into()])
    );
    assert_has(&said.agent, "interval 1m, prompt \"Check CI\"");

    assert_eq!(sandbox.rotate(&["repair", "mended", "--undo"]).code, Some(0));
    assert_has(&fs::read_to_string(sandbox.home.join(".claude/projects/p/mended.jsonl")).unwrap(), "}{");
    assert_eq!(sandbox.faults(), "");
}

#[test]
#[ignore = "run once for a release that stores anything new"]
fn keep_this_versions_state() {
    let (claude, folder) = (Sandbox::new(Host::Claude), kept(env!("CARGO_PKG_VERSION")));
    assert!(!folder.exists());
    let mut copilot = Sandbox::new(Host::Copilot);
    (copilot.home, copilot.project) = (claude.home.clone(), claude.project.clone());
    copilot.set("HOME", claude.home.to_str().unwrap());

    claude.set("CLAUDE_ROTATE_MOD", "1");
    let first = claude.launch().prompted();
    first.log_prompt("Make the importer accept semicolons.");
    first.grow(85_000).hand_over("Delivered.");
    first.hook(&["ModClear"], json!({ "session_id": first.id }).to_string().as_bytes());
    let (second, other) = (first.clear(), copilot.launch().prompted());
    other.command("pin Never push.");
    other.log(
        json!({ "type": "session.schedule_created", "data": { "id": 1, "intervalMs": 60_000, "prompt": "Check CI" } }),
    );
    other.hand_over("Ready.");
    second.hand_over("Outdated.");
    second.shell();
    let third = second.clear();
    third.hand_over("Dropped.");
    third.command("drop");
    claude.rotate(&["recover", &first.id]);
    let logs = claude.home.join(".claude/projects/mended");
    write(&logs.join("mended.jsonl"), format!("{0}{0}\n", json!({ "type": "mode", "sessionId": "mended" })));
    claude.rotate(&["repair", "mended", "--apply"]);

    let other_ids = ("a000000".into(), "f000000".into());
    copy(&claude.state(), &folder.join("state"), &[&stand_ins(&claude)[..], &[other_ids]].concat());
    copy(&logs, &folder.join("mended"), &[]);
}
