//! The commands that rotate answers itself.

use super::{NOTHING, received, write_note};
use crate::messages::{Expected, Message};
use crate::notes::note;
use crate::rig::{Host, Rig};

pub fn commands_need_no_model(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&[]);
    terminal.command("/rotate resume", Message::NoHandovers);
    terminal.finish(terminal.ask("What does /rotate release do?"));
    terminal.finish(write_note(&rig, &terminal, &note(r"Keep \*stars\* and go.")).at(30_000));
    rig.await_meter(30_000);

    terminal.command("/rotate status", Message::StatusBand.with("band", "quiet").with("released", ""));
    terminal.sees(Message::StatusContext.with("tokens", "30,000"));
    terminal.sees(Message::StatusHandover.with("state", "ready"));
    terminal.command("/rotate resume", format!("{} main ready Keep *stars* and go.", host.name()));
    terminal.command("/rotate resume 7", Message::NoSuchNumber.with("number", 7));
    terminal.command("/rotate frobnicate", Message::Usage);
    terminal.command("/rotate release", Message::Released);

    // None of these outdated it, and one more before the first real prompt does not use it up.
    terminal.clear();
    terminal.command("/rotate status", Message::StatusNoHandover);
    assert_eq!(received(&terminal, "Go on").len(), 1);

    terminal.finish(write_note(&rig, &terminal, &note("To be dropped.")));
    terminal.command("/rotate drop", Message::Dropped);
    terminal.clear();
    assert_eq!(received(&terminal, "Start afresh"), NOTHING);
    terminal.sees_times("rotate:", 0);
    terminal.command("/rotate resume", "dropped To be dropped.");
    assert_eq!(received(&terminal, "/rotate resume 1"), [note("To be dropped.")]);
}
