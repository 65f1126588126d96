//! Rotation in place, with the test in the place of Claude Code's mod.

use std::fs;

use serde_json::{Value, json};

use crate::messages::{Cause, Expected, Message, Obstacle, assert_says};
use crate::notes::{delivered, framed, note, texts_of_words};
use crate::sandbox::{Host, Sandbox, assert_has, write};
use crate::session::{Said, Session, Verdict};

pub fn with_mod() -> Sandbox {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("CLAUDE_ROTATE_MOD", "1");
    sandbox.set("CLAUDE_ROTATE_COMPACTS", "1");
    sandbox
}

pub fn report(session: &Session, event: &str, mut fields: Value) -> Said {
    fields["session_id"] = session.id.as_str().into();
    fields["permission_mode"] = session.overrides["permission_mode"].clone();
    session.hook(&[event], fields.to_string().as_bytes())
}

/// Reports a reply that wrote this text and called these other tools.
fn calls_done(session: &Session, content: &str, others: &[&str]) -> Said {
    let write = json!({ "tool_name": "Write", "tool_input": { "file_path": session.path(), "content": content } });
    let others = others.iter().map(|name| json!({ "tool_name": name, "tool_input": {} }));
    report(session, "ModCallsDone", json!({ "tool_calls": Vec::from_iter(others.chain([write])) }))
}

fn fill(session: &Session) -> Said {
    session.grow(20_000).read().and(session.grow(85_000).read())
}

/// Writes a handover and obeys. Returns the delivery if a swap was ordered, and all else that was said.
pub fn hand_over(session: &Session, content: &str) -> (Option<String>, Said) {
    let mut said = session.write(content).and(calls_done(session, content, &[]));
    let Some(Verdict::Swap(delivery)) = said.verdicts.pop() else { return (None, said) };
    session.log(json!({ "type": "user", "isSidechain": false, "message": { "content": delivery } }));
    let done = report(session, "ModSwapped", json!({})).and(session.send("SessionStart-compact", json!({})));
    (Some(delivery), said.and(done))
}

#[track_caller]
pub fn swap(session: &Session, goal: &str) -> String {
    fill(session);
    let (delivery, said) = hand_over(session, &note(goal));
    delivery.unwrap_or_else(|| panic!("no swap: {said:?}"))
}

#[test]
fn each_leg_is_kept_listed_shown_and_resumed_by_itself() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    for goal in ["One.", "Two.", "Three."] {
        assert_eq!(delivered(&swap(&session, goal)), [note(goal)]);
    }
    let (short, show) = (&session.id[..8], |id: &str| sandbox.rotate(&["show", id]));
    assert_eq!(sandbox.states(), ["delivered"; 3]);
    assert_has(&sandbox.rotate(&["list"]).stdout, &format!("2  {short}.2"));
    assert_eq!(show(short).stdout, note("Three."), "a bare id means the newest leg that has a handover");
    let first = sandbox.rotate(&["show", &format!("{short}.1"), "--json"]).json();
    assert_eq!([&first["id"], &first["leg"], &first["goal"]], [&json!(session.id), &json!(1), &json!("One.")]);
    assert_says(&show(&format!("{short}.7")).stderr, Message::NoSuchLeg);
    assert!(!session.path().exists(), "the next leg's write must not meet a file that it has not read");
    assert_eq!(fs::read_to_string(session.path().with_extension("2.md")).unwrap(), note("Two."));

    session.grow(20_000).hand_over("Four.");
    assert_eq!([show(short).stdout, show(&format!("{short}.4")).stdout], [note("Four."), note("Four.")]);
    let status = session.status();
    assert_eq!((&status["leg"], &status["method"]), (&json!(4), &json!("in_place")));
    let marks = status["timeline"].as_array().unwrap().iter().filter(|point| point["mark"] == "rotation");
    assert_eq!(marks.count(), 3);
    assert_eq!(sandbox.rotate(&["status", "--json"]).json().as_array().unwrap().len(), 1);
    for (choice, goal) in [(format!("{short}.2"), "Two."), ("4".into(), "One."), (short.into(), "Four.")] {
        assert_eq!(sandbox.launch().command(&format!("resume {choice}")).delivered(), [note(goal)]);
    }
}

