//! Inputs at and past the stated limits, each under a cap on memory and processor time. The limits on handovers, pins
//! and the log are with those topics.

use std::fs::{self, File};
use std::process::Command;

use serde_json::json;

use crate::messages::{Message, assert_says, unwrapped};
use crate::notes::note;
use crate::sandbox::{Host, Run, Sandbox, assert_has, contents, on_both_hosts, run, wrapped, write};
use crate::session::{Said, Session};

const MB: usize = 1_000_000;

fn capped(command: &Command, megabytes: usize, input: &[u8]) -> Run {
    let result = run(&mut wrapped(command, &["prlimit", &format!("--data={}", megabytes * MB), "--cpu=10"]), input);
    assert!(result.code.is_some(), "it ran into a cap: {}", result.stderr);
    result
}

fn capped_event(session: &Session, megabytes: usize, result: &str) -> Said {
    let (event, recording) =
        session.host().pick(("PostToolUse", "PostToolUse-Bash"), ("postToolUse", "postToolUse.bash"));
    let field = session.host().pick("tool_response", "toolResult");
    let payload = session.payload(recording, json!({ field: "RESULT" })).to_string().replace("RESULT", result);
    let run = capped(&session.hook_command(&[event]), megabytes, payload.as_bytes());
    assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    Said::parse(event, &run.stdout)
}

/// Adds a line of this many NULs, which takes no room on the disk.
fn append_hole(session: &Session, bytes: usize) {
    let log = File::options().write(true).open(session.transcript()).unwrap();
    log.set_len(log.metadata().unwrap().len() + bytes as u64).unwrap();
    session.append("\n");
}

#[test]
fn a_tool_result_of_50_mb_is_ordinary_in_the_payload_and_in_the_transcript() {
    on_both_hosts(|sandbox| {
        let (session, result) = (sandbox.launch(), "x".repeat(50 * MB));
        session.grow(70_000).append(format!("{{\"type\":\"user\",\"message\":{{\"content\":\"{result}\"}}}}\n"));
        assert_has(&capped_event(&session, 100, &result).agent, "70,000");
        assert_eq!(sandbox.faults(), "");
    });
}

#[test]
fn a_payload_past_256_mb_is_logged_and_passed() {
    let sandbox = Sandbox::new(Host::Claude);
    let run = capped(&sandbox.command(&["hook", "claude", "PostToolUse"]), 600, &vec![0; 257 * MB]);
    assert_eq!((run.code, &*run.stdout), (Some(0), ""));
    assert_has(&sandbox.faults(), "cannot read the payload: larger than 256 MB");
}

#[test]
fn a_line_past_256_mb_is_never_loaded() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    session.log_prompt("Before the long line");
    append_hole(session.grow(95_000), 257 * MB);
    // The backward scan ends within it, and an unknown size never warns.
    capped_event(&session, 30, "").assert_silent();
    assert_says(session.command("status").answer(), Message::NotMeasured);
    session.log_prompt("After the long line");

    let refused = capped(&sandbox.command(&["repair", &session.id, "--apply"]), 30, b"");
    assert_eq!(refused.code, Some(2));
    assert_has(&refused.stderr, "is over the limit of 256 MB");
    let recovered = capped(&sandbox.command(&["recover", &session.id]), 30, b"");
    assert_has(&recovered.stderr, "is over the limit of 256 MB, and is left out");
    ["Before the long line", "After the long line"].iter().for_each(|prompt| assert_has(&recovered.stdout, prompt));
}

#[test]
fn a_log_that_is_all_one_line_is_repaired() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.unstarted(0);
    // Reading the rest of the line again for each record would come to 500 GB.
    let record = json!({ "type": "ai-title", "sessionId": session.id, "aiTitle": "é".repeat(10) }).to_string();
    session.append(record.repeat(100_000));
    assert_eq!(capped(&sandbox.command(&["repair", &session.id, "--apply"]), 200, b"").code, Some(0));
    assert_eq!(fs::read_to_string(session.transcript()).unwrap().lines().count(), 100_000);
}

#[test]
fn a_huge_handover_settings_file_or_record_is_refused_unread() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    session.command("write");
    for path in [session.path(), sandbox.user_settings(), session.record()] {
        write(&path, "");
        File::create(path).unwrap().set_len(10_000 * MB as u64).unwrap();
    }
    assert_has(&capped_event(&session, 30, "").user, "config.json is ignored: larger than 1 MB");
    assert_has(&sandbox.faults(), "is corrupt: larger than 16 MB");
    let checked = capped(&sandbox.command(&["check", session.path().to_str().unwrap()]), 30, b"");
    assert_says(&checked.stdout, Message::FileTooLarge);
}

#[test]
fn no_id_or_path_in_a_payload_leads_a_write_out_of_rotates_folders() {
    on_both_hosts(|sandbox| {
        let (session, victim) = (sandbox.launch(), sandbox.home.join("outside/victim.md"));
        write(&victim, note("Not rotate's."));
        session.grow(70_000);
        let others = || {
            let mut files = contents(sandbox.home.parent().unwrap());
            files.retain(|path, _| {
                !path.starts_with(sandbox.state()) && !path.starts_with(session.path().parent().unwrap())
            });
            files
        };
        let (before, recording) = (others(), sandbox.host.pick("PreToolUse-Write", "preToolUse.create"));
        for id in ["..", "../../../../outside/x", "/tmp/x", "a/b", "a\0b", "a+b", "", &"x".repeat(300)] {
            let said = session.send(recording, json!({ "session_id": id, "sessionId": id }));
            assert_eq!((&*said.agent, said.verdicts), ("", vec![]));
        }
        for path in [session.path().join("../../../../outside/victim.md"), victim.clone()] {
            let fields =
                json!({ "tool_input": { "file_path": path }, "toolArgs": { "path": path }, "transcript_path": path });
            session.send(recording, fields);
            assert!(!session.is_approved(&path));
        }
        assert!(others() == before);
    });
}

#[test]
fn a_whole_rotation_opens_no_socket() {
    let sandbox = Sandbox::new(Host::Claude);
    let trace = sandbox.home.join("trace");
    let options = ["strace", "-f", "-o", trace.to_str().unwrap(), "-e", "trace=socket,connect,execve"];
    let shown = run(&mut wrapped(&sandbox.command(&["demo"]), &options), b"").stdout;
    assert_says(&unwrapped(shown), unwrapped(Message::Swapped));
    let trace = fs::read_to_string(trace).unwrap();
    assert!(
        trace.matches("\"hook\"").count() > 10 && !trace.contains("socket(") && !trace.contains("connect("),
        "{trace}"
    );
}

#[test]
fn a_long_read_shows_a_progress_bar_on_a_terminal_and_nowhere_else() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    session.log_prompt("Hello");
    append_hole(&session, 257 * MB);
    for command in ["recover", "repair"] {
        let line = shlex::try_join([env!("CARGO_BIN_EXE_rotate"), command, &session.id]).unwrap();
        let mut on_terminal = Command::new("script");
        on_terminal.args(["-qc", &line, "/dev/null"]).env_clear().env("HOME", &sandbox.home).env("TERM", "xterm");
        assert_has(&run(on_terminal.current_dir(&sandbox.project), b"").stdout, "of 257.00 MB");
        assert!(!sandbox.rotate(&[command, &session.id]).stderr.contains("Reading"));
    }
}
