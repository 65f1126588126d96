//! A real clear on Claude Code: a `/goal`, tasks, the shell's folder, other Stop hooks, and the closing reply.

use serde_json::json;

use crate::clearing::{CONTINUE, WAIT, ask, detail, guards_handover, let_time_pass, obey, with_mod};
use crate::messages::{Expected, Message, Obstacle, assert_lacks, assert_says};
use crate::notes::{note, wide_note};
use crate::sandbox::{assert_has, write};
use crate::session::{Order, Session};

/// The recorded rows of a goal that is set, found unmet, found met, set again and cleared. This appends the first few.
fn log_goal(session: &Session, rows: usize) {
    session.append(session.recorded("goal.jsonl").split_inclusive('\n').take(rows).collect::<String>());
}

#[test]
fn a_goal_that_is_not_set_again_is_named_until_it_is_met_or_cleared() {
    let goals = [Some("all tests green"), Some("all tests green"), None, Some("second all tests green"), None];
    for (row, goal) in goals.into_iter().enumerate() {
        let sandbox = with_mod();
        let session = sandbox.launch();
        log_goal(&session, 1);
        session.hand_over("x");
        log_goal(&session, row + 1);
        let (successor, order) = obey(&session);
        assert_eq!(order, WAIT, "setting the goal would start the work");
        match goal {
            Some(goal) => {
                assert_says(&successor.opening.agent, format!("{}\n- \"{goal}\"", Message::GoalEnded));
                assert_says(&successor.opening.user, Message::UserGoalEnded.with("objective", goal));
            }
            None => assert_lacks(&(successor.opening.agent.clone() + &successor.opening.user), "tests green"),
        }
        successor.hand_over("y");
        assert_lacks(&successor.clear().opening.agent, "tests green");
    }
}

#[test]
fn tasks_that_do_not_fit_are_counted_and_the_largest_handover_still_arrives() {
    let sandbox = with_mod();
    sandbox.set("ROTATE_MAX_CHARS", "20000");
    let session = sandbox.launch();
    let folder = crate::sandbox::join(&sandbox.home, &format!(".claude/tasks/{}", session.id));
    for number in 1..=50 {
        let status = if number == 1 { "completed" } else { "pending" };
        let task = json!({
            "id": number.to_string(), "subject": "Task", "description": "😀".repeat(500), "status": status,
            "blockedBy": ["1", "50"],
        });
        write(&folder.join(format!("{number}.json")), task.to_string());
    }
    session.command("write");
    session.write(wide_note(20_000));
    let opening = session.clear().opening;
    assert_eq!(opening.delivered(), [wide_note(20_000)]);
    assert_has(&opening.agent, &format!(r#"{{"depends_on":["50"],"description":"{}","id":"2","#, "😀".repeat(500)));
    assert_says(&opening.agent, Message::TodosLeftOut.with("count", 45).with("folder", folder.display()));
    assert_says(&opening.user, Message::PassedTodos.with("count", 49));
}

#[test]
fn a_folder_that_has_gone_is_not_named() {
    for exists in [true, false] {
        let sandbox = with_mod();
        let mut session = sandbox.launch();
        let folder = sandbox.project.join("sub");
        if exists {
            std::fs::create_dir(&folder).unwrap();
        }
        session.overrides["cwd"] = json!(folder);
        session.hand_over("x");
        assert_eq!(Message::ChangeFolder.is_in(&session.clear().opening.agent), exists);
    }
}

#[test]
fn work_after_another_stop_hook_keeps_who_asked_in_any_band() {
    for (tokens, command, expected) in [
        (30_000, "write", WAIT),
        (70_000, "write", WAIT),
        (85_000, "write", WAIT),
        (85_000, "write continue", CONTINUE),
    ] {
        let sandbox = with_mod();
        sandbox.set("CLAUDE_ROTATE_COMPACTS", "1");
        let session = sandbox.launch();
        session.grow(tokens).command(command);
        session.write(note("Stale."));
        session.stop();
        assert_eq!(session.shell().agent, "");
        let said = session.stop_with("Linted.", true);
        assert_says(said.hold_back(), Message::Rewrite);
        assert_lacks(said.hold_back(), Message::WriteAlone);
        session.write(note("Fresh."));
        session.stop_with("Done.", true);
        let (successor, order) = obey(&session);
        assert_eq!((order, successor.opening.delivered()), (expected, vec![note("Fresh.")]));
    }
}

#[test]
fn a_postponed_clear_is_given_up_for_an_answer_or_a_refusal() {
    let sandbox = with_mod();
    let postponed = || {
        let session = sandbox.launch();
        session.grow(30_000).hand_over("x");
        session.shell();
        session
    };
    let said = postponed().stop_with(&"x".repeat(301), true);
    said.assert_no_verdict();
    assert_says(&said.user, Message::AnswerCameLater);

    let session = postponed();
    assert_says(session.stop_with("Linted.", true).hold_back(), Message::Rewrite);
    let said = session.stop_with("No.", true);
    said.assert_no_verdict();
    assert_says(&said.user, Message::NoneSaved);
    session.stop_with("No.", true).assert_silent();
}

#[test]
fn a_turn_that_goes_on_with_talk_alone_is_judged_by_its_last_reply() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    guards_handover(&session, &note("x"));
    let_time_pass(&session, 70_000);
    session.stop_with("Nothing to lint.", true);
    assert_says(&obey(&session).0.opening.user, Message::ClosingReply.with("reply", "Nothing to lint."));

    let session = sandbox.launch();
    guards_handover(&session, &note("x"));
    session.stop_with(&"x".repeat(301), true);
    assert_eq!(ask(&session, false).order(), None);
    assert_says(&detail(&session), Obstacle::UnreadAnswer);
}

#[test]
fn more_than_300_characters_are_an_answer_also_before_a_handover() {
    for (chars, order) in [(298, Some(Order::Clear)), (301, None)] {
        let sandbox = with_mod();
        let session = sandbox.launch();
        session.command("write");
        session.stop_with(&format!("{}\n\n{}", "語".repeat(chars), note("x")), false);
        assert_eq!(ask(&session, false).order(), order);
    }
    for (chars, order) in [(300, Some(Order::Clear)), (301, None)] {
        let sandbox = with_mod();
        let session = sandbox.launch();
        session.command("write");
        session.write(note("x"));
        session.stop_with(&"語".repeat(chars), false);
        assert_eq!(ask(&session, false).order(), order);
    }
}
