//! The user's own words, from leg to leg.

use std::fs;

use serde_json::json;

use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::{delivered, framed, holds_a_key, keys, note, texts_of_words, wide_note, words};
use crate::sandbox::{Host, Sandbox, contents, on_both_hosts};
use crate::session::Session;
use crate::swap::{swap, with_mod};

/// What each message's heading counts toward the limit.
const HEADING: usize = 80;

fn answer(session: &Session) {
    session.log(session.host().pick(
        json!({ "type": "assistant", "isSidechain": false, "message": { "stop_reason": "end_turn", "content": "Done." } }),
        json!({ "type": "assistant.message", "data": { "content": "Done.", "toolRequests": [] } }),
    ));
}

#[test]
fn after_a_hundred_rotations_of_every_kind_each_message_is_there_once() {
    let claude = with_mod();
    let copilot = Sandbox::new(Host::Copilot);
    copilot.set("ROTATE_HOME", claude.state().to_str().unwrap());
    let copilot = copilot.in_project(&claude.project);
    let (mut session, mut typed) = (claude.launch(), Vec::new());
    for round in 0..100 {
        // Some legs have no message, and "yes" comes again and again.
        for text in
            [format!("  Round {round}:\n\n\t<b>keep</b> «this» --- x message 1"), "yes".into()].iter().take(round % 3)
        {
            session.prompt(text);
            session.log_prompt(text);
            typed.push(text.clone());
        }
        let goal = format!("Round {round}.");
        let delivery = if session.host() == Host::Claude && round % 5 < 3 {
            swap(&session, &goal)
        } else if round % 5 < 4 {
            session.hand_over(&goal);
            session = session.clear();
            session.opening.agent.clone()
        } else {
            session.hand_over(&goal);
            let other = session.host().pick(&copilot, &claude).launch();
            let said = other.command(&format!("resume {}", session.id));
            session = other;
            said.agent
        };
        assert_eq!((delivered(&delivery), texts_of_words(&delivery)), (vec![note(&goal)], typed.clone()));
    }
}

#[test]
fn only_a_message_without_an_answer_is_open() {
    let open =
        |delivery: &str| Vec::from_iter(words(delivery).iter().map(|(heading, _)| Message::MarkedOpen.is_in(heading)));
    let sandbox = with_mod();
    let session = sandbox.launch();
    session.log_prompt("First.");
    answer(&session);
    session.log_prompt("Second.");
    assert_eq!(open(&swap(&session, "One.")), [false, true]);
    assert_eq!(open(&swap(&session, "Two.")), [false, true]);

    // The words with which the agent signs off after its handover answer nothing.
    session.command("write");
    session.write(note("Three."));
    answer(&session);
    session.stop();
    let session = session.clear();
    assert_eq!(open(&session.opening.agent), [false, true]);
    assert_says(&session.opening.agent, Message::WordsAreHistory);
    answer(&session);
    assert_eq!(open(&swap(&session, "Four.")), [false, false]);

    let resumed = sandbox.launch().command("resume 4").agent;
    assert_eq!((delivered(&resumed), open(&resumed)), (vec![note("One.")], vec![false, true]), "as they were then");
}

#[test]
fn a_prompt_that_was_called_off_or_asked_for_the_handover_is_not_open() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        ["Delete old/.", "List old/.", "/rotate write mind the tests"]
            .into_iter()
            .for_each(|text| session.log_prompt(text));
        session.hand_over("x");
        let delivery = session.clear().opening.agent;
        let marks = |(heading, _): (String, String)| {
            [Message::MarkedCutShort, Message::MarkedOpen].map(|mark| mark.is_in(&heading))
        };
        assert_eq!(
            Vec::from_iter(words(&delivery).into_iter().map(marks)),
            [[true, false], [false, true], [false, false]]
        );
        assert_says(&delivery, Message::CutShortMayBeCalledOff);
    });
}

#[test]
fn the_answer_after_a_handover_of_finished_work_counts() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.log_prompt("The task.");
        session.write(note("x").replace("Finish it.", "Done."));
        answer(&session);
        session.stop();
        assert_lacks(&words(&session.clear().opening.agent)[0].0, Message::MarkedOpen);
    });
}

#[test]
fn cuts_say_so_and_no_secret_is_stored() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_WORDS_CHARS", "3000");
        let session = sandbox.launch();
        let paste = format!("Start {} {} end", "x".repeat(100_000), keys()[2].1);
        for text in ["The task.", &paste, "Go on."] {
            session.log_prompt(text);
        }
        answer(&session);
        session.hand_over("x");
        let session = session.clear();
        let shown = words(&session.opening.agent);
        assert_eq!((&*shown[0].1, &*shown[3].1), ("The task.", "Go on."));
        assert!(shown[1].1.starts_with("Start xx") && shown[2].1.ends_with("] end"));
        assert_eq!(shown.iter().map(|(_, text)| text.chars().count()).sum::<usize>(), 3000 - 3 * HEADING);
        assert_says(&framed("words", &session.opening.agent)[0], Message::MiddleCut);
        assert!(contents(&sandbox.state()).values().all(|bytes| !holds_a_key(&String::from_utf8_lossy(bytes))));

        (0..40).for_each(|number| session.log_prompt(&format!("{number:<100}")));
        answer(&session);
        session.hand_over("x");
        let delivery = session.clear().opening.agent;
        let shown = texts_of_words(&delivery);
        assert_eq!((&*shown[0], &*shown[1], shown[2].trim(), shown.len()), ("The task.", "", "24", 2 + 16));
        assert_says(&delivery, Message::WordsLeftOut);
    });
}

