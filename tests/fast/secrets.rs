//! Keys are refused in a handover, and redacted in whatever is copied from a transcript.

use std::fs;

use serde_json::json;

use crate::messages::{Expected, Message, assert_says};
use crate::notes::{holds_a_key, keys, note};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, run};

fn stored(sandbox: &Sandbox) -> String {
    let records = fs::read_dir(sandbox.state().join("sessions")).unwrap();
    records.map(|record| fs::read_to_string(record.unwrap().path()).unwrap()).collect::<String>() + &sandbox.faults()
}

#[test]
fn each_kind_is_refused_by_line_and_never_echoed() {
    let sandbox = Sandbox::new(Host::Claude);
    for (kind, key) in keys() {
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
fn what_only_looks_like_a_key_passes() {
    let sandbox = Sandbox::new(Host::Claude);
    for text in [
        "commit 3f2a9c41d07be8a5c6f1e2d3b4a59687c0d1e2f3, session 0c1598f6-7e92-4299-aba4-089b3d113344",
        "sha256: e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855",
        "integrity sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg==",
        "API_KEY=$API_KEY TOKEN=${{ secrets.GITHUB_TOKEN }} password=<your password> secret: process.env.SESSION_SECRET",
        "token = self.next_token_or_error() and api_key: ANTHROPIC_API_KEY_FROM_VAULT and max_token=1000000000000",
        "postgres://user:password@localhost/db, https://user:$PASS@host, git@example.com:a/b.git, http://localhost:8080/@me",
        "the task-scheduler-configuration-for-the-new-deployment branch, a Bearer authentication-scheme-in-the-header",
        "Fixed the refresh token: 3f2a9c41d07be8a5c6f1e2d3b4a59687c0d1e2f3. secret: 0c1598f6-7e92-4299-aba4-089b3d113344",
        "const token = getUserIdByApiKey(req), apiKey: myOpenAiApiKey, secret: k8s-oauth2-proxy, token: src/oauth2/v1beta1/token.go",
        "Set it to sk-ant-your-api-key-goes-here first.",
        "The file starts with -----BEGIN PRIVATE KEY----- as PEM files do; keys start with sk-ant- or ghp_.",
    ] {
        let run = run(&mut sandbox.command(&["check", "-"]), note(text).as_bytes());
        assert_eq!(run.code, Some(0), "{}", run.stdout);
    }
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

#[test]
fn a_secret_is_found_however_it_is_labelled() {
    let sandbox = Sandbox::new(Host::Claude);
    let (random, github) = (&keys()[2].1[4..], &keys()[2].1);
    for label in [
        "**Password:** ",
        "**API key**: `",
        "VAULT_TOKEN=hvs.",
        "AWS_SECRET_ACCESS_KEY=/",
        "SECRET_KEY_BASE=",
        "GROQ_KEY=",
        "DB_PASS=a$",
        "AccountKey=",
        "Authorization: Basic ",
        "run --token ",
        r#"{\"client_secret\": \""#,
    ] {
        let content = note(&format!("{label}{random}"));
        assert_eq!(run(&mut sandbox.command(&["check", "-"]), content.as_bytes()).code, Some(1), "{label}");
    }
    assert_has(
        &run(&mut sandbox.command(&["check", "-"]), note(&format!("log\\n{github}")).as_bytes()).stdout,
        "GitHub token",
    );
}
