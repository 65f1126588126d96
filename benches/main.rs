//! The benchmarks. `scripts/bench NAME [FOLDER...]` runs one, and fails if it misses a target.

#![allow(clippy::print_stdout, reason = "a benchmark prints its figures")]

#[path = "../tests/messages.rs"]
mod messages;
#[path = "../tests/notes.rs"]
#[allow(dead_code)]
mod notes;
#[path = "../tests/hosts/rig/mod.rs"]
#[allow(dead_code, unused_imports)]
mod rig;
#[path = "../tests/fast/sandbox.rs"]
#[allow(dead_code)]
mod sandbox;
#[path = "../tests/fast/session.rs"]
#[allow(dead_code)]
mod session;

mod event;
mod idle;
mod legs;
mod names;
mod record;
mod repair;
mod rotation;
mod savings;
mod search;
mod swap;
mod transcripts;
mod turn;
mod waits;

use std::process::ExitCode;

/// Takes folders of real transcripts, and returns whether its targets are met.
type Benchmark = fn(&[String]) -> bool;

const ALL: [(&str, Benchmark); 12] = [
    ("event", |_| event::meets_targets()),
    ("idle", |_| idle::meets_targets()),
    ("legs", |_| legs::meets_targets()),
    ("names", names::meets_targets),
    ("record", |_| record::meets_targets()),
    ("repair", |_| repair::meets_targets()),
    ("rotation", |_| rotation::meets_targets()),
    ("savings", |_| savings::meets_targets()),
    ("search", search::meets_targets),
    ("swap", |_| swap::meets_targets()),
    ("turn", |_| turn::meets_targets()),
    ("waits", waits::meets_targets),
];

fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1).filter(|argument| argument != "--bench");
    let name = arguments.next();
    let folders = Vec::from_iter(arguments);
    let chosen = Vec::from_iter(ALL.iter().filter(|(known, _)| name.as_ref().is_none_or(|name| name == known)));
    if chosen.is_empty() {
        println!("The benchmarks are: {}.", ALL.map(|(name, _)| name).join(", "));
        return ExitCode::from(2);
    }
    let missed = chosen.iter().filter(|(_, meets_targets)| !meets_targets(&folders)).count();
    if missed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
