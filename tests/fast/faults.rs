//! A hook exits 0 whatever happens. `Session::hook` asserts that for every call.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::messages::{Message, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};
use crate::system::is_private;

#[test]
fn junk_is_logged_and_answered_only_with_one_line_to_the_user() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let (event, recording, id) = sandbox
            .host
            .pick(("PreToolUse", "PreToolUse-Bash", "session_id"), ("preToolUse", "preToolUse.bash", "sessionId"));
        let escaping = session.payload(recording, json!({ id: "../../escape" })).to_string();
        let deep = "[".repeat(100_000);
        let junk: [&[u8]; 7] = [b"", b"junk", b"\xff\xfe\0", b"null", b"{}", escaping.as_bytes(), deep.as_bytes()];
        for (index, payload) in junk.into_iter().enumerate() {
            let said = session.hook(&[event], payload);
            assert_eq!((!said.user.is_empty(), &*said.agent), (index == 2, ""));
            said.assert_no_verdict();
        }
        assert_eq!(sandbox.faults().matches("bad payload").count(), junk.len());
        assert_has(&sandbox.faults(), "`../../escape` is not a session id");
    });
}

#[test]
fn wrong_arguments_are_logged_too() {
    let sandbox = Sandbox::new(Host::Claude);
    for args in ["hook", "hook other Stop", "hook claude Stop --part 99", "hook claude Stop --what"] {
        let run = sandbox.rotate(&args.split(' ').collect::<Vec<_>>());
        assert_eq!((run.code, run.stdout + &run.stderr), (Some(0), String::new()));
    }
    assert_eq!(sandbox.faults().lines().count(), 4);
}

#[test]
fn odd_but_real_payloads_are_no_fault() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("x");
        let (event, id) = sandbox.host.pick(("UserPromptSubmit", "prompt"), ("userPromptSubmitted", "prompt"));
        let payload = session.payload(event, json!({ id: "LONE", "later_field": [1] })).to_string();
        session.hook(&["EventOfALaterVersion"], payload.as_bytes()).assert_silent();
        assert_says(&session.hook(&[event], payload.replace("LONE", "\\ud83d").as_bytes()).user, Message::Outdated);
        assert_eq!(sandbox.faults(), "");
    });
}

#[test]
fn a_corrupt_record_is_kept_aside_and_the_session_goes_on() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        write(&session.record(), "{\"format\":1,\"rec");
        assert_has(&session.grow(70_000).read().agent, "70,000");
        assert_has(&sandbox.faults(), "is corrupt");
        assert_eq!(fs::read_to_string(session.record().with_extension("corrupt")).unwrap(), "{\"format\":1,\"rec");
        session.hand_over("x");
        assert_eq!(session.clear().opening.delivered(), [note("x")]);
    });
}

#[test]
fn a_record_from_a_newer_version_is_left_alone() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        write(&session.record(), r#"{ "format": 1000, "other": [] }"#);
        session.grow(95_000).shell().assert_silent();
        assert_has(session.command("status").answer(), "from a newer rotate");
        assert_eq!(fs::read_to_string(session.record()).unwrap(), r#"{ "format": 1000, "other": [] }"#);
    });
}

#[test]
fn with_nowhere_to_save_nothing_is_denied_and_no_handover_is_called_ready() {
    on_both_hosts(|sandbox| {
        write(&sandbox.state(), "a file in the folder's place");
        let session = sandbox.launch();
        session.grow(95_000).shell().and(session.stop()).assert_no_verdict();
        let said = session.write(note("x"));
        assert_says(&said.agent, Message::CouldNotSave);
        assert_says(&said.user, Message::OutOfOrder);
    });
}

#[test]
fn a_held_lock_delays_a_hook_but_never_stops_it() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    session.grow(20_000).read();
    let lock = fs::File::open(sandbox.state().join("lock")).unwrap();
    lock.lock().unwrap();
    session.grow(50_000).shell().assert_silent();
    assert_eq!(sandbox.faults(), "", "an ordinary event takes no lock");
    session.grow(95_000).send("PreToolUse-Bash", json!({})).assert_silent();
    assert_has(&sandbox.faults(), "holds the lock");
}

