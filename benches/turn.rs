//! What the plugin adds to the time of a long turn in the real hosts.

#[path = "../tests/messages.rs"]
mod messages;
#[path = "../tests/notes.rs"]
#[allow(dead_code)]
mod notes;
#[path = "../tests/hosts/rig/mod.rs"]
#[allow(dead_code, unused_imports)]
mod rig;

use std::io::Write;
use std::time::Instant;

use rig::{Host, Rig};

const CALLS: usize = 200;
const ROUNDS: usize = 3;

/// The seconds from each answer to the next request, summed.
fn turn(rig: &Rig) -> f64 {
    let terminal = rig.open(&[]);
    let mut request = terminal.ask("Use your tools");
    let mut seconds = 0.0;
    for number in 0..CALLS {
        let answered = Instant::now();
        request.call(if number % 2 == 0 { rig.read_call() } else { rig.shell_call(&format!("echo {number}")) });
        request = rig.request();
        seconds += (request.arrived - answered).as_secs_f64();
    }
    assert_eq!(rig.faults(), "");
    seconds
}

/// What is left with this is the host's own work for the hooks and the mod.
fn with_idle_hooks(host: Host) -> Rig {
    let rig = Rig::installed(host);
    std::fs::copy("/bin/true", rig.marketplace().join("bin/rotate")).unwrap();
    rig
}

fn main() {
    for host in Host::ALL {
        let round = |_| [Rig::bare, Rig::installed, with_idle_hooks].map(|rig| turn(&rig(host)));
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let [without, with, idle] = [0, 1, 2].map(|side| {
            let mut seconds: Vec<_> = rounds.iter().map(|round| round[side]).collect();
            seconds.sort_by(f64::total_cmp);
            seconds[ROUNDS / 2]
        });
        let (name, each) = (host.name(), (with - without) * 1000.0 / CALLS as f64);
        let line = format!(
            "{name:8} {CALLS} calls: {without:.2} s without, {with:.2} s with ({each:+.1} ms a call), \
             {idle:.2} s with /bin/true in the binary's place\n"
        );
        std::io::stdout().write_all(line.as_bytes()).unwrap();
    }
}
