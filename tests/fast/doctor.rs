//! `rotate doctor` on faults in files. `tests/hosts` has those that involve a host.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::notes::{holds_a_key, keys};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};

/// The findings of one check that are not `ok`.
fn findings(sandbox: &Sandbox, check: &str) -> Vec<Value> {
    let report = sandbox.rotate(&["doctor", "--json"]).json();
    assert!(!holds_a_key(&report.to_string()), "{report}");
    let all = report["findings"].as_array().unwrap().iter();
    all.filter(|finding| finding["check"] == check && finding["severity"] != "ok").cloned().collect()
}

/// Sees the check's one fault, runs its remedy, and sees it gone.
#[track_caller]
fn cure(sandbox: &Sandbox, check: &str, words: &str) {
    let faults = || Vec::from_iter(findings(sandbox, check).into_iter().filter(|found| found["severity"] == "fault"));
    let [fault] = faults().try_into().unwrap();
    assert_has(fault["message"].as_str().unwrap(), words);
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", fault["command"].as_str().unwrap()]).env_clear().env("HOME", &sandbox.home);
    assert!(shell.current_dir(&sandbox.project).output().unwrap().status.success());
    assert!(faults().is_empty());
}

fn without_hosts(sandbox: &Sandbox) {
    sandbox.set("PATH", sandbox.home.join("programs").to_str().unwrap());
}

#[test]
fn with_no_host_the_other_checks_still_run() {
    let sandbox = Sandbox::new(Host::Claude);
    without_hosts(&sandbox);
    let run = sandbox.rotate(&["doctor"]);
    assert_eq!((run.code, &*run.stderr), (Some(1), ""));
    ["FAULT  No host found", "ok     the settings are valid", "1 fault found."]
        .iter()
        .for_each(|words| assert_has(&run.stdout, words));
    assert!(!sandbox.state().exists());
}

#[test]
fn settings_state_and_the_log() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    without_hosts(&sandbox);
    write(&sandbox.user_settings(), json!({ "max_chars": keys()[2].1 }).to_string());
    assert_has(&findings(&sandbox, "settings")[0].to_string(), "is not a whole number");
    session.read();
    cure(&sandbox, "faults", "max_chars");
    write(&sandbox.state().join("faults.log"), "2020-01-01T00:00:00Z long ago\n");
    assert!(findings(&sandbox, "faults").is_empty());

    fs::set_permissions(sandbox.state(), fs::Permissions::from_mode(0o755)).unwrap();
    cure(&sandbox, "state", "is open to others");
    fs::set_permissions(sandbox.state().join("sessions"), fs::Permissions::from_mode(0o500)).unwrap();
    // Outside `scripts/isolate`, root writes everywhere.
    if File::create(sandbox.state().join("sessions/probe")).is_err() {
        cure(&sandbox, "state", "cannot be written");
    }
    write(&session.record(), "{");
    cure(&sandbox, "state", "is corrupt");
    write(&session.record(), r#"{ "format": 2 }"#);
    assert_has(&findings(&sandbox, "state")[0].to_string(), "from a newer rotate");
    sandbox.set("ROTATE_HOME", sandbox.user_settings().to_str().unwrap());
    assert_has(&findings(&sandbox, "state")[0].to_string(), "cannot be made");
}

#[test]
fn damaged_and_oversized_sessions() {
    on_both_hosts(|sandbox| {
        without_hosts(sandbox);
        let session = sandbox.unstarted(0);
        session.append(session.recorded("session.jsonl").replacen("}\n{", "}{", 1));
        write(&session.transcript().with_file_name("workspace.yaml"), format!("id: {}\n", session.id));
        cure(sandbox, "sessions", "is damaged: glued");
        session.append("{\"type\":\"to\nnot json\n");
        assert_eq!(findings(sandbox, "sessions")[0]["severity"], "note");

        File::options().write(true).open(session.transcript()).unwrap().set_len(501_000_000).unwrap();
        match sandbox.host {
            Host::Claude => assert!(findings(sandbox, "sessions").is_empty()),
            Host::Copilot => cure(sandbox, "sessions", "a log of 501 MB"),
        }
    });
}

#[test]
fn mcp_entries_are_named_and_never_quoted_or_started() {
    on_both_hosts(|sandbox| {
        without_hosts(sandbox);
        let programs = sandbox.home.join("programs");
        fs::create_dir(&programs).unwrap();
        std::os::unix::fs::symlink("/usr/bin/true", programs.join(sandbox.host.name())).unwrap();
        let users = sandbox.home.join(sandbox.host.pick(".claude.json", ".copilot/mcp-config.json"));
        let (key, started) = (&keys()[2].1, sandbox.home.join("started"));
        for (name, server, fault) in [
            (
                "sound_1-a",
                json!({ "command": "/usr/bin/touch", "args": [started], "env": { "TOKEN": "${TOKEN}" } }),
                "",
            ),
            ("remote", json!({ "url": "https://example.com", "headers": { "Authorization": "Bearer ${TOKEN}" } }), ""),
            ("my server", json!({ "command": "/bin/sh" }), "has a name"),
            ("a", json!({ "command": "nowhere" }), "Install the program"),
            ("a", json!({ "command": "~/bin/server --stdio" }), "No shell reads it"),
            ("a", json!({ "command": "/bin/sh", "env": { "ANY": key } }), "(GitHub token) under"),
            ("a", json!({ "command": "/bin/sh", "args": ["--token", &key[4..]] }), "(assigned secret)"),
            ("a", json!({ "headers": { "Authorization": format!("Bearer {}", &key[4..]) } }), "(bearer token)"),
            ("a", json!({ "url": format!("https://example.com/?api_key={}", &key[4..]) }), "(assigned secret)"),
        ] {
            write(&users, format!("\u{feff}// mine\r\n{}", json!({ "mcpServers": { name: server } })));
            let found = findings(sandbox, "mcp");
            assert_eq!(found.len(), usize::from(!fault.is_empty()), "{name}: {found:?}");
            assert_has(&json!(found).to_string(), fault);
        }
        write(&users, "{}");
        write(&sandbox.project.join(".mcp.json"), format!("{{ \"token\": \"{key}"));
        assert_has(&findings(sandbox, "mcp")[0].to_string(), "cannot read");
        assert!(!started.exists());
    });
}
