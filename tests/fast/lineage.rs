//! Where the user's words and pins go without a handover: into a fork, after a plan, and through a compaction.

use std::fs;

use serde_json::json;

use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::{framed, texts_of_words};
use crate::sandbox::{Host, Sandbox, on_both_hosts};
use crate::session::{Said, Session};
use crate::swap::{swap, with_mod};

const PINS: [&str; 1] = ["1. Use tabs.\n"];

fn say(session: &Session, text: &str) -> Said {
    let said = session.prompt(text);
    session.log_prompt(text);
    said
}

/// A session that has taken over from another, and whose agent has seen its pin.
fn parent(sandbox: &Sandbox) -> Session<'_> {
    let first = sandbox.launch();
    first.command("pin Use tabs.");
    say(&first, "First.");
    first.hand_over("x");
    let parent = first.clear();
    say(&parent, "Second.");
    parent
}

/// Gives `fork` these rows of its parent's, and names the parent as the host does.
fn copy_into(fork: &Session, parent: &Session, rows: &str) {
    fork.append(rows);
    let note = format!("Forked from \"a (b) as c\" ({}) as \"a (fork)\" ({}).", parent.id, fork.id);
    fork.log(parent.host().pick(
        json!({ "type": "system", "forkedFrom": { "sessionId": parent.id } }),
        json!({ "type": "session.info", "data": { "infoType": "fork", "message": note } }),
    ));
}

fn start_fork(fork: &Session) {
    if fork.host() == Host::Claude {
        fork.send("SessionStart-resume", json!({ "source": "fork" })).assert_silent();
    }
}

/// As Claude Code starts one with `--continue --fork-session`.
pub fn fork_without_copy(sandbox: &Sandbox) -> Session<'_> {
    let fork = sandbox.unstarted(sandbox.new_terminal());
    start_fork(&fork);
    fork
}

/// The copy that such a fork gets later: these prompts, and a reply that names the parent.
pub fn copy_late(fork: &Session, parent: &Session, prompts: &[&str]) {
    for prompt in prompts {
        fork.log_prompt(prompt);
    }
    let mut reply = fork.usage_row(20_000);
    reply["requestSessionId"] = parent.id.as_str().into();
    fork.log(reply);
}

pub fn rows_of(session: &Session) -> String {
    fs::read_to_string(session.transcript()).unwrap()
}

/// In the parent's terminal, where a session after a clear would take its handover.
pub fn fork_of<'a>(parent: &Session<'a>, rows: &str) -> Session<'a> {
    let fork = parent.unstarted_successor();
    copy_into(&fork, parent, rows);
    start_fork(&fork);
    fork
}

/// The words and the pins that the session's own handover takes along.
fn passed_on(session: &Session) -> (Vec<String>, Vec<String>) {
    session.hand_over("y");
    let delivery = session.clear().opening.agent;
    (texts_of_words(&delivery), framed("pins", &delivery))
}

fn compact(session: &Session) -> Said {
    match session.host() {
        Host::Claude => session.parts("SessionStart-compact", 1..=8),
        Host::Copilot => session.hook(&["preCompact"], session.payload("agentStop", json!({})).to_string().as_bytes()),
    }
}

/// Leaves the words and the pins due.
fn compact_while_off(session: &Session) {
    session.command("off");
    compact(session).assert_silent();
    session.command("on");
}

#[test]
fn a_fork_inherits_what_came_before_it_and_is_sent_nothing() {
    on_both_hosts(|sandbox| {
        let parent = parent(sandbox);
        parent.hand_over("It waits.");
        let fork = fork_of(&parent, &rows_of(&parent));
        parent.log_prompt("Later, in the parent.");
        say(&fork, "Third.").assert_silent();
        let (words, pins) = passed_on(&fork);
        assert_eq!(words, ["First.", "Second.", "Third."]);
        assert_eq!(pins, PINS);
    });
}

#[test]
fn a_fork_of_a_fork_has_the_pins_of_the_nearer_one() {
    on_both_hosts(|sandbox| {
        let parent = parent(sandbox);
        let fork = fork_of(&parent, &rows_of(&parent));
        fork.command("pin No force.");
        let second = fork_of(&fork, &rows_of(&fork));
        // The agent had not been shown that pin yet.
        assert_eq!(framed("pins", &say(&second, "Third.").agent), ["1. Use tabs.\n2. No force.\n"]);
        assert_lacks(parent.command("status").answer(), "No force.");
    });
}

