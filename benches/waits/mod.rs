//! All that a person waits for, through each way that it is called, at the usual size and at ten times that.

pub mod hooks;
mod world;

use std::process::Command;

use serde_json::{Value, json};

use crate::sandbox::{Host, write};
use crate::session::Session;
use crate::{median, transcripts};
use hooks::Wait;
use world::{EARLY_WORDS, LEG_BYTES, Work};

const SCALES: [usize; 2] = [1, 10];
const ROUNDS: usize = 7;
const MAX_TIMES_TRUE: f64 = 100.0;
const MAX_GROWTH: f64 = 12.0;
/// For what should not grow. Two medians of a few milliseconds with a flush in them differ by this much.
const NOISE: f64 = 1.3;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Its job is the same at any size.
    Flat,
    Growing,
    /// A report on whole transcripts, which may take longer.
    Report,
}

/// Each with words that its output has to hold. `ID` stands for the session's.
const IN_SHELL: [(&str, &str, Kind); 14] = [
    ("status", "%", Kind::Growing),
    ("status ID", "%", Kind::Growing),
    ("list", "Task 0.", Kind::Growing),
    ("show", "Go on after leg", Kind::Growing),
    ("show --full", EARLY_WORDS, Kind::Growing),
    ("export ID", EARLY_WORDS, Kind::Growing),
    ("log", "Go on after leg", Kind::Growing),
    ("log --since 12h", "Go on after leg", Kind::Growing),
    ("search quartz", "7f3a", Kind::Growing),
    ("config", "leg_tokens", Kind::Flat),
    ("check handover.md", "valid", Kind::Flat),
    ("repair ID", "ession", Kind::Report),
    ("savings", "%", Kind::Report),
    ("doctor", "settings are valid", Kind::Report),
];

const IN_HOST: [(&str, &str, Kind); 20] = [
    ("status", "%", Kind::Growing),
    ("resume", "Go on after leg", Kind::Growing),
    ("list", "Task 0.", Kind::Growing),
    ("show", "Go on after leg", Kind::Growing),
    ("show --full", EARLY_WORDS, Kind::Growing),
    ("export exported.md", "exported.md", Kind::Growing),
    ("log", "Go on after leg", Kind::Growing),
    ("log --since 12h", "Go on after leg", Kind::Growing),
    ("search quartz", "7f3a", Kind::Growing),
    ("pin Never push.", "in", Kind::Growing),
    ("unpin 1", "pin", Kind::Growing),
    ("budget", "100,000", Kind::Growing),
    ("drop", "handover", Kind::Growing),
    ("release", "Released", Kind::Growing),
    ("off", "/rotate on", Kind::Growing),
    ("on", "is on", Kind::Growing),
    ("help", "/rotate status", Kind::Growing),
    ("config", "leg_tokens", Kind::Growing),
    ("savings", "%", Kind::Report),
    ("doctor", "settings are valid", Kind::Report),
];

/// One round's milliseconds, each with its name.
#[derive(Default)]
struct Round(Vec<(String, Kind, f64)>);

impl Round {
    fn add(&mut self, name: &str, kind: Kind, wait: Wait) {
        self.0.push((name.into(), kind, wait.millis));
    }
}

/// All that leaves the chain as long as it is.
fn look_around(session: &Session) -> Round {
    let sandbox = session.sandbox;
    let mut round = Round::default();
    write(&sandbox.project.join("handover.md"), hooks::handover(0));
    for (line, words, kind) in IN_SHELL {
        let arguments = Vec::from_iter(line.split(' ').map(|word| if word == "ID" { &session.id } else { word }));
        round.add(&format!("rotate {line}"), kind, Wait::of(&mut sandbox.command(&arguments), "").with(words));
    }
    let mut input: Value = serde_json::from_str(&sandbox.host.recorded("statusline.json")).unwrap();
    input["session_id"] = json!(session.id);
    let line = Wait::of(&mut sandbox.command(&["statusline"]), &input.to_string());
    round.add("rotate statusline", Kind::Growing, line.with("leg"));
    for (arguments, words, kind) in IN_HOST {
        for way in ["shim", "hook"] {
            let send = if way == "shim" { hooks::command_by_shim } else { hooks::command_by_hook };
            let _ = std::fs::remove_file(sandbox.project.join("exported.md"));
            round.add(&format!("/rotate {arguments}, by the {way}"), kind, send(session, arguments).with(words));
        }
    }
    let found = hooks::shim(session, "search", json!({ "query": "quartz", "at": "" })).with("7f3a");
    let hits = sandbox.rotate(&["search", "--json", "quartz", &session.id]).json();
    let address = &hits["hits"][0]["address"];
    let fetched = hooks::shim(session, "search", json!({ "query": "", "at": address })).with("7f3a");
    round.add("the agent's search", Kind::Growing, found);
    round.add("the agent's fetch", Kind::Growing, fetched);
    round.add("a prompt", Kind::Growing, hooks::prompt(session, "Go on"));
    round.add("a tool call", Kind::Flat, hooks::tool_call(session));
    round.add("a turn's end", Kind::Growing, hooks::end_of_turn(session));
    round
}

