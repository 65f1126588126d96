//! The cost of each event in the quiet band, against `/bin/true` in the same run.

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

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Instant;

use sandbox::{Host, Sandbox, repository, timed, write};
use serde_json::json;
use session::Session;

const ROUNDS: usize = 200;
const TRANSCRIPTS: [usize; 4] = [20_000, 20_000_000, 200_000_000, 2_000_000_000];
const STORES: [usize; 2] = [10, 10_000];
const MAX_PEAK_KB: u64 = 8000;
/// Two medians of the same work differ by up to this much.
const NOISE: f64 = 1.08;

/// Each with its target for a tool event.
const BUILDS: [(&str, &str, f64); 3] = [
    ("bundled", "target/bundle/rotate/libexec/linux-x86_64/rotate", 1.5),
    ("bundled, through the launcher", "target/bundle/rotate/bin/rotate", 4.0),
    ("as cargo install builds it", "target/installed/bin/rotate", 2.5),
];

/// The first two of each host are the tool events.
fn recordings(host: Host) -> &'static [&'static str] {
    host.pick(
        &[
            "PreToolUse-Bash",
            "PostToolUse-Bash",
            "PermissionRequest-Write",
            "UserPromptSubmit",
            "Stop",
            "SessionStart-startup",
            "SessionEnd-clear",
        ],
        &[
            "preToolUse.bash",
            "postToolUse.bash",
            "permissionRequest.write",
            "userPromptSubmitted",
            "agentStop",
            "sessionEnd.clear-or-exit",
        ],
    )
}

struct Case {
    command: Command,
    payload: PathBuf,
    /// The session's record before the event, for an event that changes it.
    before: Option<(PathBuf, Option<Vec<u8>>)>,
    millis: Vec<f64>,
}

impl Case {
    fn event(session: &Session, recording: &str, program: &str) -> Self {
        let event = recording.split(['-', '.']).next().unwrap();
        let (like, mut command) = (session.hook_command(&[event]), Command::new(repository().join(program)));
        command
            .args(like.get_args())
            .env_clear()
            .envs(like.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(&session.sandbox.project);
        let payload = session.sandbox.home.join(format!("{}-{event}.json", session.id));
        let other_file = json!({ "file_path": session.sandbox.project.join("src/main.rs") });
        let fields = if event.ends_with("Request") {
            json!({ "tool_input": other_file, "toolInput": other_file })
        } else {
            json!({})
        };
        write(&payload, session.payload(recording, fields).to_string());
        let before = match event {
            "SessionStart" => Some((session.record(), None)),
            "SessionEnd" | "sessionEnd" => Some((session.record(), fs::read(session.record()).ok())),
            _ => None,
        };
        Self { command, payload, before, millis: Vec::new() }
    }

    /// The same surroundings for another program.
    fn beside(&self, words: &[&str]) -> Self {
        let mut command = Command::new(words[0]);
        command
            .args(&words[1..])
            .env_clear()
            .envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        command.current_dir(self.command.get_current_dir().unwrap());
        Self { command, payload: self.payload.clone(), before: None, millis: Vec::new() }
    }

    fn time(&mut self) {
        match &self.before {
            Some((record, Some(bytes))) => write(record, bytes),
            Some((record, None)) => fs::remove_file(record).unwrap(),
            None => {}
        }
        self.command.stdin(File::open(&self.payload).unwrap()).stdout(Stdio::null());
        let start = Instant::now();
        assert!(self.command.status().unwrap().success());
        self.millis.push(start.elapsed().as_secs_f64() * 1000.0);
    }

    /// The median time, and the peak size.
    fn cost(&mut self) -> (f64, u64) {
        self.millis.sort_by(f64::total_cmp);
        let (run, _, peak) = timed(&self.command, &fs::read(&self.payload).unwrap());
        assert_eq!(run.stdout, "", "{:?} is no quiet event", self.command);
        (self.millis[self.millis.len() / 2], peak)
    }
}

/// Every size ends in the same lines.
fn write_transcript(path: &Path, recorded: &str, bytes: usize) {
    let tail = &recorded[recorded[..recorded.len() - 20_000].rfind('\n').unwrap() + 1..];
    let mut file = BufWriter::new(File::create(path).unwrap());
    (0..bytes.div_ceil(tail.len())).for_each(|_| file.write_all(tail.as_bytes()).unwrap());
    file.into_inner().unwrap().sync_all().unwrap();
}

/// A sandbox with this many records of ended sessions.
fn with_store(host: Host, sessions: usize) -> Sandbox {
    let sandbox = Sandbox::new(host);
    sandbox.set("ROTATE_BUDGET_TOKENS", "");
    let first = sandbox.launch().prompted();
    let record = fs::read_to_string(first.record()).unwrap();
    for id in (1..sessions).map(|number| format!("stored-{number}")) {
        write(&sandbox.state().join(format!("sessions/{id}.json")), record.replace(&first.id, &id));
    }
    sandbox
}

fn in_mid_work<'a>(sandbox: &'a Sandbox, transcript: &Path) -> Session<'a> {
    let session = sandbox.launch();
    fs::create_dir_all(session.transcript().parent().unwrap()).unwrap();
    fs::hard_link(transcript, session.transcript()).unwrap();
    session.prompt("Go on").and(session.shell());
    // A hook that fails early would be fast too.
    assert_eq!(
        session
            .sandbox
            .rotate(&["status", "--json"])
            .json()
            .as_array()
            .unwrap()
            .iter()
            .find(|status| status["id"] == session.id)
            .unwrap()["band"],
        "quiet"
    );
    session
}

