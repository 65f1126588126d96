//! What people look at: the gauge, the chart, the list, the status line.

use std::fmt::Display;

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::messages::{Expected, Message, assert_says};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, run};
use crate::session::Session;
use crate::swap::{swap, with_mod};

#[test]
fn the_chart_shows_the_chain_with_its_rotations_and_compactions() {
    let sandbox = Sandbox::new(Host::Copilot);
    let first = sandbox.launch();
    first.grow(20_000).grow(55_000).grow(85_000).hand_over("x");
    let second = first.clear();
    second
        .grow(10_000)
        .grow(100_000)
        .log(json!({ "type": "session.compaction_complete", "data": { "postCompactionTokens": 30_000 } }));
    second.read();
    let chart = "
  100,000 ┤            ███
   90,000 ┤┄┄┄┄┄┄▄▄▄┄┄┄███┄┄┄ hard
   80,000 ┤┄┄┄┄┄┄███┄┄┄███┄┄┄ force
   70,000 ┤┄┄┄┄┄┄███┄┄┄███┄┄┄ warn
   60,000 ┤   ▄▄▄███   ███
   50,000 ┤   ██████   ███
   40,000 ┤   ██████   ███
   30,000 ┤   ██████   ██████
   20,000 ┤█████████   ██████
   10,000 ┤██████████████████
        0 └─────────R─────C──
";
    assert_has(&sandbox.rotate(&["status", &second.id]).stdout, chart);
}

#[test]
fn bands_that_start_in_one_row_of_the_chart_are_all_named() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    (0..100).for_each(|_| session.append(format!("{}\n", session.usage_row(20_000))));
    for (largest, labels) in [(200_000, "┄ warn, force\n"), (1_000_000, " warn, force, hard\n")] {
        session.grow(largest).read();
        let shown = sandbox.rotate(&["status", &session.id]).stdout;
        assert_has(&shown.replace('█', "┄"), labels);
        assert!(shown.lines().all(|line| line.width() <= 80 || line.starts_with("in /")), "{shown}");
    }
}

#[test]
fn every_view_fits_80_columns() {
    on_both_hosts(|sandbox| {
        crate::sandbox::write(&sandbox.project.join(".git/HEAD"), format!("ref: refs/heads/{}\n", "long-".repeat(20)));
        sandbox.set("ROTATE_BUDGET_TOKENS", "");
        let session = sandbox.launch();
        (0..200).for_each(|call| session.append(format!("{}\n", session.usage_row(5000 * call + 5000))));
        session.hand_over(&"長い目標 ".repeat(40));
        session.shell();
        for args in [&["list"][..], &["status"], &["status", &session.id]] {
            let shown = sandbox.rotate(args).stdout;
            assert!(shown.lines().all(|line| line.width() <= 80 || line.starts_with("in /")), "{shown}");
        }
    });
}

/// Sees that the status in a shell, the status line and `/rotate status` agree, and returns the opening and the line.
#[track_caller]
pub fn assert_outlook(
    sandbox: &Sandbox,
    session: &Session,
    sentences: impl Display,
    words: impl Display,
) -> [String; 2] {
    let input = json!({ "session_id": session.id, "cwd": sandbox.project, "transcript_path": session.transcript() });
    let line = run(&mut sandbox.command(&["statusline"]), input.to_string().as_bytes()).stdout;
    assert_says(&line, words);
    assert_says(&sandbox.rotate(&["status", &session.id]).stdout, &sentences);
    let opening = session.command("status").answer().split_once("\n\n").unwrap().0.to_owned();
    assert_says(&opening, sentences);
    [opening, line]
}

