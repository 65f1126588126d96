//! A sure secret refuses a handover, and a likely one draws a warning. Both are masked in whatever is copied from a transcript.

use std::fs;

use serde_json::json;

use crate::messages::{Expected, Message, assert_says};
use crate::notes::{holds_a_key, keys, likely_keys, note, sure_keys};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, run};

fn stored(sandbox: &Sandbox) -> String {
    let records = fs::read_dir(sandbox.state().join("sessions")).unwrap();
    records.map(|record| fs::read_to_string(record.unwrap().path()).unwrap()).collect::<String>() + &sandbox.faults()
}

#[test]
fn each_sure_kind_is_refused_by_line_and_never_echoed() {
    let sandbox = Sandbox::new(Host::Claude);
    for (kind, key) in sure_keys() {
        // The line is shown for another fault too.
        let content = note("x").replace("1. Finish it.", &format!("With {key}\n1. Finish it."));
        let [shown, report] = [&["check", "-"][..], &["check", "-", "--json"]]
            .map(|args| run(&mut sandbox.command(args), content.as_bytes()));
        let secrets: Vec<_> = report.json()["faults"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|fault| fault["code"] == "secret")
            .cloned()
            .collect();
        assert_eq!((secrets.len(), &secrets[0]["line"]), (1, &json!(13)), "{kind}");
        assert_says(&shown.stdout, Message::HoldsSecret.with("kind", kind));
        assert!(!holds_a_key(&(shown.stdout + &report.stdout)), "{kind}");
    }
}

#[test]
fn a_likely_secret_is_shown_as_a_warning_and_the_check_passes() {
    let sandbox = Sandbox::new(Host::Claude);
    for (kind, key) in likely_keys() {
        let [shown, report] = [&["check", "-"][..], &["check", "-", "--json"]]
            .map(|args| run(&mut sandbox.command(args), note(&key).as_bytes()));
        assert_eq!([shown.code, report.code], [Some(0); 2], "{kind}");
        let warning = &report.json()["warnings"][0];
        assert_eq!((&warning["code"], &warning["line"]), (&json!("likely-secret"), &json!(4)), "{kind}");
        assert_has(&shown.stdout, &format!("warning[likely-secret]: this line may hold a secret ({kind})"));
        assert_has(&shown.stdout, "valid and ready");
        assert!(!holds_a_key(&(shown.stdout + &report.stdout)), "{kind}");
    }
}

#[test]
fn only_a_sure_secret_refuses_a_handover_or_a_pin() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let ((kind, likely), (_, sure)) = (&likely_keys()[3], &sure_keys()[2]);
        let said = session.write(note(likely));
        assert_says(&said.agent, Message::Valid);
        assert_says(&said.agent, Message::LikelySecret.with("line", 4).with("kind", kind));
        assert!(!holds_a_key(&format!("{said:?}")));
        assert_says(&session.write(note(sure)).agent, Message::HoldsSecret);

        session.command(&format!("pin Use {sure}"));
        session.command(&format!("pin Use {likely}"));
        assert_eq!(session.status()["pins"], json!([format!("Use {likely}")]));
    });
}

#[test]
fn a_key_in_the_transcript_is_in_no_output_and_no_record() {
    on_both_hosts(|sandbox| {
        for (kind, key) in keys() {
            let session = sandbox.launch();
            // The second one straddles the place where the prompt is cut.
            session.log_prompt(&format!("{key} {} {key}", "x".repeat(1170 - key.len().min(1000))));
            session.log(
                json!({ "type": "session.schedule_created", "data": { "id": 1, "intervalMs": 1000, "prompt": key } }),
            );
            assert!(!holds_a_key(&format!("{:?}", session.write(note(&key)))));
            session.command("write");
            session.write(note("x"));
            session.log_prompt(&format!("Now use {key}"));
            let said = sandbox.launch().command(&format!("resume {}", session.id));
            assert_has(&said.agent, &format!("[redacted {kind}]"));
            assert!(!holds_a_key(&(said.agent + &said.user + &stored(sandbox))), "{kind}");
        }
    });
}
