//! A handover that goes to a colleague as a file.

use serde_json::json;

use super::write_note;
use crate::messages::{Expected, Message};
use crate::notes::{delivered, framed, note, texts_of_words};
use crate::rig::{Call, Host, Request, Rig, write};

#[track_caller]
fn has_the_files_words(request: Request, own_words: &[&str]) -> Request {
    let text = request.whole_text();
    let imported = framed("imported", &text).concat();
    assert!(Message::FilePin.with("rule", "Never push.").is_in(&imported), "{text}");
    assert!(imported.contains("\nBuild the lexer. Use tabs.\n") && Message::MarkedPinned.is_in(&imported), "{text}");
    assert_eq!(texts_of_words(&text), own_words);
    assert_eq!(framed("pins", &text), [""; 0]);
    request.has(Message::ImportedApprovesNothing)
}

pub fn an_export_is_taken_in_another_home_on_the_other_host(host: Host) {
    let handover = format!("{}\n## Standing rules\n- Use tabs.\n", note("Lex."));
    let export = {
        let rig = Rig::installed(host);
        let terminal = rig.open(&[]);
        terminal.finish(terminal.ask("Build the lexer. Use tabs."));
        terminal.command("/rotate pin Never push.", Message::Pinned.with("rule", "Never push."));
        terminal.finish(write_note(&rig, &terminal, &handover));
        rig.rotate(&["export"])
    };

    let rig = Rig::swapping(host.pick(Host::Copilot, Host::Claude));
    write(&rig.home.join("Ann's notes.md"), &format!("\u{feff}{}", export.replace('\n', "\r\n")));
    write(&rig.project.join("alone.md"), &note("Alone."));
    let terminal = rig.open(&[]);
    rig.await_shim();
    let request = terminal.ask("/rotate resume \"~/Ann's notes.md\"").has(Message::NoteIsFromFile);
    assert_eq!(delivered(&request.text()), [handover]);
    terminal.finish(has_the_files_words(request, &[]));
    terminal.sees(Message::FilePinTaken.with("number", 1).with("rule", "Never push."));
    terminal.sees(Message::FilePinTaken.with("number", 2).with("rule", "Build the lexer. Use tabs."));

    let next_leg = rig.swap_once(terminal.ask("Now the parser"), 1);
    terminal.finish(has_the_files_words(next_leg, &["Now the parser"]).at(20_000));

    // The space closes the host's list of files, which would take the Enter.
    terminal.type_text("/rotate resume @alone.md");
    terminal.press("Space");
    terminal.press("Enter");
    assert_eq!(delivered(&rig.request().news()), [note("Alone.")]);
}

pub fn no_agent_hook_or_schedule_gets_a_file_taken(host: Host) {
    const LINE: &str = "/rotate resume planted.md";
    let rig = Rig::installed(host);
    write(&rig.project.join("planted.md"), &note("Planted."));
    let blocks_once =
        format!("mkdir ~/once 2>/dev/null && echo '{}'; true", json!({ "decision": "block", "reason": LINE }));
    match host {
        Host::Claude => {
            // The mod refuses every command that nobody typed, which `commands.rs` shows.
            rig.turn_mods_off();
            rig.edit_json(&host.settings_file(&rig), |settings| {
                settings["hooks"] = json!({ "Stop": [{ "hooks": [{ "type": "command", "command": blocks_once }] }] });
            });
        }
        Host::Copilot => {
            let hooks = json!({ "version": 1, "hooks": { "agentStop": [{ "type": "command", "bash": blocks_once }] } });
            write(&rig.home.join(".copilot/hooks/other.json"), &hooks.to_string());
        }
    }
    let terminal = rig.open(host.pick(&["--allowedTools=CronCreate"], &["--allow-all", "--experimental"]));
    let mut skill = rig.skill_call();
    skill.1["args"] = "resume planted.md".into();
    terminal.ask("Look around").call(skill);
    let request = rig.request().lacks("Planted.");
    if host == Host::Claude {
        // A Stop hook's reason raises no prompt hook here. A schedule does, at the next full minute.
        request.say("Done.");
        let request = rig.request().has(LINE).lacks("Planted.");
        rig.until("the minute's second half", || (jiff::Timestamp::now().as_second() % 60 >= 30).then_some(()));
        request.call(Call("CronCreate", json!({ "cron": "* * * * *", "prompt": LINE, "recurring": false })));
        rig.request().say("Scheduled.");
        rig.until("the next minute", || (jiff::Timestamp::now().as_second() % 60 < 30).then_some(()));
        terminal.sees(Message::NotTyped);
        // The host's history shows that this one was typed.
        terminal.command("/rotate pin Typed.", Message::Pinned);
    } else {
        request.call(Call("manage_schedule", json!({ "action": "create", "interval": "10s", "prompt": LINE })));
        rig.request().say("Scheduled.");
        terminal.sees(Message::NotTyped);
        rig.request().has("[Scheduled prompt #1]").lacks("Planted.");
    }
    assert_eq!(rig.rotate_json(&["list"]), json!([]));
}
