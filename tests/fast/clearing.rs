//! The course of an attempt, with the test in the place of Claude Code's mod.

use serde_json::json;

use crate::messages::{Cause, Expected, Message, Obstacle, Pattern, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has};
use crate::session::{Order, Said, Session};

type Deed = fn(&Session);

pub const CONTINUE: Order = Order::Prompt(Message::ContinuePrompt);
pub const WAIT: Order = Order::Prompt(Message::WaitPrompt);

pub fn with_mod() -> Sandbox {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("CLAUDE_ROTATE_MOD", "1");
    sandbox
}

pub fn ask(session: &Session, has_draft: bool) -> Said {
    session.hook(&["ModClear"], json!({ "session_id": session.id, "has_draft": has_draft }).to_string().as_bytes())
}

pub fn guards_handover(session: &Session, content: &str) -> Said {
    session.grow(20_000).grow(85_000).read();
    session.write(content);
    session.stop()
}

/// Obeys as the mod does, and returns the successor and the order for its prompt.
pub fn obey<'a>(session: &Session<'a>) -> (Session<'a>, Order) {
    assert_eq!(ask(session, false).order(), Some(Order::Clear));
    assert_eq!(ask(session, false).order(), Some(Order::Wait), "the clear is ordered once");
    let successor = session.cleared();
    let order = ask(session, false).order().unwrap();
    let Order::Prompt(prompt) = order else { panic!("no prompt is ordered: {order:?}") };
    assert_eq!(ask(session, false).order(), None, "and so is the prompt");
    let mut successor = successor;
    successor.opening = std::mem::take(&mut successor.opening).and(successor.prompt(&prompt.to_string()));
    (successor, order)
}

pub fn detail(session: &Session) -> String {
    session.status()["attempts"].as_array().unwrap().last().unwrap()["detail"].as_str().unwrap().to_owned()
}

pub fn let_time_pass(session: &Session, millis: i64) {
    session.edit_record(|stored| {
        let deadline = &mut stored["record"]["session"]["switch"]["attempts"][0]["deadline"];
        *deadline = (deadline.as_i64().unwrap() - millis).into();
    });
}

#[test]
fn the_successors_prompt_depends_on_who_asked() {
    let ways: [(Deed, Order); 6] = [
        (
            |session| {
                drop(session.grow(70_000).read().and(session.prompt("Hand over, I am off")).and(session.load_skill()))
            },
            WAIT,
        ),
        (|session| drop(session.grow(70_000).read()), CONTINUE),
        (|session| drop(session.command("write")), WAIT),
        (|session| drop(session.command("write Continue, please")), CONTINUE),
        (|session| drop(session.load_skill()), WAIT),
        (|session| drop(session.load_skill().and(session.grow(85_000).read()).and(session.load_skill())), CONTINUE),
    ];
    for (request, expected) in ways {
        let sandbox = with_mod();
        let session = sandbox.launch().prompted();
        request(&session);
        session.write(note("x"));
        assert_says(&session.stop().user, Message::ClearingNow);
        let (successor, order) = obey(&session);
        assert_eq!((order, successor.opening.delivered()), (expected, vec![note("x")]));
        assert_eq!(detail(&session), Message::Cleared.to_string());
    }
}

#[test]
fn step_one_is_read_as_agents_write_it() {
    for (step, clears) in [
        ("1. Done", false),
        ("1) **DONE** — all tests pass.", false),
        ("**1.** ✅ Done.", false),
        ("1. `Ask the user` about the schema.", false),
        ("1. Donegal needs a map.", true),
        ("1. Check that it is done.", true),
        ("1. 修正する。終わったら done と言う。", true),
    ] {
        let said = guards_handover(&with_mod().launch(), &note("x").replace("1. Finish it.", step));
        assert_says(&said.user, if clears { Message::ClearingNow } else { Message::OfferClear });
    }
}

#[test]
fn nothing_clears_unasked_unattended_or_without_a_method() {
    let set_ups: [fn(&mut Session); 4] = [
        |session| session.print_mode = true,
        |session| session.sandbox.set("CLAUDE_ROTATE_MOD", ""),
        |session| session.sandbox.set("ROTATE_CLEAR_WITH", "keys"),
        |session| session.sandbox.set("ROTATE_AUTO_CLEAR", "false"),
    ];
    for set_up in set_ups {
        let sandbox = with_mod();
        let mut session = sandbox.launch();
        set_up(&mut session);
        session.hand_over("x");
        ask(&session, false).assert_silent();
    }
    let sandbox = with_mod();
    let session = sandbox.launch().prompted();
    session.write(note("Nobody asked."));
    assert_says(&session.stop().user, Message::OfferClear);
}

