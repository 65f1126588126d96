//! `recover`, `repair` and `repair --apply` on long logs, against `wc -l` on the same file in the same run. Each log
//! has damage at its second line and at its last.

use std::fs::File;
use std::process::Command;
use std::time::Instant;

use crate::median;
use crate::sandbox::{Host, Sandbox, assert_has, timed, write};
use crate::session::Session;
use crate::transcripts::Repeatable;

const ROUNDS: usize = 3;
const MAX_PEAK_KB: u64 = 100_000;
const MAX_GROWTH: f64 = 12.0;
/// Each with words that its output has to hold, and its target against `wc -l`.
const COMMANDS: [(&[&str], &str, f64); 3] =
    [(&["recover"], "slug.py", 10.0), (&["repair"], "nul-middle", 10.0), (&["repair", "--apply"], "is repaired", 25.0)];

/// The recorded session over and over, each time with ids of its own.
fn write_log(session: &Session, bytes: usize) {
    let recorded = session.recorded("session.jsonl");
    let (opening, rest) = recorded.split_at(recorded.find('\n').unwrap() + 1);
    let mut repeatable = Repeatable::new(rest);
    session.append(opening);
    session.append("\0\0");
    for round in 0..bytes.div_ceil(rest.len()) {
        session.append(repeatable.copy(round));
    }
    session.append("\0\0{\"type\":\"later.event\",\"data\":{},\"sessionId\":\"1\"}\n");
    File::open(session.transcript()).unwrap().sync_all().unwrap();
}

fn seconds_of(program: &str, args: &[&str], session: &Session) -> f64 {
    let mut command = Command::new(program);
    command.args(args).current_dir(&session.sandbox.home).stdin(File::open(session.transcript()).unwrap());
    let start = Instant::now();
    assert!(command.output().unwrap().status.success());
    start.elapsed().as_secs_f64()
}

/// Median seconds.
struct Costs {
    count: f64,
    /// Of a plain copy that is flushed to the disk, which `--apply` cannot do without.
    copy: f64,
    /// Each with its largest size.
    commands: [(f64, u64); 3],
}

fn costs(host: Host, bytes: usize) -> Costs {
    let sandbox = Sandbox::new(host);
    let session = sandbox.unstarted(0);
    write_log(&session, bytes);
    write(&session.transcript().with_file_name("workspace.yaml"), format!("id: {}\n", session.id));
    let mut counts = Vec::new();
    let commands = COMMANDS.map(|(args, proof, _)| {
        let measure = |_| {
            counts.push(seconds_of("wc", &["-l"], &session));
            let (run, seconds, peak) = timed(&sandbox.command(&[args, &[&session.id]].concat()), b"");
            assert_has(&run.stdout, proof);
            sandbox.rotate(&["repair", &session.id, "--undo"]);
            (seconds, peak)
        };
        let (seconds, peaks): (Vec<_>, Vec<_>) = (0..ROUNDS).map(measure).unzip();
        (median(seconds), peaks.into_iter().max().unwrap())
    });
    let copy = seconds_of("dd", &["of=copy", "bs=1M", "conv=fsync"], &session);
    Costs { count: median(counts), copy, commands }
}

pub fn meets_targets() -> bool {
    let (mut report, mut met) = (String::new(), true);
    for host in Host::ALL {
        let [small, Costs { count, copy, commands }] = [100_000_000, 1_000_000_000].map(|bytes| costs(host, bytes));
        let name = host.name();
        report += &format!("{name}, 1 GB: wc -l {count:.2} s, a flushed copy {copy:.2} s = {:.1} x\n", copy / count);
        for ((args, _, target), ((short, _), (seconds, peak))) in
            COMMANDS.iter().zip(small.commands.into_iter().zip(commands))
        {
            let (case, ratio, growth) = (args.join(" "), seconds / count, seconds / short);
            report += &format!("  {case:15} {seconds:5.2} s = {ratio:4.1} x (target: {target}), ");
            report += &format!("{growth:4.1} x the time of 100 MB, {peak:6} KB\n");
            met &= ratio <= *target && peak < MAX_PEAK_KB && growth <= MAX_GROWTH;
        }
    }
    let verdict = if met { "met" } else { "MISSED" };
    report += &format!("Targets {verdict}: the ratios, under {MAX_PEAK_KB} KB, at most {MAX_GROWTH} x for 10 x.\n");
    print!("{report}");
    met
}
