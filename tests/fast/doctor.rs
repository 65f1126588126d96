//! `rotate doctor` on faults in files. `tests/hosts` has those that involve a host.

use std::fs::File;
#[cfg(unix)]
use std::{fs, os::unix::fs::PermissionsExt};
#[cfg(target_os = "linux")]
use std::{io::Write, path::Path, process::Command};

use serde_json::{Value, json};

use crate::notes::{holds_a_key, keys};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, run, write};
use crate::system::{bound_by_permissions, put_script, run_in_shell};

/// The findings of one check that are not `ok`.
fn findings(sandbox: &Sandbox, check: &str) -> Vec<Value> {
    let doctor = sandbox.command(&["doctor", "--json"]);
    let report = run(&mut bound_by_permissions(doctor), b"").json();
    assert!(!holds_a_key(&report.to_string()), "{report}");
    let all = report["findings"].as_array().unwrap().iter();
    all.filter(|finding| finding["check"] == check && finding["severity"] != "ok").cloned().collect()
}

/// Asserts that the check has exactly one fault, and that its remedy command removes it.
#[track_caller]
fn cure(sandbox: &Sandbox, check: &str, words: &str) {
    let faults = || Vec::from_iter(findings(sandbox, check).into_iter().filter(|found| found["severity"] == "fault"));
    let [fault] = faults().try_into().unwrap();
    assert_has(fault["message"].as_str().unwrap(), words);
    run_in_shell(sandbox, fault["command"].as_str().unwrap());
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

    write(&session.record(), "{");
    cure(&sandbox, "state", "is corrupt");
    write(&session.record(), r#"{ "format": 1000 }"#);
    assert_has(&findings(&sandbox, "state")[0].to_string(), "from a newer rotate");
    sandbox.set("ROTATE_HOME", sandbox.user_settings().to_str().unwrap());
    assert_has(&findings(&sandbox, "state")[0].to_string(), "cannot be made");
}

#[cfg(unix)] // The remedies on Windows run `icacls`, which does nothing under Wine.
#[test]
fn state_with_wrong_permissions() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.launch();
    without_hosts(&sandbox);
    fs::set_permissions(sandbox.state(), fs::Permissions::from_mode(0o755)).unwrap();
    cure(&sandbox, "state", "is open to others");
    fs::set_permissions(sandbox.state().join("sessions"), fs::Permissions::from_mode(0o500)).unwrap();
    cure(&sandbox, "state", "cannot be written");
}

/// Gives a folder to another user.
#[cfg(target_os = "linux")]
fn give_away(path: &Path) {
    let chown = Command::new("chown").args(["-R", "12345:54321"]).arg(path).status();
    assert!(chown.unwrap().success(), "this test needs root");
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, for whom scripts/test runs it"]
fn as_root_state_that_another_user_owns_needs_chown() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    without_hosts(&sandbox);
    for path in [session.record(), sandbox.state().join("lock"), sandbox.state(), sandbox.home.join(".local")] {
        give_away(&path);
        cure(&sandbox, "state", "belongs to another user");
    }
}

