//! `rotate savings` against `ccusage daily` on the same folder of Claude Code's transcripts, of 100 MB and of 1 GB.
//! `scripts/bench` fetches ccusage. The folder repeats a recorded session, or the transcripts in the folder that
//! `TEST_CASES` names.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::median;
use crate::sandbox::{Host, Sandbox, contents, repository, run, wrapped, write};
use regex::bytes::Regex;

const ROUNDS: usize = 9;
const MAX_PEAK_KB: f64 = 200_000.0;
const MAX_GROWTH: f64 = 12.0;
/// So many copies of the recorded session make one transcript of about 2 MB.
const COPIES: usize = 18;

fn samples() -> Vec<Vec<u8>> {
    match std::env::var("TEST_CASES").ok().filter(|folder| Path::new(folder).is_dir()) {
        Some(folder) => contents(Path::new(&folder)).into_values().collect(),
        None => {
            let recorded = Host::Claude.recorded("session.jsonl");
            let copies = (0..COPIES).map(|copy| recorded.replace("\"msg_", &format!("\"msg_{copy}_")));
            vec![copies.collect::<String>().into_bytes()]
        }
    }
}

/// Each transcript gets ids of its own, since both programs count a call only once.
fn filled(bytes: usize) -> Sandbox {
    let sandbox = Sandbox::new(Host::Claude);
    let ids = Regex::new(r#"(?-u)"(msg|req)_"#).unwrap();
    let mut written = 0;
    for (number, sample) in samples().iter().cycle().enumerate() {
        if written >= bytes {
            break;
        }
        let transcript = ids.replace_all(sample, format!("\"${{1}}_{number}_").as_bytes());
        let name = format!(".claude/projects/p{}/{number:08x}-7e92-4299-aba4-089b3d113344.jsonl", number % 10);
        write(&sandbox.home.join(name), &transcript);
        written += transcript.len();
    }
    assert!(Command::new("sync").status().unwrap().success());
    sandbox
}

/// The package's own program, without the start of Node that its launcher adds.
fn ccusage() -> PathBuf {
    let packages = repository().join("target/ccusage/node_modules/@ccusage");
    packages.read_dir().expect("scripts/bench fetches ccusage").next().unwrap().unwrap().path().join("bin/ccusage")
}

#[derive(Clone, Copy)]
struct Cost {
    seconds: f64,
    cpu_seconds: f64,
    peak_kb: f64,
}

/// `proof` is where the JSON has a count that must not be 0.
fn measure(command: &Command, proof: &str) -> Cost {
    let start = std::time::Instant::now();
    let run = run(&mut wrapped(command, &["/usr/bin/time", "-f", "%U %S %M"]), b"");
    let seconds = start.elapsed().as_secs_f64();
    assert!(run.json().pointer(proof).unwrap().as_u64() > Some(0), "{}", run.stdout);
    let figures: Vec<f64> = run.stderr.lines().last().unwrap().split(' ').map(|word| word.parse().unwrap()).collect();
    Cost { seconds, cpu_seconds: figures[0] + figures[1], peak_kb: figures[2] }
}

fn typical(costs: &[Cost]) -> Cost {
    Cost {
        seconds: median(costs.iter().map(|cost| cost.seconds)),
        cpu_seconds: median(costs.iter().map(|cost| cost.cpu_seconds)),
        peak_kb: costs.iter().map(|cost| cost.peak_kb).fold(0.0, f64::max),
    }
}

/// rotate on 100 MB, rotate on 1 GB, and ccusage on 1 GB. They take turns, so that other work slows them alike.
fn costs() -> [Cost; 3] {
    let small = filled(100_000_000);
    let large = filled(1_000_000_000);
    let mut other = Command::new(ccusage());
    other.args(["claude", "daily", "--offline", "--json"]).env("HOME", &large.home).current_dir(&large.project);
    let mut costs = [Vec::new(), Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        costs[0].push(measure(&small.command(&["savings", "--json"]), "/model_calls"));
        costs[1].push(measure(&large.command(&["savings", "--json"]), "/model_calls"));
        costs[2].push(measure(&other, "/totals/totalTokens"));
    }
    costs.map(|costs| typical(&costs))
}

pub fn meets_targets() -> bool {
    let [small, ours, theirs] = costs();
    let mut report = String::new();
    for (name, Cost { seconds, cpu_seconds, peak_kb }) in [("rotate savings", ours), ("ccusage", theirs)] {
        report += &format!("{name:15} 1 GB: {seconds:5.2} s, {cpu_seconds:5.2} s of CPU, {peak_kb:7} KB\n");
    }
    let ratio = ours.seconds / theirs.seconds;
    let growth = ours.seconds / small.seconds;
    report +=
        &format!("{ratio:.2} x the time of ccusage, and {:.2} x its CPU\n", ours.cpu_seconds / theirs.cpu_seconds);
    report += &format!("{growth:.1} x the time of 100 MB\n");
    let met = ratio <= 1.0 && ours.peak_kb < MAX_PEAK_KB && growth <= MAX_GROWTH;
    let verdict = if met { "met" } else { "MISSED" };
    report += &format!("Targets {verdict}: no slower, under {MAX_PEAK_KB} KB, at most {MAX_GROWTH} x for 10 x.\n");
    print!("{report}");
    met
}
