//! The README's picture.

use crate::messages::Message;
use crate::notes::{delivered, note};
use crate::rig::{Host, Rig, picture, write};

/// One real rotation in Claude Code.
pub fn picture_of_a_rotation() -> String {
    let mut rig = Rig::named(Host::Claude, "home", "shop");
    rig.env.remove("ROTATE_AUTO_CLEAR");
    rig.set("COLORTERM", "truecolor");
    rig.rotate(&["install"]);
    write(&rig.project.join(".claude/rotate.json"), r#"{ "budget_tokens": 200000 }"#);
    write(&rig.project.join("test"), "echo '14 passed, 2 failed: refunds, gift cards'");
    let terminal = rig.open(&[]);
    rig.tmux(&["resize-window", "-t", &terminal.pane, "-x", &picture::COLUMNS.to_string(), "-y", "70"]);

    terminal.ask("Move the checkout to the new payments API").call(rig.read_call());
    rig.request().at(161_400).call(rig.read_call());
    let request = rig.request();
    rig.await_meter(161_400);
    request.call(rig.shell_call("sh test"));
    let handover = note("Move the checkout to the new payments API.")
        .replace("Half done.", "Cards work. 14 of 16 tests pass.")
        .replace("Finish it.", "Port refunds.");
    let request = rig.request();
    let call = rig.hand_over_call(&request, &handover);
    request.call(call);

    let request = rig.request();
    assert_eq!(delivered(&request.text()), [handover]);
    request.at(21_000).call(rig.read_call());
    let request = rig.request();
    rig.await_meter(21_000);
    request.call(rig.shell_call("sh test"));
    rig.request().say("The checkout is on the new payments API, with refunds and gift cards.");
    terminal.sees("refunds and gift cards");
    terminal.sees(Message::Swapped);
    terminal.await_idle();
    let capture = rig.tmux(&["capture-pane", "-e", "-p", "-t", &terminal.pane]);
    picture::draw("One prompt. The context fills, a checked handover replaces it, and the turn goes on.", &capture)
}