/// It stores a handover, which the other commands would then show.
fn recover(session: &Session) -> Round {
    let mut round = Round::default();
    let wait = Wait::of(&mut session.sandbox.command(&["recover", &session.id]), "");
    round.add("rotate recover ID", Kind::Report, wait.with("# Handover"));
    round
}

fn start(session: &Session) -> Round {
    let mut round = Round::default();
    round.add("a start", Kind::Flat, hooks::start(session.sandbox));
    round
}

fn first_start_of_day(session: &Session) -> Round {
    let mut round = Round::default();
    session.sandbox.let_a_day_pass();
    round.add("a day's first start", Kind::Flat, hooks::start(session.sandbox));
    // The sweep that it has started would slow the next round. This one takes as long.
    session.sandbox.sweep();
    round
}

/// A swap, a clear, and a resume in another terminal.
fn rotate(session: &mut Session, work: &Work, scale: usize, number: usize) -> Round {
    let mut round = Round::default();
    let [first, second] = [1000 + number, 2000 + number].map(hooks::handover);
    round.add("a check", Kind::Growing, hooks::check(session, &first));
    round.add("a swap", Kind::Growing, hooks::swap(session, &first).with(EARLY_WORDS).with("<invoked-"));
    work.add(session, scale);
    hooks::check(session, &second);
    let (wait, successor) = hooks::clear(session);
    round.add("a clear", Kind::Growing, wait.with(EARLY_WORDS).with("<invoked-"));
    let resumed = hooks::command_for_agent(&session.sandbox.launch(), &format!("resume {}", session.id));
    round.add("/rotate resume ID", Kind::Growing, resumed.with(EARLY_WORDS));
    let asked = hooks::command_for_agent(&session.sandbox.launch(), "write").with("handover");
    round.add("/rotate write", Kind::Flat, asked);
    *session = successor;
    work.add(session, scale);
    round
}

/// As a loop in `sh` starts it, which is less than the benchmark's own way takes.
fn millis_of_true() -> f64 {
    let script = format!("for _ in {}; do /bin/true; done", "x ".repeat(100));
    median((0..ROUNDS).map(|_| Wait::of(Command::new("sh").args(["-c", &script]), "").millis / 100.0))
}

fn measure(host: Host, real: &[String]) -> bool {
    let sandboxes = SCALES.map(|scale| world::with_stored_sessions(host, scale));
    let work = SCALES.map(|_| Work::new(real));
    let mut sessions = [0, 1].map(|size| world::chain(&sandboxes[size], &work[size], SCALES[size]));
    let [usual, large] = sessions.each_ref().map(|session| session.transcript().metadata().unwrap().len() / 1_000_000);
    let unit = millis_of_true();
    println!("\n{}: /bin/true takes {unit:.2} ms; the transcripts have {usual} and {large} MB", host.name());

    // The sizes take turns, so that a slow moment of the machine hits both.
    let mut series = Vec::from(
        [look_around, recover, start].map(|play| Vec::from_iter((0..ROUNDS).map(|_| sessions.each_ref().map(play)))),
    );
    let rotations = |number| [0, 1].map(|size| rotate(&mut sessions[size], &work[size], SCALES[size], number));
    series.push((0..ROUNDS).map(rotations).collect());
    series.push((0..ROUNDS).map(|_| sessions.each_ref().map(first_start_of_day)).collect());
    assert_eq!(sandboxes.each_ref().map(|sandbox| sandbox.faults()), ["", ""]);

    let mut met = true;
    for rounds in series {
        for (index, (name, kind, _)) in rounds[0][0].0.iter().enumerate() {
            let [usual, large] = [0, 1].map(|size| median(rounds.iter().map(|round| round[size].0[index].2)));
            let (times_true, growth) = (usual / unit, large / usual);
            let is_met = (*kind == Kind::Report || times_true <= MAX_TIMES_TRUE)
                && growth <= if *kind == Kind::Flat { NOISE } else { MAX_GROWTH };
            met &= is_met;
            let verdict = if is_met { "" } else { "MISSED" };
            println!("{name:40} {usual:6.1} ms = {times_true:4.0} x true; {large:7.1} ms = {growth:4.1} x {verdict}");
        }
    }
    met
}

pub fn meets_targets(folders: &[String]) -> bool {
    let mut real = transcripts::in_folders(folders);
    real.retain(|text| LEG_BYTES.contains(&text.len()) && !text.contains("\"compact_boundary\""));
    assert!(folders.is_empty() || !real.is_empty(), "no transcript there is about as long as a leg");
    Host::ALL.map(|host| measure(host, &real)) == [true; 2]
}
