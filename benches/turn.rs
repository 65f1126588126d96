//! What the plugin adds to a real host's CPU time in a long turn, to its start and to its memory.

use std::fs;

use crate::median;
use crate::rig::{Host, Rig};

const CALLS: usize = 100;
/// Claude Code's CPU time for the calls, as a multiple of the bare host's.
const TARGET: f64 = 1.4;
/// Linux counts CPU time in these.
const TICKS_A_SECOND: f64 = 100.0;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Bare,
    /// No mod and no extension. Neither can skip the hooks, so this is the least that the plugin can cost.
    HooksAlone,
    Whole,
}

/// What a process and all below it have used.
#[derive(Clone, Copy, Default)]
struct Used {
    seconds: f64,
    /// The part of the time that went to processes which have ended, such as hooks and shells.
    seconds_of_ended: f64,
    megabytes: f64,
}

fn used(rig: &Rig, pid: &str) -> Used {
    let Ok(stat) = fs::read_to_string(format!("/proc/{pid}/stat")) else { return Used::default() };
    let times = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(11).take(4);
    let times = Vec::from_iter(times.map(|ticks| ticks.parse::<f64>().unwrap() / TICKS_A_SECOND));
    // Pages of the program's file are shared among its processes, so they are left out.
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    let private = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.strip_suffix("kB"));
    let own = Used {
        seconds: times.iter().sum(),
        seconds_of_ended: times[2..].iter().sum(),
        megabytes: private.map_or(0.0, |kilobytes| kilobytes.trim().parse::<f64>().unwrap() / 1000.0),
    };
    rig.sh(&format!("pgrep -P {pid} || true")).lines().map(|child| used(rig, child)).fold(own, |sum, child| Used {
        seconds: sum.seconds + child.seconds,
        seconds_of_ended: sum.seconds_of_ended + child.seconds_of_ended,
        megabytes: sum.megabytes + child.megabytes,
    })
}

/// The calls' CPU time and the ended processes' part of it, and the CPU time and the memory up to the first request.
fn turn(host: Host, side: Side) -> [f64; 4] {
    let mut rig = if side == Side::Bare { Rig::bare(host) } else { Rig::swapping(host) };
    match (side, host) {
        (Side::HooksAlone, Host::Claude) => rig.turn_mods_off(),
        (Side::HooksAlone, Host::Copilot) => rig.turn_swaps_off(),
        _ => {}
    }
    let terminal = rig.open(&[]);
    if side == Side::Whole {
        rig.await_shim();
    }
    let mut request = terminal.ask("Use your tools");
    let before = used(&rig, &terminal.pid);
    for number in 0..CALLS {
        request.call(if number % 2 == 0 { rig.read_call() } else { rig.shell_call(&format!("echo {number}")) });
        request = rig.request();
    }
    let after = used(&rig, &terminal.pid);
    if side != Side::Bare {
        let session = &rig.rotate_json(&["status"])[0];
        assert_eq!(session["band"], "quiet");
        assert_eq!(session["method"] == "in_place", side == Side::Whole);
    }
    assert_eq!(rig.faults(), "");
    [after.seconds - before.seconds, after.seconds_of_ended - before.seconds_of_ended, before.seconds, before.megabytes]
}

pub fn meets_targets() -> bool {
    let rounds = std::env::var("TEST_CASES").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(3);
    let mut met = true;
    for host in Host::ALL {
        let round = |_| [Side::Bare, Side::HooksAlone, Side::Whole].map(|side| turn(host, side));
        let runs = Vec::from_iter((0..rounds).map(round));
        let median = |side: usize, figure: usize| median(runs.iter().map(|run| run[side][figure]));
        let mut report = format!("{}, CPU time for {CALLS} calls:\n", host.name());
        for (side, name) in ["bare", "hooks alone", "whole plugin"].into_iter().enumerate() {
            let [calls, ended, start, memory] = [0, 1, 2, 3].map(|figure| median(side, figure));
            let ratio = calls / median(0, 0);
            report += &format!(
                "  {name:12} {calls:5.2} s, {ratio:.2} x ({ended:.2} s in hooks and shells); \
                 start {start:.2} s, {memory:.0} MB\n"
            );
        }
        if host == Host::Claude {
            met = median(2, 0) <= TARGET * median(0, 0);
            report += &format!("  Target {}: at most {TARGET} x.\n", if met { "met" } else { "MISSED" });
        }
        print!("{report}");
    }
    met
}
