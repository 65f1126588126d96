//! To and from the binary of the last release, which `scripts/test-long upgrade` builds.

use std::process::Stdio;

use super::write_note;
use crate::notes::{delivered, framed, note, texts_of_words};
use crate::rig::{Host, Rig, Terminal, succeeded};

const RELEASED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/released/target/debug/rotate");

fn released(rig: &Rig, args: &[&str]) -> String {
    succeeded(rig.command(RELEASED).args(args).output().unwrap())
}

/// The release words its answers differently, so this reads none of them.
fn write_under_release(rig: &Rig, terminal: &Terminal, goal: &str) {
    let request = terminal.ask("/rotate write");
    let path = request.handover_path();
    request.call(rig.write_call(&path, &note(goal)));
    terminal.finish(rig.request());
}

pub fn nothing_is_lost_to_or_from_the_last_release(host: Host) {
    let mut rig = Rig::bare(host);
    released(&rig, &["install"]);
    let terminal = rig.open(&[]);
    terminal.command("/rotate pin Never push.", "Pinned as 1");
    terminal.finish(terminal.ask("The task."));
    write_under_release(&rig, &terminal, "From the release.");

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

    rig.set("ROTATE_AUTO_CLEAR", "true");
    rig.set("ROTATE_BUDGET_TOKENS", "100000");
    let run = rig.headless(&["-p", "Work."], Stdio::null());
    rig.swap_once(rig.request(), 1).at(20_000).say("Done.");
    run.output();
    rig.set("ROTATE_AUTO_CLEAR", "false");

    // Back to the release, which sweeps the state folder and prunes it at a delivery.
    let stored =
        || rig.sh("cd ~/.local/state/rotate && find . -mindepth 2 -type f -exec cksum {} + | grep -v ' ./seats/'");
    let before = stored();
    std::fs::remove_file(rig.state().join("swept")).unwrap();
    // The release does not know Copilot's copy of the plugin, and would add a second one.
    rig.rotate(&["uninstall"]);
    released(&rig, &["install"]);
    let terminal = rig.open(&[]);
    write_under_release(&rig, &terminal, "Back on the release.");
    terminal.clear();
    assert_eq!(super::received(&terminal, "Go on."), [note("Back on the release.")]);
    terminal.exit();
    for command in ["list", "status"] {
        released(&rig, &[command]);
    }
    let after = stored();
    assert_eq!(Vec::from_iter(before.lines().filter(|file| !after.contains(file))), [""; 0]);

    rig.rotate(&["install"]);
    let listed = rig.rotate_json(&["list"]);
    let goals = Vec::from_iter(listed.as_array().unwrap().iter().map(|handover| &handover["goal"]));
    assert_eq!(goals, ["Back on the release.", "Round 1.", "Waiting.", "From the release."]);
    let request = rig.open(&[]).ask(&format!("/rotate resume {waiting}"));
    assert_eq!(delivered(&request.text()), [note("Waiting.")]);
    assert_eq!(framed("pins", &request.text()), ["1. Never push.\n"]);
    assert_eq!(texts_of_words(&request.whole_text()), ["The task.", "After the upgrade."]);
}