#[test]
fn a_message_that_a_fork_has_rewound_is_dropped() {
    on_both_hosts(|sandbox| {
        let parent = parent(sandbox);
        let rows = rows_of(&parent);
        say(&parent, "A wrong turn.");
        let fork = fork_of(&parent, &rows);
        say(&fork, "A better one.");
        assert_eq!(passed_on(&fork).0, ["First.", "Second.", "A better one."]);
    });
}

#[test]
fn a_parent_that_is_named_late_gives_only_its_words_from_before_the_fork() {
    let sandbox = Sandbox::new(Host::Claude);
    let parent = parent(&sandbox);
    parent.grow(20_000);
    compact(&parent);
    let fork = fork_without_copy(&sandbox);
    say(&parent, "Later, in the parent.");
    parent.grow(20_000);
    compact(&parent);
    fork.prompt("Third.").assert_silent();
    // The copy begins at the first compaction.
    copy_late(&fork, &parent, &[]);
    fork.log_prompt("Third.");
    fork.read().assert_silent();
    let (words, pins) = passed_on(&fork);
    assert_eq!(words, ["First.", "Second.", "Third."]);
    assert_eq!(pins, PINS);
}

#[test]
fn a_fork_knows_that_words_are_lost_even_if_its_parent_has_rotated_since() {
    let sandbox = with_mod();
    let parent = parent(&sandbox);
    let fork = fork_without_copy(&sandbox);
    fs::remove_dir_all(sandbox.state().join("words")).unwrap();
    say(&parent, "Later, in the parent.");
    swap(&parent, "x");
    copy_late(&fork, &parent, &[]);
    fork.read();
    fork.hand_over("y");
    let delivery = fork.clear().opening.agent;
    assert_eq!(texts_of_words(&delivery), ["Second."]);
    assert_says(&delivery, Message::EarlierWordsLost);
}

#[test]
fn a_fork_that_compacts_before_its_copy_is_written_gets_all_once_it_is() {
    for is_parent_named in [false, true] {
        let sandbox = Sandbox::new(Host::Claude);
        let parent = parent(&sandbox);
        let fork = fork_without_copy(&sandbox);
        if is_parent_named {
            fork.log(json!({ "type": "system", "forkedFrom": { "sessionId": parent.id } }));
        }
        assert_eq!(compact(&fork).agent, "");
        assert_eq!(texts_of_words(&fork.prompt("Third.").agent), [""; 0], "it would lack the copy's words");
        copy_late(&fork, &parent, &["Second."]);
        let said = fork.read();
        assert_eq!(texts_of_words(&said.agent), ["First.", "Second."]);
        assert_eq!(framed("pins", &said.agent), PINS);
        assert_eq!(said.user, "");
        fork.read().assert_silent();
    }
}

#[test]
fn the_compaction_that_finds_a_forks_parent_brings_the_parents_words() {
    let sandbox = Sandbox::new(Host::Claude);
    let parent = parent(&sandbox);
    // With this, the fork's earlier words are in no file yet.
    compact(parent.grow(20_000));
    let fork = fork_without_copy(&sandbox);
    copy_late(&fork, &parent, &["Third."]);
    // The call that carries the first part happens to come first.
    let said = fork.parts("SessionStart-compact", 1..=1);
    assert_eq!(texts_of_words(&said.agent), ["First.", "Second.", "Third."]);
    assert_eq!(framed("pins", &said.agent), PINS);
    assert_eq!(said.user, "");
    fork.read().assert_silent();
}

#[test]
fn the_parts_of_one_compaction_wait_together_if_the_copy_comes_between_them() {
    let sandbox = Sandbox::new(Host::Claude);
    let parent = parent(&sandbox);
    let fork = fork_without_copy(&sandbox);
    fork.parts("SessionStart-compact", 2..=2).assert_silent();
    copy_late(&fork, &parent, &["Second."]);
    fork.parts("SessionStart-compact", 1..=1).assert_silent();
    assert_eq!(texts_of_words(&fork.prompt("Third.").agent), ["First.", "Second."]);
}

