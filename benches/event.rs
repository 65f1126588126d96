//! The cost of an ordinary tool event, against `/bin/true` in the same run. `scripts/bench` runs it.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

const ROUNDS: usize = 1000;
const MAX_RATIO: f64 = 2.5;
const MAX_PEAK_KB: u64 = 8000;
/// Two medians of the same work differ by up to this much.
const NOISE: f64 = 1.05;

struct Case {
    label: String,
    command: Vec<String>,
    home: PathBuf,
    payload: PathBuf,
    times: Vec<Duration>,
}

impl Case {
    /// A session in the quiet band, whose transcript is a recorded one, repeated up to `bytes`.
    fn event(folder: &Path, host: &str, recording: &str, bytes: u64) -> Self {
        let recorded = |name: &str| {
            fs::read_to_string(format!("{}/tests/fast/recorded/{host}/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
        };
        let home = folder.join(format!("{host}-{bytes}"));
        let mut payload: Value = serde_json::from_str(&recorded(&format!("{recording}.json"))).unwrap();
        let id = payload["sessionId"].as_str().unwrap_or("claude");
        let transcript = home.join(format!(".copilot/session-state/{id}/events.jsonl"));
        if !transcript.exists() {
            write_transcript(&transcript, &recorded("compacted.jsonl"), bytes);
        }
        (payload["cwd"], payload["transcript_path"]) = (json!(home), json!(transcript));
        let event = recording.split(['-', '.']).next().unwrap();
        let path = home.join(format!("{event}.json"));
        fs::write(&path, payload.to_string()).unwrap();
        let size = if bytes < 1_000_000 { format!("{} KB", bytes / 1000) } else { format!("{} MB", bytes / 1_000_000) };
        let command = [env!("CARGO_BIN_EXE_rotate"), "hook", host, event].map(String::from).into();
        Self { label: format!("{host} {event}, {size}"), command, home, payload: path, times: Vec::new() }
    }

    fn prepare(&self, words: &[String]) -> Command {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).env_clear().env("HOME", &self.home).stdin(File::open(&self.payload).unwrap());
        command
    }

    fn time(&mut self) {
        let mut command = self.prepare(&self.command);
        let start = Instant::now();
        command.stdout(Stdio::null()).status().unwrap();
        self.times.push(start.elapsed());
    }

    fn median_ms(&mut self) -> f64 {
        self.times.sort();
        self.times[self.times.len() / 2].as_secs_f64() * 1000.0
    }

    fn peak_kb(&self) -> u64 {
        let words = [&["/usr/bin/time", "-f", "%M"].map(String::from), &self.command[..]].concat();
        let output = self.prepare(&words).output().unwrap();
        assert!(output.stdout.is_empty(), "an ordinary event says nothing");
        String::from_utf8(output.stderr).unwrap().trim().parse().unwrap()
    }

    /// A hook that fails early would be fast too.
    fn assert_it_measured(&self) {
        let session =
            fs::read_dir(self.home.join(".local/state/rotate/sessions")).unwrap().next().unwrap().unwrap().path();
        let words = [&self.command[0], "status", session.file_stem().unwrap().to_str().unwrap(), "--json"];
        let status: Value =
            serde_json::from_slice(&self.prepare(&words.map(String::from)).output().unwrap().stdout).unwrap();
        assert_eq!(status["band"], "quiet");
        assert!(!self.home.join(".local/state/rotate/faults.log").exists());
    }
}

/// Every size ends in the same lines.
fn write_transcript(path: &Path, recorded: &str, bytes: u64) {
    let start = recorded[..recorded.len() - 20_000].rfind('\n').unwrap() + 1;
    let tail = &recorded[start..];
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = BufWriter::new(File::create(path).unwrap());
    (0..bytes.div_ceil(tail.len() as u64)).for_each(|_| file.write_all(tail.as_bytes()).unwrap());
    file.into_inner().unwrap().sync_all().unwrap();
}

fn main() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    let events = [
        ("claude", "PreToolUse-Bash"),
        ("claude", "PostToolUse-Bash"),
        ("copilot", "preToolUse.bash"),
        ("copilot", "postToolUse.bash"),
    ];
    let sized =
        |(host, recording)| [20_000, 200_000_000].map(|bytes| Case::event(folder.path(), host, recording, bytes));
    let mut pairs = events.map(sized);
    let mut baseline =
        Case { command: vec!["/bin/true".into()], ..Case::event(folder.path(), events[0].0, events[0].1, 20_000) };

    // Taking turns spreads the machine's moods evenly over the cases.
    for _ in 0..ROUNDS {
        pairs.iter_mut().flatten().chain([&mut baseline]).for_each(Case::time);
    }

    let unit = baseline.median_ms();
    let mut report = format!("{:32} {unit:6.2} ms  1.00 x {:6} KB\n", "/bin/true", baseline.peak_kb());
    let mut met = true;
    for pair in &mut pairs {
        for case in pair.iter_mut() {
            case.assert_it_measured();
            let (ms, peak) = (case.median_ms(), case.peak_kb());
            report += &format!("{:32} {ms:6.2} ms {:5.2} x {peak:6} KB\n", case.label, ms / unit);
            met &= ms / unit <= MAX_RATIO && peak < MAX_PEAK_KB;
        }
        met &= pair[1].median_ms() <= pair[0].median_ms() * NOISE;
    }
    let verdict = if met { "met" } else { "MISSED" };
    report += &format!("Targets {verdict}: at most {MAX_RATIO} x, under {MAX_PEAK_KB} KB, flat in size.\n");
    std::io::stdout().write_all(report.as_bytes()).unwrap();
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
