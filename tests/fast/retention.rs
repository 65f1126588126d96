//! What is kept, and for how long.

use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::sandbox::{Host, Sandbox, run, set_modified, until, write};
use crate::session::Session;

const DAY: Duration = Duration::from_secs(24 * 60 * 60);

fn backdate(session: &Session, days: i64) {
    session.edit_record(|stored| {
        let at = &mut stored["record"]["session"]["work"]["note"]["handover"]["content"]["written"]["at"];
        *at = (at.as_i64().unwrap() - days * DAY.as_millis() as i64).into();
    });
}

#[test]
fn delivered_handovers_go_by_count_and_the_others_by_age() {
    let sandbox = Sandbox::new(Host::Claude);
    sandbox.set("ROTATE_ARCHIVE_KEEP", "2");
    let [young, old, edited] = [89, 91, 91].map(|days| {
        let session = sandbox.launch();
        session.hand_over("Never delivered.");
        (session, days)
    });
    for (session, days) in [&young, &old, &edited] {
        backdate(session, *days);
    }
    write(&edited.0.path(), "The user's own words.");
    edited.0.prompt("rotate sees the edit, and refuses it");

    let first = young.0.sandbox.launch();
    first.hand_over("One.");
    let mut session = first.clear();
    for goal in ["Two.", "Three."] {
        session.hand_over(goal);
        session = session.clear();
    }
    sandbox.sweep();
    assert_eq!(sandbox.states(), ["delivered", "delivered", "ready"]);
    assert_eq!(
        [&first, &young.0, &old.0, &edited.0].map(|session| session.path().exists()),
        [false, true, false, true]
    );
}

#[test]
fn old_records_go_unless_they_hold_a_handover() {
    let sandbox = Sandbox::new(Host::Claude);
    let (plain, recent, holding) = (sandbox.launch(), sandbox.launch(), sandbox.launch());
    holding.hand_over("x");
    holding.clear();
    for session in [&plain, &holding] {
        set_modified(&session.record(), SystemTime::now() - 91 * DAY).unwrap();
    }
    sandbox.sweep();
    assert_eq!([plain, recent, holding].map(|session| session.record().exists()), [false, true, true]);
}

#[test]
fn a_killed_jobs_relaunch_file_is_removed() {
    let sandbox = Sandbox::new(Host::Copilot);
    let [old, fresh] = ["old", "fresh"].map(|name| sandbox.state().join(format!("relaunch/{name}.json")));
    write(&old, "{}");
    write(&fresh, "{}");
    set_modified(&old, SystemTime::now() - Duration::from_secs(61)).unwrap();
    sandbox.launch().prompted();
    assert_eq!([old.exists(), fresh.exists()], [false, true]);
}

#[test]
fn even_a_print_mode_run_in_another_project_prunes_an_old_handover() {
    let sandbox = Sandbox::new(Host::Claude);
    let old = sandbox.launch();
    old.hand_over("x");
    backdate(&old, 91);
    sandbox.let_a_day_pass();

    let mut elsewhere = sandbox.unstarted(sandbox.new_terminal());
    elsewhere.print_mode = true;
    let payload = elsewhere.payload("SessionStart-startup", json!({ "cwd": sandbox.home })).to_string();
    run(elsewhere.hook_command(&["SessionStart"]).env("CLAUDE_PROJECT_DIR", &sandbox.home), payload.as_bytes());
    until("the sweep", || !old.path().exists());
    assert_eq!(sandbox.states(), [""; 0]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_start_reads_no_record_that_an_earlier_start_has_looked_at() {
    use crate::sandbox::{assert_has, contents};

    let sandbox = Sandbox::new(Host::Claude);
    let [delivered, outdated, older, newer] =
        ["Delivered.", "Outdated.", "Older.", "Newer."].map(|goal| (sandbox.launch(), goal));
    let sessions = [delivered, outdated, older, newer].map(|(session, goal)| {
        session.hand_over(goal);
        session
    });
    sessions[0].clear();
    sessions[1].prompt("More.");
    // Earlier releases had one folder for all entries.
    for entry in contents(&sandbox.state().join("projects")).into_keys() {
        let folder = entry.parent().unwrap().with_extension("");
        std::fs::rename(&entry, folder.join(entry.file_name().unwrap())).unwrap();
    }
    assert_has(&sandbox.launch().opening.user, "Newer.");

    sandbox.let_a_day_pass();
    let trace =
        sandbox.unstarted(sandbox.new_terminal()).trace("SessionStart-startup", &["-s", "999", "-e", "trace=openat"]);
    assert!(trace.contains("/sessions/") && sessions.iter().all(|session| !trace.contains(&session.id)), "{trace}");
    assert!(!trace.contains("/sessions\"") && !trace.contains(".rest\""), "{trace}");
    assert_eq!(sandbox.states(), ["ready", "ready", "outdated", "delivered"]);
}
