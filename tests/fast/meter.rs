//! Reading the size from a transcript, and the budget from the host.

use serde_json::{Value, json};

use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};
use crate::session::Session;

fn tokens(session: &Session) -> Value {
    session.read();
    session.status()["tokens"].clone()
}

fn budget(session: &Session) -> String {
    session.read();
    let budget = &session.status()["budget"];
    format!("{} {}", budget["tokens"], budget["basis"].as_str().unwrap())
}

#[test]
fn right_after_a_compaction_the_hosts_own_figure_holds() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.append(sandbox.host.recorded("compacted.jsonl"));
        assert_eq!(tokens(&session), sandbox.host.pick(2956, 14_779));
        assert_eq!(tokens(session.grow(21_000)), 21_000);
    });
}

#[test]
fn a_compaction_that_is_not_on_disk_yet_voids_the_old_size() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    session.grow(95_000).send("SessionStart-compact", json!({}));
    session.shell().assert_silent();
    assert_eq!(tokens(&session), Value::Null);
    assert_eq!(tokens(session.grow(30_000)), 30_000);
}

#[test]
fn a_failed_compaction_changes_nothing() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    session.grow(50_000).log(json!({ "type": "session.compaction_complete", "data": { "success": false } }));
    assert_eq!(tokens(&session), 50_000);
}

#[test]
fn awkward_last_lines_do_not_hide_the_size() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let other = session.usage_row(99_000);
        let mut subagents = other.clone();
        subagents[sandbox.host.pick("isSidechain", "agentId")] = sandbox.host.pick(json!(true), json!("03bc4398"));
        let result = |content: String| format!("{}\n", json!({ "type": "user", "data": {}, "content": content }));
        let synthetic =
            json!({ "type": "assistant", "message": { "model": "<synthetic>", "usage": { "input_tokens": 0 } } });
        session.grow(40_000);
        for line in [
            result("x".repeat(600_000)),
            result(other.to_string()),
            result(format!("{other}{}", "x".repeat(600_000))),
            format!("{subagents}\n"),
            format!("{synthetic}\n"),
            "\0\0\0\n\n".into(),
            other.to_string()[..other.to_string().len() - 30].into(),
        ] {
            session.append(line);
            assert_eq!(tokens(&session), 40_000);
        }
    });
}

#[test]
fn a_usage_row_may_be_huge_and_hold_a_lone_surrogate() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let mut row = session.grow(20_000).usage_row(45_000);
        let text = json!(format!("LONE{}", "x".repeat(600_000)));
        match sandbox.host {
            Host::Claude => row["message"]["content"][0]["text"] = text,
            Host::Copilot => row["data"]["note"] = text,
        }
        session.append(row.to_string().replace("LONE", "\\ud83d") + "\r\n");
        assert_eq!(tokens(&session), 45_000);
    });
}

#[test]
fn an_unknown_size_is_not_zero_and_arms_nothing() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.shell().and(session.stop()).assert_silent();
        assert_eq!(tokens(&session), Value::Null);

        assert_has(&session.grow(70_000).read().agent, "70,000");
        write(&session.transcript(), "");
        session.read().assert_silent();
        session.grow(70_000).read().assert_silent();
    });
}

#[test]
fn a_window_of_1m_is_silent_at_190k() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_BUDGET_TOKENS", "");
        let session = sandbox.launch();
        // Claude Code's prompt does not name the window.
        session.grow(190_000).prompt("Resumed").and(session.shell()).and(session.stop()).assert_silent();
        assert_eq!(budget(&session), sandbox.host.pick("367000 window", "400000 setting"));
        sandbox.set("ROTATE_BUDGET_TOKENS", "5000000");
        assert_eq!(budget(&session), sandbox.host.pick("367000 window", "800000 window"));
    });
}

#[test]
fn claudes_compaction_point_comes_from_the_best_source() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("ROTATE_BUDGET_TOKENS", "");
    let mut session = sandbox.launch();
    let window = |size: u64| json!({ "context_window": { "context_window_size": size } });
    session.overrides = window(200_000);
    assert_eq!(budget(&session), "167000 window");

    sandbox.set("CLAUDE_CONFIG_DIR", sandbox.home.join("moved").to_str().unwrap());
    for (file, size, expected) in [
        (sandbox.home.join("moved/settings.json"), 900_000, "167000 chosen_window"),
        (sandbox.project.join(".claude/settings.json"), 160_000, "127000 chosen_window"),
        (sandbox.project.join(".claude/settings.local.json"), 150_000, "117000 chosen_window"),
    ] {
        write(&file, json!({ "autoCompactWindow": size }).to_string());
        session.prompt("Hello");
        assert_eq!(budget(&session), expected);
    }
    sandbox.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "140000");
    session.prompt("Hello");
    assert_eq!(budget(&session), "107000 chosen_window");

    let report = json!({ "session_id": session.id, "auto_compact_threshold": 123_456 });
    session.hook(&["ModUsage"], report.to_string().as_bytes()).assert_silent();
    assert_eq!(budget(&session), "123456 reported");
    session.overrides = window(1_000_000);
    assert_eq!(budget(&session), "107000 chosen_window", "another model voids the report");
}

#[test]
fn a_guessed_window_says_so_and_only_informs() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_BUDGET_TOKENS", "");
        let mut session = sandbox.launch();
        session.overrides = json!({ "context_window": null });
        session.append(session.usage_row(190_000).to_string().replace("maxPromptTokens", "other") + "\n");
        let said = session.shell().and(session.stop());
        assert_has(&said.agent, "the budget is a guess, from a 200,000 window");
        assert_has(&said.user, "a guess");
        assert_eq!(said.reason, "");

        sandbox.set("ROTATE_BUDGET_TOKENS", "200000");
        assert_has(&session.shell().reason, "190,000 of 200,000");
    });
}

#[test]
fn copilot_home_is_honoured() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    session.grow(33_000);
    std::fs::rename(sandbox.home.join(".copilot"), sandbox.home.join("moved")).unwrap();
    sandbox.set("COPILOT_HOME", sandbox.home.join("moved").to_str().unwrap());
    assert_eq!(tokens(&session), 33_000);
}

#[test]
fn a_copilot_log_past_500_mb_draws_one_notice() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    session.grow(20_000).prompt("Hello").assert_silent();
    std::fs::File::options().write(true).open(session.transcript()).unwrap().set_len(501_000_000).unwrap();
    session.append("\n");
    let said = session.grow(20_000).prompt("Hello");
    assert_has(&said.user, "501 MB");
    assert_eq!(said.agent, "");
    session.prompt("Hello").assert_silent();
}
