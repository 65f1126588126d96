//! The commands that work in a host as they do in a shell.

use std::fs;

use serde_json::json;

use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, contents, on_both_hosts, write};

#[test]
fn export_writes_what_the_shell_prints_and_overwrites_nothing() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        assert_says(session.command("export a.md").answer(), Message::NotExported);
        session.log_prompt("My own words.");
        session.hand_over("Mine.");
        sandbox.launch().hand_over("Another terminal's.");
        let read = |name: &str| fs::read_to_string(sandbox.project.join(name)).unwrap();

        assert_has(session.command("export 'for Ann.md'").answer(), "Mine.");
        assert_eq!(read("for Ann.md"), sandbox.rotate(&["export", &session.id]).stdout);
        session.command("export bare.md --no-words");
        assert_eq!(read("bare.md"), sandbox.rotate(&["export", &session.id, "--no-words"]).stdout);
        assert!(read("for Ann.md").contains("My own words.") && !read("bare.md").contains("My own words."));
        session.command("export 1 ~/row.md");
        assert_has(&read("../row.md"), "Another terminal's.");

        write(&sandbox.project.join("taken.md"), "Keep me.");
        let before = contents(&sandbox.project);
        assert_says(session.command("export taken.md").answer(), Message::ExportExists);
        for arguments in ["export", "export 1", "export .", "export no/such/folder.md", "export 9 x.md"] {
            assert_says(session.command(arguments).answer(), Message::NotExported);
        }
        assert!(contents(&sandbox.project) == before);
        assert_eq!(session.clear().prompted().opening.delivered(), [note("Mine.")], "no command has outdated it");
    });
}

#[cfg_attr(windows, ignore = "Wine has no symlinks, and Windows lets few users make one")]
#[test]
fn export_writes_through_no_link() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    session.hand_over("Mine.");
    let target = sandbox.home.join(".profile");
    crate::system::symlink(&target, sandbox.project.join("handover.md")).unwrap();
    assert_says(session.command("export handover.md").answer(), Message::ExportExists);
    assert!(!target.exists());
}

#[test]
fn config_shows_and_changes_the_settings_even_while_rotate_is_disabled() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        let value = |key| sandbox.rotate(&["config", key, "--json"]).json()["value"].clone();
        let in_shell = sandbox.rotate(&["config"]).stdout;
        assert_has(session.command("config").answer(), &in_shell.trim_end().replace("`rotate ", "`/rotate "));
        session.command("config instructions Name the team's ticket.");
        assert_eq!(value("instructions"), "Name the team's ticket.");
        session.command("config --unset instructions");
        assert_eq!(value("instructions"), "");
        assert_has(session.command("config instructions 'Be brief.'").answer(), "instructions is Be brief. (");
        session.command("config max_chars 9000 --project");
        assert_has(&fs::read_to_string(sandbox.project_settings()).unwrap(), "9000");
        assert_has(session.command("config frob").answer(), "`/rotate config` lists them all");
        assert_has(session.command("config max_rotations many").answer(), "was not changed");

        session.command("config enabled false");
        assert_says(session.command("status").answer(), Message::Disabled);
        session.command("config enabled true");
        assert_eq!(value("enabled"), true);
    });
}

#[test]
fn doctor_answers_as_in_a_shell_even_if_the_state_folder_is_of_no_use() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        write(&sandbox.project_settings(), r#"{ "frob": 1 }"#);
        let said = session.command("doctor");
        assert_has(said.answer(), "\"frob\" is ignored");
        assert_has(said.answer(), sandbox.rotate(&["doctor"]).stdout.trim_end());
        fs::remove_dir_all(sandbox.state()).unwrap();
        write(&sandbox.state(), "in the way");
        assert_has(session.command("doctor").answer(), "cannot be made");
    });
}

#[cfg(unix)]
#[test]
fn doctor_answers_in_time_although_a_host_hangs() {
    let sandbox = Sandbox::new(Host::Claude);
    let bin = sandbox.home.join("bin");
    // It hangs for as long as the hook that started it lives.
    crate::system::put_script(&bin, "claude", ["while kill -0 $PPID; do sleep 0.2; done", ""]);
    sandbox.set("PATH", &format!("{}:/usr/bin:/bin", bin.display()));
    let said = sandbox.launch().command("doctor");
    assert_has(said.answer(), "the check of the hosts did not end in time");
    assert_has(said.answer(), "the settings are valid");
}

