//! The commands that rotate answers itself.

use std::process::Stdio;

use serde_json::json;

use super::{NOTHING, received, write_note};
use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::{framed, note, texts_of_words};
use crate::rig::{Host, Rig, text, write};

pub fn commands_need_no_model(host: Host) {
    let rig = Rig::installed(host);
    let terminal = rig.open(&[]);
    terminal.command("/rotate resume", Message::NoHandovers);
    terminal.finish(terminal.ask("What does /rotate release do?"));
    terminal.finish(write_note(&rig, &terminal, &note(r"Keep \*stars\* and go.")).at(30_000));
    rig.await_meter(30_000);

    terminal.command("/rotate status", Message::StatusBand.with("band", "quiet").with("released", ""));
    terminal.sees(Message::HowFull);
    terminal.sees(Message::NextReady);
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
    terminal.command("/rotate resume", "dropped leg 2: To be dropped.");
    assert_eq!(received(&terminal, "/rotate resume 1"), [note("To be dropped.")]);
}

pub fn answers_are_plain_output_and_only_for_what_is_typed(host: Host) {
    const PIN: &str = r"Keep *stars*, \_signs\_ and ``` fences.";
    let rig = Rig::swapping(host);
    // Like a prompt that the agent has scheduled, this command comes from somewhere other than the keyboard.
    let other = rig.scratch("other");
    write(&other.join(".claude-plugin/plugin.json"), &json!({ "name": "other" }).to_string());
    write(&other.join("hooks/hooks.json"), &json!({ "modules": ["./register.js"] }).to_string());
    write(
        &other.join("hooks/register.js"),
        "export function register(on) { on('turn.complete', ($, e, next) => {
           if (e.answer === 'Releasing.') $.clock.after(0, () => $.command.run({ command: 'rotate:rotate', args: 'release' }));
           return next(e);
         }); }",
    );
    let terminal = rig.open_outside_tmux(&["--plugin-dir", &text(&other)]);
    terminal.command(&format!("/rotate pin {PIN}"), Message::Pinned);
    terminal.command("/rotate status", format!("Pin 1 {PIN}"));
    terminal.sees(Message::NextByItselfLater.with("percent", 65));
    terminal.command("/rotate:rotate frobnicate", Message::Usage);
    terminal.sees_times("hook", 0);

    terminal.ask("Start.").lacks(Message::HowFullComesLater).say("Releasing.");
    terminal.sees("/rotate counts only when you type it.");
    terminal.await_idle();
    assert_eq!(rig.rotate_json(&["status"])[0]["released"], false);
    let request = rig.swap_once(terminal.ask("Work."), 1);
    assert_eq!(texts_of_words(&request.whole_text()), ["Start.", "Work."]);
    assert_eq!(framed("pins", &request.text()), [format!("1. {PIN}\n")]);
    terminal.finish(request.at(20_000));
    let session = rig.live_session();
    terminal.exit();

    let printed = rig.headless(&["-p", "/rotate status", "--resume", &session], Stdio::null()).output();
    assert_says(&printed, Message::HowFull.with("percent", 20));
    assert_says(&printed, PIN);
    assert_lacks(&printed, "hook");
    assert_eq!(rig.faults(), "");
}
