//! A handover goes to its writer's successor, and to nobody else.

use std::process::Stdio;

use super::{NOTHING, received, write_note};
use crate::messages::{Expected, Message};
use crate::notes::{delivered, note};
use crate::rig::{Host, Rig, succeeded, write};

pub fn terminals_do_not_cross(host: Host) {
    let mut rig = Rig::installed(host);
    // As under a tmux server that an agent started: Copilot keeps an inherited loader pid.
    for inherited in ["COPILOT_LOADER_PID", "CLAUDE_PID"] {
        rig.set(inherited, &std::process::id().to_string());
    }
    let (left, right) = (rig.open(&[]), rig.open(&[]));
    let request = write_note(&rig, &left, &note("Left."));
    let lefts_path = request.handover_path();
    left.finish(request);

    right.ask("Overwrite the other note").call(rig.write_call(&lefts_path, &note("Forged.")));
    right.finish(rig.request().has(Message::NotYourHandover));
    right.finish(write_note(&rig, &right, &note("Right.")));

    left.clear();
    right.clear();
    assert_eq!(received(&left, "Go on"), [note("Left.")]);
    assert_eq!(received(&right, "Go on"), [note("Right.")]);
}

pub fn nobody_else_takes_a_handover(host: Host) {
    let rig = Rig::installed(host);
    // The clone brings a valid note under the very id that the session will have.
    let id = "11111111-2222-4333-8444-555555555555";
    write(&rig.project.join(format!(".claude/rotation/handover-{id}.md")), &note("Planted."));
    rig.sh("git add . && git commit -qm planted");
    let terminal = rig.open(&["--session-id", id]);
    assert_eq!(received(&terminal, "Hello"), NOTHING);
    terminal.command("/rotate resume", Message::NoHandovers);
    terminal.clear();
    assert_eq!(received(&terminal, "Hello again"), NOTHING);

    // The nested host is started by the agent, and waits until the handover is ready.
    let variables = rig.env.iter().filter(|(name, _)| name.starts_with("COPILOT_") || name.starts_with("ANTHROPIC_"));
    let exports: String = variables.map(|(name, value)| format!("export {name}='{value}'\n")).collect();
    let nested = format!(
        "exec >nested.out 2>&1 </dev/null\n{exports}until [ -e go ]; do sleep 0.05; done\nexec {} -p 'Nested run'\n",
        host.name()
    );
    write(&rig.project.join("nested.sh"), &nested);
    terminal.ask("Start a helper").call(rig.shell_call("setsid -f sh nested.sh"));
    terminal.finish(rig.request());
    terminal.finish(write_note(&rig, &terminal, &note("Mine.")));

    write(&rig.project.join("go"), "");
    let request = rig.request().has("Nested run");
    assert_eq!(delivered(&request.text()), NOTHING);
    request.say("Nested answer.");
    rig.until("the nested host's answer", || rig.sh("cat nested.out").contains("Nested answer.").then_some(()));

    let mut print = rig.command(host.name());
    let print = print.args(["-p", "Printed run"]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let request = rig.request().has("Printed run");
    assert_eq!(delivered(&request.text()), NOTHING);
    request.say("Printed answer.");
    assert_eq!(succeeded(print.wait_with_output().unwrap()).trim(), "Printed answer.");

    for times in [1, 0] {
        let fresh = rig.open(&[]);
        assert_eq!(received(&fresh, "A fresh launch"), NOTHING);
        fresh.sees_times(Message::Waiting, times);
        fresh.exit();
    }

    terminal.clear();
    assert_eq!(received(&terminal, "Go on"), [note("Mine.")]);
}

pub fn new_and_restart(host: Host) {
    let mut rig = Rig::installed(host);
    let terminal = rig.open(&[]);
    terminal.finish(write_note(&rig, &terminal, &note("Across /new.")));
    terminal.start_over("/new");
    assert_eq!(received(&terminal, "Go on"), [note("Across /new.")]);

    // The session in between is never used, so only its end shows it.
    terminal.finish(write_note(&rig, &terminal, &note("Two clears away.")));
    terminal.clear();
    terminal.command("/context", "Context Usage");
    terminal.clear();
    assert_eq!(received(&terminal, "Go on"), NOTHING);

    // On a busy machine, Copilot's `/restart` can hang if there is any extension.
    rig.turn_swaps_off();
    let terminal = rig.open(&[]);
    terminal.finish(write_note(&rig, &terminal, &note("Across /restart.")));
    let id = rig.rotate_json(&["list"])[0]["id"].as_str().unwrap().to_owned();
    terminal.enter("/restart");
    rig.until("the restart", || (!rig.sh(&format!("pgrep -f '[-]-session-id {id}' || true")).is_empty()).then_some(()));
    terminal.sees("End of turn");
    terminal.await_idle();
    terminal.clear();
    // A resumed session raises no hook until its first prompt, so nothing links the two. The user is told.
    assert_eq!(received(&terminal, "Go on"), NOTHING);
    terminal.sees(Message::Waiting.with("id", &id[..8]));
}
