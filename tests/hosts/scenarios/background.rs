//! Work that still runs when the handover is ready.

use serde_json::json;

use super::write_note;
use crate::messages::{Cause, Expected, Message, Obstacle, assert_says};
use crate::notes::note;
use crate::rig::{Call, Host, Rig, Setup, write};

pub fn background_shell(host: Host, command: &str) -> Call {
    let claude = json!({ "command": command, "description": "Serve", "run_in_background": true });
    host.pick(
        Call("Bash", claude),
        Call("bash", json!({ "command": command, "description": "Serve", "mode": "async" })),
    )
}

/// The report outdates the handover, rotate asks for a fresh one, and the first one's row still holds.
fn report_leads_to_a_fresh_handover(rig: &Rig, kickoff: Message) {
    rig.request().say("Noted.");
    rig.end_turn(rig.write_handover(rig.request().has(Message::Rewrite), &note("Fresh.")));
    rig.successor("Fresh.").has(kickoff).at(20_000).say("Taken over.");
    rig.await_attempt(Message::Cleared);
}

pub fn waits_for_a_subagent(host: Host) {
    for setup in host.pick(&[Setup::Default, Setup::Keys][..], &[Setup::Keys]) {
        let rig = Rig::clearing(host, *setup);
        let terminal = rig.open(&[]);
        terminal.ask("Do the long task").call(rig.subagent_call());
        let subagent = rig.subagent_request();
        rig.end_turn(rig.write_handover(rig.fill(rig.request(), 81_000), &note("Stale.")));
        terminal.sees(Message::ClearWaits.because(Obstacle::Subagent).with("seconds", 60));
        rig.await_attempt(Message::UnderWay);

        subagent.only_at(5000).say("Found it.");
        report_leads_to_a_fresh_handover(&rig, Message::ContinuePrompt);
        assert_eq!(
            rig.attempts()[0]["detail"],
            Message::DidNotClear.because(Obstacle::Outdated.because(Cause::Report)).to_string()
        );
    }
}

pub fn waits_for_a_shell_but_not_for_ever(host: Host) {
    let mut rig = Rig::clearing(host, Setup::Default).in_colour();
    rig.set("ROTATE_TEST_PATIENCE_MS", "10000");
    let terminal = rig.open(&[]);
    let client = terminal.attach();
    let hand_over_beside = |command: &str| {
        let request = terminal.ask("/rotate write");
        let path = request.handover_path();
        request.call(background_shell(host, command));
        rig.request().call(rig.write_call(&path, &note("Stale.")));
        rig.end_turn(rig.request().has(Message::Valid));
        terminal.sees(Message::ClearWaits.because(Obstacle::BackgroundShell));
    };

    write(&rig.project.join("build.sh"), "until [ -e built ]; do sleep 0.05; done\n");
    hand_over_beside("sh build.sh");
    write(&rig.project.join("built"), "");
    report_leads_to_a_fresh_handover(&rig, Message::WaitPrompt);
    terminal.sees("Taken over.");
    terminal.await_reloads(2);
    terminal.await_idle();

    let keys = rig.keys_sent();
    write(&rig.project.join("serve.sh"), "while [ -e serve.sh ]; do sleep 0.2; done\n");
    hand_over_beside("sh serve.sh");
    rig.await_attempt(Message::GaveUp.because(Obstacle::BackgroundShell));
    client.sees("rotate: ".followed_by(Message::GaveUp.because(Obstacle::BackgroundShell)));
    terminal.sees("Waiting for background shells");
    assert_eq!(rig.keys_sent(), keys);
}

pub fn surviving_work_is_listed(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let terminal = rig.open_outside_tmux(&[]);
    write(&rig.project.join("serve.sh"), "while [ -e serve.sh ]; do sleep 0.2; done\n");
    terminal.ask("Start the server").call(background_shell(host, "sh serve.sh"));
    rig.request().say("Started.");
    terminal.sees("Started.");
    rig.end_turn(write_note(&rig, &terminal, &note("Beside a server.")));
    rig.successor("Beside a server.").has(Message::StillRunning).has(": sh serve.sh");
}

pub fn autopilot_that_cannot_be_cleared_works_on(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let flags = ["--mode", "autopilot", "--allow-all"];
    let works_on = |request, tokens: u64| {
        let request = rig.fill(request, tokens);
        assert_says(&request.text(), Message::KeepWorkingNotice);
        rig.write_handover(request, &note("In vain.")).has(Message::WorkOn).at(tokens + 10_000).call(rig.read_call());
        let request = rig.request();
        rig.await_meter(tokens + 10_000);
        request.call(rig.shell_call("echo ran on"));
        rig.request().has("ran on")
    };

    let terminal = rig.open_outside_tmux(&flags);
    works_on(terminal.ask("Do the long task"), 81_000)
        .call(Call("task_complete", json!({ "summary": "Reached the end." })));
    terminal.sees("Reached the end.");
    terminal.await_idle();

    // In tmux, but with a shell that the clear would kill.
    write(&rig.project.join("serve.sh"), "while [ -e serve.sh ]; do sleep 0.2; done\n");
    rig.open(&flags).ask("Do the long task").at(20_000).call(background_shell(host, "sh serve.sh"));
    works_on(rig.request(), 82_000);
    assert_eq!(rig.attempts().len(), 0);
}

pub fn autopilot_is_started_again_when_the_clear_falls_through(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let terminal = rig.open(&["--mode", "autopilot", "--allow-all"]);
    let answer = rig.write_handover(rig.fill(terminal.ask("Do the long task"), 81_000), &note("In vain."));
    rig.tmux(&["copy-mode", "-t", &terminal.pane]);
    rig.end_turn(answer.has(Message::DeclareComplete.with("tool", "task_complete")));
    rig.request().has(Message::WorkOn).call(rig.shell_call("echo ran on"));
    rig.request().has("ran on");
    rig.await_attempt(Message::DidNotClear.because(Obstacle::CopyMode));
}
