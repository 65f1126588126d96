//! Upgrades from the binary of each release, which `scripts/test-long upgrade` builds.

use std::process::Stdio;

use serde_json::Value;

use super::write_note;
use crate::notes::{delivered, framed, note, texts_of_words};
use crate::rig::{Host, Rig, succeeded};

pub fn an_upgrade_loses_nothing(host: Host) {
    upgrade_from("0.1.0", host);
    upgrade_from("0.2.0", host);
}

fn upgrade_from(version: &str, host: Host) {
    let mut rig = Rig::bare(host);
    let released = format!("{}/target/released/{version}/rotate", env!("CARGO_MANIFEST_DIR"));
    succeeded(rig.command(&released).arg("install").output().unwrap());
    let terminal = rig.open(&[]);
    terminal.command("/rotate pin Never push.", "Pinned as");
    terminal.finish(terminal.ask("The task."));
    // A release words its answers differently, so this reads none of them.
    let request = terminal.ask("/rotate write");
    let path = request.handover_path();
    request.call(rig.write_call(&path, &note("From the release.")));
    terminal.finish(rig.request());

    // The session stays open through the upgrade.
    rig.rotate(&["install", "--enable-extensions"]);
    terminal.clear();
    let request = terminal.ask("After the upgrade.");
    assert_eq!(delivered(&request.text()), [note("From the release.")]);
    assert_eq!(framed("pins", &request.text()), ["1. Never push.\n"]);
    assert_eq!(texts_of_words(&request.whole_text()), ["The task."]);
    terminal.finish(request);
    terminal.finish(write_note(&rig, &terminal, &note("Waiting.")));
    let waiting = rig.live_session();
    terminal.exit();
    let plugins: Vec<Value> = serde_json::from_str(&rig.plugin(&["list", "--json"])).unwrap();
    let copies = plugins.iter().filter(|plugin| plugin["name"] == "rotate" || plugin["id"] == "rotate@rotate");
    assert_eq!(copies.count(), 1, "{plugins:?}");

    rig.set("ROTATE_AUTO_CLEAR", "true");
    rig.set("ROTATE_BUDGET_TOKENS", "100000");
    let run = rig.headless(&["-p", "Work."], Stdio::null());
    rig.swap_once(rig.request(), 1).at(20_000).say("Done.");
    run.output();
    rig.set("ROTATE_AUTO_CLEAR", "false");

    let listed = rig.rotate_json(&["list"]);
    let goals = Vec::from_iter(listed.as_array().unwrap().iter().map(|handover| &handover["goal"]));
    assert_eq!(goals, ["Round 1.", "Waiting.", "From the release."]);
    let request = rig.open(&[]).ask(&format!("/rotate resume {waiting}"));
    assert_eq!(delivered(&request.text()), [note("Waiting.")]);
    assert_eq!(framed("pins", &request.text()), ["1. Never push.\n"]);
    assert_eq!(texts_of_words(&request.whole_text()), ["The task.", "After the upgrade."]);
}
