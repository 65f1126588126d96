//! `recover`, `repair` and `repair --apply` on long logs, each with damage at its second line and at its last.

#[path = "../tests/messages.rs"]
mod messages;
#[path = "../tests/notes.rs"]
#[allow(dead_code)]
mod notes;
#[path = "../tests/fast/sandbox.rs"]
#[allow(dead_code)]
mod sandbox;
#[path = "../tests/fast/session.rs"]
#[allow(dead_code)]
mod session;

use std::fs::File;
use std::io::Write;
use std::process::ExitCode;

use sandbox::{Host, Sandbox, assert_has, timed, write};
use session::Session;

const ROUNDS: usize = 3;
const MAX_SECONDS: f64 = 5.0;
const MAX_PEAK_KB: u64 = 100_000;
const MAX_GROWTH: f64 = 12.0;
const COMMANDS: [(&[&str], &str); 3] =
    [(&["recover"], "slug.py"), (&["repair"], "nul-middle"), (&["repair", "--apply"], "is repaired")];

/// The recorded session over and over, each time with ids of its own.
fn write_log(session: &Session, bytes: usize) {
    let recorded = session.recorded("session.jsonl");
    let (opening, rest) = recorded.split_at(recorded.find('\n').unwrap() + 1);
    let mut rest = rest.as_bytes().to_vec();
    let ids = regex::bytes::Regex::new(r#"(?-u)"(?:[0-9a-f]{8}-[0-9a-f]{4}-|toolu_\w{8}|call_\w{8})"#).unwrap();
    let start =
        |found: regex::bytes::Match| if found.as_bytes().ends_with(b"-") { found.start() + 1 } else { found.end() - 8 };
    let places: Vec<_> = ids.find_iter(&rest).map(start).collect();
    session.append(opening);
    session.append("\0\0");
    for round in 0..bytes.div_ceil(rest.len()) {
        places.iter().for_each(|at| rest[*at..at + 5].copy_from_slice(format!("{round:05x}").as_bytes()));
        session.append(&rest);
    }
    session.append("\0\0{\"type\":\"later.event\",\"data\":{},\"sessionId\":\"1\"}\n");
    File::open(session.transcript()).unwrap().sync_all().unwrap();
}

/// The median seconds and the largest size of each command.
fn costs(host: Host, bytes: usize) -> [(f64, u64); 3] {
    let sandbox = Sandbox::new(host);
    let session = sandbox.unstarted(0);
    write_log(&session, bytes);
    write(&session.transcript().with_file_name("workspace.yaml"), format!("id: {}\n", session.id));
    COMMANDS.map(|(args, proof)| {
        let measure = |_| {
            let (run, seconds, peak) = timed(&sandbox.command(&[args, &[&session.id]].concat()), b"");
            assert_has(&run.stdout, proof);
            sandbox.rotate(&["repair", &session.id, "--undo"]);
            (seconds, peak)
        };
        let mut samples: Vec<_> = (0..ROUNDS).map(measure).collect();
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        (samples[ROUNDS / 2].0, samples.iter().map(|sample| sample.1).max().unwrap())
    })
}

fn main() -> ExitCode {
    let (mut report, mut met) = (String::new(), true);
    for host in Host::ALL {
        let [small, large] = [100_000_000, 1_000_000_000].map(|bytes| costs(host, bytes));
        for ((args, _), ((short, _), (seconds, peak))) in COMMANDS.iter().zip(small.into_iter().zip(large)) {
            let case = format!("{} {}", host.name(), args.join(" "));
            report += &format!("{case:23} 100 MB: {short:4.2} s   1 GB: {seconds:4.2} s {peak:6} KB\n");
            met &= seconds < MAX_SECONDS && peak < MAX_PEAK_KB && seconds <= MAX_GROWTH * short;
        }
    }
    let verdict = if met { "met" } else { "MISSED" };
    report +=
        &format!("Targets {verdict}: under {MAX_SECONDS} s and {MAX_PEAK_KB} KB, at most {MAX_GROWTH} x for 10 x.\n");
    std::io::stdout().write_all(report.as_bytes()).unwrap();
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
