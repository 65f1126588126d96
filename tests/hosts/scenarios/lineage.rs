//! Where the user's words and pins go without a handover: into a fork, after a plan, and through a compaction.

use std::process::Stdio;

use serde_json::{Value, json};

use super::record::await_on_disk;
use super::swap::Supervisor;
use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::{delivered, framed, note, texts_of_words};
use crate::rig::{Call, Host, Request, Rig, Terminal};

const RULE: &str = "Use tabs.";
const FEEDBACK: &str = "Start with the parser.";

fn pin(terminal: &Terminal, number: usize, rule: &str) {
    terminal.command(&format!("/rotate pin {rule}"), Message::Pinned.with("number", number));
}

pub(super) fn compact(rig: &Rig, terminal: &Terminal) {
    let mark = rig.host.pick("\"compact_boundary\"", "\"session.compaction_complete\"");
    let count = || rig.sh(&format!("grep -rhF --include='*.jsonl' '{mark}' ~/.c* | wc -l"));
    let before = count();
    terminal.enter("/compact");
    rig.until("the compaction", || (count() != before).then_some(()));
    terminal.await_idle();
}

/// What a fork passes on at its own swap shows what it has inherited.
#[track_caller]
fn swap_and_expect(rig: &Rig, first: Request, round: u64, words: &[&str], pins: &str) -> Request {
    let request = rig.swap_once(first, round);
    assert_eq!(texts_of_words(&request.whole_text()), words);
    assert_eq!(framed("pins", &request.text()), [pins]);
    request.at(20_000)
}

pub fn a_fork_inherits_words_and_pins(host: Host) {
    let rig = Rig::swapping(host);
    let terminal = rig.open_outside_tmux(&[]);
    rig.await_shim();
    pin(&terminal, 1, RULE);
    terminal.finish(rig.swap_once(terminal.ask("Before the swap."), 1).at(20_000));
    terminal.finish(terminal.ask("Before the fork."));

    terminal.command(host.pick("/branch", "/fork"), host.pick("Branched", "Forked from"));
    terminal.await_reloads(2);
    if host == Host::Copilot {
        // No hook has seen the session between the two.
        terminal.command("/fork again", "as \"again\"");
        terminal.await_reloads(2);
    }
    let request = terminal.ask("In the fork.").lacks("[rotate]");
    assert_eq!(delivered(&request.text()), [note("Round 1.")], "only the copy of the parent's context has one");
    let words = ["Before the swap.", "Before the fork.", "In the fork."];
    terminal.finish(swap_and_expect(&rig, request, 2, &words, "1. Use tabs.\n"));
    let logged = |leg: usize| rig.rotate_json(&["log"])["legs"][leg]["model_calls"].clone();
    rig.until("the fork's last call", || (logged(2) == 1).then_some(()));
    assert_eq!([logged(0), logged(1)], [4, 6], "the copy of an earlier leg is not counted again");
    if host == Host::Copilot {
        return;
    }

    // A fork of that fork, after a compaction, which is where the host's copy begins. No flag names this parent.
    pin(&terminal, 2, "No force.");
    terminal.finish(terminal.ask("Before the compaction."));
    compact(&rig, &terminal);
    terminal.finish(terminal.ask("After the compaction."));
    await_on_disk(&rig, "After the compaction.");
    let of_fork = [&words[..], &["Before the compaction.", "After the compaction."]].concat();
    let run = rig.headless(&["-p", "In print mode.", "--continue", "--fork-session"], Stdio::null());
    let (all, both) = ([&of_fork[..], &["In print mode."]].concat(), "1. Use tabs.\n2. No force.\n");
    swap_and_expect(&rig, rig.request().lacks("[rotate]"), 3, &all, both).say("Done.");
    run.output();

    let _supervisor = Supervisor(&rig);
    let request = terminal.ask("/fork In the background.");
    swap_and_expect(&rig, request, 4, &[&of_fork[..], &["In the background."]].concat(), both).say("Done.");
}

/// `--fork-session` writes no transcript until something happens in the fork.
pub fn a_fork_with_no_transcript_yet_loses_nothing(host: Host) {
    let rig = Rig::swapping(host);
    let terminal = rig.open_outside_tmux(&[]);
    pin(&terminal, 1, RULE);
    terminal.finish(rig.swap_once(terminal.ask("Before the swap."), 1).at(20_000));
    terminal.finish(terminal.ask("Before the fork."));
    let parent = rig.live_session();
    terminal.exit();
    let (words, pins) = (["Before the swap.", "Before the fork.", "In the background."], "1. Use tabs.\n");

    // It is forked again before any hook could learn its parent.
    let _supervisor = Supervisor(&rig);
    let terminal = rig.open_outside_tmux(&["--continue", "--fork-session"]);
    swap_and_expect(&rig, terminal.ask("/fork In the background."), 2, &words, pins).say("Done.");

    let has_all = |request: &Request| {
        assert_eq!(texts_of_words(&request.whole_text()), words[..2]);
        assert_eq!(framed("pins", &request.text()), [pins]);
    };
    // The host writes the copy while the compaction's hooks run.
    let fork = ["--resume", &parent, "--fork-session"];
    let terminal = rig.open_outside_tmux(&fork);
    compact(&rig, &terminal);
    let request = terminal.ask("Go on.");
    has_all(&request);
    terminal.finish(request);

    // In print mode it does so only after them.
    let printed = rig.headless(&[&fork[..], &["-p", "/compact", "--output-format", "json"]].concat(), Stdio::null());
    let printed: Value = serde_json::from_str(&printed.output()).unwrap();
    let _run = rig.headless(&["--resume", printed["session_id"].as_str().unwrap(), "-p", "Then this."], Stdio::null());
    has_all(&rig.request().has("Then this."));
}

