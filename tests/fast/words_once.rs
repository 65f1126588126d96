//! A leg's words are stored once, with how far its transcript has been read.

use std::fs;

use serde_json::json;

use crate::messages::{Message, assert_lacks, assert_says};
use crate::notes::{framed, texts_of_words};
use crate::sandbox::{Host, Sandbox, contents, on_both_hosts};
use crate::session::Session;
use crate::swap::{swap, with_mod};

fn type_in(session: &Session, text: &str) {
    session.prompt(text);
    session.log_prompt(text);
}

#[test]
fn a_rewind_to_before_a_swap_takes_the_prompt_back() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    let prompt = |id: &str, parent: Option<&str>, text: &str| {
        session.log(json!({
            "type": "user", "uuid": id, "parentUuid": parent, "isSidechain": false, "origin": { "kind": "human" },
            "message": { "role": "user", "content": text },
        }));
    };
    prompt("p1", None, "First.");
    prompt("p2", Some("p1"), "Second.");
    assert_eq!(texts_of_words(&swap(&session, "One.")), ["First.", "Second."]);
    prompt("p3", Some("p1"), "Third.");
    assert_eq!(texts_of_words(&swap(&session, "Two.")), ["First.", "Third."]);
    assert_eq!(texts_of_words(&swap(&session, "Three.")), ["First.", "Third."]);
    assert!(!sandbox.rotate(&["export"]).stdout.contains("Second."));
}

#[test]
fn what_a_reading_had_no_time_for_is_read_later() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        ["First.", "Second.", "Third."].iter().for_each(|text| session.log_prompt(text));
        sandbox.set("ROTATE_TEST_HISTORY_MS", "0");
        session.hand_over("x");
        let session = session.clear();
        assert_says(&session.opening.agent, Message::LaterWordsMissing);
        assert!(!texts_of_words(&session.opening.agent).contains(&"Third.".into()));

        sandbox.set("ROTATE_TEST_HISTORY_MS", "60000");
        session.log_prompt("Fourth.");
        let mut session = session;
        for _ in 0..2 {
            session.hand_over("x");
            session = session.clear();
            assert_eq!(texts_of_words(&session.opening.agent), ["First.", "Second.", "Third.", "Fourth."]);
            assert_lacks(&session.opening.agent, Message::LaterWordsMissing);
        }
    });
}

#[test]
fn a_transcript_that_was_deleted_is_named_as_a_gap_and_the_user_hears_once() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        type_in(&session, "First.");
        type_in(&session, "Second.");
        fs::remove_file(session.transcript()).unwrap();
        type_in(&session, "Third.");
        session.hand_over("x");
        let session = session.clear();
        assert_eq!(texts_of_words(&session.opening.agent), ["Third."]);
        assert_says(&session.opening.agent, Message::EarlierWordsLost);
        assert_says(&session.opening.user, Message::WordsFileLost);

        type_in(&session, "Fourth.");
        session.hand_over("x");
        let said = session.clear().opening;
        assert_says(&said.agent, Message::EarlierWordsLost);
        assert_lacks(&said.user, Message::WordsFileLost);
    });
}

#[test]
fn many_short_messages_keep_to_the_limit_with_their_headings() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    (0..3000).for_each(|_| session.log_prompt("go on"));
    session.hand_over("x");
    let words = framed("words", &session.clear().opening.agent).concat();
    assert!((5000..24_000).contains(&words.chars().count()), "{}", words.len());
}

#[test]
fn a_huge_paste_is_stored_once() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    session.log_prompt(&"paste ".repeat(100_000));
    for leg in 0..8 {
        session.log_prompt(&format!("Leg {leg}."));
        swap(&session, &format!("Leg {leg}."));
    }
    let stored: usize = contents(&sandbox.state().join("words")).values().map(Vec::len).sum();
    assert!((600_000..610_000).contains(&stored), "{stored}");
}

#[test]
fn the_words_of_a_record_that_cannot_be_read_are_not_pruned() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    session.log_prompt("Kept.");
    session.hand_over("x");
    let record = fs::read(session.record()).unwrap();
    fs::write(session.record(), "{").unwrap();
    sandbox.prune_words();
    fs::write(session.record(), record).unwrap();
    fs::remove_file(session.transcript()).unwrap();
    assert_eq!(texts_of_words(&session.clear().opening.agent), ["Kept."]);
}

#[test]
fn a_message_that_starts_with_a_pasted_delivery_is_the_users() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let pasted = format!("[rotate] {}\nWhy did you get this?", Message::FromRotate);
        type_in(&session, &pasted);
        session.hand_over("x");
        assert_eq!(texts_of_words(&session.clear().opening.agent), [pasted]);
    });
}

#[test]
fn a_goal_that_the_user_types_again_after_a_swap_stands_again() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    let goal = "<command-name>/goal</command-name>\n<command-message>goal</command-message>\n<command-args>Pass.</command-args>";
    session.log_prompt(goal);
    session.log_prompt("Something else.");
    swap(&session, "One.");
    session.log_prompt(goal);
    assert_eq!(texts_of_words(&swap(&session, "Two.")), ["Pass.", "Something else.", "Pass."]);
}