#[test]
fn a_fork_of_a_fork_that_has_had_no_event_since_its_start_inherits_from_both() {
    for is_copy_late in [false, true] {
        let sandbox = Sandbox::new(Host::Claude);
        let parent = parent(&sandbox);
        let middle = fork_without_copy(&sandbox);
        middle.command("pin No force.");
        let fork = sandbox.unstarted(sandbox.new_terminal());
        copy_into(&fork, &middle, "");
        if is_copy_late {
            start_fork(&fork);
        }
        copy_late(&middle, &parent, &["Second."]);
        copy_into(&fork, &middle, &rows_of(&middle));
        if !is_copy_late {
            start_fork(&fork);
        }
        say(&fork, "Third.");
        let (words, pins) = passed_on(&fork);
        assert_eq!(words, ["First.", "Second.", "Third."]);
        assert_eq!(pins, ["1. No force.\n2. Use tabs.\n"]);
    }
}

#[test]
fn a_fork_of_a_fork_in_which_nothing_was_typed_inherits_from_the_session_before() {
    let sandbox = Sandbox::new(Host::Copilot);
    let parent = parent(&sandbox);
    let middle = fork_of(&parent, &rows_of(&parent));
    let fork = fork_of(&middle, &rows_of(&middle));
    say(&fork, "Third.").assert_silent();
    assert!(!middle.record().exists());
    let (words, pins) = passed_on(&fork);
    assert_eq!(words, ["First.", "Second.", "Third."]);
    assert_eq!(pins, PINS);
}

#[test]
fn forks_that_name_each_other_in_a_circle_inherit_nothing() {
    let sandbox = Sandbox::new(Host::Copilot);
    let [one, other, fork] = [(); 3].map(|()| sandbox.unstarted(sandbox.new_terminal()));
    copy_into(&one, &other, "");
    copy_into(&other, &one, &rows_of(&one));
    copy_into(&fork, &other, &rows_of(&other));
    say(&fork, "First.").assert_silent();
    assert_eq!(passed_on(&fork), (vec!["First.".into()], Vec::new()));
}

#[cfg(target_os = "linux")]
#[test]
fn only_the_compaction_of_a_fork_with_no_copy_yet_waits_before_it_reads() {
    let sandbox = Sandbox::new(Host::Claude);
    let parent = parent(&sandbox);
    let waits = |session: &Session| {
        let trace = session.trace("SessionStart-compact", &["-s", "999", "-e", "trace=%file,clock_nanosleep"]);
        trace.split_once(&format!("{}.jsonl", session.id)).unwrap().0.contains("clock_nanosleep")
    };
    let copied = fork_of(&parent, &rows_of(parent.grow(20_000)));
    assert_eq!([&parent, &copied, &fork_without_copy(&sandbox)].map(waits), [false, false, true]);
}

#[test]
fn a_fork_needs_no_copy_for_the_words_that_its_parent_was_due_to_get() {
    let sandbox = Sandbox::new(Host::Claude);
    let parent = parent(&sandbox);
    compact_while_off(parent.grow(20_000));
    let fork = sandbox.unstarted(sandbox.new_terminal());
    copy_into(&fork, &parent, "");
    start_fork(&fork);
    let said = fork.prompt("Third.");
    assert_eq!(texts_of_words(&said.agent), ["First.", "Second."]);
    assert_eq!(framed("pins", &said.agent), PINS);
}

#[test]
fn words_that_were_put_off_come_pins_first_and_over_as_many_turns_as_they_need() {
    for compacts_again in [false, true] {
        let sandbox = Sandbox::new(Host::Claude);
        let session = parent(&sandbox);
        let long = ["a", "b", "c"].map(|letter| letter.repeat(7000));
        for text in &long {
            say(&session, text);
        }
        compact_while_off(session.grow(20_000));
        let mut sent = session.prompt("Go on.").agent;
        assert_eq!(framed("pins", &sent), PINS);
        assert_lacks(&sent, &long[2]);
        session.stop().assert_silent();
        let fork = fork_of(&session, &rows_of(&session));
        let to_fork = [fork.prompt("Go on."), fork.read(), fork.read()].map(|said| said.agent).concat();
        assert_says(&to_fork, &long[2]);
        if compacts_again {
            sent = compact(&session).agent;
        }
        for _ in 0..3 {
            sent += &session.prompt("Go on.").agent;
            session.stop().assert_silent();
        }
        assert_eq!(long.map(|text| sent.matches(&text).count()), [1, 1, 1]);
    }
}

