//! When a session is left alone, and what an interrupted change leaves.

use std::fs::{self, File};
use std::process::{Command, Stdio};

use jiff::Timestamp;
use serde_json::json;

use super::Saved;
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};

#[track_caller]
fn assert_refused(saved: &Saved, flags: &[&str], cause: &str) {
    let (before, run) = (saved.files(), saved.repair(flags));
    assert_has(&run.stderr, cause);
    assert!(run.code == Some(1) && saved.files() == before);
}

#[test]
fn a_repair_keeps_the_logs_mode_and_is_not_undone_once_the_session_has_gone_on() {
    on_both_hosts(|sandbox| {
        let saved = Saved::new(sandbox);
        saved.suffer("glued");
        let (log, damaged) = (saved.session.transcript(), saved.files());
        #[cfg(unix)]
        fs::set_permissions(&log, std::os::unix::fs::PermissionsExt::from_mode(0o640)).unwrap();
        let permissions = log.metadata().unwrap().permissions();
        let backup = saved.report(&["--apply"]).1["backup"].as_str().unwrap().to_owned();
        assert_eq!(log.metadata().unwrap().permissions(), permissions);

        saved.session.log_prompt("One more thing");
        assert_refused(&saved, &["--undo"], "has gone on since");
        for (path, bytes) in damaged {
            let name = path.strip_prefix(saved.folder()).unwrap().display();
            assert!(fs::read(format!("{backup}/session/{name}")).unwrap() == bytes, "{name} is in the backup");
        }
    });
}

#[test]
fn copilots_held_lock_is_use_and_a_stale_one_with_a_reused_pid_is_not() {
    let sandbox = Sandbox::new(Host::Copilot);
    let (saved, pid) = (Saved::new(&sandbox), sandbox.new_terminal());
    saved.suffer("glued");
    write(&saved.folder().join(format!("inuse.{pid}.lock")), pid.to_string());
    let hold = File::create(saved.folder().join(format!("inuse.{pid}.hold"))).unwrap();
    hold.lock().unwrap();
    assert_refused(&saved, &["--apply", "--force"], &format!("in use by process {pid}"));
    assert_has(&saved.repair(&[]).stdout, "It is in use");
    // Wine reports an error here, although it has released the lock.
    let _ = hold.unlock();
    drop(hold);
    assert_eq!(saved.repair(&["--apply"]).code, Some(0));
    assert!(!saved.files().keys().any(|path| path.to_string_lossy().contains("inuse")));
}

#[test]
fn an_open_entry_is_use_while_an_older_copilot_runs_or_before_its_first_prompt() {
    let sandbox = Sandbox::new(Host::Copilot);
    let (saved, program) = (Saved::new(&sandbox), sandbox.home.join("copilot"));
    let program = program.with_extension(std::env::consts::EXE_EXTENSION);
    match cfg!(windows) {
        true => drop(fs::copy(env!("CARGO_BIN_EXE_rotate"), &program).unwrap()),
        false => crate::system::symlink("/bin/sh", &program).unwrap(),
    }
    let mut copilot = Command::new(program).stdin(Stdio::piped()).spawn().unwrap();
    let opened_at = |time: Timestamp, refreshed: Timestamp| {
        let list = json!({ &saved.session.id: { "openedAt": time, "refreshedAt": refreshed, "working": false } });
        write(&sandbox.home.join(".copilot/open-sessions-state.json"), list.to_string());
        saved.suffer("glued");
    };
    opened_at(Timestamp::now(), Timestamp::now() + jiff::SignedDuration::from_secs(1));
    assert_refused(&saved, &["--apply"], "add --force");
    assert_eq!(saved.repair(&["--apply", "--force"]).code, Some(0));
    opened_at(Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH);
    assert_refused(&saved, &["--apply"], "another container");
    assert_eq!(saved.repair(&["--apply", "--force"]).code, Some(0));
    opened_at(Timestamp::UNIX_EPOCH, Timestamp::now());
    assert_eq!(saved.repair(&["--apply"]).code, Some(0));
    copilot.wait().unwrap();
}

