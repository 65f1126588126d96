//! A user who has installed from the release branch, and so has no `rotate` on PATH.

use std::fs;

use crate::messages::{Expected, Message};
use crate::rig::stand_in::put_bundle;
use crate::rig::{Host, Rig};

pub fn nothing_needs_a_shell_and_a_purge_leaves_no_trace(host: Host) {
    let rig = Rig::without_rust(host);
    rig.add(&rig.published(rig.market(put_bundle)));
    rig.enable_extensions();
    let terminal = rig.open(&[]);
    rig.swap_once(terminal.ask("Do the long task"), 1).at(20_000).say("The task is done.");
    terminal.sees("The task is done.");
    terminal.await_idle();

    // Each of these fails if the model is called.
    terminal.command("/rotate lsit", Message::DidYouMean.with("usage", "/rotate list"));
    terminal.command("/rotate list", "Round 1.");
    terminal.command("/rotate export for Ann.md", "Wrote ");
    let exported = fs::read_to_string(rig.project.join("for Ann.md")).unwrap();
    assert!(exported.contains("Round 1.") && exported.contains("Do the long task"), "{exported}");
    terminal.command("/rotate export README.md", "exists already");
    terminal.command("/rotate config max_rotations 7", "max_rotations is 7");
    assert_eq!(rig.rotate_json(&["config", "max_rotations"])["value"], 7);
    terminal.command("/rotate log --since 12h", Message::LastAnswer.with("answer", "The task is done."));
    terminal.command("/rotate doctor", "No fault found.");
    terminal.command("/rotate uninstall", "It asks first");
    let screen = terminal.screen();
    let command = screen.split_once("in a shell:").unwrap().1.split_once("It asks first").unwrap().0;
    terminal.exit();
    assert_eq!(rig.faults(), "");

    rig.sh(&format!("echo y | {command}"));
    assert!(!rig.plugin(&["list", "--json"]).contains("rotate"));
    assert!(!rig.plugin(&["marketplace", "list", "--json"]).contains("rotate"));
    // What is left is the user's export, the marketplace's source, and the host's own transcripts.
    let left = rig.sh("cd && find . -path './the pl*' -prune -o '(' -name rotate -o -name rotation ')' -print");
    assert_eq!(left, "");
    assert!(rig.project.join("for Ann.md").exists());
}
