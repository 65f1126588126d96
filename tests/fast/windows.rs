//! What only Windows has: many spellings of one path, and files that cannot be replaced while they are open.

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use crate::messages::{Message, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, run};
use crate::system::put_script;

fn spellings(path: &Path) -> [PathBuf; 4] {
    let path = path.to_str().unwrap();
    [path.to_uppercase(), path.to_lowercase(), path.replace('\\', "/"), format!(r"\\?\{path}")].map(PathBuf::from)
}

#[test]
fn a_handovers_path_is_known_in_every_spelling() {
    on_both_hosts(|sandbox| {
        let (session, other) = (sandbox.launch(), sandbox.launch());
        assert_has(&session.command("write").agent, session.path().to_str().unwrap());
        for (own, others) in spellings(&session.path()).iter().zip(spellings(&other.path())) {
            assert!(session.is_approved(own), "{own:?}");
            assert!(session.write_to(&others, "x").is_denied(), "{others:?}");
        }
        assert_says(&session.write_to(&spellings(&session.path())[0], note("x")).agent, Message::Valid);
    });
}

#[test]
fn a_project_is_the_same_in_every_spelling() {
    let sandbox = Sandbox::new(Host::Copilot);
    sandbox.launch().hand_over("The one goal.");
    for cwd in spellings(&sandbox.project) {
        let mut session = sandbox.launch();
        session.overrides = json!({ "cwd": cwd });
        assert_has(&session.command("write").agent, session.path().to_str().unwrap());
        assert_has(&run(sandbox.command(&["list"]).current_dir(&cwd), b"").stdout, "The one goal.");
    }
}

#[test]
fn a_record_that_a_scanner_has_open_is_replaced_when_it_lets_go() {
    const FILE_SHARE_READ: u32 = 1;
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    let scanner = File::options().read(true).share_mode(FILE_SHARE_READ).open(session.record()).unwrap();
    std::thread::scope(|scope| {
        let hook = scope.spawn(|| session.command("pin Keep the API."));
        while !sandbox.state().join("committed").exists() {
            assert!(!hook.is_finished(), "the hook has saved nothing");
            std::thread::yield_now();
        }
        drop(scanner);
    });
    assert_has(&std::fs::read_to_string(session.record()).unwrap(), "Keep the API.");
}

#[test]
fn the_installed_copy_can_install_again_although_it_runs() {
    let sandbox = Sandbox::new(Host::Claude);
    put_script(&sandbox.home, "claude", ["", "echo []"]);
    sandbox.set("PATH", sandbox.home.to_str().unwrap());
    assert_eq!(sandbox.rotate(&["install"]).code, Some(0));
    let mut copy = Command::new(sandbox.home.join(".local/share/rotate/marketplace/bin/rotate.exe"));
    let again = run(copy.arg("install").env("PATH", &sandbox.home).env("USERPROFILE", &sandbox.home), b"");
    assert_eq!((again.code, &*again.stderr), (Some(0), ""));
}

#[test]
fn tmux_is_never_used_whatever_the_environment_says() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("TMUX", "socket,1,0");
    sandbox.set("TMUX_PANE", "%0");
    let session = sandbox.launch();
    session.hand_over("x");
    assert_eq!(session.status()["attempts"], json!([]));
    assert_has(&sandbox.rotate(&["doctor"]).stdout, "Windows has no tmux");
}
