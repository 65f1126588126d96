//! What people look at: the gauge, the chart, the list, the status line.

use serde_json::{Value, json};
use unicode_width::UnicodeWidthStr;

use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, run};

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

#[test]
fn the_status_line_works_from_either_hosts_input() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch().prompted();
        let mut input: Value = serde_json::from_str(&sandbox.host.recorded("statusline.json")).unwrap();
        let line = |input: &Value| run(&mut sandbox.command(&["statusline"]), input.to_string().as_bytes()).stdout;
        sandbox.set("ROTATE_BUDGET_TOKENS", "");
        assert_eq!(
            line(&input),
            sandbox.host.pick("rotate ██████wwfh 59%\n", "rotate ██████wwfh 62%\n"),
            "an unknown session"
        );

        sandbox.set("ROTATE_BUDGET_TOKENS", sandbox.host.pick("120000", "60000"));
        input["session_id"] = session.id.clone().into();
        session.hand_over("x");
        session.command("pin Never push.");
        assert_eq!(line(&input), "rotate ████████fh 83% · force · handover ready · 1 pinned\n");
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