#[test]
fn user_activity_cancels_and_nothing_starts_again_without_a_new_write() {
    let activities: [(Deed, Pattern); 4] = [
        (|session| drop(ask(session, true)), Message::DidNotClear.because(Obstacle::Draft)),
        (|session| drop(session.command("status")), Message::DidNotClear.because(Obstacle::UserActivity)),
        (
            |session| drop(session.prompt("Wait")),
            Message::DidNotClear.because(Obstacle::Outdated.because(Cause::Prompt)),
        ),
        (
            |session| assert_eq!(session.clear().opening.delivered().len(), 1),
            Message::DidNotClear.because(Obstacle::UserActivity),
        ),
    ];
    for (act, why) in activities {
        let sandbox = with_mod();
        let session = sandbox.launch();
        guards_handover(&session, &note("x"));
        act(&session);
        session.stop();
        assert_eq!(ask(&session, false).order(), None);
        assert_says(&detail(&session), why);
    }
}

#[test]
fn a_command_ends_the_attempt_even_after_the_order_to_clear() {
    for command in ["drop", "release", "status"] {
        let sandbox = with_mod();
        let session = sandbox.launch();
        guards_handover(&session, &note("x"));
        assert_eq!(ask(&session, false).order(), Some(Order::Clear));
        session.command(command);
        assert_eq!(ask(&session, false).order(), None, "{command}");
        assert_says(&detail(&session), Message::DidNotClear.because(Obstacle::UserActivity));
    }
}

#[test]
fn outside_autopilot_a_refused_clear_lets_the_turn_end() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    session.hand_over("x");
    let (successor, order) = obey(&session);
    assert_eq!(order, WAIT);
    let said = guards_handover(&successor, &note("x"));
    assert_says(&detail(&successor), Obstacle::SameHandover);
    said.assert_no_verdict();
}

#[test]
fn a_prompt_of_the_users_in_the_successor_takes_the_place_of_rotates() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    guards_handover(&session, &note("x"));
    ask(&session, false);
    session.clear();
    ask(&session, false).assert_silent();

    let session = sandbox.launch();
    guards_handover(&session, &note("x"));
    ask(&session, false);
    session.cleared();
    assert_says(&ask(&session, true).user, Message::Unprompted.because(Obstacle::Draft));
}

#[test]
fn a_wait_ends_after_60_seconds_and_says_what_it_was_for() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    session.command("write");
    session.write(note("x"));
    assert_says(
        &session.send("Stop-background", json!({})).user,
        Message::ClearWaits.because(Obstacle::Subagent).with("seconds", 60),
    );
    let_time_pass(&session, 50_000);
    assert_eq!(ask(&session, false).order(), Some(Order::Wait));
    let_time_pass(&session, 10_001);
    assert_says(&ask(&session, false).user, Message::GaveUp.because(Obstacle::Subagent));
    session.read().assert_silent();

    let told = session.clear().opening.agent;
    for running in
        ["shell bqzplxtm8: sleep 12", "subagent a99fc6458bfee8b36: look", "cron 32c878db (* * * * *): CRON_PROMPT"]
    {
        assert_has(&told, running);
    }
}

#[test]
fn an_attempt_that_nobody_carries_out_is_closed() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    session.hand_over("x");
    assert_eq!(detail(&session), Message::UnderWay.to_string());
    let_time_pass(&session, 70_000);
    assert_says(&detail(&session), Obstacle::Abandoned);
    assert_eq!(ask(&session, false).order(), None);

    let session = sandbox.launch();
    session.hand_over("x");
    ask(&session, false);
    let_time_pass(&session, 30_001);
    assert_says(&ask(&session, false).user, Obstacle::NoSuccessor);
    assert_eq!(sandbox.states(), ["ready", "ready"]);
}

#[test]
fn a_rewrite_keeps_its_row_only_after_news_from_the_background() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    session.grow(30_000).hand_over("Stale.");
    session.subagent_shell();
    session.send("UserPromptSubmit-agent-notification", json!({}));
    assert_says(session.stop().hold_back(), Message::Rewrite);
    session.write(note("Fresh."));
    session.stop_with("Done.", true);
    assert_eq!(obey(&session).1, WAIT);

    let session = sandbox.launch();
    session.grow(85_000).read();
    session.write(note("Stale."));
    session.shell();
    assert_says(session.stop().hold_back(), Message::Rewrite);
    session.write(note("Fresh."));
    assert_says(&session.stop_with("Done.", true).user, Message::OfferClear);
}

