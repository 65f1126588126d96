//! Changing what rotate does without editing a file, and working outside the repository's root.

use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::{delivered, framed, note};
use crate::rig::{Host, Rig, write};

pub fn budget_off_on_help_and_instructions(host: Host) {
    let rig = Rig::swapping(host);
    let terminal = rig.open(&[]);
    rig.await_shim();
    rig.rotate(&["config", "instructions", "Say which tests pass."]);
    rig.rotate(&["config", "instructions", "## Migrations", "--project"]);
    terminal.command("/rotate help", Message::BareCommand);
    terminal.sees("/rotate budget [SIZE]");

    terminal.command("/rotate budget 30k", Message::BudgetIs.with("warn", "19,500"));
    terminal.finish(terminal.ask("Hello").at(20_000));
    // The transcript may have come too late for that turn's end.
    rig.await_meter(20_000);
    terminal.finish(terminal.ask("Hello again"));
    terminal.sees(Message::BudgetTooSmall.with("tokens", "20,000").with("workable", "100k"));

    terminal.command("/rotate off", Message::TurnedOff);
    terminal.ask("Work on").lacks("[rotate] ").at(72_000).call(rig.shell_call("echo not-denied | tr a-z A-Z"));
    terminal.finish(rig.request().has("NOT-DENIED").lacks("[rotate] ").at(73_000));
    rig.await_meter(73_000);
    terminal.command("/rotate budget 0.09m", Message::BudgetIs.with("warn", "58,500"));
    terminal.command("/rotate on", Message::TurnedOn);

    let noticed = terminal.ask("Go on").has(Message::Context.with("budget", "90,000")).at(73_500);
    assert_says(&noticed.text(), Message::FurtherSections.with("name", "Migrations"));
    assert_says(&noticed.text(), Message::UsersInstructions.followed_by("\nSay which tests pass."));
    terminal.finish(rig.swap(noticed, "Steered.").at(21_000));
    let budget = &rig.rotate_json(&["status"])[0]["budget"];
    assert_eq!((&budget["tokens"], &budget["basis"]), (&90_000.into(), &"chain".into()));
    terminal.sees_times(Message::BudgetTooSmall, 1);
    assert_eq!(rig.faults(), "");
}

pub fn launch_in_a_subfolder(host: Host) {
    let rig = Rig::installed(host);
    let folder = rig.project.join("apps/web");
    write(&rig.project.join(".claude/rotate.json"), r#"{ "max_chars": "5k", "instructions": ["Of the root"] }"#);
    write(&folder.join(".claude/rotate.json"), r#"{ "max_chars": "6k" }"#);
    write(&folder.join("src/page.js"), "old");
    let terminal = rig.open_in(&folder, &[], &[]);
    terminal.ask("Go down").call(rig.shell_call("cd src"));
    terminal.finish(rig.request());

    let request = terminal.ask("/rotate write").has(Message::HandoverForm.with("limit", "6,000")).has("Of the root");
    let text = note("From below.").replace("touched\nnone", "touched\n- src/page.js\n- README.md\n- src/no.js");
    let answer = rig.write_handover(request, &text);
    terminal.finish(answer.has(Message::AbsentPaths.with("items", "src/no.js").ending_the_line()));
    write(&folder.join("src/page.js"), "new");
    terminal.clear();
    let request = terminal.ask("Go on");
    assert_eq!(delivered(&request.text()), [text]);
    assert_says(&request.whole_text(), Message::FileDiffers.with("path", "apps/web/src/page.js"));
    assert_says(&request.whole_text(), Message::WrittenIn.with("path", folder.display()));
    terminal.finish(request);
    assert_eq!(rig.sh("find . -name rotation"), "./.claude/rotation\n");
}

pub fn worktrees_share_one_list(host: Host) {
    let rig = Rig::installed(host);
    rig.sh("git worktree add -q -b side tree && echo tree > .git/info/exclude && touch in-main.txt");
    let tree = rig.project.join("tree");
    let terminal = rig.open(host.pick(&["--permission-mode", "acceptEdits"], &["--allow-all-tools"]));
    terminal.ask("Work in the worktree").call(rig.shell_call("cd tree && touch in-side.txt"));
    // Copilot does not say where its shell stands, so there the edit has to show it.
    if host == Host::Copilot {
        rig.request().call(rig.write_call(&tree.join("new.txt"), "x"));
    }
    terminal.finish(rig.request());
    terminal.finish(rig.write_handover(terminal.ask("/rotate write"), &note("On the side.")));
    terminal.clear();
    let request = terminal.ask("Go on");
    let appendix = framed("appendix", &request.whole_text()).concat();
    assert_says(&appendix, Message::GitHead.with("branch", "side"));
    assert_says(&appendix, Message::PathsStartAt.with("path", tree.display()));
    assert_says(&appendix, Message::Uncommitted.with("items", "in-side.txt"));
    assert_lacks(&appendix, "in-main.txt");
    terminal.finish(request);
    terminal.exit();

    let terminal = rig.open_in(&tree, &[], &[]);
    terminal.command("/rotate resume", "side delivered On the side.");
    assert_eq!(delivered(&terminal.ask("/rotate resume 1").text()), [note("On the side.")]);
}
