//! Sessions that died, were cleared or met a usage limit, without a handover.

use std::fs;
use std::path::PathBuf;

use serde_json::json;

use super::record::await_on_disk;
use crate::messages::{Expected, Message};
use crate::notes::{delivered, framed, holds_a_key, keys, words};
use crate::rig::{Call, Host, Rig, succeeded, text, write};

fn rig_with_todos(host: Host) -> Rig {
    let mut rig = Rig::installed(host);
    rig.set("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    rig
}

/// Plans, edits, and is killed in its second turn. Returns its log.
fn die_mid_task(rig: &Rig, task: &str) -> PathBuf {
    let host = rig.host;
    let terminal = rig.open(host.pick(&["--permission-mode", "plan", "--allowedTools=Write"], &["--allow-all"]));
    let request = terminal.ask(&format!("Build {task} with {}", keys()[2].1));
    let id = rig.live_session();
    let plan = match host {
        Host::Claude => {
            let (said, folder) = (request.text(), text(&rig.home.join(".claude/plans/")));
            PathBuf::from(folder.clone() + said.split_once(&folder).unwrap().1.split_whitespace().next().unwrap())
        }
        Host::Copilot => rig.log_of(&id).with_file_name("plan.md"),
    };
    request.call(rig.write_call(&plan, &format!("# Plan\nFirst parse {task}.\n")));
    terminal.finish(rig.request());
    if host == Host::Claude {
        terminal.press("BTab");
        rig.until("plan mode to end", || (!terminal.screen().contains("plan mode on")).then_some(()));
    }

    terminal.ask("Carry it out").call(rig.write_call(&rig.project.join(format!("{task}.rs")), "one\n"));
    let todo = json!({ "description": "Plan", "query": "INSERT INTO todos(id, title) VALUES ('a', 'Write docs')" });
    rig.request()
        .call(host.pick(Call("TaskCreate", json!({ "subject": "Write docs", "description": "d" })), Call("sql", todo)));
    terminal.finish(rig.request());
    terminal.ask("Now test it").call(rig.shell_call(&format!("ls missing-{task}")));
    let unanswered = rig.request();
    await_on_disk(rig, "No such file or directory");
    terminal.kill();
    drop(unanswered);
    rig.log_of(&id)
}

/// Takes the offer in a fresh session, and returns the valid handover that the model is sent.
fn take_offer(rig: &Rig, task: &str) -> String {
    let terminal = rig.open(&[]);
    terminal.command("/rotate resume", Message::DeadSessions);
    terminal.sees(format!("{} Build {task} with [redacted GitHub token]", Message::DeadSessionRow));
    let number = rig.rotate_json(&["list"]).as_array().unwrap().len() + 1;
    let request = terminal.ask(&format!("/rotate resume {number}")).has(Message::Reconstructed);
    assert!(!holds_a_key(&request.whole_text()));
    let [handover] = delivered(&request.text()).try_into().unwrap();
    terminal.finish(request);
    terminal.exit();
    write(&rig.scratch("recovered.md"), &handover);
    rig.rotate(&["check", &text(&rig.scratch("recovered.md"))]);
    for fact in [&format!("> Build {task} with [redacted"), "- User: Carry it out", &format!("- `{task}.rs`")] {
        assert!(handover.contains(fact), "no {fact:?} in {handover}");
    }
    handover
}

fn assert_whole(handover: &str, task: &str) {
    for fact in [
        &format!("> First parse {task}."),
        "- Write docs (pending)",
        "- User: Now test it",
        &format!("- ls missing-{task}"),
    ] {
        assert!(handover.contains(fact), "no {fact:?} in {handover}");
    }
}

pub fn killed_session_is_recovered(host: Host) {
    let rig = rig_with_todos(host);
    die_mid_task(&rig, "lexer");
    assert_whole(&take_offer(&rig, "lexer"), "lexer");
}

pub fn killed_session_is_recovered_from_a_damaged_log_in_a_moved_project(host: Host) {
    let mut rig = rig_with_todos(host);
    let log = die_mid_task(&rig, "parser");
    // Every line is glued to the next or follows NULs, and the last is torn.
    let lines = fs::read_to_string(&log).unwrap();
    let joints = ["", "\n\0\0\0"].iter().cycle();
    let damaged: String = lines.lines().zip(joints).map(|(line, joint)| format!("{line}{joint}")).collect();
    write(&log, &format!("{damaged}{{\"type\":\"assist"));
    let moved = rig.home.join("another name");
    fs::rename(&rig.project, &moved).unwrap();
    rig.project = moved;
    let trusted = host.pick(
        json!({ "projects": { text(&rig.project): { "hasTrustDialogAccepted": true } } }),
        json!({ "trustedFolders": [rig.project] }),
    );
    let config = rig.home.join(host.pick(".claude.json", ".copilot/config.json"));
    let (key, value) = trusted.as_object().unwrap().iter().next().unwrap();
    // Copilot puts comments into its file.
    rig.sh(&format!("sed -i '/^\\/\\//d' '{}'", text(&config)));
    rig.edit_json(&config, |config| config[key] = value.clone());

    let handover = take_offer(&rig, "parser");
    assert_whole(&handover, "parser");
    assert!(handover.contains("my prøject, not in this folder"));
}

pub fn killed_session_is_recovered_from_the_index(host: Host) {
    let rig = rig_with_todos(host);
    let log = die_mid_task(&rig, "linker");
    fs::remove_dir_all(log.parent().unwrap()).unwrap();
    assert_eq!(rig.sh("cd ~/.copilot && grep -l 'Carry it out' session-store.db*"), "session-store.db-wal\n");
    let index = || rig.sh("cksum ~/.copilot/session-store.db*");
    let (before, state) = (index(), rig.scratch("other state"));
    let unseen = succeeded(rig.rotate_command().arg("recover").env("ROTATE_HOME", state).output().unwrap());
    assert!(unseen.contains("- `linker.rs`"));
    assert_eq!(index(), before);
    assert!(take_offer(&rig, "linker").contains("come from the host's index"));
}

pub fn work_goes_on_at_the_other_host_after_a_clear_or_a_usage_limit(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&[]);
    terminal.finish(terminal.ask("Build the lexer"));
    terminal.clear();
    terminal.command("/rotate resume", Message::ClearedSessions);
    terminal.command("/rotate pin Never push.", Message::Pinned.with("rule", "Never push."));
    terminal.ask("Build the parser").call(rig.shell_call("ls missing-parser"));
    rig.request().refuse(429, "rate_limit_error", "Wait for two hours");
    await_on_disk(&rig, "Wait for two hours");

    let other = rig.other_host();
    let taker = other.open(&[]);
    taker.command("/rotate resume", Message::LimitedSessions);
    taker.sees(format!("{} Build the parser", Message::LimitedSessionRow.with("number", 1)));
    taker.sees(format!("{} Build the lexer", Message::ClearedSessionRow.with("number", 2)));
    let request = taker.ask("/rotate resume 1").has(Message::Reconstructed);
    let text = request.whole_text();
    assert!(delivered(&text)[0].contains("- ls missing-parser") && !text.contains("two hours"), "{text}");
    assert_eq!(framed("pins", &text), ["1. Never push.\n"]);
    let [(heading, prompt)] = words(&text).try_into().unwrap();
    assert!(Message::MarkedOpen.is_in(&heading) && prompt == "Build the parser", "{heading}: {prompt}");
    request.call(other.shell_call("touch parser.rs"));
    taker.finish(other.request());
    assert!(rig.project.join("parser.rs").exists());
    let request = taker.ask("/rotate resume 2").has(Message::Reconstructed);
    assert!(delivered(&request.news())[0].contains("- User: Build the lexer"));
    taker.finish(request);

    // Credit that is used up is another error than a rate limit.
    let (status, kind) = host.pick((400, "invalid_request_error"), (402, "billing_error"));
    terminal.await_idle();
    terminal.ask("Try again").refuse(status, kind, "Your credit balance is too low");
    await_on_disk(&rig, "balance is too low");
    taker.command("/rotate resume", Message::LimitedSessions);
}
