//! rotate never stops work that the host would have continued.

use serde_json::json;

use crate::clearing::{self, guards_handover, obey};
use crate::messages::{Expected, Message, Obstacle, assert_lacks, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, write};
use crate::session::Session;
use crate::swap::{swap, with_mod};

fn with_steps(steps: &str) -> String {
    note("Port it.").replace("Finish it.", steps)
}

fn fill(session: &Session) {
    session.grow(20_000).read();
    session.grow(85_000).read();
}

#[test]
fn only_a_lone_done_or_question_counts_as_no_work() {
    let work = [
        "done() is never called in upload.js; fix it.",
        "Done so far: cards. Now port refunds.",
        "Done: cards. Now port refunds.",
        "Done.py is next: port it.",
        "修复 done 回调",
        "Ask the user service for the account id.",
        "Ask the user-service for it.",
        "✅ Done — cards ported\n2. Port refunds.",
        "Ask the user which port to use.\n2. Start the server.",
    ];
    let no_work =
        ["Done", "**DONE.**", "✅ Done — cards ported", "Done: nothing is left.", "Ask the user which port to use."];
    let cases = [(&work[..], Message::SwapFollows), (&no_work[..], Message::GiveAnswer)];
    for (steps, instruction) in cases {
        for step in steps {
            let sandbox = with_mod();
            let session = sandbox.launch();
            fill(&session);
            let said = session.write(with_steps(step));
            assert!(instruction.is_in(&said.agent), "{step}: {said:?}");
        }
    }
}

#[test]
fn an_agent_that_works_on_after_done_is_asked_again() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    fill(&session);
    assert_says(&session.write(with_steps("Done.")).agent, Message::GiveAnswer);
    assert_says(&session.shell().agent, Message::ForceNotice);
    assert_says(&session.write(note("More.")).agent, Message::SwapFollows);

    // No clear follows such a handover, so a denial must not end the turn for one.
    let sandbox = clearing::with_mod();
    let session = sandbox.launch();
    fill(&session);
    session.write(with_steps("Done."));
    assert_says(session.grow(95_000).shell().denial(), Message::Denied);
}

#[test]
fn a_completion_that_rotate_asked_for_never_drops_the_objective() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    let set_objective = |status: &str| {
        let state = json!({ "version": 1, "current": { "objective": "make it pass", "status": status } });
        write(&session.transcript().with_file_name("autopilot-objective.json"), state.to_string());
    };
    session.log(json!({ "type": "session.mode_changed", "data": { "newMode": "autopilot" } }));
    set_objective("active");
    session.command("write");
    assert_says(&session.write(with_steps("Done.")).agent, Message::DeclareComplete);
    session.send("postToolUse.bash", json!({ "toolName": "task_complete" }));
    set_objective("completed");
    session.stop();
    assert_says(&session.clear().opening.agent, "make it pass");
}

#[test]
fn by_default_swaps_have_no_limit_and_clears_have_one() {
    let sandbox = with_mod();
    let session = sandbox.launch().prompted();
    for round in 1..=27 {
        swap(&session, &format!("Round {round}."));
    }
    sandbox.set("ROTATE_CLEAR_WITH", "native");
    let mut session = session;
    for round in 1..=25 {
        guards_handover(&session, &note(&format!("Clear {round}.")));
        session = obey(&session).0;
    }
    let said = session.grow(20_000).grow(95_000).shell();
    said.assert_no_verdict();
    assert_says(&said.user, Message::ChainStopped.because(Obstacle::TooManyRotations));

    sandbox.set("ROTATE_CLEAR_WITH", "");
    session.grow(20_000).read();
    swap(&session, "Swaps go on.");
}

#[test]
fn when_swaps_stop_the_work_goes_on_in_a_terminal_too() {
    let sandbox = with_mod();
    write(&sandbox.user_settings(), r#"{ "max_rotations": 1 }"#);
    let session = sandbox.launch().prompted();
    swap(&session, "One.");
    let said = session.grow(20_000).read().and(session.grow(85_000).read());
    assert_says(&said.agent, Message::KeepWorkingNotice);
    assert_says(&said.user, Message::ChainStopped.because(Obstacle::TooManyRotations));
    assert_says(&said.user, sandbox.user_settings().display());
    session.grow(95_000).shell().assert_no_verdict();
    assert_says(&session.write(note("Two.")).agent, Message::WorkOn);
    session.shell().and(session.stop()).assert_no_verdict();

    let sandbox = with_mod();
    let session = sandbox.launch().prompted();
    swap(&session, "Same.");
    fill(&session);
    let said = session.write(note("Same."));
    assert_says(&said.agent, Message::WorkOn);
    assert_says(&said.user, Obstacle::SameHandover);
    let said = session.grow(95_000).shell().and(session.stop());
    said.assert_no_verdict();
    assert_lacks(&said.agent, "end your turn");
}

#[test]
fn a_small_window_is_not_promised_a_handover_beyond_it() {
    let sandbox = Sandbox::new(Host::Copilot);
    sandbox.set("ROTATE_BUDGET_TOKENS", "");
    let earlier = sandbox.launch();
    earlier.hand_over("One.");
    let session = earlier.clear();
    let mut row = session.usage_row(15_600);
    row["data"]["usage"]["maxPromptTokens"] = 32_768.into();
    session.log(row);
    session.read();
    let status = session.command("status");
    assert_lacks(status.answer(), "At 135%");
    assert_says(status.answer(), Message::NextNoRoom);
}

#[test]
fn a_release_is_offered_only_where_it_is_heard_and_then_ends_no_turn() {
    let unheard = Sandbox::new(Host::Claude);
    assert_lacks(&unheard.launch().grow(85_000).read().user, Message::OfferRelease);

    let sandbox = with_mod();
    let session = sandbox.launch();
    assert_says(&session.grow(85_000).read().user, Message::OfferRelease);
    session.command("release");
    assert_says(&session.write(note("Begun before the release.")).agent, Message::WorkOn);
}
