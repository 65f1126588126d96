//! A provider's refusal shows the real limit of a model.

use serde_json::json;

use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::sandbox::{Host, Sandbox, on_both_hosts};
use crate::session::{Said, Session};

fn refuse(session: &Session, error: &str) -> Said {
    let (recording, event, fields) = session.host().pick(
        ("Stop", "StopFailure", json!({ "error_details": error })),
        ("agentStop", "errorOccurred", json!({ "error": { "message": error } })),
    );
    session.hook(&[event], session.payload(recording, fields).to_string().as_bytes())
}

fn working(sandbox: &Sandbox, tokens: u64) -> Session<'_> {
    sandbox.set("ROTATE_BUDGET_TOKENS", "");
    let session = sandbox.launch().prompted();
    session.grow(tokens).read();
    session
}

#[test]
fn the_limit_is_learned_for_that_model_alone() {
    for error in [
        r#"400 {"error":{"message":"prompt is too long: 210000 tokens \u003e 200000 maximum"}}"#,
        "This model's maximum context length is 200,000 tokens. However, you sent more.",
        "prompt token count of 210000 exceeds the limit of 200000",
    ] {
        on_both_hosts(|sandbox| {
            assert_says(
                &refuse(&working(sandbox, 172_000), error).user,
                Message::LimitLearned.with("limit", "200,000"),
            );
            let budget = &working(sandbox, 20_000).status()["budget"];
            assert_eq!(budget["tokens"], sandbox.host.pick(167_000, 160_000));
            assert_eq!(budget["basis"], "refusal");

            let other = sandbox.launch().prompted();
            let mut row = other.usage_row(20_000);
            *row.pointer_mut(sandbox.host.pick("/message/model", "/data/usage/model")).unwrap() = "another".into();
            other.log(row);
            other.read();
            assert_ne!(other.status()["budget"]["basis"], "refusal");
        });
    }
}

#[test]
fn other_errors_and_a_change_of_model_teach_nothing() {
    on_both_hosts(|sandbox| {
        let session = working(sandbox, 300_000);
        refuse(&session, "overloaded").assert_silent();
        assert_lacks(
            &refuse(&session, "prompt is too long: 300100 tokens > 200000 maximum").user,
            Message::LimitLearned,
        );
        assert_ne!(working(sandbox, 20_000).status()["budget"]["basis"], "refusal");
    });
}

#[test]
fn the_way_out_is_named_for_as_long_as_the_session_is_stuck() {
    on_both_hosts(|sandbox| {
        let session = working(sandbox, 172_000);
        let way_out = Message::WayOut.with("id", &session.id[..8]);
        assert_says(&refuse(&session, "Prompt is too long").user, &way_out);
        assert_says(&session.prompt("Again").user, &way_out);
        session.read();
        assert_lacks(&session.prompt("It works again").user, &way_out);
    });
}

#[test]
fn only_an_early_compaction_behind_a_gateway_counts_as_a_refusal() {
    for (gateway, tokens, is_learned) in [
        ("http://gateway", 190_000, true),
        ("", 190_000, false),
        ("http://gateway", 360_000, false),
        ("http://gateway", 50_000, false),
    ] {
        let sandbox = Sandbox::new(Host::Claude);
        sandbox.set("ANTHROPIC_BASE_URL", gateway);
        let session = working(&sandbox, tokens);
        session.hook(&["PreCompact"], session.payload("Stop", json!({ "trigger": "auto" })).to_string().as_bytes());
        session.read();
        assert_eq!(session.status()["budget"]["basis"] == "refusal", is_learned, "{gateway} {tokens}");
    }
}
