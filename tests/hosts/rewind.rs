//! What rotate does after the user rewinds the conversation.

use crate::messages::{Cause, Expected, Message};
use crate::notes::{delivered, note, texts_of_words};
use crate::rig::{Host, Rig, Terminal};

/// Rewinds to just before the last prompt, which both hosts then put back in the input box.
fn rewind(rig: &Rig, terminal: &Terminal, prompt: &str) {
    terminal.enter("/rewind");
    if rig.host == Host::Claude {
        terminal.sees("❯ (current)");
        terminal.press("Up");
        rig.until("the prompt to be chosen", || (!terminal.screen().contains("❯ (current)")).then_some(()));
    } else {
        terminal.sees("Rewind to a previous point");
    }
    terminal.press("Enter");
    terminal.sees(rig.host.pick("Restore conversation", "Conversation only"));
    terminal.press("Enter");
    rig.until("the prompt to come back", || terminal.input().contains(prompt).then_some(()));
    terminal.press("C-u");
    rig.until("an empty input box", || (!terminal.input().contains(prompt)).then_some(()));
}

fn hand_over(rig: &Rig, terminal: &Terminal, goal: &str) {
    let request = terminal.ask("/rotate write");
    let path = request.handover_path();
    request.call(rig.write_call(&path, &note(goal)));
    terminal.finish(rig.request().has(Message::Valid));
}

fn undone_turns_no_longer_count(host: Host) {
    let mut rig = Rig::bare(host);
    rig.set("ROTATE_BUDGET_TOKENS", "100000");
    rig.rotate(&["install"]);
    let terminal = rig.open(&[]);
    terminal.finish(terminal.ask("Speed up the import").at(21_000));
    terminal.ask("Drop the table").call(rig.shell_call("echo dropped"));
    terminal.finish(rig.request().at(70_000));
    rig.await_meter(70_000);

    // The meter is right before any further prompt.
    rewind(&rig, &terminal, "Drop the table");
    rig.await_meter(21_000);
    terminal.finish(terminal.ask("Add a cache").lacks("[rotate]").at(22_000));

    hand_over(&rig, &terminal, "Undone.");
    rewind(&rig, &terminal, "rotate write");
    terminal.clear();
    let request = terminal.ask("Go on");
    assert!(delivered(&request.text()).is_empty());
    terminal.finish(request);
    terminal.sees(Message::WithheldAsOutdated.because(Cause::Rewind));

    let words = texts_of_words(&terminal.ask("/rotate resume 1").whole_text()).concat();
    assert!(words.contains("Add a cache") && !words.to_lowercase().contains("drop"), "{words}");
    assert_eq!(rig.faults(), "");
}

#[test]
fn claude_undone_turns_no_longer_count() {
    undone_turns_no_longer_count(Host::Claude);
}

#[test]
fn copilot_undone_turns_no_longer_count() {
    undone_turns_no_longer_count(Host::Copilot);
}

#[test]
fn claude_without_mods_shows_a_rewind_with_the_next_prompt() {
    let rig = Rig::installed(Host::Claude);
    rig.turn_mods_off();
    let terminal = rig.open(&[]);
    terminal.finish(terminal.ask("Speed up the import"));
    terminal.finish(terminal.ask("Drop the table").at(70_000));
    rig.await_meter(70_000);
    rewind(&rig, &terminal, "Drop the table");
    terminal.finish(terminal.ask("Add a cache").at(22_000));
    rig.await_meter(22_000);
    let text = rig.rotate(&["recover", &rig.live_session()]);
    assert!(text.contains("Add a cache") && !text.contains("Drop"), "{text}");
}

#[test]
fn claude_rewound_to_its_first_prompt_has_no_size_and_no_ready_handover() {
    let rig = Rig::installed(Host::Claude);
    let terminal = rig.open(&[]);
    hand_over(&rig, &terminal, "Undone.");
    rewind(&rig, &terminal, "rotate write");
    rig.until("the size to be unknown", || rig.rotate_json(&["status"])[0]["tokens"].is_null().then_some(()));
    assert_eq!(rig.rotate_json(&["list"])[0]["state"], "outdated");
}

#[test]
fn claude_cannot_be_rewound_to_between_a_swap_and_its_delivery() {
    let rig = Rig::swapping(Host::Claude);
    let terminal = rig.open_outside_tmux(&[]);
    terminal.finish(rig.swap_once(terminal.ask("Do the long task."), 1).at(20_000));
    let session = rig.live_session();
    terminal.enter("/rewind");
    terminal.sees("❯ (current)");
    let screen = terminal.screen();
    let (_, entries) = screen.split_once("Restore the code and/or conversation").unwrap();
    assert!(Message::ContinuePrompt.is_in(entries) && !entries.contains("[rotate]"), "{entries}");
    terminal.press("Escape");
    terminal.await_idle();

    let own_prompt = Message::ContinuePrompt.to_string();
    rewind(&rig, &terminal, &own_prompt);
    terminal.enter("Go on.");
    terminal.finish(rig.next_leg("Round 1."));
    rewind(&rig, &terminal, "Go on.");
    terminal.exit();

    let terminal = rig.open_resumed(&session);
    let request = terminal.ask("Go on again.");
    assert_eq!(delivered(&request.text()), [note("Round 1.")]);
    terminal.finish(request);
}

/// As versions before 2.1.139 run the hooks.
#[test]
fn claude_is_not_blocked_when_it_drops_the_hooks_arguments() {
    // Without `args` a shell splits the program's path at each space.
    let rig = Rig::named(Host::Claude, "home", "project");
    rig.rotate(&["install"]);
    rig.turn_mods_off();
    rig.edit_json(&rig.marketplace().join("hooks/hooks.json"), |file| {
        let groups = file["hooks"].as_object_mut().unwrap().values_mut().flat_map(|all| all.as_array_mut().unwrap());
        for entry in groups.flat_map(|group| group["hooks"].as_array_mut().unwrap()) {
            entry.as_object_mut().unwrap().remove("args").unwrap();
        }
    });
    let terminal = rig.open(&[]);
    terminal.ask("Use a tool").lacks("Usage: rotate").call(rig.shell_call("touch ran"));
    terminal.finish(rig.request());
    assert!(rig.project.join("ran").exists());
    assert!(!terminal.screen().contains("hook"), "{}", terminal.screen());
    assert_eq!(rig.rotate_json(&["status"]), serde_json::json!([]), "no hook got its arguments");
}