#[cfg_attr(windows, ignore = "no FIFO can stand in a folder")]
#[test]
fn a_fifo_in_a_files_place_does_not_hang() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        for path in [session.transcript(), session.path(), sandbox.user_settings()] {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
        }
        assert_has(&session.read().user, "not a regular file");
    });
}

#[test]
fn the_log_is_bounded() {
    let sandbox = Sandbox::new(Host::Claude);
    write(&sandbox.state().join("faults.log"), "old\n".repeat(40_000));
    sandbox.rotate(&["hook", &"x".repeat(50_000)]);
    assert!(sandbox.faults().len() < 3000);
    assert!(sandbox.state().join("faults.old.log").exists());
}

#[test]
fn state_and_handovers_are_private_to_the_user() {
    on_both_hosts(|sandbox| {
        sandbox.launch().hand_over("x");
        sandbox.rotate(&["hook"]);
        let (mut pending, mut seen) = (vec![sandbox.state()], 0);
        while let Some(path) = pending.pop() {
            assert!(is_private(&path), "{path:?}");
            pending.extend(fs::read_dir(&path).into_iter().flatten().map(|entry| entry.unwrap().path()));
            seen += 1;
        }
        assert!(seen > 8);
        assert!(is_private(&sandbox.project.join(".claude/rotation")));
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_copy_of_copilots_index_is_private() {
    let sandbox = Sandbox::new(Host::Copilot);
    write(&sandbox.home.join(".copilot/session-store.db"), "");
    let options = ["strace", "-e", "trace=%file", "-s", "999"];
    let trace = crate::sandbox::run(&mut crate::sandbox::wrapped(&sandbox.command(&["recover"]), &options), b"").stderr;
    let made: Vec<_> = trace.lines().filter(|call| call.starts_with("mkdir")).collect();
    assert!(!made.is_empty() && made.iter().all(|call| call.contains(", 0700)")), "{trace}");
}

/// All that asks about processes goes through `/proc` here. So an event that does not look there asks no other system
/// either.
#[cfg(target_os = "linux")]
#[test]
fn an_ordinary_event_starts_no_child_and_looks_at_no_process() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        session.grow(50_000);
        let costly_calls = |recording: &str| {
            let trace = session.trace(recording, &["-e", "trace=%process,%file"]);
            // Rust's own start-up reads the maps.
            let calls = trace.lines().filter(|call| !call.contains("/proc/self/maps"));
            let is_costly = |call: &&str| ["clone", "fork(", "\"/proc"].iter().any(|sign| call.contains(sign));
            calls.filter(is_costly).collect::<Vec<_>>().join("\n")
        };
        let ordinary =
            sandbox.host.pick(["PreToolUse-Bash", "PostToolUse-Bash"], ["preToolUse.bash", "postToolUse.bash"]);
        assert_eq!(ordinary.map(costly_calls), ["", ""]);
        assert_has(&costly_calls(sandbox.host.pick("UserPromptSubmit", "userPromptSubmitted")), "/proc/");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn nothing_slow_happens_under_the_lock() {
    let sandbox = Sandbox::new(Host::Copilot);
    sandbox.set("ROTATE_ARCHIVE_KEEP", "0");
    let session = sandbox.launch();
    write(&session.transcript().with_file_name("files/list.md"), "a");
    session.log(json!({ "type": "session.schedule_created", "data": { "id": 1, "prompt": "Read files/list.md" } }));
    session.hand_over("x");
    let successor = session.unstarted_successor();

    let trace = successor.trace("userPromptSubmitted", &["-y", "-s", "999", "-e", "trace=%process,openat,flock,close"]);
    let slow_work = ["clone", "files/list.md", ".delivered\""];
    assert!(slow_work.iter().all(|work| trace.contains(work)), "{trace}");
    let mut is_locked = false;
    for call in trace.lines() {
        if call.contains("/rotate/lock>") {
            is_locked = call.starts_with("flock");
        }
        assert!(!is_locked || !slow_work.iter().any(|work| call.contains(work)), "{call}");
    }
}
