//! Rotation in place, wherever a host runs.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::{delivered, note};
use crate::rig::{Call, Host, Request, Rig};

const TASK: &str = "Do the long task.";
const ANSWER: &str = "All three parts are done.";

/// Answers a task's requests with three rotations and the final answer, and checks what is kept of them.
fn long_task(rig: &Rig, first: Request) {
    let last = (1..=3).fold(first, |request, round| rig.swap_once(request, round));
    assert_says(&last.whole_text(), TASK);
    let listed = rig.rotate_json(&["list"]);
    let rows: Vec<_> =
        listed.as_array().unwrap().iter().map(|row| json!([row["id"], row["leg"], row["goal"]])).collect();
    assert_eq!(rows, [3, 2, 1].map(|leg| json!([listed[0]["id"], leg, format!("Round {leg}.")])));
    last.at(20_000).say(ANSWER);
    assert_eq!(rig.faults(), "");
}

pub fn three_swaps_in_a_terminal(host: Host) {
    let rig = Rig::swapping(host).in_colour();
    // After a write, Claude Code checks its permission to read each changed file.
    rig.sh("seq 40 | xargs touch");
    let terminal = rig.open_outside_tmux(&[]);
    let _client = terminal.attach();
    rig.await_shim();
    terminal.command("/rotate status", Message::RotatesInPlace);
    long_task(&rig, terminal.ask(TASK));
    terminal.sees(ANSWER);
    terminal.await_idle();
    let session = rig.live_session();
    let sizes = Message::SwapSizes.with("before", "81,001").with("after", "20,000");
    terminal.sees(
        Message::Swapped.with("sizes", sizes).with("id", format!("{}.1", &session[..8])).with("step", "Finish it."),
    );
    terminal.sees_times(Message::Swapped, 3);

    // An earlier leg can be resumed by itself.
    let request = terminal.ask(&format!("/rotate resume {}.2", &session[..8]));
    assert_eq!(delivered(&request.news()), [note("Round 2.")]);
    terminal.finish(request);
    terminal.exit();

    let resumed = rig.open_resumed(&session);
    let request = resumed.ask("Go on");
    assert_says(&request.body(), ANSWER);
    assert_says(&request.text(), "Round 3.");
    assert_lacks(&request.text(), "Round 1.");
    resumed.finish(request);
}

pub fn three_swaps_in_print_mode(host: Host) {
    let mut rig = Rig::swapping(host);
    // Nobody attends, so nobody would end the wait.
    rig.set("ROTATE_AFTER_CLEAR", "wait");
    let host = rig.headless(&["-p", TASK], Stdio::null());
    let first = rig.swap_once(rig.request(), 0).has(Message::GoOn);
    let last = (1..=2).fold(first, |request, round| rig.swap_once(request, round));
    last.at(20_000).say(ANSWER);
    assert_says(&host.output(), ANSWER);
    assert_eq!(rig.rotate_json(&["list"]).as_array().unwrap().len(), 3);
}

pub fn three_swaps_over_stream_json(host: Host) {
    let rig = Rig::swapping(host);
    let flags = ["-p", "--verbose", "--input-format=stream-json", "--output-format=stream-json"];
    let mut host = rig.headless(&flags, Stdio::piped());
    let message = json!({ "type": "user", "message": { "role": "user", "content": TASK } });
    writeln!(host.child().stdin.as_ref().unwrap(), "{message}").unwrap();
    long_task(&rig, rig.request());
    let output = host.output();
    let results: Vec<_> = output.lines().filter(|line| line.contains(r#""type":"result""#)).collect();
    assert!(matches!(results[..], [result] if result.contains(ANSWER)), "{results:?}");
}

/// A background session and the host's supervisor outlive whatever starts them.
pub(super) struct Supervisor<'a>(pub &'a Rig);

impl Drop for Supervisor<'_> {
    fn drop(&mut self) {
        let _ = self.0.command("claude").args(["daemon", "stop", "--any"]).output();
    }
}

pub fn three_swaps_in_a_background_session(host: Host) {
    let rig = Rig::swapping(host);
    let _supervisor = Supervisor(&rig);
    rig.headless(&["--bg", TASK], Stdio::null()).output();
    long_task(&rig, rig.request());
    let log = rig.log_of(&rig.live_session());
    rig.until("the answer", || std::fs::read_to_string(&log).unwrap().contains(ANSWER).then_some(()));
}

pub fn every_permission_mode_swaps_without_a_dialog(host: Host) {
    let mut rig = Rig::swapping(host);
    // The host refuses to bypass permissions for root.
    rig.set("IS_SANDBOX", "1");
    rig.edit_json(&host.settings_file(&rig), |settings| settings["skipDangerousModePermissionPrompt"] = true.into());
    // Manual approval is the mode of every other scenario.
    for mode in ["acceptEdits", "auto", "dontAsk", "bypassPermissions"] {
        let terminal = rig.open_outside_tmux(&["--permission-mode", mode]);
        terminal.finish(rig.swap_once(terminal.ask(TASK), 1).at(20_000));
        terminal.kill();
    }
}

pub fn finished_work_is_not_rotated(host: Host) {
    let rig = Rig::swapping(host);
    let terminal = rig.open_outside_tmux(&[]);
    let noticed = rig.fill(terminal.ask(TASK), 83_000);
    assert_says(&noticed.text(), Message::MayFinish);
    noticed.say(ANSWER);
    terminal.sees(ANSWER);
    // This fails if the model is called again.
    terminal.await_idle();

    let request = terminal.ask("Now the second task.").has(Message::ForceNotice);
    super::record::await_on_disk(&rig, "Now the second task.");
    let request = rig.swap(request, "The second task.");
    assert_says(&request.whole_text(), "Now the second task.");

    // A handover that leaves no work replaces nothing.
    let noticed = rig.fill(request, 84_000);
    let call = rig.hand_over_call(&noticed, &note("Over.").replace("1. Finish it.", "1. Done"));
    noticed.call(call);
    terminal.finish(rig.request().has(Message::GiveAnswer));
}

/// Claude Code stops a turn whose compactions come too fast.
pub fn the_shortest_legs_do_not_stop_the_turn(host: Host) {
    let mut rig = Rig::swapping(host);
    rig.set("ROTATE_MIN_WORK_TOKENS", "0");
    let host = rig.headless(&["-p", TASK], Stdio::null());
    let mut request = rig.request();
    for round in 0..5 {
        // Each leg starts in the force band, and hands over as soon as it is asked.
        for tokens in 81_000.. {
            if Message::ForceNotice.is_in(&request.news()) {
                break;
            }
            let wait = Call(
                "Bash",
                json!({ "command": format!("until grep -qr ':{}' ~/.claude/projects; do sleep 0.02; done", tokens + round * 100 - 1000) }),
            );
            request.at(tokens + round * 100).call(wait);
            request = rig.request();
        }
        request = rig.swap(request, &format!("Round {round}."));
    }
    request.say(ANSWER);
    assert_says(&host.output(), ANSWER);
}
