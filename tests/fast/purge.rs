//! `rotate uninstall --purge`

use std::path::PathBuf;

use crate::sandbox::{Host, Sandbox, assert_has, contents, join, on_both_hosts, run, write};

const BACKUP: &str = "backups/0a44955f-b7cc-40e8-868d-82d8b0c1de0c/1";

/// Stores something of every kind: words, a pin, a handover, a log, a fault, a backup and a setting.
fn use_rotate(sandbox: &Sandbox, state: &std::path::Path) {
    let session = sandbox.launch();
    session.log_prompt("My private words.");
    session.command("pin Never push.");
    session.hand_over("First.");
    let next = session.clear();
    next.hand_over("Second.");
    sandbox.rotate(&["hook", "claude", "Stop"]);
    sandbox.rotate(&["config", "max_rotations", "9"]);
    write(&join(state, BACKUP).join("session/events.jsonl"), "My private words.");
}

/// The files in the home that are neither a host's nor git's.
fn files(sandbox: &Sandbox) -> Vec<PathBuf> {
    let others = [sandbox.home.join(".claude"), sandbox.home.join(".copilot"), sandbox.project.join(".git")];
    contents(&sandbox.home).into_keys().filter(|file| !others.iter().any(|other| file.starts_with(other))).collect()
}

#[test]
fn it_lists_and_asks_and_then_leaves_nothing_wherever_it_is_run() {
    on_both_hosts(|sandbox| {
        use_rotate(sandbox, &sandbox.state());
        let before = contents(&sandbox.home);
        let mut purge = sandbox.command(&["uninstall", "--purge"]);
        purge.current_dir(&sandbox.home);
        for no in ["", "\n", "n\n"] {
            let refused = run(&mut purge, no.as_bytes());
            assert_eq!(refused.code, Some(1));
            assert_has(&refused.stderr, "nothing was deleted");
            assert!(contents(&sandbox.home) == before);
        }

        let agreed = run(&mut purge, b"y\n");
        assert_eq!(agreed.code, Some(0), "{}", agreed.stdout);
        let handovers = join(&sandbox.project, ".claude/rotation");
        for listed in [sandbox.state(), join(&sandbox.state(), BACKUP), sandbox.user_settings(), handovers] {
            assert_has(&agreed.stderr, &format!("{}\n", listed.display()));
            assert!(!listed.exists(), "{listed:?}: {:?}", files(sandbox));
        }
        assert_eq!(files(sandbox), [] as [PathBuf; 0]);
        assert!(!sandbox.project.join(".claude").exists());
    });
}

#[test]
fn it_deletes_no_file_that_is_not_rotates() {
    let sandbox = Sandbox::new(Host::Claude);
    let shared = sandbox.home.join("shared");
    sandbox.set("ROTATE_HOME", shared.to_str().unwrap());
    use_rotate(&sandbox, &shared);
    let in_state =
        ["notes.md", "sessions/talk.json", "projects/mine/main.rs", "backups/20240101/1/photo", "words/a.txt"];
    let mut users = Vec::from(in_state.map(|name| join(&shared, name)));
    users.push(join(&sandbox.project, ".claude/rotation/handover-notes.md"));
    users.push(sandbox.user_settings().with_file_name("old.json"));
    users.push(join(&sandbox.project, ".claude/rotation/.tmpbackup"));
    users.push(sandbox.project_settings());
    users.iter().for_each(|file| write(file, "{}"));
    users.push(join(&sandbox.project, ".claude/rotation/.gitignore"));
    users.sort();

    let purged = sandbox.rotate(&["uninstall", "--purge", "--yes", "--json"]);
    assert_eq!(files(&sandbox), users);
    assert_has(&purged.stderr, &join(&shared, BACKUP).display().to_string());
    let kept = [join(&sandbox.project, ".claude/rotation"), shared, sandbox.project_settings()];
    assert_eq!(purged.json()["kept"], serde_json::json!(kept));
}

#[cfg_attr(windows, ignore = "Wine has no symlinks, and Windows lets few users make one")]
#[test]
fn it_follows_no_link_out_of_a_project() {
    let sandbox = Sandbox::new(Host::Claude);
    let elsewhere = sandbox.home.join("elsewhere");
    let file = elsewhere.join("handover-0a44955f-b7cc-40e8-868d-82d8b0c1de0c.md");
    write(&file, "Someone's copy.");
    std::fs::create_dir(sandbox.project.join(".claude")).unwrap();
    crate::system::symlink(&elsewhere, join(&sandbox.project, ".claude/rotation")).unwrap();
    assert_eq!(sandbox.rotate(&["uninstall", "--purge", "--yes"]).code, Some(0));
    assert!(file.exists());
}

#[test]
fn a_host_that_fails_keeps_its_plugin_but_none_of_the_users_words() {
    let sandbox = Sandbox::new(Host::Claude);
    use_rotate(&sandbox, &sandbox.state());
    let plugin = join(&sandbox.home, ".local/share/rotate/marketplace/plugin.json");
    write(&plugin, "{}");
    let built = join(&sandbox.home, ".claude/plugins/data/rotate-rotate/rotate-builds/last/bin/rotate");
    write(&built, "");
    let bin = sandbox.home.with_file_name("bin");
    crate::system::put_script(&bin, "claude", ["echo 'not today' >&2; exit 1", "echo not today>&2\nexit 1"]);
    sandbox.set("PATH", bin.to_str().unwrap());
    let purged = sandbox.rotate(&["uninstall", "--purge", "--yes"]);
    assert_eq!(purged.code, Some(1));
    assert_has(&purged.stdout, "not today");
    assert_eq!(files(&sandbox), [plugin]);
    assert!(built.exists());

    crate::system::put_script(&bin, "claude", ["echo '[]'", "echo []"]);
    assert_eq!(sandbox.rotate(&["uninstall", "--purge", "--yes"]).code, Some(0));
    assert!(files(&sandbox).is_empty() && !built.exists());
}
