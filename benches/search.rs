//! `rotate search` against `rg -i -F` on the same transcript in the same run. With a folder of real transcripts of
//! Claude Code as its argument, it also searches those, joined into one.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::sandbox::{Host, Sandbox, assert_has, timed};
use crate::session::Session;
use crate::{median, transcripts};

const MAX_PEAK_KB: u64 = 100_000;
/// Each size with its target against `rg`, and how often it is timed.
const SIZES: [(&str, usize, f64, usize); 2] = [("10 MB", 10_000_000, 5.0, 31), ("1 GB", 1_000_000_000, 2.0, 3)];
const EARLY: &str = "Remember the quartz Überführung 7f3a.";
/// Each with words that the answer has to hold. A hit at the start is the worst case, since any later row could have
/// rewound it.
const QUERIES: [(&str, &str, &str); 4] = [
    ("no hit", "connection refused by peer", "No hits"),
    ("first row", "QUARTZ", "7f3a"),
    ("not ASCII", "überführung", "7f3a"),
    ("common", "test", "left out"),
];

/// The rows over and over, each time with ids of their own, and as one conversation.
fn write_log(session: &Session, rows: &str, bytes: usize) {
    let mut repeatable = transcripts::Repeatable::new(rows);
    session.log_prompt(EARLY);
    let mut left = bytes;
    for round in 0.. {
        let rows = repeatable.copy(round);
        if left <= rows.len() {
            let last_line_end = rows[..left].iter().rposition(|byte| *byte == b'\n');
            session.append(&rows[..last_line_end.map_or(0, |at| at + 1)]);
            break;
        }
        session.append(rows);
        left -= rows.len();
    }
    File::open(session.transcript()).unwrap().sync_all().unwrap();
}

/// `rg` stops at its first match if it writes to `/dev/null`, so both write to a pipe.
fn seconds_of(command: &mut Command) -> f64 {
    let start = Instant::now();
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).spawn().unwrap();
    std::io::copy(&mut child.stdout.take().unwrap(), &mut std::io::sink()).unwrap();
    assert!(matches!(child.wait().unwrap().code(), Some(0 | 1)));
    start.elapsed().as_secs_f64()
}

/// The processor time of all children so far. Linux counts it in hundredths of a second.
fn childrens_cpu_ms() -> f64 {
    let stat = fs::read_to_string("/proc/self/stat").unwrap();
    let fields = stat.rsplit_once(") ").unwrap().1.split(' ');
    fields.skip(13).take(2).map(|ticks| ticks.parse::<f64>().unwrap() * 10.0).sum()
}

struct Cost {
    /// The median.
    wall_ms: f64,
    /// The mean.
    cpu_ms: f64,
}

impl Cost {
    fn of(command: &mut Command, rounds: usize) -> Self {
        let before = childrens_cpu_ms();
        let seconds = median((0..rounds).map(|_| seconds_of(command)));
        Self { wall_ms: seconds * 1000.0, cpu_ms: (childrens_cpu_ms() - before) / rounds as f64 }
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:6.1} ms (CPU {:6.1})", self.wall_ms, self.cpu_ms)
    }
}

/// Prints a line for each size and query, and returns whether all have met their targets.
fn measure(name: &str, host: Host, rows: Option<&str>) -> bool {
    let mut met = true;
    for (size, bytes, target, rounds) in SIZES {
        let sandbox = Sandbox::new(host);
        let session = sandbox.launch().prompted();
        write_log(&session, rows.unwrap_or(&session.recorded("session.jsonl")), bytes);
        for (case, query, proof) in QUERIES {
            let mut rotate = sandbox.command(&["search", query, &session.id]);
            let mut rg = Command::new("rg");
            rg.args(["-i", "-F", query]).arg(session.transcript());
            let (run, _, peak) = timed(&rotate, b"");
            assert_has(&run.stdout, proof);
            let own = Cost::of(&mut rotate, rounds);
            let theirs = Cost::of(&mut rg, rounds);
            let ratio = own.wall_ms / theirs.wall_ms;
            met &= ratio <= target && peak < MAX_PEAK_KB;
            let line = format!(
                "{name:8} {size:5} {case:9} {own}, rg {theirs} = {ratio:4.2} x (target: {target}), {peak} KB\n"
            );
            print!("{line}");
        }
    }
    met
}

pub fn meets_targets(folders: &[String]) -> bool {
    let mut met = true;
    for host in Host::ALL {
        met &= measure(host.name(), host, None);
    }
    if !folders.is_empty() {
        met &= measure("real", Host::Claude, Some(&transcripts::in_folders(folders).concat()));
    }
    println!("Targets {}: the ratios, and under {MAX_PEAK_KB} KB.", if met { "met" } else { "MISSED" });
    met
}
