//! Sessions that a release left open go on under this version. `VERSION/open/HOST` holds the state and files of two,
//! each in its second leg and in a terminal of its own. One is working in the hard band, and one has a handover waiting.

use std::fs;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use serde_json::json;

use super::{HOME, Replacements, copy, kept, reversed, session_id, stand_ins, this_machine, version};
use crate::messages::{Message, assert_says};
use crate::notes::{framed, note, texts_of_words};
use crate::sandbox::{Host, Sandbox, on_both_hosts};
use crate::session::{Said, Session};

const WORKING: usize = 1;
const WAITING: usize = 3;
const WORDS: [&str; 2] = ["Port the parser.", "Keep the old names."];

fn folder(version: &str, host: Host) -> PathBuf {
    kept(version).join("open").join(host.name())
}

/// 0.1.0 had no `/rotate budget`, so the sandbox's setting applies there.
fn budget(version: &str) -> u64 {
    if version == "0.1.0" { 100_000 } else { 200_000 }
}

fn session(sandbox: &Sandbox, terminal: u32, number: usize) -> Session<'_> {
    let mut session = sandbox.unstarted(terminal);
    session.id = session_id(number);
    session
}

/// Replaces the sandbox's paths, and all that identifies the terminals' processes, by what stands for them.
fn stand_ins_with(sandbox: &Sandbox, terminals: [u32; 2]) -> Replacements {
    let boot = &fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap()[..8];
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap();
    let namespace = namespace.to_str().unwrap().trim_matches(|c: char| !c.is_ascii_digit());
    let mut replacements = stand_ins(sandbox);
    replacements.push((namespace.into(), "NAMESPACE".into()));
    replacements.push((this_machine(), "MACHINE".into()));
    for (index, pid) in terminals.into_iter().enumerate() {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat")).unwrap();
        let started = format!("{boot}-{}", stat.split(' ').nth(21).unwrap());
        replacements.push((format!("-{pid}-{started}."), format!("-PROCESS{index}.")));
        replacements.push((format!(r#""pid":{pid},"started":"{started}""#), format!(r#""pid":"PROCESS{index}""#)));
    }
    replacements
}

/// Copies the hosts' transcripts and the handovers' files. Nothing in them is replaced, since records hold offsets.
fn copy_host_files(from: [PathBuf; 2], to: [PathBuf; 2]) {
    for (from, to) in from.iter().zip(&to) {
        copy(from, to, &[]);
    }
}

fn host_files(sandbox: &Sandbox) -> [PathBuf; 2] {
    let transcripts = sandbox.host.pick(".claude/projects/p", ".copilot/session-state");
    [sandbox.home.join(transcripts), sandbox.project.join(".claude/rotation")]
}

fn kept_host_files(version: &str, host: Host) -> [PathBuf; 2] {
    ["transcripts", "handovers"].map(|name| folder(version, host).join(name))
}

/// Puts the kept folder in the sandbox, and returns the working session and the waiting one.
fn reopen<'a>(sandbox: &'a Sandbox, version: &str) -> [Session<'a>; 2] {
    let terminals = [sandbox.new_terminal(), sandbox.new_terminal()];
    copy(&folder(version, sandbox.host).join("state"), &sandbox.state(), &reversed(stand_ins_with(sandbox, terminals)));
    copy_host_files(kept_host_files(version, sandbox.host), host_files(sandbox));
    [session(sandbox, terminals[0], WORKING), session(sandbox, terminals[1], WAITING)]
}

#[track_caller]
fn assert_passes_all_on(session: &Session, version: &str, goal: &str) {
    let next = session.clear();
    assert_eq!(next.opening.delivered(), [note(goal)]);
    assert_eq!(framed("pins", &next.opening.agent), ["1. Use tabs.\n2. Never push.\n"]);
    assert_eq!(texts_of_words(&next.opening.agent), WORDS);
    assert_eq!(next.status()["budget"]["tokens"], budget(version));
    assert_eq!(session.sandbox.faults(), "");
}

fn goes_on(version: &str) {
    on_both_hosts(|sandbox| {
        let [working, waiting] = reopen(sandbox, version);
        // The release has given the notice, and the first of three denials.
        working.read().assert_silent();
        assert!(working.shell().is_denied());
        assert_says(working.shell().denial(), Message::LastDenial);
        assert_eq!(working.status()["budget"]["tokens"], budget(version));
        working.hand_over("Written after the upgrade.");
        assert_passes_all_on(&working, version, "Written after the upgrade.");

        // Nothing has saved this session's record since the release did.
        assert_passes_all_on(&waiting, version, "Waiting.");
    });
}

#[test]
fn the_open_sessions_of_version_0_1_0_go_on() {
    goes_on("0.1.0");
}

#[test]
fn the_open_sessions_of_version_0_2_0_go_on() {
    goes_on("0.2.0");
}

#[test]
fn the_open_sessions_of_version_0_3_0_go_on() {
    goes_on("0.3.0");
}

/// Sends a prompt through the hooks that this version has.
fn prompt(session: &Session, version: &str, text: &str) -> Said {
    if version == "0.1.0" && session.host() == Host::Copilot {
        return session.send("userPromptSubmitted", json!({ "prompt": text }));
    }
    session.prompt(text)
}

/// Unlike `Session::hand_over`, this reads no answer, which a release may word differently.
fn hand_over(session: &Session, version: &str, goal: &str) {
    prompt(session, version, "/rotate write");
    session.write(note(goal));
    session.stop();
}

fn in_second_leg<'a>(sandbox: &'a Sandbox, version: &str, terminal: u32, number: usize) -> Session<'a> {
    let first = session(sandbox, terminal, number - 1).started("SessionStart-startup");
    prompt(&first, version, WORDS[0]);
    first.log_prompt(WORDS[0]);
    first.grow(20_000);
    prompt(&first, version, "/rotate pin Use tabs.");
    if version != "0.1.0" {
        prompt(&first, version, &format!("/rotate budget {}", budget(version)));
    }
    hand_over(&first, version, "Delivered.");

    let mut second = first.unstarted_successor();
    second.id = session_id(number);
    let second = second.started("SessionStart-clear");
    let added = prompt(&second, version, WORDS[1]).agent;
    if sandbox.host == Host::Copilot {
        // By this row rotate knows that the delivery has arrived.
        let sent = format!("{}\n{}", WORDS[1], added.replace(sandbox.home.to_str().unwrap(), HOME));
        let data = json!({ "content": WORDS[1], "delivery": "idle", "transformedContent": sent });
        second.log(json!({ "type": "user.message", "data": data }));
    } else {
        second.log_prompt(WORDS[1]);
    }
    second.grow(20_000).read();
    prompt(&second, version, "/rotate pin Never push.");
    second
}

