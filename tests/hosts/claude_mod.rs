//! What Claude Code's mod leaves as it was, and what it does at once.

use std::fs;

use serde_json::json;

use crate::messages::{Expected, Message};
use crate::notes::{framed, note, texts_of_words};
use crate::rig::{Host, Request, Rig, text, write};

/// Gives the user a PreCompact hook that adds a line to the file `ran`, waits while the file `hold` exists, and blocks
/// if the file `block` does.
fn add_precompact_hook(rig: &Rig) {
    let [ran, hold, block] = ["ran", "hold", "block"].map(|name| text(&rig.scratch(name)));
    let script = format!(
        "cat >/dev/null; echo \"[$CLAUDE_AUTOCOMPACT_PCT_OVERRIDE]\" >>{ran}; while [ -e {hold} ]; do sleep 0.02; done
         [ ! -e {block} ] || {{ echo 'Not now.' >&2; exit 2; }}"
    );
    rig.edit_json(&rig.host.settings_file(rig), |settings| {
        settings["hooks"] = json!({ "PreCompact": [{ "hooks": [{ "type": "command", "command": script }] }] });
    });
}

fn precompact_runs(rig: &Rig) -> String {
    fs::read_to_string(rig.scratch("ran")).unwrap_or_default()
}

/// Has the agent hand over, and does something else while the user's PreCompact hook runs.
fn during_precompact_hook(rig: &Rig, request: Request, goal: &str, meanwhile: impl FnOnce()) {
    let before = precompact_runs(rig);
    write(&rig.scratch("hold"), "");
    let call = rig.hand_over_call(&request, &note(goal));
    request.call(call);
    rig.until("the PreCompact hook", || (precompact_runs(rig) != before).then_some(()));
    meanwhile();
    fs::remove_file(rig.scratch("hold")).unwrap();
}

#[test]
fn claude_runs_the_users_precompact_hooks_at_a_swap() {
    let rig = Rig::swapping(Host::Claude);
    add_precompact_hook(&rig);
    let terminal = rig.open_outside_tmux(&[]);
    let request = rig.swap_once(terminal.ask("Do the long task."), 1);
    assert_eq!(precompact_runs(&rig), "[]\n", "it runs once, and with the user's own limits");

    write(&rig.scratch("block"), "");
    during_precompact_hook(&rig, rig.fill(request, 82_000), "Blocked.", || terminal.enter("Use the blue theme."));
    let request = rig.next_leg("Blocked.").has("Use the blue theme.");
    let request = rig.swap_once(request, 3);
    assert_eq!(texts_of_words(&request.whole_text()), ["Do the long task.", "Use the blue theme."]);
    assert_eq!(precompact_runs(&rig), "[]\n".repeat(3));
    assert_eq!(rig.model.summaries(), 0);
    for misleading in ["Not now.", "blocked", "did not", "ompact"] {
        assert!(!terminal.screen().contains(misleading), "{}", terminal.screen());
    }

    during_precompact_hook(&rig, rig.fill(request, 84_000), "Interrupted.", || {
        terminal.press("Escape");
        terminal.await_idle();
    });
    let request = terminal.ask("Go on after Esc.").has(Message::ForceNotice);
    assert!(!request.history().is_empty(), "the old turns are gone");
    terminal.finish(rig.swap(request, "After Esc.").at(20_000));
    assert_eq!(rig.rotate_json(&["status"])[0]["leg"], 5);
    assert_eq!(rig.faults(), "");
}

