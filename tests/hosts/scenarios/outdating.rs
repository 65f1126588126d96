//! What keeps a handover ready, and what does not.

use std::fmt::Display;

use super::{NOTHING, received, write_note};
use crate::messages::{Cause, Expected, Message, assert_says};
use crate::notes::{delivered, note};
use crate::rig::{Host, Rig, Terminal};

pub fn what_outdates_a_handover(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&[]);

    write_note(&rig, &terminal, &note("Read after.")).call(rig.read_call());
    terminal.finish(rig.request().has("hello"));
    terminal.clear();
    assert_eq!(received(&terminal, "Go on"), [note("Read after.")]);
    terminal.clear();

    write_note(&rig, &terminal, &note("Shell after.")).call(rig.shell_call("true"));
    terminal.finish(rig.request());
    let cause = Cause::Tool.with("tool", host.pick("Bash", "bash")).to_string();
    terminal.sees_times(Message::Outdated.because(&cause), 1);
    is_withheld_but_resumable(&terminal, "Shell after.", &cause, &cause);

    terminal.finish(write_note(&rig, &terminal, &note("Prompt after.")));
    terminal.finish(terminal.ask("One more thing"));
    terminal.sees_times(Message::Outdated.because(Cause::Prompt), 1);
    is_withheld_but_resumable(&terminal, "Prompt after.", Cause::Prompt, "One more thing");

    // Typed while the model is still writing, so the note cannot reflect it.
    let request = terminal.ask("/rotate write");
    terminal.enter("Wait, use tabs");
    let path = request.handover_path();
    request.call(rig.write_call(&path, &note("Message during.")));
    terminal.finish(rig.request().has("Wait, use tabs"));
    is_withheld_but_resumable(&terminal, "Message during.", Cause::MidTurnMessage, "Wait, use tabs");

    let request = write_note(&rig, &terminal, &note("Message after."));
    terminal.enter("Wait, use spaces");
    request.call(rig.read_call());
    terminal.finish(rig.request().has("Wait, use spaces"));
    let cause = host.pick(Cause::Prompt, Cause::MidTurnMessage);
    is_withheld_but_resumable(&terminal, "Message after.", cause, "Wait, use spaces");

    terminal.finish(write_note(&rig, &terminal, &note("Bang after.")));
    terminal.enter("!echo $((6 * 7))x");
    terminal.sees("42x");
    match host {
        Host::Claude => terminal.finish(rig.request()),
        Host::Copilot => terminal.await_idle(),
    }
    is_withheld_but_resumable(&terminal, "Bang after.", Cause::UserShell, "echo $((6 * 7))x");
    assert_eq!(rig.faults(), "");
}

#[track_caller]
fn is_withheld_but_resumable(terminal: &Terminal, goal: &str, cause: impl Display, happened: &str) {
    terminal.clear();
    assert_eq!(received(terminal, "Go on"), NOTHING);
    terminal.sees(Message::WithheldAsOutdated.because(&cause));

    let request = terminal.ask("/rotate resume 1").has(Message::MarkedOutdated.because(&cause));
    assert_says(Message::LaterEvents.rest_after(&request.news()).unwrap(), happened);
    assert_eq!(delivered(&request.text()), [note(goal)]);
    terminal.finish(request);
    terminal.sees(Message::DeliveredOutdated.because(&cause));
    terminal.clear();
}
