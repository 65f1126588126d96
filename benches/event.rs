//! The cost of each event in the quiet band, against `/bin/true` in the same run. Both are started by a loop in
//! `sh`: a heavier harness would add its own time to both, and so flatter the ratio.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crate::median;
use crate::sandbox::{Host, Sandbox, repository, run, timed, wrapped, write};
use crate::session::Session;
use serde_json::json;

const ROUNDS: usize = 9;
const STARTS_IN_LOOP: u32 = 100;
/// The bytes of the transcript and the number of stored sessions, for a light load and a heavy one.
const LOADS: [(usize, usize); 2] = [(20_000, 10), (2_000_000_000, 10_000)];
const MAX_PEAK_KB: u64 = 8000;
/// Two medians of the same work differ by up to this much.
const NOISE: f64 = 1.08;

/// Each with its target for a tool event.
const BUILDS: [(&str, &str, f64); 3] = [
    ("bundled", "target/bundle/rotate/libexec/linux-x86_64/rotate", 2.5),
    ("bundled, through the launcher", "target/bundle/rotate/bin/rotate", 4.0),
    ("as cargo install builds it", "target/installed/bin/rotate", 2.5),
];

/// The first two of each host are the tool events.
fn recordings(host: Host) -> &'static [&'static str] {
    host.pick(
        &["PreToolUse-Bash", "PostToolUse-Bash", "UserPromptSubmit", "Stop"],
        &["preToolUse.bash", "postToolUse.bash", "userPromptSubmitted", "agentStop"],
    )
}

struct Case {
    command: Command,
    payload: PathBuf,
}

impl Case {
    fn event(session: &Session, recording: &str, program: &str) -> Self {
        let event = recording.split(['-', '.']).next().unwrap();
        let payload = session.sandbox.home.join(format!("{event}.json"));
        write(&payload, session.payload(recording, json!({})).to_string());
        let program = repository().join(program);
        Self { command: session.hook_command(&[]), payload }.beside(&[
            program.to_str().unwrap(),
            "hook",
            session.host().name(),
            event,
        ])
    }

    /// The same surroundings for another program.
    fn beside(&self, words: &[&str]) -> Self {
        let mut command = Command::new(words[0]);
        command.args(&words[1..]).current_dir(self.command.get_current_dir().unwrap());
        command.env_clear().envs(self.command.get_envs().filter_map(|(name, value)| Some((name, value?))));
        Self { command, payload: self.payload.clone() }
    }

    /// The milliseconds of one start.
    fn time(&self, starts: u32) -> f64 {
        let script = format!(r#"for _ in {}; do "$@" <"$0" || exit; done"#, "x ".repeat(starts as usize));
        let mut shell = wrapped(&self.command, &["/bin/sh", "-c", &script, self.payload.to_str().unwrap()]);
        let start = Instant::now();
        let run = run(&mut shell, b"");
        let millis = start.elapsed().as_secs_f64() * 1000.0;
        assert_eq!((run.code, &*run.stdout), (Some(0), ""), "{:?} is no quiet event", self.command);
        millis / f64::from(starts)
    }

    fn peak(&self) -> u64 {
        timed(&self.command, &fs::read(&self.payload).unwrap()).2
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

/// A session that has inherited more of the user's words than a delivery can hold, and all the pins that there can be.
fn in_mid_work(sandbox: &Sandbox, bytes: usize) -> Session<'_> {
    let earlier = sandbox.launch();
    for number in 1..=200 {
        earlier.log_prompt(&format!("Message {number}. {}", "Keep the tests passing. ".repeat(50)));
    }
    for number in 1..=20 {
        earlier.command(&format!("pin Rule {number}. {}", "Never push. ".repeat(15)));
    }
    earlier.hand_over("Ship it.");
    let session = earlier.clear();
    assert!(["Message 200.", "Rule 20."].iter().all(|words| session.opening.agent.contains(words)));

    fs::create_dir_all(session.transcript().parent().unwrap()).unwrap();
    write_transcript(&session.transcript(), &sandbox.host.recorded("compacted.jsonl"), bytes);
    // A prompt as the host logs it, by which rotate knows that the delivery has arrived.
    if sandbox.host == Host::Copilot {
        session.log(json!({ "type": "user.message", "data": { "transformedContent": session.opening.agent } }));
    }
    session.prompt("Go on").and(session.shell());
    // A hook that fails early would be fast too.
    assert_eq!(session.status()["band"], "quiet");
    session
}

/// As after a restart. A file that was just written stays in memory in large pieces, which are much quicker to map.
fn drop_from_memory(program: &str) {
    let file = File::open(repository().join(program)).unwrap();
    file.sync_all().unwrap();
    rustix::fs::fadvise(&file, 0, None, rustix::fs::Advice::DontNeed).unwrap();
}

fn interpreter(program: &str, script: [&str; 2]) -> String {
    String::from_utf8(Command::new(program).args(script).output().unwrap().stdout).unwrap().trim().into()
}

pub fn meets_targets() -> bool {
    let sandboxes = Host::ALL.map(|host| LOADS.map(|(_, sessions)| with_store(host, sessions)));
    let sessions = sandboxes.each_ref().map(|pair| [0, 1].map(|load| in_mid_work(&pair[load], LOADS[load].0)));
    let example = Case::event(&sessions[0][0], "Stop", BUILDS[0].1);
    let unit = example.beside(&["/bin/true"]);

    // A version manager's shim would be timed too.
    let python = interpreter("python3", ["-c", "import sys; print(sys.executable)"]);
    let node = interpreter("node", ["-p", "process.execPath"]);
    let (mut report, mut met) = (String::new(), true);
    for (label, words, starts) in [
        ("/bin/true", &["/bin/true"][..], 1000),
        ("python3", &[&python, "-c", ""], 20),
        ("node", &[&node, "-e", ""], 20),
    ] {
        let case = example.beside(words);
        report += &format!("{label:28} {:6.2} ms {:6} KB\n", case.time(starts), case.peak());
    }
    report += "Each row: the time against /bin/true at 20 KB with 10 sessions, and at 2 GB with 10,000.\n";

    for (name, program, target) in BUILDS {
        drop_from_memory(program);
        report += &format!("\n{name} (target for a tool event: {target} x)\n");
        for pair in &sessions {
            for (index, recording) in recordings(pair[0].host()).iter().enumerate() {
                let cases = pair.each_ref().map(|session| Case::event(session, recording, program));
                // The loops take turns, so that a slow moment of the machine hits both sides of a ratio.
                let round = |_| [&cases[0], &unit, &cases[1]].map(|case| case.time(STARTS_IN_LOOP));
                let rounds = Vec::from_iter((0..ROUNDS).map(round));
                let ratio = |of: usize| median(rounds.iter().map(|round| round[of] / round[1]));
                let (light, heavy, peak) = (ratio(0), ratio(2), cases[0].peak().max(cases[1].peak()));
                let label = format!("{} {}", pair[0].host().name(), recording.split(['-', '.']).next().unwrap());
                report += &format!("{label:28} {light:4.2} x {heavy:4.2} x {peak:6} KB\n");
                met &= index >= 2 || (light.max(heavy) <= target && heavy <= light * NOISE && peak < MAX_PEAK_KB);
            }
        }
    }
    assert!(sandboxes.iter().flatten().all(|sandbox| sandbox.faults().is_empty()));
    report +=
        &format!("\nTargets {}: the ratios, under {MAX_PEAK_KB} KB, and flat.\n", if met { "met" } else { "MISSED" });
    print!("{report}");
    met
}