fn interpreter(program: &str, script: [&str; 2]) -> String {
    String::from_utf8(Command::new(program).args(script).output().unwrap().stdout).unwrap().trim().into()
}

fn main() -> ExitCode {
    let folder = tempfile::tempdir().unwrap();
    let sandboxes = Host::ALL.map(|host| STORES.map(|sessions| with_store(host, sessions)));
    let mut rows = Vec::new();
    for stores in &sandboxes {
        let host = stores[0].host;
        let transcripts = TRANSCRIPTS.map(|bytes| folder.path().join(format!("{}-{bytes}", host.name())));
        transcripts
            .iter()
            .zip(TRANSCRIPTS)
            .for_each(|(path, bytes)| write_transcript(path, &host.recorded("compacted.jsonl"), bytes));
        let sessions = || {
            Vec::from_iter(stores.iter().flat_map(|sandbox| transcripts.iter().map(|path| in_mid_work(sandbox, path))))
        };
        let (working, opening) = (sessions(), sessions());
        for (index, recording) in recordings(host).iter().enumerate() {
            let sessions = if recording.to_lowercase().starts_with("session") { &opening } else { &working };
            for (build, (_, program, _)) in BUILDS.iter().enumerate() {
                let cases = Vec::from_iter(sessions.iter().map(|session| Case::event(session, recording, program)));
                rows.push((
                    build,
                    format!("{} {}", host.name(), recording.split(['-', '.']).next().unwrap()),
                    index < 2,
                    cases,
                ));
            }
        }
    }
    // A version manager's shim would be timed too.
    let (python, node) = (
        interpreter("python3", ["-c", "import sys; print(sys.executable)"]),
        interpreter("node", ["-p", "process.execPath"]),
    );
    let mut others =
        [&["/bin/true"][..], &[&python, "-c", ""], &[&node, "-e", ""]].map(|words| rows[0].3[0].beside(words));

    // The time of a start depends on what ran just before it. So the order is random, and `/bin/true` has as many
    // turns as each build: none of them finds the processor's caches warmer than another.
    let mut trues = Vec::from_iter(
        rows.iter().filter(|row| row.0 == 0).flat_map(|row| &row.3).map(|case| case.beside(&["/bin/true"])),
    );
    let cases = rows.iter_mut().flat_map(|row| &mut row.3).chain(&mut trues).chain(&mut others);
    let (mut cases, mut random) = (Vec::from_iter(cases), fastrand::Rng::with_seed(1));
    for _ in 0..ROUNDS {
        random.shuffle(&mut cases);
        cases.iter_mut().for_each(|case| case.time());
    }
    others[0].millis.extend(trues.into_iter().flat_map(|case| case.millis));

    let costs = others.each_mut().map(Case::cost);
    let (mut report, mut met, (unit, unit_peak)) = (String::new(), true, costs[0]);
    let line = |label: &str, (millis, peak): (f64, u64)| {
        format!(
            "{label:28} {millis:6.2} ms {:5.2} x {peak:6} KB {:4.1} x",
            millis / unit,
            peak as f64 / unit_peak as f64
        )
    };
    ["/bin/true", "python3", "node"].iter().zip(costs).for_each(|(label, cost)| report += &(line(label, cost) + "\n"));
    report += "Each row: the worst case, then the time against /bin/true for 20 KB, 20 MB, 200 MB, 2 GB with 10 | 10,000 sessions.\n";
    for (build, (name, _, target)) in BUILDS.iter().enumerate() {
        report += &format!("\n{name} (target for a tool event: {target} x)\n");
        for (_, label, is_tool_event, cases) in rows.iter_mut().filter(|row| row.0 == build) {
            let costs = Vec::from_iter(cases.iter_mut().map(Case::cost));
            let worst = costs.iter().fold((0.0f64, 0), |worst, cost| (worst.0.max(cost.0), worst.1.max(cost.1)));
            let ratios = Vec::from_iter(costs.iter().map(|cost| format!("{:.2}", cost.0 / unit)));
            report += &format!("{}   {} | {}\n", line(label, worst), ratios[..4].join(" "), ratios[4..].join(" "));
            met &= !*is_tool_event
                || (worst.0 / unit <= *target && worst.0 <= costs[0].0 * NOISE && worst.1 < MAX_PEAK_KB);
        }
    }
    assert!(sandboxes.iter().flatten().all(|sandbox| sandbox.faults().is_empty()));
    report +=
        &format!("\nTargets {}: the ratios, under {MAX_PEAK_KB} KB, and flat.\n", if met { "met" } else { "MISSED" });
    std::io::stdout().write_all(report.as_bytes()).unwrap();
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
