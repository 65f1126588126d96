//! Reading the size from a transcript, and the budget from the host.

use std::io::Read;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::messages::{Expected, Message, assert_says};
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

/// The budget of a session on a model of 1M tokens, in a host that was started with these arguments.
fn budget_with_flags(sandbox: &Sandbox, flags: &[&str]) -> String {
    let mut shell = Command::new(if cfg!(windows) { "cmd" } else { "sh" });
    let script = if cfg!(windows) { ["/k", "rem"] } else { ["-c", "echo; read _"] };
    let mut host = shell.args(script).args(flags).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
    let host = host.as_mut().unwrap();
    host.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let found = budget(&sandbox.unstarted(host.id()).prompted());
    host.wait().unwrap();
    found
}

fn claude_without_a_cap() -> Sandbox {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("ROTATE_BUDGET_TOKENS", "5000000");
    sandbox
}

#[test]
fn claudes_flags_choose_the_window() {
    let sandbox = claude_without_a_cap();
    write(&sandbox.home.join(".claude/settings.json"), r#"{ "autoCompactWindow": 160000 }"#);
    write(&sandbox.project.join(".claude/settings.json"), r#"{ "autoCompactWindow": 150000 }"#);
    write(&sandbox.project.join("given.json"), r#"{ "autoCompactWindow": 170000 }"#);
    for (flags, expected) in [
        ("--autocompact 200", "167000 chosen_window"),
        ("--autocompact 1000", "967000 chosen_window"),
        ("--autocompact=0.5m", "467000 chosen_window"),
        ("--autocompact 150.5K", "117500 chosen_window"),
        ("--autocompact 2e5", "167000 chosen_window"),
        ("--autocompact 2m", "967000 chosen_window"),
        ("--autocompact auto", "367000 window"),
        ("--autocompact 200 --autocompact 300 400", "267000 chosen_window"),
        ("--settings given.json", "137000 chosen_window"),
        (r#"--settings {"autoCompactWindow":180000}"#, "147000 chosen_window"),
        ("--settings given.json --settings {}", "117000 chosen_window"),
        ("--settings given.json --autocompact 200", "167000 chosen_window"),
        ("--setting-sources user,local", "127000 chosen_window"),
    ] {
        assert_eq!(budget_with_flags(&sandbox, &Vec::from_iter(flags.split(' '))), expected, "{flags}");
    }
}

#[test]
fn claudes_variable_has_a_floor_and_a_bad_setting_is_passed_over() {
    let sandbox = claude_without_a_cap();
    write(&sandbox.home.join(".claude/settings.json"), r#"{ "autoCompactWindow": 160000 }"#);
    for bad in [json!(200), json!(99_999), json!("0.5m"), json!("auto")] {
        write(&sandbox.project.join(".claude/settings.json"), json!({ "autoCompactWindow": bad }).to_string());
        assert_eq!(budget_with_flags(&sandbox, &[]), "127000 chosen_window", "{bad}");
    }
    for (value, point) in
        [("200", 67_000), ("50k", 67_000), ("0.5m", 467_000), ("150,000", 117_000), ("0", 267_000), ("junk", 267_000)]
    {
        sandbox.set("CLAUDE_CODE_AUTO_COMPACT_WINDOW", value);
        assert_eq!(budget_with_flags(&sandbox, &["--autocompact", "300"]), format!("{point} chosen_window"), "{value}");
    }
}

#[test]
fn claudes_percentage_lowers_the_point_also_after_a_report() {
    let sandbox = claude_without_a_cap();
    for (percent, flags, expected) in [
        ("20", &[][..], "196000 chosen_window"),
        ("50%", &["--autocompact", "200"], "90000 chosen_window"),
        ("99", &["--autocompact", "200"], "167000 chosen_window"),
        ("0", &["--autocompact", "200"], "167000 chosen_window"),
        ("junk", &[], "367000 window"),
    ] {
        sandbox.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", percent);
        assert_eq!(budget_with_flags(&sandbox, flags), expected, "{percent}");
    }
    let session = sandbox.launch();
    let report = json!({ "session_id": session.id, "auto_compact_threshold": 967_000 });
    session.hook(&["ModUsage"], report.to_string().as_bytes()).assert_silent();
    for (percent, expected) in [("20", "196000 chosen_window"), ("100", "967000 reported")] {
        sandbox.set("CLAUDE_AUTOCOMPACT_PCT_OVERRIDE", percent);
        assert_eq!(budget(&session), expected);
    }
}

#[test]
fn a_guessed_window_says_so_and_only_informs() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_BUDGET_TOKENS", "");
        let mut session = sandbox.launch();
        session.overrides = json!({ "context_window": null });
        session.append(session.usage_row(190_000).to_string().replace("maxPromptTokens", "other") + "\n");
        let said = session.shell().and(session.stop());
        assert_says(&said.agent, Message::GuessedBudget);
        assert_has(&said.agent, "200,000");
        assert_says(&said.user, Message::GuessedBudget);
        said.assert_no_verdict();

        sandbox.set("ROTATE_BUDGET_TOKENS", "200000");
        assert_says(session.shell().denial(), Message::Size.with("tokens", "190,000").with("budget", "200,000"));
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
    assert_says(&said.user, Message::SlowTranscript.with("megabytes", 501));
    assert_eq!(said.agent, "");
    session.prompt("Hello").assert_silent();
}