#[test]
#[ignore = "run once for a release that stores anything new"]
fn keep_this_versions_open_sessions() {
    let version = &version();
    on_both_hosts(|sandbox| {
        let folder = folder(version, sandbox.host);
        assert!(!folder.exists());
        // `Sandbox::new_terminal` needs a binary that waits for its input, which 0.1.0's does not.
        let processes = [(); 2].map(|()| Command::new("cat").stdin(Stdio::piped()).spawn().unwrap());
        let terminals = processes.each_ref().map(Child::id);
        let working = in_second_leg(sandbox, version, terminals[0], WORKING);
        working.grow(budget(version) * 95 / 100).read();
        assert!(working.shell().is_denied());
        hand_over(&in_second_leg(sandbox, version, terminals[1], WAITING), version, "Waiting.");
        assert_eq!(sandbox.states(), ["ready", "delivered", "delivered"]);
        assert_eq!(sandbox.faults(), "");

        // This file would hide the handovers from git.
        fs::remove_file(sandbox.project.join(".claude/rotation/.gitignore")).unwrap();
        copy(&sandbox.state(), &folder.join("state"), &stand_ins_with(sandbox, terminals));
        copy_host_files(host_files(sandbox), kept_host_files(version, sandbox.host));
        for mut process in processes {
            process.wait().unwrap();
        }
    });
}