/// Runs a command as a root who may write everywhere, as under sudo. `scripts/isolate` takes that right away, and a
/// user namespace has it again.
#[cfg(target_os = "linux")]
fn run_as_full_root(command: &Command, input: &str) {
    use std::{io::Read, process::Stdio};

    let mut wrapper =
        crate::sandbox::wrapped(command, &["unshare", "--user", "sh", "-c", r#"echo; read _; exec "$@""#, "sh"]);
    let mut child = wrapper.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    for map in ["uid_map", "gid_map"] {
        fs::write(format!("/proc/{}/{map}", child.id()), "0 0 65536").unwrap();
    }
    write!(child.stdin.take().unwrap(), "\n{input}").unwrap();
    assert!(child.wait_with_output().unwrap().status.success());
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs root, for whom scripts/test runs it"]
fn as_root_what_is_made_in_a_users_folders_is_that_users() {
    on_both_hosts(|sandbox| {
        let (damaged, live) = (sandbox.unstarted(0), sandbox.unstarted(sandbox.new_terminal()));
        damaged.append(damaged.recorded("session.jsonl").replacen("}\n{", "}{", 1));
        write(&damaged.transcript().with_extension("").join("notes.md"), "beside the log");
        write(&damaged.transcript().with_file_name("plan.md"), "beside the log");
        let event = sandbox.host.pick("UserPromptSubmit", "userPromptSubmitted");
        let prompt = live.payload(event, json!({ "prompt": "/rotate write" })).to_string();
        give_away(&sandbox.home);
        run_as_full_root(&live.hook_command(&[event]), &prompt);
        run_as_full_root(&sandbox.command(&["repair", &damaged.id, "--apply"]), "");

        let mut find = Command::new("find");
        let owners = run(find.arg(&sandbox.home).args(["-printf", "%U:%G %P\n"]), b"").stdout;
        assert!(Command::new("chown").args(["-R", "0:0"]).arg(&sandbox.home).status().unwrap().success());
        for made in [&format!("sessions/{}.json", live.id), "manifest.json", ".claude/rotation"] {
            assert_has(&owners, made);
        }
        let is_roots = |line: &&str| !line.starts_with("12345:54321 ");
        let roots: Vec<_> = owners.lines().filter(is_roots).collect();
        assert!(roots.is_empty(), "{roots:#?}");
    });
}

#[test]
fn an_old_host_is_told_which_part_it_lacks() {
    for (host, version, expected) in [
        (Host::Claude, "2.1.138", &[("fault", "2.1.139"), ("note", "background"), ("note", "2.1.287")][..]),
        (Host::Claude, "2.1.286", &[("note", "mods")]),
        (Host::Claude, "2.1.287", &[]),
        (Host::Copilot, "1.0.64", &[("fault", "1.0.65"), ("fault", "usage")]),
        (Host::Copilot, "1.0.92", &[("fault", "usage")]),
        (Host::Copilot, "1.0.101", &[]),
    ] {
        let sandbox = Sandbox::new(host);
        without_hosts(&sandbox);
        put_script(&sandbox.home.join("programs"), host.name(), [&*format!("echo {version}"); 2]);
        let found = findings(&sandbox, "host");
        assert_eq!(found.len(), expected.len(), "{found:?}");
        for (finding, (severity, words)) in found.iter().zip(expected) {
            assert_eq!(finding["severity"], *severity);
            assert_has(&finding.to_string(), words);
        }
    }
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
        put_script(&programs, sandbox.host.name(), ["", ""]);
        let program = put_script(&programs, "server", [r#": >"$1""#, "echo started>%1"]);
        let users = sandbox.home.join(sandbox.host.pick(".claude.json", ".copilot/mcp-config.json"));
        let (key, started) = (&keys()[2].1, sandbox.home.join("started"));
        for (name, server, fault) in [
            ("sound_1-a", json!({ "command": "server", "args": [started], "env": { "TOKEN": "${TOKEN}" } }), ""),
            ("remote", json!({ "url": "https://example.com", "headers": { "Authorization": "Bearer ${TOKEN}" } }), ""),
            ("my server", json!({ "command": program }), "has a name"),
            ("a", json!({ "command": "nowhere" }), "Install the program"),
            ("a", json!({ "command": "~/bin/server --stdio" }), "No shell runs it"),
            ("a", json!({ "command": program, "env": { "ANY": key } }), "(GitHub token) under"),
            ("a", json!({ "command": program, "args": ["--token", &key[4..]] }), "(assigned secret)"),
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

#[test]
fn copilots_hooks_for_a_compaction_are_named_wherever_they_are() {
    let sandbox = Sandbox::new(Host::Copilot);
    without_hosts(&sandbox);
    put_script(&sandbox.home.join("programs"), "copilot", ["echo '[]'", "echo []"]);
    let hooks = json!({ "hooks": { "preCompact": [{ "bash": "backup" }] } }).to_string();
    let installed = ["backup", "disabled", "rotate"].map(|name| {
        let folder = sandbox.home.join(name);
        write(&folder.join("plugin.json"), json!({ "name": name, "hooks": "of-plugin.json" }).to_string());
        write(&folder.join("of-plugin.json"), &hooks);
        json!({ "name": name, "marketplace": "", "enabled": name != "disabled", "cache_path": folder })
    });
    write(&sandbox.home.join(".copilot/config.json"), json!({ "installedPlugins": installed }).to_string());
    write(&sandbox.home.join(".copilot/hooks/of-user.json"), &hooks);
    write(&sandbox.home.join(".copilot/hooks/other-event.json"), hooks.replace("preCompact", "agentStop"));
    write(&sandbox.project.join(".github/hooks/of-repository.json"), hooks.replace("preCompact", "PreCompact"));

    let found = findings(&sandbox, "pre-compact");
    assert_eq!(found.len(), 3, "{found:?}");
    for (finding, file) in found.iter().zip(["of-user.json", "of-repository.json", "of-plugin.json"]) {
        assert_eq!(finding["severity"], "note");
        assert_has(finding["message"].as_str().unwrap(), file);
    }
}
