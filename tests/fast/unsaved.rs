//! When rotate cannot save, the guard cannot act, and the user has to hear of it.

use std::fs;

#[cfg(target_os = "linux")]
use serde_json::json;

use crate::messages::{Expected, Message};
#[cfg(target_os = "linux")]
use crate::messages::{assert_lacks, assert_says};
#[cfg(target_os = "linux")]
use crate::sandbox::run;
use crate::sandbox::{Sandbox, on_both_hosts, write};
use crate::session::Session;

/// A file in the place of the state folder refuses every change, on every system and for root too.
fn block_saving(sandbox: &Sandbox) {
    fs::remove_dir_all(sandbox.state()).unwrap();
    write(&sandbox.state(), "");
}

fn work(session: &Session) -> String {
    let calls = [70_000, 85_000, 95_000, 96_000].map(|tokens| session.grow(tokens).shell());
    calls.iter().for_each(|said| said.assert_no_verdict());
    calls.map(|said| said.user).concat() + &session.stop().user
}

#[test]
fn the_user_is_told_once() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        block_saving(sandbox);
        let told = work(&session) + &session.prompt("More").user + &work(&session);
        assert_eq!(Message::CallsFail.count_in(&told), 1, "{told}");
    });
}

/// Sends a recording to a hook that finds no room on the disk, and returns what the user is told.
#[cfg(target_os = "linux")]
fn on_full_disk(session: &Session, recording: &str) -> String {
    let event = recording.split(['-', '.']).next().unwrap();
    let full = ["strace", "-o", "/dev/null", "-e", "inject=mkdir,mkdirat:error=ENOSPC"];
    let mut hook = crate::sandbox::wrapped(&session.hook_command(&[event]), &full);
    let output = run(&mut hook, session.payload(recording, json!({})).to_string().as_bytes()).stdout;
    crate::session::Said::parse(event, &output).user
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_named_once_or_else_only_with_a_prompt() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        let read = sandbox.host.pick("PreToolUse-Read", "preToolUse.view");
        let prompt = sandbox.host.pick("UserPromptSubmit", "userPromptSubmitted");
        session.grow(85_000);
        assert_says(&on_full_disk(&session, read), "No space left on device");
        assert_eq!(on_full_disk(&session, read) + &on_full_disk(&session, prompt), "");

        // Now it cannot remember that either.
        sandbox.set("TMPDIR", session.record().to_str().unwrap());
        assert_eq!(on_full_disk(&session, read), "");
        assert_says(&on_full_disk(&session, prompt), Message::CallsFail);
        session.grow(20_000);
        assert_eq!(on_full_disk(&session, prompt), "", "the guard has nothing to say here anyway");
    });
}

#[cfg(target_os = "linux")]
#[test]
fn the_status_line_promises_nothing() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = crate::swap::with_mod();
    let session = sandbox.launch().prompted();
    session.grow(30_000).read();
    let input = json!({ "session_id": session.id, "cwd": sandbox.project, "transcript_path": session.transcript() });
    let mut command = crate::system::bound_by_permissions(sandbox.command(&["statusline"]));
    assert_says(&run(&mut command, input.to_string().as_bytes()).stdout, Message::LineByItselfLater);

    fs::set_permissions(sandbox.state(), fs::Permissions::from_mode(0o500)).unwrap();
    let line = run(&mut command, input.to_string().as_bytes()).stdout;
    fs::set_permissions(sandbox.state(), fs::Permissions::from_mode(0o700)).unwrap();
    assert_says(&line, Message::LineCannotSave);
    assert_lacks(&line, Message::LineByItselfLater);
}
