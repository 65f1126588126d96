//! A hundred rotations in place on each real host, each timed from the reply with the handover to the next request.

#[path = "../tests/messages.rs"]
mod messages;
#[path = "../tests/notes.rs"]
#[allow(dead_code)]
mod notes;
#[path = "../tests/hosts/rig/mod.rs"]
#[allow(dead_code, unused_imports)]
mod rig;

use std::io::Write;
use std::process::ExitCode;
use std::time::Instant;

use rig::{Host, Rig};

const ROTATIONS: u64 = 100;
/// How many rotations at each end are compared, and by how much the later ones may be slower.
const COMPARED: usize = 20;
const MAX_GROWTH: f64 = 1.25;

/// The seconds that each rotation took, in order. One that is lost, doubled or stuck is a panic.
fn swap_in_a_row(host: Host) -> Vec<f64> {
    let mut rig = Rig::swapping(host);
    rig.set("ROTATE_MAX_ROTATIONS", &ROTATIONS.to_string());
    let terminal = rig.open_outside_tmux(&[]);
    let (mut request, mut seconds) = (terminal.ask("Do the long task"), Vec::new());
    for round in 1..=ROTATIONS {
        let noticed = rig.fill(request, 81_000 + round);
        let replied = Instant::now();
        request = rig.swap(noticed, &format!("Round {round}."));
        seconds.push((request.arrived - replied).as_secs_f64());
    }
    terminal.finish(request.at(20_000));
    assert_eq!(rig.rotate_json(&["status"])[0]["leg"], ROTATIONS + 1);
    assert_eq!(rig.faults(), "");
    seconds
}

fn median(seconds: &[f64]) -> f64 {
    let mut sorted = seconds.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[sorted.len() / 2]
}

fn main() -> ExitCode {
    let mut met = true;
    for (host, target) in [(Host::Claude, 0.3), (Host::Copilot, 1.0)] {
        let seconds = swap_in_a_row(host);
        let (first, last) = (median(&seconds[..COMPARED]), median(&seconds[seconds.len() - COMPARED..]));
        let (all, slowest) = (median(&seconds), seconds.iter().copied().fold(0.0, f64::max));
        met &= all <= target && last <= first * MAX_GROWTH;
        let line = format!(
            "{:8} {ROTATIONS} delivered, median {all:.2} s (first {COMPARED}: {first:.2}, last: {last:.2}), slowest \
             {slowest:.2} s, target {target} s\n",
            host.name()
        );
        std::io::stdout().write_all(line.as_bytes()).unwrap();
    }
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