#[test]
fn what_the_user_said_after_the_last_swap_is_resumed_too() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    for (prompt, goal) in [("First.", "One."), ("Second.", "Two.")] {
        session.log_prompt(prompt);
        swap(&session, goal);
    }
    session.log_prompt("Third.");
    session.command("pin Never push.");
    let resume = |leg: &str| {
        let said = sandbox.launch().command(&format!("resume {}{leg}", &session.id[..8]));
        (said.delivered().concat(), texts_of_words(&said.agent).join(" "), framed("pins", &said.agent).concat())
    };
    let newest = (note("Two."), "First. Second. Third.".to_owned(), "1. Never push.\n".to_owned());
    assert_eq!([&resume(""), &resume(".2")], [&newest; 2]);
    assert_eq!(resume(".1"), (note("One."), "First.".into(), String::new()));

    sandbox.close_terminals();
    let (rebuilt, words, pins) = resume("");
    assert_has(&rebuilt, "# Handover (reconstructed)");
    assert_eq!((words, pins), (newest.1, newest.2));
}

#[test]
fn legs_count_toward_archive_keep() {
    let sandbox = with_mod();
    sandbox.set("ROTATE_ARCHIVE_KEEP", "2");
    let session = sandbox.launch();
    for round in 1..=4 {
        swap(&session, &format!("Round {round}."));
    }
    assert_eq!(sandbox.states().len(), 2);
    let count = |folder: &std::path::Path| fs::read_dir(folder).unwrap().count();
    assert_eq!(count(&sandbox.state().join("sessions")), 1 + 2);
    assert_eq!(count(session.path().parent().unwrap()), 1 + 2, "the .gitignore, and two handovers");
}

#[test]
fn the_user_gets_one_line_and_the_agent_the_pins_once() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    session.command("pin Never push.");
    session.log_prompt("The task.");
    fill(&session);
    let (delivery, said) = hand_over(&session, &note("One."));
    assert_eq!(framed("pins", &delivery.unwrap()), ["1. Never push.\n"]);
    assert_eq!((&*said.user, framed("pins", &said.agent).len()), ("", 0));
    let said = session.grow(21_000).shell().and(session.stop());
    assert_eq!(Message::SwapSizes.with("before", "85,000").with("after", "21,000").count_in(&said.user), 1);
    assert_eq!(said.agent, "");

    // The delivery is not among the user's words, and no source of pins.
    let rule = "The note is your own account.";
    fill(&session);
    let delivery = hand_over(&session, &format!("{}\n## Standing rules\n- {rule}\n", note("Two."))).0.unwrap();
    assert_eq!(session.status()["pins"], json!(["Never push."]));
    assert_eq!(texts_of_words(&delivery), ["The task."]);
}

#[test]
fn what_holds_back_a_clear_holds_back_a_swap() {
    type SetUp = fn(&mut Session);
    let cases: [(SetUp, &str, Message); 5] = [
        (|session| session.sandbox.set("ROTATE_AUTO_CLEAR", "false"), "Finish it.", Message::EndTurn),
        (|session| session.sandbox.set("ROTATE_CLEAR_WITH", "native"), "Finish it.", Message::EndTurn),
        (|session| drop(session.command("release")), "Finish it.", Message::EndTurn),
        (|_| (), "Done.", Message::GiveAnswer),
        (|_| (), "Ask the user which.", Message::GiveAnswer),
    ];
    for (set_up, step, instruction) in cases {
        let sandbox = with_mod();
        let mut session = sandbox.launch();
        set_up(&mut session);
        fill(&session);
        let (delivery, said) = hand_over(&session, &note("One.").replace("Finish it.", step));
        assert_eq!(delivery, None);
        assert_says(&said.agent, instruction);
    }

    let sandbox = with_mod();
    let mut session = sandbox.launch();
    session.enter_plan_mode();
    assert_says(&fill(&session).agent, Message::GiveAsReply);
    assert_eq!(hand_over(&session, &note("One.")).0, None);
}

