//! What the plugin adds in the real hosts: to the time of a long turn, and to the size of an idle session.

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

const CALLS: usize = 200;
const ROUNDS: usize = 3;
/// The usual rule of thumb for English. No tokenizer of these models is public.
const CHARS_PER_TOKEN: usize = 4;
const MAX_IDLE_TOKENS: usize = 300;

/// The seconds from each answer to the next request, summed, and the characters in the first request.
fn turn(rig: &Rig) -> (f64, usize) {
    let terminal = rig.open(&[]);
    let mut request = terminal.ask("Use your tools");
    let (mut seconds, size) = (0.0, request.body().chars().count());
    for number in 0..CALLS {
        let answered = Instant::now();
        request.call(if number % 2 == 0 { rig.read_call() } else { rig.shell_call(&format!("echo {number}")) });
        request = rig.request();
        seconds += (request.arrived - answered).as_secs_f64();
    }
    assert_eq!(rig.faults(), "");
    (seconds, size)
}

/// What is left with this is the host's own work for the hooks and the mod.
fn with_idle_hooks(host: Host) -> Rig {
    let rig = Rig::installed(host);
    std::fs::copy("/bin/true", rig.marketplace().join("bin/rotate")).unwrap();
    rig
}

fn main() -> ExitCode {
    let mut met = true;
    for host in Host::ALL {
        let round = |_| [Rig::bare, Rig::installed, with_idle_hooks].map(|rig| turn(&rig(host)));
        let rounds: Vec<_> = (0..ROUNDS).map(round).collect();
        let [without, with, idle] = [0, 1, 2].map(|side| {
            let mut seconds: Vec<_> = rounds.iter().map(|round| round[side].0).collect();
            seconds.sort_by(f64::total_cmp);
            seconds[ROUNDS / 2]
        });
        let (chars, each) = (rounds[0][1].1 - rounds[0][0].1, (with - without) * 1000.0 / CALLS as f64);
        let (name, tokens) = (host.name(), chars / CHARS_PER_TOKEN);
        met &= tokens < MAX_IDLE_TOKENS;
        let line = format!(
            "{name:8} {CALLS} calls: {without:.2} s without, {with:.2} s with ({each:+.1} ms a call), \
             {idle:.2} s with /bin/true in the binary's place; \
             idle: {chars} more characters, about {tokens} tokens (target: under {MAX_IDLE_TOKENS})\n"
        );
        std::io::stdout().write_all(line.as_bytes()).unwrap();
    }
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