#[test]
fn a_stopped_chain_stays_stopped_until_the_user_types() {
    let sandbox = with_mod();
    let first = sandbox.launch();
    guards_handover(&first, &note("Same."));
    let (second, _) = obey(&first);
    assert_says(&guards_handover(&second, &note("Same.")).user, Obstacle::SameHandover);
    assert_says(&guards_handover(&second, &note("Other.")).user, Obstacle::SameHandover);
    second.prompt("Go on regardless");
    assert_says(&guards_handover(&second, &note("Same.")).user, Message::ClearingNow);
}

#[cfg_attr(windows, ignore = "Windows has no tmux")]
#[test]
fn a_tmux_that_does_not_answer_is_named_and_starts_no_job() {
    let sandbox = Sandbox::new(Host::Copilot);
    sandbox.set("TMUX", &format!("{}/no-socket,1,0", sandbox.home.display()));
    sandbox.set("TMUX_PANE", "%0");
    let session = sandbox.launch();
    assert_says(
        &guards_handover(&session, &note("x")).user,
        Message::DidNotClear.because("tmux does not show the pane"),
    );

    sandbox.set("TMUX_PANE", "%0 ; kill-server");
    assert_says(&guards_handover(&session, &note("y")).user, Message::OfferClear);
}

#[test]
fn a_report_after_the_wait_was_given_up_still_leads_to_the_clear() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    session.grow(70_000).read();
    session.write(note("Stale."));
    session.send("Stop-background", json!({}));
    let_time_pass(&session, 60_001);
    assert_says(&ask(&session, false).user, Message::GaveUp);
    session.send("UserPromptSubmit-agent-notification", json!({}));
    assert_says(session.stop().hold_back(), Message::Rewrite);
    session.write(note("Fresh."));
    session.stop_with("Done.", true);
    assert_eq!(obey(&session).1, CONTINUE);
}

#[test]
fn a_question_on_the_screen_is_not_cleared_away_by_a_rewrite() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    guards_handover(&session, &note("x").replace("Finish it.", "Ask the user which."));
    session.send("UserPromptSubmit-agent-notification", json!({}));
    assert_says(session.stop().hold_back(), Message::Rewrite);
    session.write(note("Work after all."));
    assert_says(&session.stop_with("Done.", true).user, Message::OfferClear);
}

#[test]
fn a_session_behind_another_clears_nothing() {
    let sandbox = with_mod();
    let terminal = sandbox.new_terminal();
    let behind = sandbox.unstarted(terminal).prompted();
    sandbox.unstarted(terminal).prompted();
    assert_says(&guards_handover(&behind, &note("x")).user, Obstacle::OtherSession);
}

#[test]
fn a_prompt_of_the_users_resets_max_rotations_even_if_rotates_own_was_never_sent() {
    for method in ["native", "respawn"] {
        let sandbox = with_mod();
        sandbox.set("ROTATE_MAX_ROTATIONS", "1");
        let session = sandbox.launch().prompted();
        guards_handover(&session, &note("First."));
        assert_eq!(ask(&session, false).order(), Some(Order::Clear));
        session.edit_record(|stored| stored["record"]["session"]["switch"]["attempts"][0]["method"] = method.into());
        let successor = session.cleared();
        successor.prompt("I typed this myself");
        assert_says(&guards_handover(&successor, &note("Second.")).user, Message::ClearingNow);
    }
}

#[test]
fn a_respawned_host_that_starts_late_still_counts_as_a_rotation() {
    let sandbox = with_mod();
    sandbox.set("ROTATE_MAX_ROTATIONS", "1");
    let session = sandbox.launch().prompted();
    guards_handover(&session, &note("First."));
    ask(&session, false);
    let_time_pass(&session, 30_001);
    assert_says(&ask(&session, false).user, Obstacle::NoSuccessor);
    session.edit_record(|stored| stored["record"]["session"]["switch"]["attempts"][0]["method"] = "respawn".into());

    let successor = session.cleared();
    successor.prompt(&Message::ContinuePrompt.to_string());
    assert_says(&detail(&session), Message::Cleared);
    assert_says(&guards_handover(&successor, &note("Second.")).user, Obstacle::TooManyRotations);
}
