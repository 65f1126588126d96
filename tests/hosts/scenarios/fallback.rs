//! A `/goal`, other Stop hooks, and all else that a rotation could lose.

use std::fs;
use std::io::Write;
use std::path::PathBuf;
use std::process::Stdio;

use serde_json::json;

use super::{received, write_note};
use crate::messages::{Expected, Message, Obstacle, assert_lacks, assert_says};
use crate::notes::note;
use crate::rig::{Call, Host, Request, Rig, Setup, write, write_program};

const GOAL: &str = "every test passes";
const AGENTS_PROMPT: &str = "You review, and never edit.";
const LINT: &str = "Run the linter.";

/// Ends the turn, and answers the host's check of the goal.
#[track_caller]
fn stop_under_goal(rig: &Rig, request: Request, is_met: bool) {
    request.say("That is all for now.");
    let check = rig.request();
    assert!(check.is_goal_check(), "not the goal's check: {}", check.news());
    check.say(&json!({ "ok": is_met, "reason": "So says the check." }).to_string());
}

pub fn a_goal_outlasts_swaps(host: Host) {
    let rig = Rig::swapping(host);
    let terminal = rig.open_outside_tmux(&[]);
    let mut request = terminal.ask(&format!("/goal {GOAL}"));
    for round in 1..=2 {
        request = rig.swap_once(request, round).has(Message::GoalStands.with("objective", GOAL));
    }
    stop_under_goal(&rig, request.at(20_000), false);
    stop_under_goal(&rig, rig.request().has("So says the check."), true);
    terminal.sees("Goal achieved");
    terminal.await_idle();
    terminal.finish(rig.swap_once(terminal.ask("Something else"), 3).lacks(Message::GoalStands).at(20_000));

    terminal.ask("/goal pigs fly").say("They do not.");
    rig.request().say(r#"{ "ok": false, "impossible": true, "reason": "No wings." }"#);
    terminal.await_idle();
    terminal.finish(rig.swap_once(terminal.ask("A third thing"), 4).lacks(Message::GoalStands));
    assert_eq!(rig.faults(), "");
}

pub fn a_clear_keeps_the_goal_and_names_the_rest(host: Host) {
    let mut rig = Rig::clearing(host, Setup::Default);
    rig.set("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    rig.set("ROTATE_MAX_ROTATIONS", "2");
    add_custom_agent(&rig);
    rig.sh("git worktree add -q tree");
    let terminal = rig.open_outside_tmux(&["--agent", "reviewer"]);
    terminal.ask(&format!("/goal {GOAL}")).call(rig.shell_call("cd tree"));
    rig.request().call(Call("TaskCreate", json!({ "subject": "Fix the parser", "description": "It is slow" })));

    // The host ends the turn once the goal has blocked it too often.
    let answer = rig.write_handover(rig.fill(rig.request(), 81_001), &note("Unmet."));
    stop_under_goal(&rig, answer, false);
    terminal.sees(Message::IfGoalAllows);
    for _ in 2..=9 {
        stop_under_goal(&rig, rig.request(), false);
    }
    let tree = rig.project.join("tree");
    let request = rig
        .successor("Unmet.")
        .has(format!("{}\n- \"{GOAL}\"", Message::KeepGoal))
        .has(format!("{}\n- {}", Message::ChangeFolder, json!(tree)))
        .has(r#"{"depends_on":[],"description":"It is slow","id":"1","status":"pending","title":"Fix the parser"}"#)
        .lacks(Message::AgentDropped);
    assert_says(&request.body(), AGENTS_PROMPT);
    terminal.sees(Message::UserGoalSetAgain.with("objective", GOAL));
    terminal.sees(Message::UserFolder.with("folder", tree.display()));
    terminal.sees(Message::PassedTodos.with("count", 1));

    // The goal holds in the fresh session too, and has the agent work on after its handover.
    stop_under_goal(&rig, rig.write_handover(rig.fill(request, 81_002), &note("Stale.")), false);
    rig.request().call(rig.shell_call("true"));
    stop_under_goal(&rig, rig.request(), false);
    // It is met only after rotate's last hook of the turn.
    stop_under_goal(&rig, rig.write_handover(rig.request().has(Message::Rewrite), &note("Met.")), true);
    let request = rig.successor("Met.").has(Message::ContinuePrompt).lacks(GOAL).lacks(Message::ChangeFolder);

    // rotate's own `/goal` did not pass for a prompt of the user's.
    terminal.finish(rig.write_handover(rig.fill(request, 81_003), &note("One too many.")));
    terminal.sees(Message::DidNotClear.because(Obstacle::TooManyRotations));
    assert_eq!(rig.faults(), "");
}

fn add_custom_agent(rig: &Rig) {
    let file = rig.host.pick(".claude/agents/reviewer.md", ".github/agents/reviewer.agent.md");
    write(&rig.project.join(file), &format!("---\nname: reviewer\ndescription: Reviews\n---\n{AGENTS_PROMPT}\n"));
}

pub fn a_custom_agent_is_kept_by_a_respawn_and_otherwise_named(host: Host) {
    for setup in [Setup::Default, Setup::Respawn] {
        let rig = Rig::clearing(host, setup);
        add_custom_agent(&rig);
        let terminal = rig.open(&[]);
        terminal.command("/agent reviewer", "Selected custom agent");
        rig.end_turn(write_note(&rig, &terminal, &note("As an agent.")));
        let request = rig.successor("As an agent.");
        if setup == Setup::Respawn {
            assert_says(&request.lacks(Message::AgentDropped).body(), AGENTS_PROMPT);
        } else {
            assert_lacks(&request.has(format!("{}\n- \"reviewer\"", Message::AgentDropped)).body(), AGENTS_PROMPT);
            terminal.sees(Message::UserAgentDropped.with("agent", "reviewer"));
        }
    }
}

/// Gives the user a Stop hook, which blocks as long as the returned file exists.
fn add_stop_hook(rig: &Rig) -> PathBuf {
    let (program, switch) = (rig.scratch("stop-hook"), rig.scratch("blocks"));
    let block = json!({ "decision": "block", "reason": LINT });
    write_program(&program, &format!("if [ -e {} ]; then echo '{block}'; fi", switch.display()));
    match rig.host {
        Host::Claude => rig.edit_json(&rig.host.settings_file(rig), |settings| {
            settings["hooks"] = json!({ "Stop": [{ "hooks": [{ "type": "command", "command": program }] }] });
        }),
        Host::Copilot => {
            let hooks = json!({ "version": 1, "hooks": { "agentStop": [{ "type": "command", "bash": program }] } });
            write(&rig.home.join(".copilot/hooks/lint.json"), &hooks.to_string());
        }
    }
    switch
}

pub fn another_stop_hook_only_delays_the_clear(host: Host) {
    for setup in [Setup::Default, host.pick(Setup::Keys, Setup::Respawn)] {
        let rig = Rig::clearing(host, setup);
        let blocks = add_stop_hook(&rig);
        let terminal = rig.open(&[]);
        let answer = rig.write_handover(rig.fill(terminal.ask("Work"), 81_000), &note("Stale."));
        write(&blocks, "");
        rig.end_turn(answer);
        rig.request().has(LINT).call(rig.shell_call("true"));
        fs::remove_file(&blocks).unwrap();
        rig.request().say("The linter is happy.");
        rig.end_turn(rig.write_handover(rig.request().has(Message::Rewrite), &note("Fresh.")));
        rig.successor("Fresh.").has(Message::ContinuePrompt);
        assert_eq!(rig.faults(), "");
    }
}

pub fn a_stop_hook_that_always_blocks_is_given_up_on(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let blocks = add_stop_hook(&rig);
    let terminal = rig.open(&[]);
    let mut answer = write_note(&rig, &terminal, &note("Round 0."));
    write(&blocks, "");
    for round in 1..=3 {
        rig.end_turn(answer);
        rig.request().has(LINT).call(rig.shell_call("true"));
        rig.request().say("The linter has run.");
        answer = rig.write_handover(rig.request().has(Message::Rewrite), &note(&format!("Round {round}.")));
    }
    rig.end_turn(answer);
    rig.request().has(LINT).call(rig.shell_call("true"));
    fs::remove_file(&blocks).unwrap();
    terminal.finish(rig.request());
    terminal.sees(Message::TurnNeverEnds);
}

fn long_answer() -> String {
    format!("{}That is my answer.", "Here is what I found. ".repeat(14))
}

pub fn a_closing_reply_is_never_lost(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let terminal = rig.open(&[]);
    write_note(&rig, &terminal, &note("Answered.")).say(&long_answer());
    terminal.sees(Message::DidNotClear.because(Obstacle::UnreadAnswer));
    terminal.await_idle();
    terminal.sees("That is my answer.");

    write_note(&rig, &terminal, &note("Signed off.")).say("Mind the flaky test.");
    terminal.finish(rig.successor("Signed off."));
    terminal.sees(Message::ClosingReply.with("reply", "Mind the flaky test."));

    let goal = "A long goal. ".repeat(30) + "The end.";
    terminal.ask("/rotate write").say(&note(&goal));
    terminal.finish(rig.successor(&goal));
    terminal.sees_times(Message::ClosingReply, 0);
}

pub fn autopilots_summary_counts_as_its_closing_reply(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let terminal = rig.open(&["--mode", "autopilot", "--allow-all"]);
    let complete = |summary: &str| Call("task_complete", json!({ "summary": summary }));
    let answer = rig.write_handover(rig.fill(terminal.ask("Work"), 81_000), &note("Answered."));
    answer.call(complete(&long_answer()));

    // The run was ended only for the clear, so it is started again.
    let request = rig.request().has(Message::WorkOn);
    terminal.sees(Message::DidNotClear.because(Obstacle::UnreadAnswer));
    rig.write_handover(request, &note("Signed off.")).call(complete("Mind the flaky test."));
    let _unanswered = rig.successor("Signed off.").has(Message::ContinuePrompt);
    terminal.sees(Message::ClosingReply.with("reply", "Mind the flaky test."));
}

pub fn a_clear_over_stream_json_delivers(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let flags = ["-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"];
    let mut driven = rig.headless(&flags, Stdio::piped());
    let mut send = |text: &str| {
        let message = json!({ "type": "user", "message": { "role": "user", "content": text } });
        writeln!(driven.child().stdin.as_ref().unwrap(), "{message}").unwrap();
    };
    send("/rotate write");
    rig.end_turn(rig.write_handover(rig.request(), &note("Driven.")));
    send("/clear");
    send("Go on");
    rig.end_turn(rig.successor("Driven.").has("Go on"));
    driven.output();

    // A one-shot run takes no handover, even if it opens the session that has one and clears it.
    let terminal = rig.open(&[]);
    terminal.command("/rotate release", Message::Released);
    terminal.finish(write_note(&rig, &terminal, &note("Typed.")));
    let session = rig.rotate_json(&["list"])[0]["id"].as_str().unwrap().to_owned();
    rig.headless(&["-p", "/clear", "--resume", &session], Stdio::null()).output();
    terminal.clear();
    assert_eq!(received(&terminal, "Go on"), [note("Typed.")]);
}