#[cfg(unix)] // On Windows, tests/windows has this with the real host.
#[test]
fn claudes_record_of_a_process_is_use_unless_another_has_its_pid() {
    let sandbox = Sandbox::new(Host::Claude);
    let (saved, pid) = (Saved::new(&sandbox), sandbox.new_terminal());
    saved.suffer("glued");
    let register = |start: &str| {
        let record = json!({ "pid": pid, "sessionId": saved.session.id, "procStart": start });
        write(&sandbox.home.join(format!(".claude/sessions/{pid}.json")), record.to_string());
    };
    if cfg!(target_os = "linux") {
        register(fs::read_to_string(format!("/proc/{pid}/stat")).unwrap().split(' ').nth(21).unwrap());
    } else {
        let mut ps = Command::new("ps");
        ps.args(["-o", "lstart=", "-p", &pid.to_string()]).env("LC_ALL", "C").env("TZ", "UTC");
        register(str::from_utf8(&ps.output().unwrap().stdout).unwrap().trim());
    }
    assert_refused(&saved, &["--apply", "--force"], "is in use");
    register("1");
    assert_eq!(saved.repair(&["--apply"]).code, Some(0));
}

#[cfg(target_os = "linux")]
#[test]
fn claudes_record_from_another_container_or_machine_is_perhaps_use() {
    let sandbox = Sandbox::new(Host::Claude);
    let saved = Saved::new(&sandbox);
    let machine = fs::read_to_string("/etc/machine-id").unwrap_or_default().trim().to_owned();
    let namespace = fs::read_link("/proc/self/ns/pid").unwrap().display().to_string();
    let register = |domain: String| {
        let record = json!({ "pid": 1, "sessionId": saved.session.id, "procStart": "gone", "pidDomain": domain });
        write(&sandbox.home.join(".claude/sessions/1.json"), record.to_string());
        saved.suffer("glued");
    };
    for domain in [format!("linux:{machine}:pid:[1]"), format!("linux:another:{namespace}")] {
        register(domain);
        assert_refused(&saved, &["--apply"], "another container");
        assert_eq!(saved.repair(&["--apply", "--force"]).code, Some(0));
    }
    register(format!("linux:{machine}:{namespace}"));
    assert_eq!(saved.repair(&["--apply"]).code, Some(0));
}

#[cfg(target_os = "linux")]
#[test]
fn a_kill_or_a_full_disk_at_any_step_leaves_the_old_log_or_the_new_and_the_backup() {
    use crate::interrupt::interruptions;
    use crate::sandbox::{contents, restore};

    let sandbox = Sandbox::new(Host::Copilot);
    let saved = Saved::new(&sandbox);
    let (healthy, mut damaged) = (saved.healthy[..12].concat(), saved.healthy[..12].to_vec());
    damaged[9].insert(0, 0);
    saved.put(damaged.concat());
    write(&saved.folder().join("workspace.yaml"), "");
    let before = saved.files();
    let [apply, undo] = ["--apply", "--undo"].map(|flag| sandbox.command(&["repair", &saved.session.id, flag]));
    // Every run has to make the same folders, the first one too.
    fs::create_dir_all(sandbox.state().parent().unwrap()).unwrap();
    let start_over = || {
        restore(&saved.folder(), &before);
        restore(&sandbox.state(), &Default::default());
    };

    for interruption in interruptions(&apply, b"") {
        start_over();
        let (run, log) = (interruption.run(&apply, b""), saved.log());
        let is_backed_up = || contents(&sandbox.state()).values().any(|bytes| *bytes == damaged.concat());
        assert!(log == damaged.concat() || (log == healthy && is_backed_up()), "{interruption:?}");
        assert!(interruption.is_kill || run.code == Some(0) || run.stderr.contains("No space"), "{}", run.stderr);
        saved.repair(&["--undo"]);
        assert!(before.iter().all(|(path, bytes)| fs::read(path).unwrap() == *bytes), "{interruption:?}");
        assert!(saved.repair(&["--apply"]).code == Some(0) && saved.log() == healthy, "{interruption:?}");
        assert!(saved.files().keys().eq(before.keys()), "{interruption:?} left a file behind");
    }
    for interruption in interruptions(&undo, b"") {
        start_over();
        saved.repair(&["--apply"]);
        interruption.run(&undo, b"");
        assert!([&healthy, &damaged.concat()].contains(&&saved.log()), "{interruption:?}");
        saved.repair(&["--undo"]);
        assert!(saved.files() == before, "{interruption:?}");
    }
}