/// Types feedback into Claude Code's dialog. Shift+Tab then accepts the plan and clears, and Enter turns it down.
fn answer_plan(rig: &Rig, terminal: &Terminal, key: &str) {
    terminal.press("4");
    terminal.sees("❯ 4.");
    terminal.press(FEEDBACK);
    terminal.sees(format!("❯ 4. {FEEDBACK}"));
    // The dialog takes no decision in its first moments, and nothing shows when they are over.
    rig.until("the dialog to close", || {
        let is_open = terminal.screen().contains("Ready to code?");
        if is_open {
            terminal.press(key);
        }
        (!is_open).then_some(())
    });
}

/// Copilot's dialog for a plan has no choice that clears, so its session simply goes on.
pub fn an_accepted_plan_keeps_words_and_pins(host: Host) {
    let rig = Rig::installed(host);
    if host == Host::Claude {
        rig.edit_json(&host.settings_file(&rig), |settings| settings["showClearContextOnPlanAccept"] = true.into());
    }
    let terminal = rig.open(host.pick(&["--permission-mode", "plan"], &["--plan"]));
    pin(&terminal, 1, RULE);
    let task = format!("Plan the port. {}That is all.", "Mind the gap. ".repeat(900));
    let propose = |request: Request| {
        if host == Host::Copilot {
            request.call(Call("exit_plan_mode", json!({ "summary": "The plan", "recommendedAction": "interactive" })));
            return terminal.sees("Accept plan and continue");
        }
        let text = request.text();
        let (before, after) = text.split_once("/.claude/plans/").unwrap();
        assert!(before.ends_with(rig.home.to_str().unwrap()));
        let file = rig.home.join(format!(".claude/plans/{}.md", after.split_once(".md").unwrap().0));
        request.call(rig.write_call(&file, "# The plan\n"));
        rig.request().call(Call("ToolSearch", json!({ "query": "select:ExitPlanMode" })));
        rig.request().call(Call("ExitPlanMode", json!({})));
        terminal.sees("Yes, clear context");
    };
    propose(terminal.paste(&task));
    if host == Host::Copilot {
        assert_lacks(&terminal.screen().to_lowercase(), "clear");
        terminal.press("Enter");
        let text = rig.request().text();
        assert_eq!(text.matches(&task).count(), 1);
        return assert_eq!(framed("pins", &text), ["1. Use tabs.\n"]);
    }
    answer_plan(&rig, &terminal, "BTab");
    let request = rig.request().has("Implement the following plan").has(Message::AfterPlan);
    assert_eq!(request.history(), [""; 0]);
    assert_eq!(texts_of_words(&request.whole_text()).len(), 1);
    assert_says(&texts_of_words(&request.whole_text())[0].replace('\n', ""), &task);
    assert_eq!(framed("pins", &request.text()), ["1. Use tabs.\n"]);
    terminal.finish(request);
    terminal.sees_times(Message::PinsLeftBehind, 0);

    compact(&rig, &terminal);
    let request = terminal.ask("Go on.");
    assert_eq!(texts_of_words(&request.whole_text())[1..], [FEEDBACK], "the rest is the host's message");
    terminal.finish(request);

    // A plan that is turned down can be the agent's last word too.
    propose(terminal.ask("/plan Another one."));
    answer_plan(&rig, &terminal, "Enter");
    let _unanswered = rig.request();
    terminal.press("Escape");
    terminal.await_idle();
    terminal.clear();
    terminal.sees(Message::PinsLeftBehind);
    terminal.ask("Something else.").lacks(RULE).lacks(Message::AfterPlan);
}

pub fn long_words_outlast_a_compaction(host: Host) {
    let mut rig = Rig::swapping(host);
    rig.set("ROTATE_WORDS_CHARS", "40000");
    let terminal = rig.open_outside_tmux(&[]);
    rig.await_shim();
    let message =
        |number: usize, words: usize| format!("Message {number}: {}End of {number}.", "and so on ".repeat(words));
    let messages = [message(0, 1100), message(1, 10), message(2, 10), message(3, 1100), message(4, 1100)];
    // How often each message stands in the request after a compaction.
    let after_compaction = |expected: &[usize]| {
        compact(&rig, &terminal);
        let request = terminal.ask("Go on.");
        let text = request.whole_text();
        let count = |number| text.matches(&format!("End of {number}.")).count();
        assert_eq!(Vec::from_iter((0..expected.len()).map(count)), expected, "{text}");
        // Claude Code gets the words in parts, and one may end within a line.
        let whole = if host == Host::Claude { texts_of_words(&text).concat().replace('\n', "") } else { text.clone() };
        assert!(messages[..expected.len()].iter().all(|message| whole.contains(message)));
        assert_says(&text, RULE);
        terminal.finish(request);
    };
    pin(&terminal, 1, RULE);
    terminal.finish(terminal.paste(&messages[0]));
    terminal.finish(super::write_note(&rig, &terminal, &note("Cleared.")));
    // Outside tmux, only Claude Code is cleared by rotate.
    match host {
        Host::Claude => terminal.finish(rig.successor("Cleared.")),
        Host::Copilot => terminal.clear(),
    }
    terminal.finish(terminal.paste(&messages[1]));
    after_compaction(&[1, 1]);

    terminal.finish(rig.swap_once(terminal.paste(&messages[2]), 1).at(20_000));
    after_compaction(&[1, 1, 1]);
    for message in &messages[3..] {
        terminal.finish(terminal.paste(message));
    }
    after_compaction(&[1, 1, 1, 1, 1]);
}