#[test]
fn the_status_and_its_line_say_what_happens_next() {
    use Message::*;
    let sandbox = with_mod();
    let session = sandbox.launch().prompted();
    let says = |sentences: Message, words: Message| assert_outlook(&sandbox, &session, sentences, words);
    let rotates_at = |percent: u64| {
        let [sentences, words] = [NextByItselfLater, LineByItselfLater].map(|said| said.with("percent", percent));
        assert_outlook(&sandbox, &session, sentences, words)
    };
    assert_says(&rotates_at(65)[0], HowFullComesLater);
    session.grow(30_000).read();
    assert!(rotates_at(65)[0].starts_with(&HowFull.with("percent", 30).to_string()));
    session.grow(70_000).read();
    says(NextByItselfNow, LineByItselfNow);

    // A leg that starts large gets room to work first.
    sandbox.set("ROTATE_MIN_WORK_TOKENS", "20000");
    swap(&session, "One.");
    session.grow(55_000).read();
    assert_has(&rotates_at(75)[1], "· leg 2");

    sandbox.set("ROTATE_AUTO_CLEAR", "false");
    session.prompt("Go on");
    assert_says(&says(NextByHandLater, LineByHandLater)[0], AutoClearIsOff);
    session.grow(78_000).read();
    says(NextByHandNow, LineByHandNow);
    session.hand_over("Two.");
    says(NextReady, LineReady);
    session.prompt("Go on");
    session.command("release");
    says(NextReleased, LineReleased);
    session.command("off");
    says(NextOff, LineOff);
    sandbox.set("ROTATE_ENABLED", "false");
    assert_says(&sandbox.rotate(&["status", &session.id]).stdout, Disabled);
}

#[test]
fn the_status_follows_a_chains_budget_and_names_one_that_is_too_small() {
    use Message::*;
    let sandbox = with_mod();
    let session = sandbox.launch().prompted();
    session.grow(30_000).read();
    session.command("budget 50k");
    let [opening, line] = assert_outlook(&sandbox, &session, BudgetTooSmall, LineBudgetTooSmall);
    assert_says(&opening, HowFull.with("percent", 60));
    assert_has(&line, " 60% ");
    session.command("budget 150k");
    for said in assert_outlook(&sandbox, &session, HowFull.with("percent", 20), LineByItselfLater) {
        assert!(!said.contains("too small"), "{said}");
    }
}

#[test]
fn the_status_says_when_no_rotation_will_come() {
    use Message::*;
    let sandbox = with_mod();
    sandbox.set("ROTATE_MAX_ROTATIONS", "1");
    let session = sandbox.launch().prompted();
    swap(&session, "One.");
    assert_outlook(&sandbox, &session, NextStopped, LineStopped);

    let sandbox = Sandbox::new(Host::Claude);
    let mut session = sandbox.launch();
    session.print_mode = true;
    session.prompt("Work");
    assert_has(&assert_outlook(&sandbox, &session, NextNoRotation, LineNoRotation)[0], "claude update");

    sandbox.set("ROTATE_BUDGET_TOKENS", "");
    let session = sandbox.launch().prompted();
    session.grow(30_000);
    assert_outlook(&sandbox, &session, NextGuessing, LineGuessing);
}

#[test]
fn the_status_line_works_from_either_hosts_input() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        let mut input: Value = serde_json::from_str(&sandbox.host.recorded("statusline.json")).unwrap();
        let line = |input: &Value| run(&mut sandbox.command(&["statusline"]), input.to_string().as_bytes()).stdout;
        sandbox.set("ROTATE_BUDGET_TOKENS", "");
        assert_eq!(
            line(&input),
            sandbox.host.pick("rotate ██████░░░░ 59%\n", "rotate ██████░░░░ 62%\n"),
            "an unknown session"
        );

        sandbox.set("ROTATE_BUDGET_TOKENS", sandbox.host.pick("120000", "60000"));
        input["session_id"] = session.id.clone().into();
        session.hand_over("x");
        session.command("pin Never push.");
        assert_eq!(line(&input), "rotate ████████░░ 83% · handover ready, type /clear · leg 1 · 1 pinned\n");
        session.append(sandbox.host.recorded("compacted.jsonl"));
        assert_has(&line(&input), sandbox.host.pick(" 2% ", " 24% "));
        sandbox.set("ROTATE_ENABLED", "false");
        assert_eq!(line(&input), "rotate off\n");
        assert_eq!(run(&mut sandbox.command(&["statusline"]), b"junk").code, Some(2));
    });
}

#[test]
fn completions_offer_the_public_commands() {
    for shell in ["bash", "zsh", "fish"] {
        let script = Sandbox::new(Host::Claude).rotate(&["completions", shell]).stdout;
        assert!(script.contains("statusline") && script.contains("json") && !script.contains("relaunch"), "{shell}");
    }
}
