//! What rotate says when it cannot read what the host gives it.

use std::fs;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::messages::{Expected, Message, assert_says};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, set_modified};
use crate::session::{Said, Session};

#[test]
fn a_record_of_a_newer_version_is_named_and_left_alone() {
    let changes: [fn(&mut Value); 2] = [
        |stored| stored["format"] = 1000.into(),
        |stored| stored["record"]["session"]["work"]["note"]["request"]["asked_by"] = "a_later_idea".into(),
    ];
    for change in changes {
        on_both_hosts(|sandbox| {
            let session = sandbox.launch();
            session.hand_over("Ship it.");
            session.edit_record(change);
            let before = fs::read(session.record()).unwrap();
            let said = repeated(3, || session.grow(95_000).shell());
            assert_eq!(said.user.matches("from a newer rotate").count(), 1);

            let successor = session.clear();
            assert_eq!(successor.status()["problems"], json!([]), "the next session is not affected");
            for said in [
                successor.opening.user.clone(),
                sandbox.rotate(&["list"]).stderr,
                sandbox.rotate(&["status", "--json"]).stderr,
                successor.command("resume").answer().to_owned(),
                successor.command(&format!("resume {}", session.id)).answer().to_owned(),
            ] {
                assert_says(&said, Message::NewerVersion.with("id", &session.id[..8]));
            }
            assert_eq!(fs::read(session.record()).unwrap(), before);
        });
    }
}

fn repeated(times: usize, mut event: impl FnMut() -> Said) -> Said {
    (0..times).fold(Said::default(), |said, _| said.and(event()))
}

/// The user has had one line with the cause, and `status` and `doctor` give it too.
#[track_caller]
fn assert_told(session: &Session, said: Said, problem: Message, cause: &str) {
    assert_eq!((said.user.lines().count(), &*said.agent), (1, ""), "{cause}: {said:?}");
    said.assert_no_verdict();
    assert_says(&said.user, problem);
    let in_shell = |args: &[&str]| session.sandbox.rotate(args).stdout;
    let (overview, detail) = (in_shell(&["status"]), in_shell(&["status", &session.id]));
    for text in [said.user, session.command("status").answer().to_owned(), overview, detail, in_shell(&["doctor"])] {
        assert_has(&text, cause);
    }
}

/// Records a model call of 95,000 tokens, with one piece of its text replaced.
fn log_changed_call(session: &Session, number: usize, (old, new): (&str, &str)) {
    let mut row = session.usage_row(95_000);
    match session.host() {
        Host::Claude => row["message"]["id"] = format!("msg_{number}").into(),
        Host::Copilot => session.log(json!({ "type": "assistant.turn_start", "data": {} })),
    }
    let zero = regex::Regex::new(r#"(?-u)([tT]okens":)[0-9]+"#).unwrap();
    let text = row.to_string();
    let changed = if old == "zero" { zero.replace_all(&text, "${1}0").into_owned() } else { text.replace(old, new) };
    assert_ne!(changed, text);
    session.log(serde_json::from_str(&changed).unwrap());
}

#[test]
fn a_transcript_that_gives_no_size_is_reported_once_also_after_it_has_given_one() {
    on_both_hosts(|sandbox| {
        let counts = sandbox.host.pick(("input_tokens", "in"), ("inputTokens", "in"));
        let row_type = sandbox.host.pick((r#""type":"assistant""#, r#""type":"reply""#), ("usage_record", "usage"));
        for (change, had_a_size) in [
            (("zero", ""), false),
            (("zero", ""), true),
            (counts, true),
            (("\"usage\"", "\"use\""), true),
            (row_type, false),
        ] {
            let session = sandbox.launch().prompted();
            if had_a_size {
                session.grow(20_000);
            }
            let mut numbers = 0..;
            let said = repeated(10, || {
                log_changed_call(&session, numbers.next().unwrap(), change);
                session.read()
            });
            assert_told(&session, said, Message::Blind, "gives no token count for the latest model calls");
            assert_has(&session.grow(70_000).read().agent, "70,000");
            assert_eq!(session.status()["problems"], json!([]));
        }
    });
}

#[test]
fn a_transcript_that_is_elsewhere_is_reported_once() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        assert_told(&session, repeated(8, || session.read()), Message::Blind, ".jsonl cannot be read (");
    });
}

#[test]
fn parallel_calls_ahead_of_a_late_transcript_are_no_fault() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    repeated(4, || session.read()).assert_silent();
    session.grow(20_000);
    repeated(4, || session.read()).assert_silent();
    assert_eq!(sandbox.faults(), "");
}

#[test]
fn payloads_with_a_renamed_field_are_reported_once() {
    on_both_hosts(|sandbox| {
        let (tool, prompt) =
            sandbox.host.pick(("PreToolUse-Bash", "UserPromptSubmit"), ("preToolUse.bash", "userPromptSubmitted"));
        let of_tool =
            sandbox.host.pick("session_id cwd transcript_path tool_name tool_input", "sessionId cwd toolName toolArgs");
        for (recording, field) in of_tool.split(' ').map(|field| (tool, field)).chain([(prompt, "prompt")]) {
            let session = sandbox.launch().prompted();
            let payload =
                session.payload(recording, json!({})).to_string().replace(&format!("\"{field}\""), "\"renamed\"");
            let event = recording.split(['-', '.']).next().unwrap();
            let said = repeated(5, || session.hook(&[event], payload.as_bytes()));
            assert_told(&session, said, Message::CallsFail, &format!("missing field `{field}`"));
        }
    });
}

#[test]
fn one_odd_event_is_only_logged_and_a_report_is_made_again_after_a_day() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    for part in 1..=8 {
        session.hook(&["SessionStart", "--part", &part.to_string()], b"{}").assert_silent();
    }
    let reports = || Message::CallsFail.count_in(&repeated(4, || session.hook(&["PreToolUse"], b"{}")).user);
    assert_eq!((reports(), reports()), (1, 0));

    for record in fs::read_dir(sandbox.state().join("failures")).unwrap() {
        let yesterday = SystemTime::now() - Duration::from_hours(25);
        set_modified(&record.unwrap().path(), yesterday).unwrap();
    }
    assert_eq!(session.status()["problems"], json!([]));
    assert_eq!(reports(), 1);
}