#[test]
fn words_take_at_most_a_tenth_of_the_budget() {
    let sandbox = Sandbox::new(Host::Copilot);
    sandbox.set("ROTATE_BUDGET_TOKENS", "10000");
    let session = sandbox.launch();
    session.log_prompt(&"x".repeat(4001));
    answer(&session);
    session.hand_over("x");
    assert_eq!(texts_of_words(&session.clear().opening.agent).concat().len(), 4000 - HEADING);
}

#[test]
fn in_hook_output_the_words_give_way_to_the_handover_and_the_pins() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("ROTATE_MAX_CHARS", "20000");
    let session = sandbox.launch();
    let pinned = format!("Never {}", "🧪".repeat(3000));
    session.command("pin Never push.");
    session.log_prompt(&pinned);
    session.log_prompt(&"😀".repeat(20_000));
    let handover = wide_note(19_900) + "\n## Standing rules\n- Never 🧪\n";
    session.command("write");
    session.write(&handover);
    let delivery = session.clear().opening.agent;
    // A line that is cut between two parts gets a line break there.
    let unbroken = |text: &str| text.replace('\n', "");
    assert_eq!(unbroken(&delivered(&delivery)[0]), unbroken(&handover));
    assert_eq!(unbroken(&framed("pins", &delivery)[0]), "1. Never push.");
    let shown = texts_of_words(&delivery);
    assert_eq!(unbroken(&shown[0]), pinned);
    assert!((5000..20_000).contains(&shown[1..].concat().matches('😀').count()));
}

#[test]
fn words_follow_a_compaction_unless_the_host_keeps_them() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let long = "Line.\n".repeat(3000) + "End.";
        session.log_prompt(&long);
        session.hand_over("x");
        let session = session.clear();
        session.log_prompt("Here.");
        let said = match sandbox.host {
            Host::Claude => session.parts("SessionStart-compact", 1..=8),
            Host::Copilot => {
                session.hook(&["preCompact"], session.payload("agentStop", json!({})).to_string().as_bytes())
            }
        };
        let said = said.and(session.read()).and(session.read());
        assert_eq!(texts_of_words(&said.agent), sandbox.host.pick(vec![&*long, "Here."], vec![&*long]));
        assert_eq!(Message::AfterCompaction.count_in(&said.agent), 1);
    });
}

#[test]
fn a_resume_just_after_copilots_compaction_brings_the_sessions_own_words_too() {
    let sandbox = Sandbox::new(Host::Copilot);
    let other = sandbox.launch();
    other.log_prompt("Port the lexer.");
    other.hand_over("x");
    let session = sandbox.launch();
    session.log_prompt("Use tabs.");
    session.hand_over("y");
    let session = session.clear();
    session.hook(&["preCompact"], session.payload("agentStop", json!({})).to_string().as_bytes());
    let said = session.command(&format!("resume {}", other.id)).and(session.read());
    assert_eq!(texts_of_words(&said.agent), ["Use tabs.", "Port the lexer."]);
}

#[test]
fn words_outlast_their_transcript_and_a_lost_file_is_named() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.log_prompt("The task.");
        session.hand_over("x");
        fs::remove_file(session.transcript()).unwrap();
        let session = session.clear();
        assert_eq!(texts_of_words(&session.opening.agent), ["The task."]);
        assert_lacks(&session.opening.user, Message::WordsFileLost);

        fs::remove_dir_all(sandbox.state().join("words")).unwrap();
        session.hand_over("x");
        let said = session.clear().opening;
        assert_says(&said.user, Message::WordsFileLost);
        assert_says(&said.agent, Message::EarlierWordsLost);
    });
}

#[test]
fn words_are_pruned_with_their_chain() {
    let sandbox = Sandbox::new(Host::Claude);
    let [kept, gone] = ["Kept.", "Gone."].map(|text| {
        let session = sandbox.launch();
        session.log_prompt(text);
        session.hand_over("x");
        session
    });
    fs::remove_file(gone.record()).unwrap();
    sandbox.prune_words();
    assert_eq!(contents(&sandbox.state().join("words")).len(), 1);
    fs::remove_file(kept.transcript()).unwrap();
    assert_eq!(texts_of_words(&kept.clear().opening.agent), ["Kept."]);
}
