//! The log of a chain, and what each of its contexts was given.

use serde_json::{Value, json};

use super::write_note;
use crate::messages::{Message, assert_says};
use crate::notes::{note, wide_note};
use crate::rig::{Host, Request, Rig, Terminal};

const GOAL: &str = "Move the checkout to the new payments API.";
/// A host that rendered the answer would drop its signs.
const MARKDOWN: &str = "Run:\n```sh\nmake\n```\nThen **see** `out`.";

fn note_with_step(step: &str) -> String {
    note(GOAL).replace("Finish it.", step)
}

fn open_with_edits(rig: &Rig) -> Terminal<'_> {
    rig.open(rig.host.pick(&["--permission-mode", "acceptEdits"][..], &["--allow-tool=write"]))
}

/// Takes one model call for each file, and one for the commit.
fn commit(rig: &Rig, mut request: Request, files: &[&str], subject: &str) -> Request {
    for file in files {
        request.call(rig.write_call(&rig.project.join(file), subject));
        request = rig.request();
    }
    request.call(rig.shell_call(&format!("git add . && git commit --allow-empty -qm '{subject}'")));
    rig.request()
}

/// The context's first request holds each message that `rotate show --full` prints, and no other with a handover's tags.
#[track_caller]
fn assert_got_what_is_shown(rig: &Rig, first: &Request) {
    let delivery = &rig.rotate_json(&["show", "--full"])["delivery"];
    let messages: Vec<_> = delivery["messages"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    assert_eq!(rig.rotate(&["show", "--full"]), messages.join("\n") + "\n");
    let rest = messages.iter().fold(first.whole_text(), |text, message| {
        assert!(text.contains(message), "no {message:?} in {text:?}");
        text.replacen(message, "", 1)
    });
    assert!(!rest.contains(" part=\""), "{rest}");
}

/// What stays the same from run to run: all but the days, the figures and the ids.
fn shape(log: &str) -> Vec<String> {
    let varies = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit()) || word.matches(|c: char| c.is_ascii_hexdigit()).count() >= 7
    };
    let line = |line: &str| {
        line.split_whitespace().map(|word| if varies(word) { "#" } else { word }).collect::<Vec<_>>().join(" ")
    };
    log.lines().filter(|line| !line.starts_with("──")).map(line).collect()
}

pub fn the_log_follows_a_chain_to_the_other_host(host: Host) {
    let mut rig = Rig::named(host, "home", "shop");
    rig.env.remove("ROTATE_AUTO_CLEAR");
    rig.set("ROTATE_BUDGET_TOKENS", "100000");
    rig.set("TZ", "UTC");
    rig.rotate(&["install", "--enable-extensions"]);
    // The rig's own commit may fall in the chain's first second.
    rig.sh("git reflog expire --expire=all --all");
    let terminal = open_with_edits(&rig);
    rig.await_shim();

    let request = commit(&rig, terminal.ask(GOAL), &["cards.rs", "api.rs"], "Port card payments");
    let request = rig.fill(request, 82_000);
    let call = rig.hand_over_call(&request, &note_with_step("Port refunds."));
    request.call(call);

    let request = rig.request().at(21_000);
    assert_got_what_is_shown(&rig, &request);
    let request = commit(&rig, request, &["refunds.rs"], "Port refunds");
    terminal.finish(commit(&rig, request.at(48_000), &[], "Test partial refunds"));
    rig.await_meter(48_000);
    terminal.enter("/compact");
    let compactions = || rig.rotate_json(&["log"])["totals"]["compactions"] == 1;
    rig.until("the compaction", || compactions().then_some(()));
    terminal.await_idle();
    // This one is so long that Claude Code gets it in parts.
    let long = wide_note(7900).replace("Finish it.", "Port gift cards.");
    write_note(&rig, &terminal, &long).say("Handed over.");

    let request = rig.request().at(24_000);
    assert_got_what_is_shown(&rig, &request);
    terminal.finish(request);
    terminal.command("/rotate release", Message::Released);
    let last = note_with_step("Port gift cards, then remove the old client.").replace("Half done.", MARKDOWN);
    terminal.finish(write_note(&rig, &terminal, &last));
    terminal.exit();

    let other = rig.other_host();
    let terminal = open_with_edits(&other);
    let request = terminal.ask("/rotate resume 1");
    assert_got_what_is_shown(&rig, &request);
    terminal.finish(commit(&other, request, &["gift_cards.rs"], "Port gift cards").at(31_000));
    other.await_meter(31_000);

    let log = rig.rotate_json(&["log"]);
    let legs = log["legs"].as_array().unwrap();
    let column = |name: &str| Value::from_iter(legs.iter().map(|leg| leg[name].clone()));
    assert_eq!(column("host"), json!([host.name(), host.name(), host.name(), other.host.name()]));
    assert_eq!(column("ending"), json!(["in_place", "automatic_clear", "resumed", "open"]));
    assert_eq!(column("model_calls"), json!([7, 6, 3, 3]));
    assert_eq!(column("peak_tokens"), json!([82_000, 48_000, 24_000, 31_000]));
    assert_eq!(column("input_tokens"), json!([326_000, 178_000, 72_000, 71_000]));
    assert_eq!(column("output_tokens"), json!([140, 120, 60, 60]));
    assert_eq!(column("files"), json!([["cards.rs", "api.rs"], ["refunds.rs"], [], ["gift_cards.rs"]]));
    let each = |list: &str, line: fn(&Value) -> String| -> Vec<Vec<_>> {
        legs.iter().map(|leg| leg[list].as_array().unwrap().iter().map(line).collect()).collect()
    };
    assert_eq!(each("compactions", |one| one["tokens_before"].to_string()), [&[][..], &["48000"], &[], &[]]);
    let commits =
        each("commits", |one| format!("{} {}\n", one["hash"].as_str().unwrap(), one["subject"].as_str().unwrap()));
    assert_eq!(commits.iter().map(Vec::len).collect::<Vec<_>>(), [1, 2, 0, 1]);
    assert_eq!(commits.concat().concat(), rig.sh("git log -4 --reverse --format='%h %s'"));

    let text = rig.rotate(&["log"]);
    assert_says(&text, format!(", {}\n  4  ", other.host.name()));
    terminal.command("/rotate log", other.rotate(&["log"]).replace(": rotate ", ": /rotate "));
    terminal.command("/rotate show", "1. Port gift cards, then remove the old client. ## Files touched");
    terminal.sees(MARKDOWN.replace('\n', " "));
    terminal.command("/rotate show 2", "1. Port gift cards. ## Files touched");
    terminal.command("/rotate show 2 --full", "/appendix-");
    assert_eq!(rig.faults(), "");

    // The command that the log gives does reopen the session.
    let command = legs[1]["reopen"].as_str().unwrap();
    assert_says(&text, command);
    let reopened = rig.open(&[command.strip_prefix(&format!("{} ", host.name())).unwrap()]);
    assert_says(&reopened.ask("Go on").body(), "Handed over.");

    if host == Host::Claude {
        let readme = include_str!("../../../README.md");
        let example = readme.split_once("$ rotate log\n").and_then(|(_, rest)| rest.split_once("```"));
        assert_eq!(shape(example.unwrap_or_default().0), shape(&text), "the README's example is now:\n{text}");
    }
}
