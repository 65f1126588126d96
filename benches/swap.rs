//! A hundred rotations in place on each real host, each timed from the reply with the handover to the next request.
//! Release 0.2.0, whose delivery held much less, takes turns with this version in a second terminal.

use std::time::Instant;

use crate::median;
use crate::notes::{delivered, note};
use crate::rig::{Host, Request, Rig, succeeded};

const ROTATIONS: u64 = 100;
/// How many rotations at each end are compared, and by how much the later ones may be slower.
const COMPARED: usize = 20;
const MAX_GROWTH: f64 = 1.25;
const MAX_AGAINST_RELEASE: f64 = 1.25;

fn with_release(host: Host) -> Rig {
    let mut rig = Rig::bare(host);
    let released = concat!(env!("CARGO_MANIFEST_DIR"), "/target/released/0.2.0/rotate");
    succeeded(rig.command(released).arg("install").output().unwrap());
    rig.enable_extensions();
    rig.env.remove("ROTATE_AUTO_CLEAR");
    rig.set("ROTATE_BUDGET_TOKENS", "100000");
    rig
}

/// The next leg's first request, and the seconds that it took to come. One that is lost, doubled or stuck is a panic.
fn timed_swap(rig: &Rig, first: Request, round: u64) -> (Request, f64) {
    let noticed = rig.fill(first, 81_000 + round);
    let handover = note(&format!("Round {round}."));
    let call = rig.hand_over_call(&noticed, &handover);
    let replied = Instant::now();
    noticed.call(call);
    let request = rig.request();
    assert_eq!((delivered(&request.text()), request.history().len()), (vec![handover], 0));
    let seconds = (request.arrived - replied).as_secs_f64();
    (request, seconds)
}

/// The seconds of each rotation in order, for this version and for the release.
fn swap_in_turns(host: Host) -> [Vec<f64>; 2] {
    let mut rigs = [Rig::swapping(host), with_release(host)];
    rigs.iter_mut().for_each(|rig| rig.set("ROTATE_MAX_ROTATIONS", &ROTATIONS.to_string()));
    let terminals = rigs.each_ref().map(|rig| rig.open_outside_tmux(&[]));
    rigs.iter().for_each(Rig::await_shim);
    let mut requests = terminals.each_ref().map(|terminal| Some(terminal.ask("Do the long task")));
    let mut seconds = [Vec::new(), Vec::new()];
    for round in 1..=ROTATIONS {
        for side in 0..2 {
            let (next, taken) = timed_swap(&rigs[side], requests[side].take().unwrap(), round);
            requests[side] = Some(next);
            seconds[side].push(taken);
        }
    }
    assert_eq!(rigs[0].rotate_json(&["status"])[0]["leg"], ROTATIONS + 1);
    assert_eq!(rigs[0].faults(), "");
    seconds
}

pub fn meets_targets() -> bool {
    let mut met = true;
    for (host, target) in [(Host::Claude, 0.3), (Host::Copilot, 1.0)] {
        let [seconds, of_release] = swap_in_turns(host);
        let [first, last, all, release] =
            [&seconds[..COMPARED], &seconds[seconds.len() - COMPARED..], &seconds, &of_release]
                .map(|seconds| median(seconds.iter().copied()));
        let ratio = all / release;
        met &= all <= target && last <= first * MAX_GROWTH && ratio <= MAX_AGAINST_RELEASE;
        println!(
            "{:8} {ROTATIONS} delivered, median {all:.3} s (target: {target}; first {COMPARED}: {first:.3}, last: \
             {last:.3}); 0.2.0: {release:.3} s = {ratio:.2} x (target: {MAX_AGAINST_RELEASE})",
            host.name()
        );
    }
    met
}
