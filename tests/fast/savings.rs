//! `rotate savings`, on made-up sessions whose costs can be worked out by hand.

use std::time::{Duration, SystemTime};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::messages::{Message, assert_lacks, assert_says};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, set_modified, write};
use crate::session::Session;

/// One model call, which found the whole of the call before in the cache.
fn call(host: Host, name: &str, number: usize, size: u64, cached: u64) -> String {
    let at = Timestamp::from_second(1_800_000_000 + number as i64).unwrap();
    let id = format!("{name}-{number}");
    let usage = host.pick(
        json!({ "cache_creation_input_tokens": size - cached, "cache_read_input_tokens": cached, "output_tokens": 100 }),
        json!({ "inputTokens": size, "cacheReadTokens": cached, "outputTokens": 100, "maxPromptTokens": 458_750 }),
    );
    let row = host.pick(
        json!({ "type": "assistant", "isSidechain": false, "timestamp": at, "message": { "id": id, "usage": usage } }),
        json!({ "type": "session.usage_record", "id": id, "timestamp": at, "data": { "usage": usage } }),
    );
    format!("{row}\n")
}

fn calls(host: Host, name: &str, sizes: impl IntoIterator<Item = u64>) -> Vec<String> {
    let mut rows = Vec::new();
    let mut before = 0;
    for (number, size) in sizes.into_iter().enumerate() {
        rows.push(call(host, name, number, size, before.min(size)));
        before = size;
    }
    rows
}

/// From 20,000 tokens to 340,000.
pub fn long_work(host: Host, name: &str) -> Vec<String> {
    calls(host, name, (20_000..=340_000).step_by(2000))
}

fn saved<'a>(sandbox: &'a Sandbox, rows: &[String]) -> Session<'a> {
    sandbox.set("ROTATE_BUDGET_TOKENS", "");
    let session = sandbox.unstarted(0);
    session.append(rows.concat());
    session
}

fn report(sandbox: &Sandbox) -> Value {
    sandbox.rotate(&["savings", "--json"]).json()
}

fn percent(sandbox: &Sandbox) -> f64 {
    report(sandbox)["saving_percent"].as_f64().unwrap()
}

fn reasons(report: &Value) -> Vec<&str> {
    let mut all: Vec<_> =
        report["left_out"].as_array().unwrap().iter().flat_map(|file| file["reason"].as_str()).collect();
    all.sort();
    all
}

#[test]
fn a_rotation_just_before_the_end_is_charged_in_full_and_loses() {
    on_both_hosts(|sandbox| {
        saved(sandbox, &calls(sandbox.host, "a", [20_000, 120_000]));
        let report = report(sandbox);
        let first = 1.25 * 20_000.0 + 500.0;
        let second = 0.1 * 20_000.0 + 1.25 * 100_000.0;
        let fresh = 20_000.0 + 13_000.0 + 9000.0 + report["assumptions"]["appended_tokens"].as_f64().unwrap();
        let handover = second + 5.0 * 3500.0;
        let delivery = 0.1 * 12_000.0 + 1.25 * (fresh - 12_000.0) + 500.0;
        let rereading = 2.0 * (0.1 * fresh + 5.0 * 300.0);
        let expected = 100.0 * (1.0 - (first + handover + delivery + rereading) / (first + second + 500.0));
        assert!((report["saving_percent"].as_f64().unwrap() - expected).abs() < 0.06, "{expected}: {report}");
        assert_eq!(report["assumptions"]["compaction_tokens"][sandbox.host.name()], json!([367_000]));
        assert_has(&sandbox.rotate(&["savings"]).stdout, &format!("add {:.0}% to the cost", -expected));
    });
}

