//! The real hosts' Windows builds in print mode, with a scripted model. `scripts/test-windows` runs these under Wine.

#[path = "../messages.rs"]
mod messages;
#[path = "../hosts/rig/model.rs"]
#[allow(dead_code, reason = "the scenarios on Linux use the rest")]
mod model;
#[path = "../notes.rs"]
#[allow(dead_code, reason = "the other tests use the rest")]
mod notes;
mod rig;
#[path = "../hosts/rig/wire.rs"]
mod wire;

use std::fs;
use std::path::Path;

use messages::{Message, assert_says};
use model::{Call, Request};
use notes::{delivered, framed, note};
use rig::{Host, Rig, Running, until, write};
use serde_json::{Value, json};

const TASK: &str = "Do the long task: 引き継ぎ 😀";
const ANSWER: &str = "All is done.";
const COMMAND: &str = "Set-Content made.txt (6 * 7)";

macro_rules! on_both_hosts {
    ($($name:ident),*) => {
        mod claude { $(#[test] fn $name() { super::$name(super::Host::Claude) })* }
        mod copilot { $(#[test] fn $name() { super::$name(super::Host::Copilot) })* }
    };
}

on_both_hosts!(install_rotate_in_place_and_uninstall, a_source_install_blocks_nothing);

fn install_rotate_in_place_and_uninstall(host: Host) {
    let rig = Rig::new(host);
    rig.start_rotate(&["install", "--enable-extensions"]).succeeds();
    let report = rig.rotate_json("doctor");
    assert_eq!(report["healthy"], true, "{report:#}");
    assert_eq!(finding(&report, "round-trip")["severity"], "ok");
    assert_says(finding(&report, "clearing")["message"].as_str().unwrap(), "rotates in place");
    assert_says(finding(&report, "tmux")["message"].as_str().unwrap(), "Windows has no tmux");

    // On a busy machine, Wine can take longer to start PowerShell than Copilot gives a hook.
    if host == Host::Copilot {
        let hooks = rig.home.join(".copilot/installed-plugins/_direct/rotate-plugin/hooks/copilot.json");
        write(&hooks, &fs::read_to_string(&hooks).unwrap().replace(r#""timeoutSec": 10"#, r#""timeoutSec": 100"#));
    }

    let mut task = rig.start_task(TASK);
    rig.request(&mut task).call(rig.shell_call(COMMAND));
    let mut request = rig.request(&mut task);
    for round in [1, 2] {
        let (mut noticed, text) =
            (fill(&rig, &mut task, request, 81_000 + round), note(&format!("Round {round}: 引き継ぎ")));
        let path = handover_path(&rig);
        assert!(host == Host::Copilot || noticed.text().contains(&path), "no {path} in {}", noticed.text());
        if (host, round) == (Host::Claude, 2) {
            // Allowing PowerShell does not allow a cmdlet to write in `.claude`, and rotate approves only file tools.
            noticed.call(rig.shell_call(&format!("Set-Content '{path}' '{text}'")));
            noticed = rig.request(&mut task).has("a sensitive file");
        }
        noticed.call(match (host, round) {
            (Host::Claude, 1) => rig.write_call(&path, &text),
            (Host::Claude, _) => rig.shell_call(&format!("[IO.File]::WriteAllText('{path}', '{text}')")),
            (Host::Copilot, _) => Call("rotate_handover", json!({ "text": text })),
        });
        request = rig.request(&mut task);
        assert_eq!(delivered(&request.text()), [text], "in {}", request.text());
        assert_eq!(request.history(), [""; 0], "the old turns are gone");
        assert_says(&request.whole_text(), TASK);
        assert_eq!(framed("appendix", &request.whole_text()).concat().contains(COMMAND), round == 1);
    }

    let session = rig.rotate_json("status")[0]["id"].as_str().unwrap().to_owned();
    assert_says(&rig.start_rotate(&["repair", &session, "--apply", "--force"]).end().1, "in use by process");

    // The file tool needs no approval for the handover, however the agent spells its path.
    let path = handover_path(&rig).to_uppercase().replace('\\', "/");
    request.at(20_000).call(rig.write_call(&path, &note("Over.").replace("1. Finish it.", "1. Done")));
    rig.request(&mut task).has(Message::Valid).say(ANSWER);
    assert_says(&task.succeeds(), ANSWER);
    assert_eq!((rig.rotate_json("list").as_array().unwrap().len(), rig.faults()), (3, String::new()));

    assert_says(&rig.start_rotate(&["uninstall"]).succeeds(), ": removed");
    assert!(!rig.home.join(".local/share/rotate/marketplace").exists());
}

fn a_source_install_blocks_nothing(host: Host) {
    let rig = Rig::new(host);
    let source = rig.home.join("source");
    for part in ["bin", "hooks", "extensions", "skills", "commands", ".claude-plugin", "plugin.json", "Cargo.toml"] {
        copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join(part), &source.join(part));
    }
    rig.start_host(&["plugin", "marketplace", "add", source.to_str().unwrap()]).succeeds();
    rig.start_host(&["plugin", "install", "rotate@rotate"]).succeeds();

    let mut task = rig.start_task(TASK);
    rig.request(&mut task).call(rig.shell_call(COMMAND));
    rig.request(&mut task).say(ANSWER);
    assert_says(&task.succeeds(), ANSWER);
    assert_eq!(fs::read_to_string(rig.project.join("made.txt")).unwrap().trim(), "42");

    // The route that `doctor` names works.
    let report = rig.rotate_json("doctor");
    assert_says(&finding(&report, "manifests").to_string(), "plugin marketplace remove rotate");
    rig.start_host(&["plugin", "marketplace", "remove", "rotate"]).succeeds();
    rig.start_rotate(&["install"]).succeeds();
    assert_eq!(finding(&rig.rotate_json("doctor"), "round-trip")["severity"], "ok");
}

#[track_caller]
fn finding<'a>(report: &'a Value, check: &str) -> &'a Value {
    let found = report["findings"].as_array().unwrap().iter().find(|finding| finding["check"] == check);
    found.unwrap_or_else(|| panic!("no {check} in {report:#}"))
}

/// Works until the context has this size, and returns the request that has the guard's notice.
fn fill(rig: &Rig, task: &mut Running, first: Request, tokens: u64) -> Request {
    first.at(20_000).call(rig.read_call());
    rig.request(task).at(tokens).call(rig.read_call());
    let request = rig.request(task);
    until(|| (rig.rotate_json("status")[0]["tokens"] == tokens).then_some(())).expect("the meter shows that size");
    request.call(rig.read_call());
    let noticed = rig.request(task);
    assert_says(&noticed.text(), Message::ThenSwap);
    noticed
}

fn handover_path(rig: &Rig) -> String {
    let session = rig.rotate_json("status")[0]["id"].as_str().unwrap().to_owned();
    format!(r"{}\.claude\rotation\handover-{session}.md", rig.project.display())
}

fn copy(from: &Path, to: &Path) {
    match fs::read_dir(from) {
        Ok(entries) => entries.flatten().for_each(|entry| copy(&entry.path(), &to.join(entry.file_name()))),
        Err(_) => write(to, &fs::read_to_string(from).unwrap()),
    }
}
