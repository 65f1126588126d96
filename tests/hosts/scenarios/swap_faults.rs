//! What a swap on Claude Code keeps, and what happens when it goes wrong.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use super::background_shell;
use super::record::await_on_disk;
use crate::messages::{Cause, Expected, Message, Obstacle, assert_lacks, assert_says};
use crate::notes::{faulty_note, framed, note};
use crate::rig::{Call, Host, Request, Rig, text, write};

const TASK: &str = "Do the long task.";
const SHOW_OVERRIDE: &str = "echo \"percent=[$CLAUDE_AUTOCOMPACT_PCT_OVERRIDE] others=[$CLAUDE_CODE_AUTO_COMPACT_WINDOW$CLAUDE_ROTATE_USERS_LIMITS]\"";

#[track_caller]
fn still_old(request: Request) -> Request {
    assert!(!request.history().is_empty(), "the old turns are gone: {}", request.text());
    request
}

pub fn a_swap_keeps_what_the_session_has(host: Host) {
    let mut rig = Rig::swapping(host);
    rig.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "70");
    rig.set("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    let blocks_once = "cat >/dev/null; rm ~/block 2>/dev/null || exit 0; echo 'Run the linter first.' >&2; exit 2";
    rig.edit_json(&host.settings_file(&rig), |settings| {
        settings["hooks"] = json!({ "Stop": [{ "hooks": [{ "type": "command", "command": blocks_once }] }] });
    });
    write(&rig.home.join("block"), "");
    write(&rig.project.join("sub/serve.sh"), "while [ -e serve.sh ]; do sleep 0.2; done\n");
    let terminal = rig.open_outside_tmux(&[]);
    terminal.command("/rotate pin Never push.", Message::Pinned);

    terminal.ask(TASK).call(Call("TaskCreate", json!({ "subject": "Port the parser", "description": "All of it" })));
    rig.request().call(rig.shell_call("cd sub"));
    rig.request().call(background_shell(host, "sh serve.sh"));
    rig.request().call(rig.subagent_call());
    let subagent = rig.subagent_request();
    terminal.type_text("half a thought");
    let request = rig.swap_once(rig.request(), 1);
    // A shell command may write the handover too.
    let noticed = rig.fill(request, 81_002);
    write(&rig.project.join("sub/save.sh"), &format!("printf %s '{}' >\"$1\"\n", note("By a shell.")));
    let save = format!("sh save.sh '{}'", text(&noticed.handover_path()));
    noticed.call(rig.shell_call(&save));
    let request = rig.next_leg("By a shell.");
    assert_eq!(framed("pins", &request.text()), ["1. Never push.\n"]);
    // The work was started two legs ago.
    assert_says(&request.whole_text(), Message::WasRunning.with("items", "‹›sh serve.sh"));
    assert_says(&request.whole_text(), ": look");
    assert_eq!(terminal.draft(), "half a thought");

    request.at(20_000).call(rig.shell_call(&format!("{SHOW_OVERRIDE}; pwd; pgrep -c -f 'sh serve[.]sh$'")));
    rig.request().has("percent=[70] others=[]").has("/sub\n1").call(Call("TaskList", json!({})));
    rig.request().has("Port the parser").say("Done, I think.");
    rig.request().has("Run the linter first.").say("Linted.");
    subagent.only_at(5000).say("Found it.");
    rig.request().has("Found it.").say("Noted.");
    terminal.sees("Noted.");
    assert_eq!(rig.faults(), "");
}

pub fn what_gets_in_the_way_of_a_swap_is_not_lost(host: Host) {
    let rig = Rig::swapping(host);
    let hold = rig.scratch("hold");
    let (path, held) = (text(&hold), rig.scratch("hold.reached"));
    rig.after_each_hook(&format!(
        "while [ \"$3\" = \"$(cat {path} 2>/dev/null)\" ]; do touch {path}.reached; sleep 0.02; done"
    ));
    let terminal = rig.open_outside_tmux(&[]);
    // Has the agent hand over, and runs `meanwhile` while the binary's answer to this event is held up.
    let hand_over_while = |request: Request, goal: &str, event: &str, meanwhile: &dyn Fn()| {
        write(&hold, event);
        let call = rig.hand_over_call(&request, &note(goal));
        request.call(call);
        rig.until("the binary", || held.exists().then_some(()));
        meanwhile();
        fs::remove_file(&hold).unwrap();
        rig.until("the binary to go on", || fs::remove_file(&held).is_err().then_some(()));
    };

    let request = rig.fill(terminal.ask(TASK), 81_000);
    let path = request.handover_path();
    request.call(rig.write_call(&path, &faulty_note()));
    let request = still_old(rig.request()).has(Message::Invalid);

    request.calls([rig.shell_call("echo result-$((6*7))"), rig.write_call(&path, &note("Beside a call."))]);
    let request =
        still_old(rig.request()).has("result-42").has(Message::NotSwapped.because(Cause::Tool.with("tool", "Bash")));

    terminal.enter("Use the blue theme.");
    request.call(rig.write_call(&path, &note("Before a message.")));
    let request = still_old(rig.request()).has("Use the blue theme.");
    terminal.sees(Message::Outdated.because(Cause::MidTurnMessage));
    request.call(rig.shell_call(SHOW_OVERRIDE));
    let request = rig.request().has("percent=[] others=[]").has(Message::ForceNotice);

    hand_over_while(request, "Before Esc.", "ModCallsDone", &|| {
        terminal.press("Escape");
        terminal.sees("Interrupted");
    });
    terminal.await_idle();
    let request = still_old(terminal.ask("Go on after Esc.")).has("Go on after Esc.").has(Message::ForceNotice);

    // Esc while the host finishes the swap. rotate's record has to agree with the context that the agent is left with.
    hand_over_while(request, "During Esc.", "ModSwapped", &|| terminal.press("Escape"));
    let ask_again = |leg: u32, goal: &str| {
        rig.until("the prompt to come back", || Message::ContinuePrompt.is_in(&terminal.draft()).then_some(()));
        terminal.await_idle();
        terminal.press("C-u");
        rig.until("an empty input box", || terminal.draft().is_empty().then_some(()));
        terminal.enter("Go on again.");
        assert_eq!(rig.rotate_json(&["status"])[0]["leg"], leg);
        rig.next_leg(goal).has("Go on again.")
    };
    let request = ask_again(2, "During Esc.");

    // Esc while the new context's first request is out.
    let unanswered = rig.swap_once(request, 3);
    terminal.press("Escape");
    let request = ask_again(3, "Round 3.");
    drop(unanswered);
    request.at(20_000).call(rig.shell_call(SHOW_OVERRIDE));
    terminal.finish(rig.request().has("percent=[] others=[]"));
}

