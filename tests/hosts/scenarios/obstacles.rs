//! Someone is at the keyboard: no key goes anywhere but into an idle, empty prompt.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{NOTHING, received, write_note};
use crate::messages::{Expected, Message, Obstacle};
use crate::notes::note;
use crate::rig::{Call, Host, Rig, Setup, Terminal, write};

/// Ends a turn on a ready handover, runs `meanwhile` when the job is already watching, and then lets the host go idle.
fn attempt_with(rig: &Rig, terminal: &Terminal, hold: &Path, goal: &str, meanwhile: impl FnOnce()) {
    let answer = write_note(rig, terminal, &note(goal));
    let (looks, keys) = (rig.tmux_calls().lines().count(), rig.keys_sent());
    write(hold, "");
    rig.end_turn(answer);
    rig.until("the job to watch the running turn", || (rig.tmux_calls().lines().count() > looks + 5).then_some(()));
    assert_eq!(rig.keys_sent(), keys, "no key goes into a running turn");
    meanwhile();
    fs::remove_file(hold).unwrap();
}

fn clears_without_an_obstacle(rig: &Rig, terminal: &Terminal, hold: &Path) {
    attempt_with(rig, terminal, hold, "Nothing in the way.", || ());
    terminal.finish(rig.successor("Nothing in the way."));
    rig.await_attempt(Message::Cleared);
    terminal.await_reloads(2);
}

fn own_clear_delivers(terminal: &Terminal, goal: &str) {
    terminal.await_idle();
    terminal.clear();
    assert_eq!(received(terminal, "Go on"), [note(goal)]);
}

fn erase(rig: &Rig, terminal: &Terminal, keys: usize) {
    rig.tmux(&["send-keys", "-t", &terminal.pane, "-N", &keys.to_string(), "BSpace"]);
    rig.until("an empty input box", || {
        (terminal.format("#{cursor_x}") == "2" && !terminal.is_in_shell_mode()).then_some(())
    });
}

pub fn no_key_meets_an_obstacle(host: Host) {
    let rig = Rig::clearing(host, Setup::Keys).in_colour();
    let hold = rig.slow_stop_hook();
    let terminal = rig.open(&[]);
    let client = terminal.attach();
    clears_without_an_obstacle(&rig, &terminal, &hold);

    let tmux = |args: &[&str]| drop(rig.tmux(&[&args[..1], &["-t", &terminal.pane], &args[1..]].concat()));
    let is_left_alone = |goal: &str, why: Obstacle, set_up: &dyn Fn(), still_there: &str, remove: &dyn Fn()| {
        let keys = rig.keys_sent();
        attempt_with(&rig, &terminal, &hold, goal, set_up);
        rig.await_attempt(why);
        client
            .sees("rotate: ".followed_by(Message::OwnClearDelivers.with("outcome", Message::DidNotClear.because(why))));
        assert_eq!(rig.keys_sent(), keys, "{goal}");
        assert!(terminal.draft().starts_with(still_there), "{}", terminal.input());
        assert_eq!(terminal.is_in_shell_mode(), goal == "Shell.");
        remove();
        own_clear_delivers(&terminal, goal);
    };
    let draft = Obstacle::Draft;
    is_left_alone("Draft.", draft, &|| terminal.type_text("half a thought"), "half a thought", &|| {
        erase(&rig, &terminal, 14)
    });
    let lines = || {
        terminal.press("C-j");
        terminal.type_text("second line");
    };
    is_left_alone("Lines.", draft, &lines, "second line", &|| erase(&rig, &terminal, 12));
    is_left_alone("Shell.", Obstacle::ShellMode, &|| terminal.press("!"), "", &|| erase(&rig, &terminal, 1));
    is_left_alone("Copy.", Obstacle::CopyMode, &|| tmux(&["copy-mode"]), "", &|| tmux(&["send-keys", "-X", "cancel"]));
    let synchronise = |on: &str| tmux(&["set-option", "-w", "synchronize-panes", on]);
    is_left_alone("Synchronised.", Obstacle::SynchronisedPanes, &|| synchronise("on"), "", &|| synchronise("off"));
    // A key that leaves no trace on the screen. tmux counts in seconds, so it may take a few.
    let press_keys = || {
        let before = terminal.format("#{session_activity}");
        rig.until("tmux to note a key", || {
            client.press("End");
            (terminal.format("#{session_activity}") != before).then_some(())
        });
    };
    is_left_alone("Key.", Obstacle::UserActivity, &press_keys, "", &|| ());

    // A draft that is there as the turn ends is named in the timeline, and no job starts.
    let answer = write_note(&rig, &terminal, &note("Early draft."));
    terminal.type_text("early");
    rig.end_turn(answer);
    terminal.sees(Message::DidNotClear.because(draft));
    assert!(terminal.input().contains("early"));

    // After a new prompt it is `/rotate resume` that delivers.
    terminal.press("Enter");
    terminal.finish(rig.request().has("early"));
    terminal.clear();
    assert_eq!(received(&terminal, "Go on"), NOTHING);
    assert_eq!(received(&terminal, "/rotate resume 1"), [note("Early draft.")]);
    assert_eq!(rig.faults(), "");
}

