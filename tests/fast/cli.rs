//! The commands in a shell.

use std::io::Write;
use std::process::{Command, Stdio};

use serde_json::json;

use crate::messages::{Expected, Message, assert_says, unwrapped};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};
use crate::system::{branch, put_script, symlink};

#[test]
fn the_demo_plays_a_rotation_and_leaves_nothing() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("TMPDIR", sandbox.project.to_str().unwrap());
    sandbox.set("ROTATE_ENABLED", "false");
    let run = sandbox.rotate(&["demo"]);
    assert_eq!((run.code, &*run.stderr), (Some(0), ""));
    let shown = unwrapped(&run.stdout);
    let mut rest = &*shown;
    for step in [
        unwrapped(Message::Size.with("tokens", "121,000").with("budget", "367,000")),
        unwrapped(Message::Valid),
        unwrapped("## Next steps"),
        unwrapped("1. Never change the public API."),
        unwrapped(Message::SwapSizes.with("before", "121,000").with("after", "21,000")),
    ] {
        rest = step.rest_after(rest).unwrap_or_else(|| panic!("no {step:?} in its place in {}", run.stdout));
    }
    assert!(run.stdout.lines().count() < 70);
    assert!(!run.stdout.contains('\u{1b}'), "no colour in a pipe");
    assert!(!sandbox.state().exists());
    assert_eq!(std::fs::read_dir(&sandbox.project).unwrap().count(), 1);
}

#[test]
fn status_shows_the_live_sessions() {
    on_both_hosts(|sandbox| {
        assert_eq!(sandbox.rotate(&["status"]).stdout, "No live sessions.\n");
        let ended = sandbox.launch().prompted();
        let session = ended.clear();
        session.grow(70_000).hand_over("Ship it.");
        let listed = sandbox.rotate(&["list", "--json"]).json();
        let handover = json!({
            "id": session.id, "host": sandbox.host.name(), "project": sandbox.project, "branch": branch(), "state": "ready",
            "leg": 1, "outdated_by": null, "reconstructed": false, "goal": "Ship it.", "written_at_ms": listed[0]["written_at_ms"].as_i64().unwrap(),
        });
        let status = json!({
            "id": session.id, "host": sandbox.host.name(), "project": sandbox.project, "tokens": 70_000, "band": "warn",
            "budget": { "tokens": 100_000, "basis": "setting", "warn": 65_000, "force": 80_000, "hard": 90_000 },
            "released": false, "off": false, "handover": handover, "live": true, "perhaps_live": false, "problems": [], "pins": [], "attempts": [],
            "pins_from_file": [], "leg": 1, "method": null, "method_remedy": session.status()["method_remedy"],
        });
        assert_eq!(listed, json!([handover]));
        assert_eq!(sandbox.rotate(&["status", "--json"]).json(), json!([status]));
        assert_has(&sandbox.rotate(&["status"]).stdout, "██████████████░░░░░░  70%  70,000  ready     my prøject");
        assert_says(
            &sandbox.rotate(&["status", &session.id[..8]]).stdout,
            Message::StatusHandover.with("state", "ready").with("age", Message::JustNow),
        );

        sandbox.close_terminals();
        assert_eq!(sandbox.rotate(&["status", "--json"]).json(), json!([]), "a killed host raises no end");
    });
}

#[test]
fn show_prints_the_checked_text_and_takes_nothing() {
    on_both_hosts(|sandbox| {
        let (session, without) = (sandbox.launch(), sandbox.launch().prompted());
        session.hand_over("Ship it.");
        assert_eq!(sandbox.rotate(&["show", &session.id[..8]]).stdout, note("Ship it."));
        assert_eq!(sandbox.rotate(&["show", &session.id, "--json"]).json()["text"], note("Ship it."));
        assert_eq!(sandbox.states(), ["ready"]);
        session.shell();
        assert_says(&sandbox.rotate(&["show", &session.id]).stderr, Message::HandoverState.with("state", "outdated"));

        for (id, cause) in [
            ("a", Message::AmbiguousId.with("count", 2).with("prefix", "a").to_string()),
            ("../x", Message::UnknownId.to_string()),
            (&without.id, "has no handover".into()),
        ] {
            let run = sandbox.rotate(&["show", id]);
            assert_eq!(run.code, Some(2));
            assert_says(&run.stderr, cause);
        }
    });
}