#[test]
fn a_fork_of_a_session_that_rotate_never_saw_has_its_own_transcripts_words() {
    on_both_hosts(|sandbox| {
        let parent = sandbox.unstarted(sandbox.new_terminal());
        parent.log_prompt("First.");
        let fork = fork_of(&parent, &rows_of(parent.grow(20_000)));
        say(&fork, "Second.").assert_silent();
        let (words, pins) = passed_on(&fork);
        assert_eq!(words, ["First.", "Second."]);
        assert_eq!(pins, [""; 0]);
    });
}

#[test]
fn a_fork_gets_the_words_that_a_compaction_has_just_dropped() {
    let sandbox = Sandbox::new(Host::Copilot);
    let parent = parent(&sandbox);
    compact(&parent);
    let said = fork_of(&parent, &rows_of(&parent)).prompt("Third.");
    assert_eq!(texts_of_words(&said.agent), ["First."]);
    assert_eq!(framed("pins", &said.agent), PINS);
}

#[test]
fn only_a_clear_from_the_dialog_for_a_plan_takes_words_and_pins_along() {
    // The prompt of the turn is "turn". A typed `/clear` has an id of its own.
    for (last_call, prompt_id, is_for_plan) in
        [("ExitPlanMode", "turn", true), ("ExitPlanMode", "typed", false), ("Bash", "turn", false)]
    {
        let sandbox = Sandbox::new(Host::Claude);
        let mut planner = parent(&sandbox);
        planner.log(json!({ "type": "user", "isSidechain": false, "promptId": "turn", "isMeta": true }));
        for name in ["ExitPlanMode", last_call] {
            let call = json!({ "type": "tool_use", "id": name, "name": name });
            planner.log(json!({ "type": "assistant", "isSidechain": false, "message": { "content": [call] } }));
        }
        planner.overrides["prompt_id"] = prompt_id.into();
        let said = planner.cleared().opening;
        if is_for_plan {
            assert_eq!(texts_of_words(&said.agent), ["First.", "Second."]);
            assert_eq!(framed("pins", &said.agent), PINS);
            assert_eq!(said.user, "");
            assert_eq!(sandbox.rotate(&["log", &planner.id, "--json"]).json()["legs"][1]["ending"], "plan");
        } else {
            assert_eq!(said.agent, "");
            assert_says(&said.user, Message::PinsLeftBehind);
        }
    }
}

#[test]
fn a_planning_session_that_was_resumed_and_then_died_is_offered_for_rebuilding() {
    let sandbox = Sandbox::new(Host::Claude);
    let mut planner = parent(&sandbox);
    planner.log(json!({ "type": "user", "isSidechain": false, "promptId": "turn", "isMeta": true }));
    let call = json!({ "type": "tool_use", "id": "plan", "name": "ExitPlanMode" });
    planner.log(json!({ "type": "assistant", "isSidechain": false, "message": { "content": [call] } }));
    planner.overrides["prompt_id"] = "turn".into();
    planner.cleared();
    let is_offered = || {
        let list = sandbox.launch().command("resume").answer().to_owned();
        list.lines().any(|line| Message::DeadSessionRow.is_in(line) && line.contains(&planner.id[..8]))
    };
    sandbox.close_terminals();
    assert!(!is_offered());
    planner.resumed_elsewhere().prompt("One more thing.");
    sandbox.close_terminals();
    assert!(is_offered());
}

#[test]
fn copilot_is_sent_the_prompts_that_its_compaction_cuts_or_leaves_out() {
    let cases: [(&[usize], &[usize]); 3] =
        [(&[9000, 9000, 11_900], &[]), (&[9000, 9000, 12_100], &[0]), (&[100, 10, 7000, 12_000, 11_900], &[1, 2])];
    for (sizes, sent) in cases {
        let sandbox = Sandbox::new(Host::Copilot);
        let session = sandbox.launch();
        session.grow(20_000);
        let texts: Vec<_> = ('a'..).zip(sizes).map(|(letter, size)| letter.to_string().repeat(*size)).collect();
        for text in &texts {
            say(&session, text);
        }
        compact(&session);
        let expected: Vec<_> = sent.iter().map(|index| texts[*index].clone()).collect();
        assert_eq!(texts_of_words(&session.read().agent), expected);
    }
}
