//! Copilot's extension leaves the host as it was, and hears the commands that are typed in mid-turn.

#[path = "long_night.rs"]
pub mod long_night;

use std::fmt::Display;
use std::fs;
use std::process::Stdio;

use serde_json::json;

use self::long_night::{ALLOW_INSTRUCTIONS, INSTRUCTIONS, add_mcp_server, checkpoints};
use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::{delivered, note};
use crate::rig::{Call, Host, Request, Rig, Terminal, write};
use crate::scenarios::background_shell;

const TASK: &str = "Do the long task.";

#[track_caller]
fn has_instructions(request: Request) -> Request {
    assert!(request.body().contains("weigh_parcel"), "the MCP server is not connected");
    assert!(request.body().contains(INSTRUCTIONS), "the MCP server's instructions are missing");
    request
}

/// The extension reports only after it has set the option.
fn await_extensions(rig: &Rig, count: usize) {
    let is_report = |entry: &fs::DirEntry| entry.path().extension().is_some_and(|end| end == "json");
    let reports =
        || fs::read_dir(rig.state().join("extensions")).into_iter().flatten().flatten().filter(is_report).count();
    rig.until("the extension's report", || (reports() >= count).then_some(()));
}

#[test]
fn a_swap_keeps_mcp_instructions_and_writes_a_checkpoint() {
    let rig = Rig::swapping(Host::Copilot);
    add_mcp_server(&rig);
    // The first extension gets no answer at its start, as when the binary is still being built.
    let is_broken = rig.scratch("broken");
    write(&is_broken, "");
    rig.after_each_hook(&format!("if [ $3 = extensionStart ] && rm {}; then exit 1; fi", is_broken.display()));
    let terminal = rig.open(&[ALLOW_INSTRUCTIONS]);
    rig.await_shim();
    let first = has_instructions(terminal.ask(TASK));
    first.call(background_shell(Host::Copilot, "sleep 600"));
    let second = has_instructions(rig.swap_once(rig.request(), 1));
    assert_says(&second.whole_text(), "shell 0: sleep 600");
    let session = rig.live_session();
    let saved = checkpoints(&rig, &session);
    assert_eq!(saved.len(), 1);
    assert_eq!(delivered(&saved[0]), [note("Round 1.")]);
    rig.until("a whole log", || (rig.rotate_json(&["repair", &session])["findings"] == json!([])).then_some(()));

    // No checkpoint can be written where a file has the folder's name.
    let folder = rig.log_of(&session).with_file_name("checkpoints");
    fs::remove_dir_all(&folder).unwrap();
    fs::write(&folder, "").unwrap();
    let third = has_instructions(rig.swap_once(second, 2));
    assert_says(&third.whole_text(), "shell 0: sleep 600");
    third.at(20_000).call(Call("stop_bash", json!({ "shellId": "0" })));
    terminal.finish(rig.request());

    terminal.clear();
    await_extensions(&rig, 2);
    terminal.finish(has_instructions(terminal.ask("Start afresh.")));
    assert_eq!(rig.faults(), "");
}

#[test]
fn mcp_instructions_are_in_the_first_request_only_with_the_flag() {
    let rig = Rig::swapping(Host::Copilot);
    add_mcp_server(&rig);
    let run = rig.headless(&["-p", TASK, ALLOW_INSTRUCTIONS], Stdio::null());
    let request = has_instructions(rig.request());
    assert_says(&request.body(), "rotate_handover");
    request.say("Done.");
    run.output();

    let _run = rig.headless(&["-p", &format!("What is {ALLOW_INSTRUCTIONS} for?")], Stdio::null());
    let body = rig.swap_once(rig.request(), 1).body();
    assert_says(&body, "weigh_parcel");
    assert_lacks(&body, INSTRUCTIONS);
}

#[track_caller]
fn command_in_mid_turn(terminal: &Terminal, line: &str, answer: impl Display) {
    terminal.enter(line);
    terminal.sees_times(answer, 1);
}