#[test]
fn claude_takes_a_command_in_mid_turn() {
    let rig = Rig::swapping(Host::Claude);
    add_precompact_hook(&rig);
    let terminal = rig.open_outside_tmux(&[]);
    let command = |line: &str, answer: &dyn std::fmt::Display, times: usize| {
        terminal.enter(line);
        terminal.sees_times(answer, times);
    };

    let noticed = rig.fill(terminal.ask("Do the long task."), 81_000);
    during_precompact_hook(&rig, noticed, "Not called off.", || {
        command("/rotate status", &Message::StatusContext.with("tokens", "81,000"), 1);
        command("/rotate pin Keep *stars*.", &Message::Pinned, 1);
        terminal.sees("Keep *stars*.");
        assert!(!terminal.screen().contains('\u{fffd}'), "line ends are garbled: {}", terminal.screen());
    });
    rig.next_leg("Not called off.").at(20_000).call(rig.read_call());
    let request = rig.request();
    assert_eq!(framed("pins", &request.text()), ["1. Keep *stars*.\n"]);

    during_precompact_hook(&rig, rig.fill(request, 82_000), "Called off.", || {
        command("/rotate release", &Message::Released, 1);
    });
    let request = rig.request();
    assert!(!request.history().is_empty(), "the old turns are gone");

    // The host draws all the waiting commands again with each new one. Only the new one may run.
    command("/rotate on", &Message::TurnedOn, 1);
    command("/rotate release", &Message::Released, 2);
    command("/rotate on", &Message::TurnedOn, 2);
    terminal.enter("/rotate write");
    request.say("Finished.");
    let request = rig.request().has(Message::WriteNow);
    terminal.sees_times(Message::Pinned, 1);
    terminal.sees_times(Message::Released, 2);
    let status = &rig.rotate_json(&["status", &rig.live_session()]);
    assert_eq!((&status["released"], &status["pins"]), (&json!(false), &json!(["Keep *stars*."])));

    // A command that is taken back into the input box has had its effect, and counts again when it is sent again.
    command("/rotate release", &Message::Released, 3);
    terminal.press("Up");
    rig.until("the command to come back", || (terminal.draft() == "/rotate release").then_some(()));
    terminal.press("Escape");
    terminal.await_idle();
    terminal.press("Enter");
    terminal.sees_times(Message::Released, 4);
    drop(request);
    assert_eq!(rig.faults(), "");
}

#[test]
fn claude_makes_no_summary_ahead_of_time_while_rotate_can_swap() {
    let mut rig = Rig::swapping(Host::Claude);
    rig.env.remove("ROTATE_BUDGET_TOKENS");
    // The host does this only for some accounts.
    rig.set("CLAUDE_CODE_GB_DISK_CACHE_WHEN_TELEMETRY_OFF", "1");
    rig.edit_json(&rig.home.join(".claude.json"), |config| {
        config["cachedGrowthBookFeatures"] = json!({ "tengu_sepia_moth": true });
    });
    let work = |mut request: Request| {
        for tokens in [20_000, 310_000, 311_000, 312_000] {
            request.at(tokens).call(rig.read_call());
            request = rig.request();
            rig.await_meter(tokens);
        }
        request
    };
    let terminal = rig.open_outside_tmux(&[]);
    let request = rig.swap(work(terminal.ask("Do the long task.")), "Swapped.");
    let request = work(request);
    assert_eq!(rig.model.summaries(), 0);

    // The host asks once in a turn.
    terminal.finish(request);
    terminal.command("/rotate release", Message::Released);
    terminal.ask("Go on.").call(rig.read_call());
    rig.until("the host's summary", || (rig.model.summaries() > 0).then_some(()));
    terminal.finish(rig.request());
}

#[test]
fn claude_asks_again_if_it_was_killed_before_it_saved_a_swap() {
    let rig = Rig::swapping(Host::Claude);
    let (hold, held) = (rig.scratch("hold"), rig.scratch("hold.reached"));
    let path = text(&hold);
    rig.after_each_hook(&format!(
        "while [ \"$3\" = ModSwapped ] && [ -e {path} ]; do touch {path}.reached; sleep 0.02; done"
    ));
    let terminal = rig.open_outside_tmux(&[]);
    let noticed = rig.fill(terminal.ask("Do the long task."), 81_000);
    let session = rig.live_session();
    write(&hold, "");
    let call = rig.hand_over_call(&noticed, &note("Never saved."));
    noticed.call(call);
    rig.until("the swap", || held.exists().then_some(()));
    terminal.kill();
    fs::remove_file(&hold).unwrap();

    let terminal = rig.open_resumed(&session);
    let request = terminal.ask("Go on.").has(Message::ForceNotice);
    assert!(!request.history().is_empty(), "the host had saved the swap");
    let request = rig.swap(request, "Saved.");
    assert_eq!(texts_of_words(&request.whole_text()), ["Do the long task.", "Go on."]);
    request.at(20_000).call(rig.read_call());
    terminal.finish(rig.request());
    terminal.sees_times("rotated in place", 1);
}

#[test]
fn claude_without_mods_takes_a_command_only_when_the_turn_has_ended() {
    let rig = Rig::installed(Host::Claude);
    rig.turn_mods_off();
    let terminal = rig.open(&[]);
    let request = terminal.ask("Do the long task.");
    terminal.enter("/rotate release");
    request.call(rig.read_call());
    let request = rig.request().lacks("/rotate release");
    assert_eq!(rig.rotate_json(&["status"])[0]["released"], false);
    request.say("Finished.");
    terminal.sees(Message::Released);
}