pub fn a_killed_binary_leaves_a_context(host: Host) {
    let rig = Rig::swapping(host);
    let program = rig.marketplace().join("bin/rotate");
    rig.after_each_hook("");
    let [before, after] = ["kill-before", "kill-after"].map(|name| rig.scratch(name));
    let dies = |file| format!("[ \"$3\" != \"$(cat {} 2>/dev/null)\" ] ||", text(file));
    let real = "\"${0%/*}/real\" \"$@\"";
    crate::rig::write_program(
        &program,
        &format!("{} kill -9 $$\n{} {{ {real} >/dev/null; kill -9 $$; }}\n{real}", dies(&before), dies(&after)),
    );
    let terminal = rig.open_outside_tmux(&[]);

    // The swap is made, but the binary does not hear of it.
    write(&before, "ModSwapped");
    let request = rig.swap_once(terminal.ask(TASK), 1);
    await_on_disk(&rig, r#""content":"[rotate] This message"#);
    request.at(20_000).call(rig.read_call());
    let request = rig.request();
    assert_eq!(rig.rotate_json(&["list"])[0]["state"], "delivered");

    // The swap is ordered, but the mod does not hear of it. The mod's clear takes over.
    write(&after, "ModCallsDone");
    let request = rig.fill(request, 82_000);
    let request = still_old(rig.write_handover(request, &note("Never swapped."))).has(Message::SwapFollows);
    request.call(rig.shell_call(SHOW_OVERRIDE));
    let request = rig.request().has("percent=[] others=[]").has(Message::ThenClear);
    terminal.sees(Message::SwapFailed.because(Obstacle::NotSwapped));
    rig.end_turn(rig.write_handover(request, &note("Cleared instead.")));
    terminal.finish(rig.successor("Cleared instead.").at(20_000));
}

pub fn a_swap_and_the_hosts_own_compaction(host: Host) {
    let mut rig = Rig::swapping(host);
    let run = rig.headless(&["-p", TASK], Stdio::null());
    // The reply that writes the handover takes the context past the host's own limit.
    let request = rig.swap(rig.fill(rig.request(), 81_000).at(990_000), "At the limit.");
    assert_lacks(&request.text(), "Work went on.");
    // The host gets there before the agent has handed over.
    rig.fill(request, 82_000).at(990_000).call(rig.read_call());
    let request = rig.request();
    assert_says(&request.text(), "Work went on.");
    request.say("Finished.");
    assert_says(&run.output(), "Finished.");

    // With no swap and nobody to clear, nothing that rotate says ends the run.
    rig.set("DISABLE_AUTO_COMPACT", "1");
    let run = rig.headless(&["-p", TASK], Stdio::null());
    let request = rig.fill(rig.request(), 83_000);
    assert_says(&request.text(), Message::KeepWorkingNotice);
    still_old(rig.write_handover(request, &note("For later."))).has(Message::WorkOn).say("Finished too.");
    assert_says(&run.output(), "Finished too.");
    let status = rig.rotate_json(&["status", rig.rotate_json(&["list"])[0]["id"].as_str().unwrap()]);
    assert_says(status["method_remedy"].as_str().unwrap(), "DISABLE_AUTO_COMPACT");
}

/// With this model, the host otherwise compacts only when the API refuses a request.
pub fn an_older_model_swaps(host: Host) {
    let rig = Rig::swapping(host);
    let run = rig.headless(&["-p", TASK, "--model", "claude-sonnet-4-5"], Stdio::null());
    rig.swap_once(rig.request(), 1).at(20_000).say("Finished.");
    assert_says(&run.output(), "Finished.");
}