#[test]
fn list_is_this_projects_from_any_folder_in_it() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.launch().hand_over("Ship it.");
    let list_in =
        |folder| String::from_utf8(sandbox.command(&["list"]).current_dir(folder).output().unwrap().stdout).unwrap();
    assert_has(&list_in(sandbox.project.join(".git/refs")), "Ship it.");
    assert_eq!(list_in(sandbox.home.clone()), format!("{}\n", Message::NoHandovers));
}

#[test]
fn wrong_usage_is_exit_2() {
    for args in [&["frobnicate"][..], &["--", "hook", "claude", "Stop"], &["check"], &["list", "--what"]] {
        assert_eq!(Sandbox::new(Host::Claude).rotate(args).code, Some(2));
    }
}

/// The payload is larger than a pipe holds, so writing it fails unless the program reads it all.
#[track_caller]
pub fn assert_ignores_a_payload(mut command: Command) {
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(&vec![b'x'; 2_000_000]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout, output.stderr), (Some(0), vec![], vec![]));
}

#[test]
fn a_hook_that_lost_its_arguments_does_nothing() {
    let sandbox = Sandbox::new(Host::Claude);
    assert_ignores_a_payload(sandbox.command(&[]));
    assert!(!sandbox.state().exists());
}

#[cfg(target_os = "linux")]
#[test]
fn no_arguments_at_a_terminal_is_wrong_usage() {
    let terminal = std::fs::File::options().read(true).write(true).open("/dev/ptmx").unwrap();
    let output = Sandbox::new(Host::Claude).command(&[]).stdin(terminal).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), "Usage: rotate");
}

#[test]
fn a_hook_prints_its_help_wherever_the_flag_stands() {
    for rest in [&["-h"][..], &["claude", "--", "-h"], &["--", "--help", "Stop"], &["claude", "Stop", "extra", "-h"]] {
        let run = Sandbox::new(Host::Claude).rotate(&[&["hook"], rest].concat());
        assert_eq!((run.code, &*run.stderr), (Some(0), ""), "{rest:?}");
        assert_has(&run.stdout, "Usage: rotate hook");
    }
}

#[test]
fn a_closed_pipe_keeps_the_exit_code_and_says_nothing() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output =
        Sandbox::new(Host::Claude).command(&["check", "-"]).stdin(Stdio::null()).stdout(writer).output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(1), vec![]));
}

#[test]
fn no_color_is_respected() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("CLICOLOR_FORCE", "1");
    assert!(sandbox.rotate(&["check", "-"]).stdout.contains('\u{1b}'));
    sandbox.set("NO_COLOR", "1");
    assert!(!sandbox.rotate(&["check", "-"]).stdout.contains('\u{1b}'));
}

#[test]
fn install_with_no_host_says_so_and_writes_nothing() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("PATH", sandbox.project.to_str().unwrap());
    for command in ["install", "uninstall"] {
        let run = sandbox.rotate(&[command]);
        assert_eq!(run.code, Some(1));
        assert_has(&run.stdout, "No host found");
    }
    assert!(!sandbox.home.join(".local").exists());
}

#[test]
fn one_failing_host_does_not_keep_the_other_from_being_installed() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("PATH", sandbox.home.to_str().unwrap());
    put_script(&sandbox.home, "claude", ["echo 'not today' >&2; exit 1", "echo not today>&2\nexit 1"]);
    put_script(&sandbox.home, "copilot", ["echo '[]'", "echo []"]);
    let run = sandbox.rotate(&["install"]);
    assert_eq!(run.code, Some(1));
    assert_has(&run.stdout, "not today");
    assert_has(&run.stdout, "GitHub Copilot CLI: installed");
}

#[cfg_attr(windows, ignore = "Wine has no symlinks, and Windows lets few users make one")]
#[test]
fn uninstall_names_the_folder_that_it_removes_and_follows_no_link() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("PATH", sandbox.home.to_str().unwrap());
    put_script(&sandbox.home, "claude", ["echo '[]'", "echo []"]);
    let (link, work) = (sandbox.home.join(".local/share/rotate/marketplace"), sandbox.project.join("work.rs"));
    write(&work, "");
    std::fs::create_dir_all(link.parent().unwrap()).unwrap();
    symlink(&sandbox.project, &link).unwrap();
    assert_has(&sandbox.rotate(&["uninstall"]).stdout, &format!("Removed {}", link.display()));
    assert_eq!([link.exists(), work.exists()], [false, true]);
}