#[test]
fn who_asked_decides_between_a_swap_and_a_clear() {
    for (command, clear_with, print_mode, expected) in [
        ("write", "auto", false, None),
        ("write continue", "auto", false, None),
        ("write", "auto", true, None),
        ("write continue", "auto", true, Some(Message::GoOn)),
        ("write continued tests", "in_place", false, Some(Message::StopAndWait)),
        ("write", "in_place", false, Some(Message::StopAndWait)),
    ] {
        let sandbox = with_mod();
        sandbox.set("ROTATE_CLEAR_WITH", clear_with);
        let mut session = sandbox.launch();
        session.print_mode = print_mode;
        session.command(command);
        match (hand_over(&session, &note("One.")), expected) {
            ((Some(delivery), _), Some(instruction)) => assert_says(&delivery, instruction),
            ((None, said), None) => assert_says(&said.agent, Message::EndTurn),
            (found, _) => panic!("{command} with {clear_with}: {found:?}"),
        }
    }
    let sandbox = with_mod();
    sandbox.set("ROTATE_AFTER_CLEAR", "wait");
    assert_says(&swap(&sandbox.launch(), "One."), Message::StopAndWait);
}

#[test]
fn a_runaway_chain_stops_and_the_user_is_told_why() {
    for (print_mode, second, why) in [
        (false, "One.", Obstacle::SameHandover),
        (true, "One.", Obstacle::SameHandover),
        (false, "Two.", Obstacle::TooManyRotations),
        (true, "Two.", Obstacle::TooManyRotations),
    ] {
        let sandbox = with_mod();
        sandbox.set("ROTATE_MAX_ROTATIONS", if second == "One." { "9" } else { "1" });
        let mut session = sandbox.launch();
        session.print_mode = print_mode;
        session.prompt("Work");
        swap(&session, "One.");
        let noticed = fill(&session);
        let (delivery, said) = hand_over(&session, &note(second));
        assert_eq!(delivery, None);
        assert_says(&noticed.user.clone().followed_by(&said.user).to_string(), why);
        assert_says(&said.agent, Message::WorkOn);
        session.grow(95_000).shell().assert_no_verdict();
        session.stop().assert_no_verdict();
        assert_eq!(report(&session, "ModClear", json!({})).order(), None);

        session.prompt("Go on");
        assert!(hand_over(&session, &note("Three.")).0.is_some(), "a typed prompt starts the count again");
    }
}

#[test]
fn in_print_mode_the_guard_enforces_but_never_holds_back() {
    let sandbox = with_mod();
    let mut session = sandbox.launch();
    session.print_mode = true;
    session.prompt("Work");
    assert_says(session.grow(95_000).shell().denial(), Message::ThenSwap);
    session.stop().assert_no_verdict();
}

#[test]
fn a_turn_that_ends_in_the_force_band_is_left_alone() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    session.prompt("Work");
    let said = session.grow(83_000).stop();
    said.assert_no_verdict();
    assert_says(&said.user, Message::NextTurnSwaps);
    for _ in 0..2 {
        assert_says(&session.prompt("More").agent, Message::ForceNotice);
        session.stop().assert_silent();
    }
}

#[test]
fn an_agent_that_never_writes_alone_gets_the_other_method() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    fill(&session);
    for round in 0..3 {
        let content = note(&format!("Round {round}."));
        assert_says(&session.write(&content).agent, Message::SwapFollows);
        let said = calls_done(&session, &content, &["Read"]);
        said.assert_no_verdict();
        assert_says(&said.agent, Message::NotSwapped.because(Cause::Tool.with("tool", "Read")));
    }
    assert_says(&session.shell().agent, Message::ThenClear);
    assert_says(session.status()["method_remedy"].as_str().unwrap(), Message::SwapsHaveFailed);
}

#[test]
fn a_subagents_call_does_not_stop_a_swap() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    fill(&session);
    session.write(note("One."));
    session.subagent_shell().assert_silent();
    assert!(matches!(calls_done(&session, &note("One."), &[]).verdicts[..], [Verdict::Swap(_)]));
}

