//! Fifty clears in a row on the real hosts, each timed from the end of the turn to the successor's first request.

use crate::messages::Message;
use crate::rig::{Host, Rig, Setup};

const ROTATIONS: u64 = 50;

/// The seconds that each rotation took, sorted. One that is lost, doubled or stuck is a panic.
fn rotate_in_a_row(host: Host, setup: Setup) -> Vec<f64> {
    let mut rig = Rig::clearing(host, setup);
    rig.set("ROTATE_MAX_ROTATIONS", &ROTATIONS.to_string());
    let terminal = rig.open(&[]);
    let (mut request, mut seconds) = (terminal.ask("Do the long task"), Vec::new());
    for round in 1..=ROTATIONS {
        let goal = format!("Round {round}.");
        let turn_ended =
            rig.end_turn(rig.write_handover(rig.fill(request, 81_000 + round), &crate::notes::note(&goal)));
        request = rig.successor(&goal);
        seconds.push((request.arrived - turn_ended).as_secs_f64());
    }
    terminal.finish(request.at(20_000));
    rig.await_attempt(Message::Cleared);
    let outcomes: Vec<_> = rig.attempts().iter().map(|attempt| attempt["detail"].clone()).collect();
    assert_eq!(outcomes, vec![Message::Cleared.to_string(); ROTATIONS as usize]);
    assert_eq!(rig.faults(), "");
    seconds.sort_by(f64::total_cmp);
    seconds
}

pub fn meets_targets() -> bool {
    let mut met = true;
    for (label, host, setup, target) in [
        ("claude native", Host::Claude, Setup::Default, 1.0),
        ("claude keys", Host::Claude, Setup::Keys, 3.0),
        ("copilot keys", Host::Copilot, Setup::Keys, 3.0),
    ] {
        let seconds = rotate_in_a_row(host, setup);
        let (median, slowest) = (seconds[seconds.len() / 2], seconds[seconds.len() - 1]);
        met &= slowest <= target;
        let line = format!(
            "{label:14} {ROTATIONS} delivered, median {median:.2} s, slowest {slowest:.2} s, target {target} s\n"
        );
        print!("{line}");
    }
    met
}