pub fn no_key_meets_vim_normal_mode(host: Host) {
    let rig = Rig::clearing(host, Setup::Keys);
    let hold = rig.slow_stop_hook();
    rig.edit_json(&host.settings_file(&rig), |settings| settings["editorMode"] = json!("vim"));
    let terminal = rig.open(&[]);
    terminal.sees("-- INSERT --");
    clears_without_an_obstacle(&rig, &terminal, &hold);

    let keys = rig.keys_sent();
    attempt_with(&rig, &terminal, &hold, "Normal mode.", || {
        terminal.press("Escape");
        rig.until("normal mode", || (!terminal.screen().contains("-- INSERT --")).then_some(()));
    });
    rig.await_attempt(Message::DidNotClear.because(Obstacle::VimNormalMode));
    assert_eq!(rig.keys_sent(), keys);
    terminal.press("i");
    terminal.sees("-- INSERT --");
    // Copilot raises no hook for a line that is sent while the turn still ends.
    terminal.await_idle();
    terminal.command("/rotate status", Message::DidNotClear.because(Obstacle::VimNormalMode));
    own_clear_delivers(&terminal, "Normal mode.");
}

pub fn no_key_meets_a_dialog_or_a_lost_host(host: Host) {
    let rig = Rig::clearing(host, Setup::Keys).in_colour();
    let hold = rig.slow_stop_hook();
    // Another program has the pane once the host has gone.
    let terminal = rig.open_in(&rig.project, &["sh", "-c", "\"$@\"; exec cat", "sh"], &[]);
    let client = terminal.attach();
    clears_without_an_obstacle(&rig, &terminal, &hold);
    let keys = rig.keys_sent();

    // A question comes within the turn, so no attempt starts.
    let question = json!({ "question": "Tabs or spaces?", "header": "Style", "multiSelect": false,
        "options": [{ "label": "Tabs", "description": "t" }, { "label": "Spaces", "description": "s" }] });
    let form =
        json!({ "message": "Tabs or spaces?", "requestedSchema": { "properties": { "style": { "type": "string" } } } });
    let ask = host.pick(Call("AskUserQuestion", json!({ "questions": [question] })), Call("ask_user", form));
    write_note(&rig, &terminal, &note("Before a question.")).call(ask);
    terminal.sees("Tabs or spaces?");
    assert_eq!(rig.attempts().len(), 1);
    // A dialog ignores keys for a moment after it opens.
    let dismiss = |key: &str, from_subagent: bool| {
        rig.until("the dialog to close", || {
            if terminal.screen().contains(" to cancel") || terminal.screen().contains("esc cancel") {
                terminal.press(key);
            }
            rig.model.take(from_subagent)
        })
    };
    terminal.finish(dismiss(host.pick("Enter", "Escape"), false));

    // A read outdates nothing, so the subagent's dialog comes up while the attempt is open.
    terminal.ask("Start a subagent").call(rig.subagent_call());
    rig.request().say("Started.");
    let subagent = rig.subagent_request();
    // Copilot holds a line that is typed while the turn ends until the subagent is done.
    terminal.sees(host.pick("Started.", "Waiting for background agents"));
    rig.end_turn(write_note(&rig, &terminal, &note("Before a dialog.")));
    rig.await_attempt(Message::UnderWay);
    let outside =
        host.pick(Call("Read", json!({ "file_path": "/etc/passwd" })), Call("view", json!({ "path": "/etc/passwd" })));
    subagent.only_at(5000).call(outside);
    rig.await_attempt(Message::DidNotClear.because(Obstacle::Dialog));
    client.sees("rotate: ".followed_by(Message::DidNotClear.because(Obstacle::Dialog)));
    terminal.sees("1. Yes");
    assert_eq!(rig.keys_sent(), keys);
    // The subagent's report is a new prompt, so it takes `/rotate resume`.
    dismiss("Enter", true).only_at(5000).say("Found nothing.");
    rig.request().say("Noted.");
    terminal.sees("Noted.");
    terminal.await_idle();
    terminal.clear();
    assert_eq!(received(&terminal, "/rotate resume 1"), [note("Before a dialog.")]);

    attempt_with(&rig, &terminal, &hold, "Host lost.", || drop(rig.sh(&format!("kill -KILL {}", terminal.pid))));
    rig.await_attempt(Message::DidNotClear.because(Obstacle::HostGone));
    client.sees(Message::ResumeDelivers);
    assert_eq!(rig.keys_sent(), keys);
    assert_eq!(received(&rig.open(&[]), "/rotate resume 1"), [note("Host lost.")]);
}

pub fn native_clear_leaves_a_draft_alone(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let terminal = rig.open_outside_tmux(&[]);
    let answer = write_note(&rig, &terminal, &note("Draft."));
    terminal.type_text("half a thought");
    terminal.finish(answer);
    terminal.sees(Message::DidNotClear.because(Obstacle::Draft));
    assert!(terminal.input().contains("half a thought"));
    erase(&rig, &terminal, 14);
    own_clear_delivers(&terminal, "Draft.");
}
