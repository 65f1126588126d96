//! The invitation, with rotate's default settings.

use super::guard::grow;
use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::rig::{Host, Rig};

pub fn an_invitation_is_declined_and_then_accepted(host: Host) {
    let mut rig = Rig::swapping(host);
    rig.env.remove("ROTATE_BUDGET_TOKENS");
    let terminal = rig.open(&[]);
    rig.await_shim();
    let (request, _) = grow(&rig, terminal.ask("Do the long task."), 20_000);
    let (request, told) = grow(&rig, request, 119_000);
    assert_lacks(&told, Message::Context);
    let (request, told) = grow(&rig, request, 121_000);
    assert_eq!(Message::Invitation.count_in(&told), 1, "{told}");

    // The agent works on, and ends its turn with no reminder.
    let (request, told) = grow(&rig, request, 160_000);
    assert_lacks(&told, Message::Context);
    terminal.finish(request);

    let (request, told) = grow(&rig, terminal.ask("Now the next part."), 172_000);
    assert_says(&told, Message::Invitation);
    // However large the fresh context starts, only growth brings another invitation.
    let (request, told) = grow(&rig, rig.swap(request, "The next part."), 130_000);
    assert_lacks(&told, Message::Invitation);
    terminal.finish(request);

    terminal.command("/rotate savings", "Assumptions:");
    assert_eq!(rig.faults(), "");
}
