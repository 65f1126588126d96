//! A project's file may have come with a cloned repository, so it may set only what is safe.

use serde_json::{Value, json};

use crate::messages::{Message, assert_says};
use crate::sandbox::{Host, Sandbox, assert_has, write};

/// Whether the project's value is the one that applies.
fn is_taken(users: Value, key: &str, value: Value) -> bool {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("ROTATE_BUDGET_TOKENS", "");
    write(&sandbox.user_settings(), users.to_string());
    write(&sandbox.project_settings(), json!({ key: value }).to_string());
    let run = sandbox.rotate(&["config", key, "--json"]);
    let is_taken = run.json()["source"] == "project";
    if !is_taken {
        assert_has(&run.stderr, &format!("{}: \"{key}\" is ignored", sandbox.project_settings().display()));
    }
    is_taken
}

#[test]
fn a_project_has_floors() {
    for (key, floor) in [
        ("budget_tokens", 100_000),
        ("warn_percent", 50),
        ("force_percent", 50),
        ("hard_percent", 50),
        ("max_chars", 4000),
        ("min_work_tokens", 20_000),
    ] {
        assert!(is_taken(json!({}), key, json!(floor)), "{key}");
        assert!(!is_taken(json!({}), key, json!(floor - 1)), "{key}");
    }
    assert!(!is_taken(json!({ "min_work_tokens": 50_000 }), "min_work_tokens", json!(30_000)));
}

#[test]
fn a_project_can_turn_rotate_off_but_not_on() {
    assert!(is_taken(json!({}), "enabled", json!(false)));
    assert!(!is_taken(json!({ "enabled": false }), "enabled", json!(true)));

    // What only the project has turned off, a folder within it may turn on again.
    let sandbox = Sandbox::new(Host::Claude);
    write(&sandbox.project_settings(), r#"{ "enabled": false }"#);
    write(&sandbox.project.join("app/.claude/rotate.json"), r#"{ "enabled": true }"#);
    let mut session = sandbox.unstarted(sandbox.new_terminal());
    session.start_in("app");
    assert_says(session.command("status").answer(), Message::HowFullComesLater);
}

#[test]
fn a_project_cannot_delete_handovers() {
    assert!(!is_taken(json!({}), "archive_keep", json!(60)));
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    session.hand_over("One.");
    session.clear();
    write(&sandbox.project_settings(), r#"{ "archive_keep": 0 }"#);
    sandbox.launch();
    assert_eq!(sandbox.states(), ["delivered"]);
    assert_eq!(sandbox.rotate(&["config", "archive_keep", "5", "--project"]).code, Some(2));
}

#[test]
fn a_message_about_a_value_names_the_file_that_set_it() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("ROTATE_BUDGET_TOKENS", "");
    let file = sandbox.project_settings().display().to_string();
    write(&sandbox.project_settings(), r#"{ "budget_tokens": 100000, "auto_clear": false }"#);
    let session = sandbox.launch();
    let warning = session.grow(66_000).read().user;
    assert_has(&warning, &file);
    assert_has(&warning, "k --project");
    assert_has(session.command("budget").answer(), &file);
    assert_has(session.command("status").answer(), &format!("{file} sets auto_clear, budget_tokens"));

    write(&sandbox.project_settings(), r#"{ "warn_percent": 95 }"#);
    assert_has(&session.read().user, &file);
    write(&sandbox.project_settings(), r#"{ "enabled": false }"#);
    assert_has(session.command("status").answer(), &file);
}
