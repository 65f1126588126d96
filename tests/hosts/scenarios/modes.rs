//! Permission modes, rules and folders that bear on the handover's write.

use serde_json::json;

use super::{received, write_note};
use crate::messages::{Expected, Message, assert_says};
use crate::notes::{faulty_note, note};
use crate::rig::{Call, Host, Request, Rig, Terminal};

fn hands_over_by_reply(rig: &Rig, terminal: &Terminal, request: Request, goal: &str) {
    request.say(&format!("Here it is.\n\n{}", note(goal)));
    terminal.sees(Message::UserValidReply);
    terminal.await_idle();
    assert_eq!(rig.sh("find . -name 'handover-*'"), "");
    terminal.clear();
    assert_eq!(received(terminal, "Go on"), [note(goal)]);
}

fn hands_over_by_file(rig: &Rig, terminal: &Terminal, goal: &str) {
    terminal.finish(write_note(rig, terminal, &note(goal)));
    terminal.clear();
    assert_eq!(received(terminal, "Go on"), [note(goal)]);
}

pub fn plan_mode_takes_the_reply(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&[host.pick("--permission-mode", "--mode"), "plan"]);
    terminal.ask("/rotate write").has(Message::GiveAsReply).say(&faulty_note());
    let request = rig.request().has(Message::SectionMissing.with("section", "Running")).has(Message::FixInReply);
    hands_over_by_reply(&rig, &terminal, request, "Planned.");
}

/// On Copilot a hook's approval would override the rule, so rotate has to read the rule itself.
pub fn deny_rule_is_respected(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&[host.pick("--disallowedTools=Edit(.claude/**)", "--deny-tool=write")]);
    let request = terminal.ask("/rotate write");
    let id = rig.rotate_json(&["status"])[0]["id"].as_str().unwrap().to_owned();
    request.call(rig.write_call(&rig.project.join(format!(".claude/rotation/handover-{id}.md")), &note("Forbidden.")));
    rig.request().has("denied").say("I could not write it.");
    let request = rig.request().has(Message::StillMissing);
    // Only on Copilot does rotate know of the rule.
    assert_says(&request.news(), host.pick(Message::WriteToFile, Message::GiveAsReply));
    hands_over_by_reply(&rig, &terminal, request, "By reply.");
}

pub fn every_permission_mode_writes_without_a_dialog(host: Host) {
    let rig = Rig::installed(host);
    for mode in ["acceptEdits", "auto", "dontAsk"] {
        let terminal = rig.open(&["--permission-mode", mode]);
        hands_over_by_file(&rig, &terminal, mode);
        terminal.exit();
    }

    // Nothing else is approved, not even beside the handover.
    let terminal = rig.open(&[]);
    terminal.ask("Write a file").call(rig.write_call(&rig.project.join(".claude/rotation/other.md"), "x"));
    terminal.sees("Do you want to create other.md?");
}

pub fn mods_off(host: Host) {
    let rig = Rig::installed(host);
    rig.turn_mods_off();
    rig.edit_json(&host.settings_file(&rig), |settings| settings["autoCompactWindow"] = json!(250_000));
    let budget = || rig.rotate_json(&["status"])[0]["budget"].clone();

    let terminal = rig.open(&[]);
    terminal.command("/rotate status", Message::NextByHandLater);
    terminal.sees("blocked by hook");
    hands_over_by_file(&rig, &terminal, "No mod.");
    assert_eq!((&budget()["tokens"], &budget()["basis"]), (&json!(217_000), &json!("chosen_window")));
    terminal.exit();

    let terminal = rig.open(&["--permission-mode", "dontAsk", "--autocompact", "150k"]);
    let request = terminal.ask("/rotate write").has(Message::GiveAsReply);
    assert_eq!(budget()["tokens"], 117_000);
    rig.sh("rm -r .claude");
    hands_over_by_reply(&rig, &terminal, request, "No mod, no dialog.");
}

pub fn entering_a_worktree(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&["--allowedTools=EnterWorktree"]);
    terminal.ask("Use a worktree").call(Call("ToolSearch", json!({ "query": "select:EnterWorktree" })));
    rig.request().call(Call("EnterWorktree", json!({ "name": "side" })));
    terminal.finish(rig.request());
    hands_over_by_file(&rig, &terminal, "In the worktree.");
    hands_over_by_file(&rig, &terminal, "Still in it.");
    assert_eq!(rig.sh("find . -name rotation"), "./.claude/worktrees/side/.claude/rotation\n");
}