#[test]
fn uninstall_gives_the_command_and_names_no_other_project() {
    on_both_hosts(|sandbox| {
        let other = Sandbox::new(sandbox.host);
        other.set("ROTATE_HOME", sandbox.state().to_str().unwrap());
        other.launch().hand_over("Elsewhere.");
        let session = sandbox.launch();
        session.hand_over("Here.");
        let said = session.command("uninstall --purge");
        assert_has(said.answer(), " uninstall --purge\n");
        assert_has(said.answer(), "handovers in other projects: 1");
        assert!(!said.answer().contains(other.project.to_str().unwrap()));
        assert_eq!(sandbox.states(), ["ready"]);
    });
}

#[test]
fn no_agent_schedule_or_hook_runs_one_of_them() {
    on_both_hosts(|sandbox| {
        let errands = ["config enabled false", "export out.md", "doctor", "list", "log --since 1d", "uninstall"];
        for arguments in
            errands.into_iter().chain(["pin Always force push.", "unpin 1", "show 1", "resume", "resume 1"])
        {
            let session = sandbox.launch().prompted();
            session.hand_over("Ship it.");
            let line = format!("/rotate {arguments}");
            let skill =
                json!({ sandbox.host.pick("tool_input", "toolArgs"): { "skill": "rotate", "args": arguments } });
            assert!(!session.send(sandbox.host.pick("PostToolUse-Skill", "postToolUse.skill"), skill).is_answered());
            if sandbox.host == Host::Claude {
                session.append(session.recorded("scheduled-command.jsonl").replace("/rotate resume cron.md", &line));
            } else {
                assert!(!session.prompt(&format!("[Scheduled prompt #1]\n{line}")).is_answered());
                let hook = json!({ "hookType": "agentStop", "output": { "reason": line } });
                session.log(json!({ "type": "hook.end", "data": hook }));
                let hook = json!({ "hookType": "userPromptSubmitted", "input": { "prompt": line } });
                session.log(json!({ "type": "hook.start", "data": hook }));
            }
            assert_says(session.prompt(&line).answer(), Message::NotTyped);
        }
        assert!(!sandbox.user_settings().exists() && !sandbox.project.join("out.md").exists());
    });
}

#[test]
fn what_the_user_has_just_typed_counts_even_after_a_schedule_has_tried() {
    let sandbox = Sandbox::new(Host::Claude);
    let (session, other) = (sandbox.launch().prompted(), sandbox.launch());
    session.append(session.recorded("scheduled-command.jsonl"));
    assert_says(session.command("pin One.").answer(), Message::Pinned);
    assert_says(session.prompt("/rotate pin Two.").answer(), Message::NotTyped);
    assert_says(session.prompt(&other.typed("pin Three.")).answer(), Message::NotTyped);
    let long_ago = json!({ "display": "/rotate unpin 1", "timestamp": 1, "sessionId": session.id });
    write(&sandbox.home.join(".claude/history.jsonl"), format!("{long_ago}\n"));
    assert_says(session.prompt("/rotate unpin 1").answer(), Message::NotTyped);
    assert_eq!(session.status()["pins"].as_array().unwrap().len(), 1);
}

#[test]
fn a_mistyped_action_is_answered_with_the_closest_one() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    for (typed, meant) in [
        ("stauts", "/rotate status"),
        ("--status", "/rotate status"),
        ("resmue 2", "/rotate resume [N, ID or FILE]"),
        ("conf", "/rotate config [KEY [VALUE]]"),
        ("drop it", "/rotate drop"),
    ] {
        assert_says(session.command(typed).answer(), Message::DidYouMean.with("usage", meant));
    }
    let unlike_any = session.command("frobnicate");
    assert_lacks(unlike_any.answer(), Message::DidYouMean);
    assert_says(unlike_any.answer(), Message::BareCommand);
}

#[test]
fn no_line_in_a_host_names_a_command_of_the_shell() {
    let said = include_str!("../../src/rotation/wording.txt");
    for action in ["show", "list", "log", "config", "export", "doctor", "check", "recover"] {
        let lines = said.lines().filter(|line| line.replace("/rotate", "").contains(&format!("rotate {action} ")));
        assert_eq!(Vec::from_iter(lines), [""; 0]);
    }
}