#[test]
fn the_estimate_follows_the_settings_and_writes_nothing() {
    on_both_hosts(|sandbox| {
        saved(sandbox, &long_work(sandbox.host, "a"));
        let by_default = report(sandbox);
        assert!(percent(sandbox) > 30.0, "{by_default}");
        assert_eq!(by_default["long_sessions"], 1);
        for other in by_default["alternatives"].as_array().unwrap() {
            sandbox.set("ROTATE_LEG_TOKENS", &other["leg_tokens"].to_string());
            assert_eq!(report(sandbox)["saving_percent"], other["saving_percent"]);
        }
        sandbox.set("ROTATE_LEG_TOKENS", "");
        for (name, value) in [("ROTATE_BUDGET_TOKENS", "400000"), ("ROTATE_CLEAR_WITH", "keys")] {
            sandbox.set(name, value);
            assert_eq!(report(sandbox)["saving_percent"], by_default["alternatives"][0]["saving_percent"]);
            sandbox.set(name, "");
        }
        sandbox.set("ROTATE_ENABLED", "false");
        assert_eq!(percent(sandbox), 0.0);
        assert!(!sandbox.state().exists());
    });
}

#[test]
fn the_baseline_is_the_compaction_window_that_the_user_has_chosen() {
    let sandbox = Sandbox::new(Host::Claude);
    saved(&sandbox, &long_work(Host::Claude, "a"));
    let by_default = percent(&sandbox);
    write(&sandbox.home.join(".claude/settings.json"), r#"{"autoCompactWindow": 200000}"#);
    assert_eq!(report(&sandbox)["assumptions"]["compaction_tokens"]["claude"], json!([167_000]));
    assert!(percent(&sandbox) < by_default / 2.0);

    // This is how `/autocompact` stores it.
    let of_model = json!({ "modelSettings": { "opus": { "autoCompactWindow": 250_000 } } });
    write(&sandbox.home.join(".claude/settings.json"), of_model.to_string());
    saved(&sandbox, &[long_work(Host::Claude, "b").concat().replace("\"usage\"", "\"model\":\"opus\",\"usage\"")]);
    assert_eq!(report(&sandbox)["assumptions"]["compaction_tokens"]["claude"], json!([217_000, 367_000]));
}

#[test]
fn a_recorded_compaction_or_swap_is_undone() {
    on_both_hosts(|sandbox| {
        let replacement = sandbox.host.pick(
            json!({ "type": "system", "subtype": "compact_boundary", "isSidechain": false, "timestamp": "2027-01-15T08:00:00Z" }),
            json!({ "type": "session.context_cleared", "timestamp": "2027-01-15T08:00:00Z", "data": {} }),
        );
        let leg = (20_000..130_000).step_by(2000);
        let session = saved(sandbox, &calls(sandbox.host, "a", leg.clone()));
        session.append(format!("{replacement}\n"));
        session.append(calls(sandbox.host, "b", leg).concat());
        assert_eq!(report(sandbox)["long_sessions"], 1);
    });
}

#[test]
fn each_call_counts_once_and_what_is_left_out_is_named() {
    on_both_hosts(|sandbox| {
        let work = long_work(sandbox.host, "a");
        let original = saved(sandbox, &work);
        let alone = report(sandbox);
        original.append(work[..50].concat());
        saved(sandbox, &work);
        saved(sandbox, &work[..80]);
        saved(sandbox, &["{\"type\":\"user\"}\n".into()]);
        saved(sandbox, &["\0\0\0\n".into()]);
        let with_copies = report(sandbox);
        assert_eq!(with_copies["saving_percent"], alone["saving_percent"]);
        assert_eq!(reasons(&with_copies), ["copy", "copy", "damaged", "no_usage"]);

        let fork = saved(sandbox, &work[..30]);
        fork.append("{\"type\":\"assis\n");
        fork.append(call(sandbox.host, "fork", 30, 81_000, 78_000));
        let with_fork = report(sandbox);
        assert_eq!(with_fork["model_calls"], work.len() + 1);
        assert_eq!(with_fork["damaged"], json!([fork.transcript()]));
        assert!((percent(sandbox) - alone["saving_percent"].as_f64().unwrap()).abs() < 0.3);
        assert_has(&sandbox.rotate(&["savings"]).stdout, "Left out: 2 files whose calls are all in another file.");
    });
}

#[test]
fn without_a_path_only_the_last_thirty_days_count() {
    on_both_hosts(|sandbox| {
        let old = saved(sandbox, &long_work(sandbox.host, "a"));
        set_modified(&old.transcript(), SystemTime::now() - Duration::from_secs(31 * 24 * 3600)).unwrap();
        assert_eq!(report(sandbox)["saving_percent"], Value::Null);
        assert_has(&sandbox.rotate(&["savings"]).stdout, "There is no estimate");
        #[cfg(unix)]
        std::os::unix::fs::symlink(&sandbox.home, sandbox.home.join("circle")).unwrap();
        for path in [old.transcript(), sandbox.home.clone()] {
            let named = sandbox.rotate(&["savings", "--json", path.to_str().unwrap()]).json();
            assert_eq!(named["sessions"], 1);
            assert!(reasons(&named).is_empty());
        }
        let missing = sandbox.rotate(&["savings", "nowhere"]);
        assert_eq!(missing.code, Some(2));
        assert_has(&missing.stderr, "cannot read nowhere");
    });
}

#[test]
fn the_users_words_make_each_rotation_dearer() {
    on_both_hosts(|sandbox| {
        let work = long_work(sandbox.host, "a");
        let session = saved(sandbox, &work);
        let silent = percent(sandbox);
        write(&session.transcript(), "");
        session.log_prompt(&"word ".repeat(4000));
        session.append(work.concat());
        assert!(percent(sandbox) < silent - 2.0);
    });
}

#[test]
fn a_recorded_session_has_as_many_calls_as_the_host_made() {
    on_both_hosts(|sandbox| {
        let recorded = sandbox.host.recorded("session.jsonl");
        let mut ids = std::collections::HashSet::new();
        for row in recorded.lines().map(|line| serde_json::from_str::<Value>(line).unwrap()) {
            if row["type"] == "assistant" && row["message"]["model"] != "<synthetic>" {
                ids.insert(row["message"]["id"].to_string());
            } else if row["data"]["usage"]["interactionType"] == "conversation-agent" {
                ids.insert(row["id"].to_string());
            }
        }
        saved(sandbox, &[recorded]);
        assert_eq!(report(sandbox)["model_calls"], ids.len());
    });
}

#[test]
fn absurd_counts_give_an_answer() {
    on_both_hosts(|sandbox| {
        saved(sandbox, &calls(sandbox.host, "a", [u64::MAX, 1, u64::MAX, u64::MAX]));
        assert_eq!(report(sandbox)["model_calls"], 4);
    });
}

#[test]
fn the_host_gives_the_same_report_unless_time_runs_out() {
    on_both_hosts(|sandbox| {
        saved(sandbox, &long_work(sandbox.host, "a"));
        let session = sandbox.launch();
        let in_shell = sandbox.rotate(&["savings"]).stdout;
        let estimate = in_shell.lines().next().unwrap();
        assert_says(estimate, Message::EstimateSaves);
        assert_has(session.command("savings").answer(), estimate);
        sandbox.set("ROTATE_TEST_HISTORY_MS", "0");
        assert_has(session.command("savings").answer(), "for lack of time");
    });
}

#[test]
fn the_log_estimates_its_own_chain_across_a_clear() {
    on_both_hosts(|sandbox| {
        let other = saved(sandbox, &calls(sandbox.host, "other", [20_000, 120_000]));
        let first = sandbox.launch().prompted();
        first.append(calls(sandbox.host, "a", (20_000..130_000).step_by(2000)).concat());
        first.hand_over("Go on.");
        let second = first.clear().prompted();
        second.append(calls(sandbox.host, "b", (30_000..140_000).step_by(2000)).concat());
        let saving = sandbox.rotate(&["log", "--json"]).json()["saving_percent"].clone();
        assert!(saving.as_f64() > Some(10.0), "{saving}");
        assert_says(second.command("log").answer(), Message::EstimateSaves);
        std::fs::remove_file(other.transcript()).unwrap();
        assert_eq!(sandbox.rotate(&["log", "--json"]).json()["saving_percent"], saving);

        std::fs::remove_file(first.transcript()).unwrap();
        assert_lacks(&sandbox.rotate(&["log"]).stdout, "Estimate");
    });
}
