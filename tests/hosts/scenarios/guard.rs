//! The meter and the three bands.

use serde_json::json;

use super::write_note;
use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::note;
use crate::rig::{Host, Request, Rig};

/// Reads a file at a new size, and once more when that size is on disk. Returns all that the agent was told meanwhile.
pub(super) fn grow(rig: &Rig, request: Request, tokens: u64) -> (Request, String) {
    request.at(tokens).call(rig.read_call());
    let first = rig.request();
    let told = first.news();
    rig.await_meter(tokens);
    first.call(rig.shell_call("echo ran"));
    let second = rig.request();
    let told = told + &second.news();
    (second, told)
}

pub fn bands_act_once_in_one_long_turn(host: Host) {
    let mut rig = Rig::installed(host);
    rig.set("ROTATE_BUDGET_TOKENS", "100000");
    let terminal = rig.open(&[]);

    let (request, _) = grow(&rig, terminal.ask("Do a long task"), 50_000);
    assert_lacks(&request.text(), Message::Context);
    terminal.sees_times("rotate", 0);
    assert_eq!(rig.sh("git status --porcelain --ignored; ls -A"), ".git\nREADME.md\n");

    let (request, told) = grow(&rig, request, 66_000);
    let notice =
        Message::WarnNotice.with("tokens", "66,000").with("budget", "100,000").with("percent", 66).with("guess", "");
    assert_eq!("[rotate] ".followed_by(notice).count_in(&told), 1, "{told}");
    assert_says(&told, Message::HandoverForm.with("limit", "8,000"));
    let path = request.handover_path();
    let (request, told) = grow(&rig, request, 70_000);
    assert!(!told.contains("[rotate]"), "{told}");
    request.call(rig.write_call(&rig.project.join(".claude/rotate.json"), r#"{ "enabled": false }"#));
    let request = rig.request().has(Message::Protected);

    let (request, told) = grow(&rig, request, 81_000);
    assert_eq!(Message::ForceNotice.count_in(&told), 1, "{told}");
    request.say("I am stopping early.");
    let request = rig.request().has(Message::BeforeStopping).has(path.to_str().unwrap());

    let (request, told) = grow(&rig, request, 91_000);
    assert!(told.contains("hello") && Message::NotRun.is_in(&told), "{told}");
    request.call(rig.write_call(&path, &note("Past the hard band.")));
    rig.request().has(Message::Valid).call(rig.shell_call("touch denied"));
    terminal.finish(rig.request().has(Message::DeniedWhenReady));
    assert!(!rig.project.join("denied").exists());
    for tokens in ["66,000", "81,000", "91,000"] {
        terminal.sees_times(Message::UserContext.with("tokens", tokens), 1);
    }
    terminal.sees_times(Message::UserContext, 3);
    assert_eq!(rig.rotate_json(&["list"])[0]["state"], "ready", "a denied call outdates nothing");

    // One denial is still left.
    terminal.command("/rotate release", Message::Released);
    terminal.ask("Work on").call(rig.shell_call("touch released"));
    terminal.finish(rig.request().lacks(Message::NotRun));
    assert!(rig.project.join("released").exists());
    assert_eq!(rig.faults(), "");
}

pub fn meter_after_compaction_and_beside_a_subagent(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&[]);
    let (request, _) = grow(&rig, terminal.ask("Do a long task"), 190_000);

    request.call(rig.subagent_call());
    let main = rig.request();
    rig.subagent_request().only_at(350_000).call(rig.shell_call("true"));
    let subagent = rig.subagent_request();
    rig.until("the subagent's size on disk", || {
        (!rig.sh("grep -rlE '349000|350000' ~/.c* || true").is_empty()).then_some(())
    });
    assert_eq!(rig.rotate_json(&["status"])[0]["tokens"], 190_000);
    let (main, _) = grow(&rig, main, 190_000);
    assert!(!Message::Context.is_in(&main.text()), "190,000 of a 1M window is silent");
    terminal.sees_times("rotate", 0);

    // The parent crosses the warn band while only the subagent calls tools.
    main.at(270_000).say("Waiting for the subagent.");
    rig.await_meter(270_000);
    subagent.only_at(5000).call(rig.shell_call("true"));
    let subagent = rig.subagent_request();
    assert_lacks(&subagent.text(), Message::Context);
    subagent.only_at(5000).say("Found nothing.");
    // Copilot drops a hook's addition to the report's prompt, so a notice given there would be lost.
    let (request, _) = grow(&rig, rig.request(), 270_000);
    assert_eq!(Message::Context.with("tokens", "270,000").count_in(&request.text()), 1);
    terminal.finish(request);

    terminal.finish(write_note(&rig, &terminal, &note("Written before the compaction.")));
    terminal.enter("/compact");
    let size = || rig.rotate_json(&["status"])[0]["tokens"].as_u64().filter(|tokens| *tokens < 270_000);
    let compacted = rig.until("the compaction", size);
    let field = host.pick("postTokens", "postCompactionTokens");
    assert_ne!(rig.sh(&format!(r#"grep -rl '"{field}":{compacted},' ~/.c* || true"#)), "", "the host's own figure");
    terminal.await_idle();
    assert_eq!(rig.rotate_json(&["list"])[0]["state"], "ready", "a compaction outdates nothing");

    let (request, told) = grow(&rig, terminal.ask("Go on").lacks(Message::Context), 271_000);
    assert_eq!(Message::Context.with("tokens", "271,000").count_in(&told), 1, "the band is armed again: {told}");
    terminal.finish(request);
}

pub fn true_compaction_point(host: Host) {
    let rig = Rig::installed(host);
    let budget = || {
        let budget = &rig.rotate_json(&["status"])[0]["budget"];
        (budget["tokens"].clone(), budget["basis"].clone())
    };
    let terminal = rig.open(&[]);
    let (request, _) = grow(&rig, terminal.ask("Work"), 30_000);
    assert_eq!(budget(), (json!(367_000), json!("reported")), "right within a process's first turn");
    terminal.finish(request);
    terminal.exit();

    let terminal = rig.open(&["--autocompact", "150000"]);
    let (request, told) = grow(&rig, terminal.ask("Work"), 80_000);
    assert_eq!(budget(), (json!(117_000), json!("reported")));
    assert_says(&told, Message::Size.with("tokens", "80,000").with("budget", "117,000"));
    terminal.finish(request);
}
