//! Rotating with nobody at the keyboard, and the cases in which rotate leaves `/clear` to the user.

use serde_json::json;

use super::{HOSTILE, received, write_note};
use crate::messages::{Expected, Message, Obstacle};
use crate::notes::{delivered, note};
use crate::rig::{Call, Host, Request, Rig, Setup, Terminal, write};

/// One prompt, three rotations, and no further key.
fn long_task(rig: &Rig, terminal: &Terminal, method: &str) -> Request {
    let (earlier, mut request) = (rig.attempts().len(), terminal.ask("Do the long task"));
    for round in 1..=3 {
        request = rig
            .rotate_once(request, 10 * earlier as u64 + round)
            .has(Message::ContinuePrompt)
            .lacks("Do the long task");
    }
    rig.await_attempt(Message::Cleared);
    let attempts = &rig.attempts()[earlier..];
    assert_eq!(attempts.len(), 3);
    assert!(attempts.iter().all(|attempt| attempt["outcome"] == "delivered" && attempt["method"] == method));
    assert_eq!(rig.faults(), "");
    request.at(20_000)
}

pub fn long_task_outside_tmux(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    for mode in ["manual", "auto"] {
        let terminal = rig.open_outside_tmux(&["--permission-mode", mode]);
        terminal.finish(long_task(&rig, &terminal, "native"));
        terminal.sees(Message::Delivered);
        terminal.exit();
    }
    assert_eq!(rig.tmux_calls(), "");
}

pub fn long_task_with_keys(host: Host) {
    let rig = Rig::clearing(host, Setup::Keys).in_colour();
    let terminal = rig.open(&[]);
    rig.tmux(&["resize-window", "-t", &terminal.pane, "-x", "80", "-y", "24"]);
    terminal.finish(long_task(&rig, &terminal, "keys"));
    let row = Message::AttemptSummary.with("outcome", Message::Cleared).with("method", "keys");
    assert_eq!(row.count_in(&rig.rotate(&["status"])), 3);
}

pub fn long_task_in_autopilot(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let terminal = rig.open(&["--mode", "autopilot", "--allow-all"]);
    long_task(&rig, &terminal, "keys").call(Call("task_complete", json!({ "summary": "All of it is done." })));
    terminal.sees("All of it is done.");
    terminal.await_idle();
    terminal.sees("Autopilot · Allow All");
}

pub fn who_asked_decides_what_follows(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let terminal = rig.open(&[]);
    rig.end_turn(write_note(&rig, &terminal, &note("Typed.")));
    terminal.finish(rig.successor("Typed.").has(Message::WaitPrompt));
    rig.end_turn(rig.write_handover(terminal.ask("/rotate write continue with the tests"), &note("Go on.")));
    terminal.finish(rig.successor("Go on.").has(Message::ContinuePrompt));

    // With no attempt on record, nothing can clear later either.
    let only_offers = |content: &str| {
        terminal.sees(Message::OfferClear);
        terminal.await_idle();
        assert_eq!(rig.attempts().len(), 2);
        terminal.clear();
        let request = terminal.ask("Go on");
        assert_eq!(delivered(&request.text()), [content]);
        request
    };
    let mut request = terminal.ask("Work");
    for (round, step) in [(1, "1. Done."), (2, "1. **Ask the user** which one.")] {
        let content = note("Nothing to do.").replace("1. Finish it.", step);
        terminal.finish(rig.write_handover(rig.fill(request, 81_000 + round), &content));
        request = only_offers(&content);
    }

    rig.fill(request, 81_003).say("Here is your answer.");
    terminal.finish(rig.write_handover(rig.request().has(Message::BeforeStopping), &note("Held back.")));
    terminal.sees("Here is your answer.");
    terminal.finish(only_offers(&note("Held back.")).at(20_000));

    terminal.command("/rotate release", Message::Released);
    terminal.finish(write_note(&rig, &terminal, &note("Released.")));
    terminal.finish(only_offers(&note("Released.")));
    terminal.exit();

    let planner = rig.open(&[host.pick("--permission-mode", "--mode"), "plan"]);
    planner.ask("/rotate write").say(&note("Planned."));
    planner.sees(Message::OfferClear);
    assert_eq!(rig.attempts().len(), 2);
}

pub fn two_panes_rotate_at_once(host: Host) {
    let rig = Rig::named(host, "hömé dir", &format!("{HOSTILE} project")).run_install().set_to_clear(Setup::Keys);
    let goal = |side: usize| format!("Side {side}: {HOSTILE} \u{1b}[2J\nEnter;");
    let panes = [rig.open(&[]), rig.open(&[])];
    let answers = [0, 1].map(|side| write_note(&rig, &panes[side], &note(&goal(side))));
    for answer in answers {
        rig.end_turn(answer);
    }
    for request in [rig.request(), rig.request()] {
        let handovers = delivered(&request.text());
        let side = (0..2).find(|side| handovers == [note(&goal(*side))]).unwrap();
        request.say(&format!("I am side {side}."));
    }
    for (side, pane) in panes.iter().enumerate() {
        pane.sees(format!("I am side {side}."));
    }
    rig.await_attempt(Message::Cleared);
    assert!(!rig.tmux_calls().contains("pwned"));
    assert_eq!(rig.paths_with("/pwned").first(), None);
}

pub fn runaway_chains_are_stopped(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let settings = rig.home.join(".config/rotate/config.json");
    write(&settings, r#"{ "max_rotations": 2 }"#);
    write(
        &rig.project.join(".claude/rotate.json"),
        r#"{ "max_rotations": 9, "auto_clear": true, "clear_with": "respawn" }"#,
    );
    let terminal = rig.open(&[]);
    let is_stopped = |request, tokens, goal: &str, why: Obstacle| {
        terminal.finish(rig.write_handover(rig.fill(request, tokens), &note(goal)));
        terminal.sees(Message::DidNotClear.because(why));
        rig.await_attempt(why);
        terminal.clear();
    };

    let request = rig.rotate_once(terminal.ask("Loop"), 1);
    is_stopped(request, 82_000, "Round 1.", Obstacle::SameHandover);

    // The typed prompt starts the count again.
    let request = rig.rotate_once(rig.rotate_once(terminal.ask("Loop again"), 2), 3);
    is_stopped(request, 83_000, "Round 4.", Obstacle::TooManyRotations);
    assert!(rig.attempts().iter().all(|attempt| attempt["method"] != "respawn"));

    write(&settings, r#"{ "auto_clear": false }"#);
    assert_eq!(received(&terminal, "Once more"), [note("Round 4.")]);
    terminal.finish(write_note(&rig, &terminal, &note("Off.")).at(20_000));
    terminal.sees(Message::OfferClear);
    assert_eq!(rig.attempts().len(), 5);
}