#[test]
fn commands_take_effect_when_typed_in_mid_turn() {
    let rig = Rig::swapping(Host::Copilot);
    let terminal = rig.open(&[]);
    rig.await_shim();

    // The agent is already writing its handover.
    let noticed = rig.fill(terminal.ask(TASK), 81_000);
    command_in_mid_turn(&terminal, "/rotate pin Never push.", Message::Pinned.with("number", 1));
    command_in_mid_turn(&terminal, "/rotate status", Message::RotatesInPlace);
    command_in_mid_turn(&terminal, "/rotate release", Message::Released);
    let call = rig.hand_over_call(&noticed, &note("Not wanted."));
    noticed.call(call);
    let request = rig.request();
    assert_eq!(delivered(&request.text()), [""; 0]);
    assert_lacks(&request.text(), "<skill-context");
    assert_lacks(&terminal.screen(), "[pending]");

    // What the user has typed before it stays, and so does a command that is for the agent.
    terminal.enter("Mind the docs.");
    command_in_mid_turn(&terminal, "/rotate on", Message::TurnedOn);
    terminal.enter("/rotate write the parser");
    request.at(20_000).call(rig.read_call());
    let request = rig.request().has("Mind the docs.").has("ARGUMENTS: write the parser").lacks("ARGUMENTS: on");
    // No message of rotate's comes with that, so the skill has the agent fetch it.
    request.call(rig.skill_call());
    let request = rig.request().has(Message::GiveToTool);

    // With a message in the queue, the command cannot be taken back safely. It counts once the agent gets it.
    terminal.type_text("Then the tests.");
    terminal.press("C-q");
    terminal.sees("Queued (1)");
    terminal.enter("/rotate pin Use tabs.");
    request.call(rig.read_call());
    let request = rig.request();
    terminal.sees_times(Message::Pinned.with("number", 2), 1);
    request.say("The docs are done.");
    terminal.finish(rig.request().has("Then the tests."));
    terminal.sees_times(Message::Pinned, 2);
    assert_eq!(rig.faults(), "");
}

#[test]
fn a_command_counts_once_in_a_swap_or_beside_a_shell_and_never_from_a_schedule() {
    let rig = Rig::swapping(Host::Copilot);
    let hold = rig.scratch("hold");
    let held = rig.scratch("held");
    let wait = format!("while [ -e {} ]; do echo >{}; sleep 0.02; done", hold.display(), held.display());
    let hooks = json!({ "version": 1, "hooks": { "agentStop": [{ "type": "command", "bash": wait }] } });
    write(&rig.home.join(".copilot/hooks/own.json"), &hooks.to_string());
    let terminal = rig.open(&["--experimental"]);
    rig.await_shim();

    // The host has emptied the context, and has yet to send the delivery.
    let noticed = rig.fill(terminal.ask(TASK), 81_000);
    fs::write(&hold, "").unwrap();
    let call = rig.hand_over_call(&noticed, &note("Go on."));
    noticed.call(call);
    rig.until("the stop hook", || held.exists().then_some(()));
    terminal.enter("/rotate pin Never push.");
    fs::remove_file(&hold).unwrap();
    let request = rig.next_leg("Go on.");
    terminal.sees_times(Message::Pinned.with("number", 1), 1);
    assert_eq!(rig.rotate_json(&["list"]).as_array().unwrap().len(), 1);

    let schedule = json!({ "action": "create", "interval": "10s", "prompt": "/rotate pin From a schedule." });
    request.at(20_000).call(Call("manage_schedule", schedule));
    let request = rig.request();
    terminal.sees("[Scheduled prompt #1]");
    request.call(Call("manage_schedule", json!({ "action": "stop", "id": 1 })));

    // While the host only waits for a shell, a command is a prompt, which the hook answers.
    write(&rig.project.join("build.sh"), "until [ -e built ]; do sleep 0.05; done\n");
    rig.request().has("ARGUMENTS: pin From a schedule.").call(background_shell(Host::Copilot, "sh build.sh"));
    rig.request().say("It builds.");
    terminal.sees("Waiting for background shells");
    command_in_mid_turn(&terminal, "/rotate pin Use tabs.", Message::Pinned.with("number", 2));
    write(&rig.project.join("built"), "");
    terminal.finish(rig.request());
    terminal.sees_times(Message::Pinned, 2);
    assert_eq!(rig.faults(), "");
}