#[test]
fn a_write_that_the_host_refuses_is_checked_all_the_same() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    calls_done(&session, &note("Unasked."), &[]).assert_silent();
    fill(&session);
    assert_says(&calls_done(&session, "# Handover\n", &[]).agent, Message::Invalid);
    let [Verdict::Swap(delivery)] = &calls_done(&session, &note("One."), &[]).verdicts[..] else { panic!("no swap") };
    assert_eq!(delivered(delivery), [note("One.")]);
    assert!(!session.path().exists());
}

#[test]
fn the_mods_override_is_not_taken_for_the_users() {
    for (users, budget) in [("{}", 367_000), (r#"{"CLAUDE_AUTOCOMPACT_PCT_OVERRIDE":"20"}"#, 196_000)] {
        let sandbox = with_mod();
        sandbox.set("ROTATE_BUDGET_TOKENS", "");
        sandbox.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", "0.001");
        sandbox.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "1000000");
        sandbox.set("CLAUDE_ROTATE_USERS_LIMITS", users);
        let session = sandbox.launch();
        session.prompt("Work");
        session.grow(20_000).shell().assert_silent();
        report(&session, "ModUsage", json!({ "auto_compact_threshold": 967_000 })).assert_silent();
        assert_eq!(session.status()["budget"]["tokens"], budget);
        assert_ne!(session.status()["budget"]["basis"], "reported");
    }
}

#[test]
fn a_command_from_the_mod_counts_only_if_it_is_answered() {
    let sandbox = with_mod();
    let earlier = sandbox.launch();
    earlier.hand_over("Earlier.");
    let session = sandbox.launch().prompted();
    session.hand_over("Mine.");
    let typed = |line: &str| report(&session, "ModCommand", json!({ "prompt": line }));
    assert_says(typed("/rotate pin Never push.").answer(), Message::Pinned);
    let record = fs::read(session.record()).unwrap();

    // The host sends these again as prompts.
    typed("/rotate write").assert_silent();
    typed(&format!("/rotate resume {}", earlier.id)).assert_silent();
    assert_eq!(fs::read(session.record()).unwrap(), record);
    assert_eq!(sandbox.states(), ["ready"; 2]);
}

#[test]
fn status_names_the_method_and_how_to_get_a_better_one() {
    for (variable, value, method, remedy) in [
        ("CLAUDE_ROTATE_MOD", "", Message::RotatesNotByItself, "claude update".to_owned()),
        ("CLAUDE_ROTATE_COMPACTS", "", Message::RotatesNatively, "auto-compact".to_owned()),
        ("ROTATE_CLEAR_WITH", "native", Message::RotatesNatively, Message::OtherMethodIsChosen.to_string()),
        ("ROTATE_AUTO_CLEAR", "false", Message::RotatesNotByItself, Message::AutoClearIsOff.to_string()),
    ] {
        let sandbox = with_mod();
        sandbox.set(variable, value);
        let session = sandbox.launch();
        for shown in [session.command("status").answer(), &sandbox.rotate(&["status", &session.id]).stdout] {
            assert_says(shown, method);
            assert_has(shown, &remedy);
        }
    }
}

#[test]
fn a_shell_command_hands_over_only_if_it_prints_nothing() {
    for (output, swaps) in [("(Bash completed with no output)", true), ("2 tests failed", false)] {
        let sandbox = with_mod();
        let session = sandbox.launch();
        fill(&session);
        session.shell_naming_the_handover(|| write(&session.path(), note("One.")));
        let input = &session.naming_its_handover()["tool_input"];
        let call = json!({ "tool_name": "Bash", "tool_input": input, "tool_response": output });
        let said = report(&session, "ModCallsDone", json!({ "tool_calls": [call] }));
        assert_eq!(matches!(said.verdicts[..], [Verdict::Swap(_)]), swaps);
        assert_eq!(Message::NotSwapped.is_in(&said.agent), !swaps);
    }
}

