//! The night's work on one screen: `log --since`, the last answer, and a chain's rows and numbers.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::messages::{Expected, Message, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, run};
use crate::session::Session;
use crate::swap::{swap, with_mod};

fn answer(session: &Session, text: &str) {
    session.log(session.host().pick(
        json!({ "type": "assistant", "isSidechain": false, "message": { "stop_reason": "end_turn", "content": [{ "type": "text", "text": text }] } }),
        json!({ "type": "assistant.message", "data": { "content": text, "toolRequests": [] } }),
    ));
}

fn call(session: &Session, tokens: u64, at: Timestamp) {
    let mut row = session.usage_row(tokens);
    *row.pointer_mut(session.host().pick("/message/id", "/id")).unwrap() = format!("call-{tokens}").into();
    session.log_at(row, at);
}

/// Returns the chain's last session, which has written no handover.
fn chain<'a>(sandbox: &'a Sandbox, goal: &str, legs: usize) -> Session<'a> {
    let mut session = sandbox.launch().prompted();
    for _ in 1..legs {
        session.log_prompt("Go on.");
        call(&session, 50_000, Timestamp::now());
        session.hand_over(goal);
        session = session.clear();
    }
    session.log_prompt(goal);
    call(&session, 20_000, Timestamp::now());
    session
}

fn column(chains: &Value, name: &str) -> Value {
    chains.as_array().unwrap().iter().map(|chain| chain[name].clone()).collect()
}

#[test]
fn since_shows_each_chain_once_and_in_a_host_only_this_repositorys() {
    on_both_hosts(|sandbox| {
        let old = sandbox.launch().prompted();
        call(&old, 9000, Timestamp::now() - SignedDuration::from_hours(30));
        let night = chain(sandbox, "Port the lexer.", 3);
        answer(&night, "All tests pass.\nThe key is sk-ant-api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1Jk0LzXcVbNm.");
        let other = Sandbox::new(sandbox.host);
        other.set("ROTATE_HOME", sandbox.state().to_str().unwrap());
        let _quick = chain(&other, "What time is it?", 1);

        let chains = sandbox.rotate(&["log", "--since", "12h", "--json"]).json();
        assert_eq!(column(&chains, "goal"), json!(["What time is it?", "Port the lexer."]));
        assert_eq!(chains[1]["legs"].as_array().unwrap().len(), 3);
        for time in ["2d", "1w", "2020-01-31", "2020-01-31 22:00"] {
            assert_eq!(sandbox.rotate(&["log", "--since", time, "--json"]).json().as_array().unwrap().len(), 3);
        }
        let text = sandbox.rotate(&["log", "--since", "12h"]).stdout;
        for words in ["2 chains worked since", "3 legs", "Now: still open", "More: rotate log", "All tests pass."] {
            assert_has(&text, words);
        }
        assert_says(&text, Message::EstimateIsEven);
        assert!(!text.contains("Zx9Qw8"), "{text}");

        for arguments in ["log --since 12h", "log --since=12h", "log since 12h"] {
            let said = old.command(arguments);
            assert_has(said.answer(), &format!("More: /rotate log {}", &night.id[..8]));
            assert!(said.answer().contains("1 chain ") && !said.answer().contains("What time"));
        }
        assert_has(old.command("log --since soon").answer(), "--since takes a span");
        assert_eq!(sandbox.rotate(&["log", "--since", "12"]).code, Some(2));
    });
}

#[test]
fn a_session_that_works_on_after_its_handover_was_taken_is_shown_too() {
    let sandbox = Sandbox::new(Host::Claude);
    let first = chain(&sandbox, "Both.", 1);
    first.hand_over("Both.");
    sandbox.launch().command("resume 1");
    let count = || sandbox.rotate(&["log", "--since", "1h", "--json"]).json().as_array().unwrap().len();
    assert_eq!(count(), 1);
    call(&first, 30_000, Timestamp::now() + SignedDuration::from_mins(5));
    assert_eq!(count(), 2);
}

#[test]
fn a_chains_log_ends_with_its_last_answer_even_after_a_clear() {
    on_both_hosts(|sandbox| {
        let session = chain(sandbox, "Port the lexer.", 2);
        answer(&session, "Not yet.");
        session.log_prompt("And now?");
        answer(&session, "It is ported.");
        let line = Message::LastAnswer.with("answer", "It is ported.").to_string();
        assert!(sandbox.rotate(&["log"]).stdout.trim_end().ends_with(&line));
        session.hand_over("Port the lexer.");
        assert_has(session.clear().command("log").answer(), &line);
        assert_eq!(sandbox.rotate(&["log", "--json"]).json()["last_answer"], "It is ported.");
    });
}

#[test]
fn resume_has_one_row_for_a_chain_and_list_has_every_leg() {
    on_both_hosts(|sandbox| {
        sandbox.launch().hand_over("Another task.");
        let mut session = sandbox.launch().prompted();
        for leg in 1..=3 {
            session.hand_over(&format!("Step {leg}."));
            session = session.clear();
        }
        let fresh = sandbox.launch();
        let said = fresh.command("resume");
        assert_has(said.answer(), "leg 3: Step 3.\n2  ");
        assert!(!said.answer().contains("Step 2."));
        assert_says(said.answer(), Message::OlderHandovers.with("count", 2));

        let said = fresh.command("list");
        assert_has(said.answer(), "leg 1: Step 1.");
        assert_has(said.answer(), sandbox.rotate(&["list"]).stdout.trim_end());
        assert_eq!(fresh.command("resume 2").delivered(), [note("Step 2.")]);
    });
}

#[test]
fn a_leg_has_one_number_after_swaps_and_clears_and_json_keeps_its_own() {
    let sandbox = with_mod();
    let mut session = sandbox.launch().prompted();
    swap(&session, "One.");
    session.hand_over("Two.");
    session = session.clear();
    swap(&session, "Three.");

    assert!(session.command("status").answer().lines().any(|line| line.split_whitespace().eq(["Leg", "4"])));
    let input = json!({ "session_id": session.id, "cwd": sandbox.project, "transcript_path": session.transcript() });
    assert_has(&run(&mut sandbox.command(&["statusline"]), input.to_string().as_bytes()).stdout, "leg 4");
    assert_has(session.command("log").answer(), "4 legs");
    let list = sandbox.rotate(&["list"]).stdout;
    ["leg 1: One.", "leg 2: Two.", "leg 3: Three."].iter().for_each(|line| assert_has(&list, line));
    assert_eq!(session.status()["leg"], 2);
    assert_eq!(column(&sandbox.rotate(&["list", "--json"]).json(), "leg"), json!([1, 2, 1]));
}