#[test]
fn a_host_that_is_killed_during_a_swap_resumes_in_the_context_that_it_has() {
    for was_replaced in [true, false] {
        let sandbox = with_mod();
        let session = sandbox.launch();
        fill(&session);
        session.write(note("One."));
        let [Verdict::Swap(delivery)] = &calls_done(&session, &note("One."), &[]).verdicts[..] else { panic!() };
        if was_replaced {
            session.log(json!({ "type": "user", "isSidechain": false, "message": { "content": delivery } }));
        }
        let said = session.resumed_elsewhere().prompt("Go on");
        assert_eq!(session.status()["leg"], if was_replaced { 2 } else { 1 });
        assert_eq!(Message::ForceNotice.is_in(&said.agent), !was_replaced);
    }
}

/// Has a swap ordered, and returns its delivery.
fn order(session: &Session) -> String {
    fill(session);
    session.write(note("One."));
    let Some(Verdict::Swap(delivery)) = calls_done(session, &note("One."), &[]).verdicts.pop() else {
        panic!("no swap")
    };
    delivery
}

#[test]
fn the_hosts_early_summary_is_declined_only_while_a_swap_can_follow() {
    type SetUp = fn(&mut Session);
    let cases: [(SetUp, bool); 8] = [
        (|_| (), true),
        (|session| drop(session.command("release")), false),
        (|session| drop(session.command("off")), false),
        (|session| session.sandbox.set("ROTATE_ENABLED", "false"), false),
        (|session| session.sandbox.set("ROTATE_AUTO_CLEAR", "false"), false),
        (|session| session.sandbox.set("ROTATE_CLEAR_WITH", "native"), false),
        (|session| session.enter_plan_mode(), false),
        (
            |session| {
                swap(session, "One.");
                fill(session);
                assert_eq!(hand_over(session, &note("One.")).0, None);
            },
            false,
        ),
    ];
    for (case, (set_up, is_declined)) in cases.into_iter().enumerate() {
        let sandbox = with_mod();
        let mut session = sandbox.launch().prompted();
        set_up(&mut session);
        assert_eq!(report(&session, "ModEarlySummary", json!({})).is_denied(), is_declined, "case {case}");
    }
}

#[test]
fn only_a_command_that_is_against_a_swap_calls_it_off() {
    let against = ["release", "off", "drop"];
    for action in
        ["status", "log", "show", "resume", "budget 90k", "pin Be brief.", "on", "help"].iter().chain(&against)
    {
        let sandbox = with_mod();
        let session = sandbox.launch();
        order(&session);
        // The user's PreCompact hook has taken very long.
        session.edit_record(|stored| stored["record"]["session"]["switch"]["attempts"][0]["deadline"] = 1.into());
        assert_eq!(session.status()["attempts"][0]["detail"], "under way");
        assert!(report(&session, "ModCommand", json!({ "prompt": format!("/rotate {action}") })).is_answered());
        assert_eq!(report(&session, "ModAboutToSwap", json!({})).is_approved(), !against.contains(action), "{action}");
    }
}

#[test]
fn a_command_that_comes_too_late_for_a_swap_is_not_lost() {
    for action in ["off", "pin Be brief."] {
        let sandbox = with_mod();
        let session = sandbox.launch();
        let delivery = order(&session);
        report(&session, "ModCommand", json!({ "prompt": format!("/rotate {action}") }));
        report(&session, "ModSwapped", json!({}));
        session.send("SessionStart-compact", json!({}));
        session.log(json!({ "type": "user", "isSidechain": false, "message": { "content": delivery } }));
        assert_eq!(session.status()["leg"], 2);
        assert_eq!(framed("pins", &session.grow(20_000).read().agent).len(), usize::from(action != "off"));
    }
}

#[test]
fn a_pin_that_only_a_failed_swap_held_still_reaches_the_agent() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    fill(&session);
    session.write(note("x"));
    report(&session, "ModCommand", json!({ "prompt": "/rotate pin Never push." }));
    assert!(matches!(calls_done(&session, &note("x"), &[]).verdicts[..], [Verdict::Swap(_)]));
    assert!(session.read().agent.contains("Never push."));
}
