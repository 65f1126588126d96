//! What a write's check and a delivery cost on long transcripts: both read the whole record. And what they cost
//! with a huge prompt, in which each of the handover's bullets is looked up.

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

use std::fs;
use std::io::Write;
use std::process::ExitCode;

use messages::{Message, assert_lacks, assert_says};
use sandbox::{Host, Sandbox, assert_has, run, timed, wrapped, write};
use serde_json::json;
use session::Session;

const ROUNDS: usize = 15;
const MAX_MS: f64 = 50.0;
const MAX_PEAK_KB: u64 = 30_000;
const PROMPT_BYTES: usize = 5_000_000;
const MAX_CPU_SECONDS: f64 = 1.0;

/// Runs one hook entry under GNU `time`, and returns its milliseconds, its peak size and its output.
fn measure(session: &Session, recording: &str, fields: serde_json::Value) -> (f64, u64, String) {
    let hook = session.hook_command(&[recording.split(['-', '.']).next().unwrap()]);
    let (run, seconds, peak) = timed(&hook, session.payload(recording, fields).to_string().as_bytes());
    (seconds * 1000.0, peak, run.stdout)
}

/// The median time and the largest size, of the check and of the delivery.
fn costs(host: Host, bytes: usize) -> [(f64, u64); 2] {
    let sandbox = Sandbox::new(host);
    let recorded = host.recorded("session.jsonl").replace("/home/user/project", sandbox.project.to_str().unwrap());
    let transcript = sandbox.home.join("transcript");
    write(&transcript, recorded.repeat(bytes.div_ceil(recorded.len())));
    let content = notes::note("Ship it.") + "\n## Standing rules\n- Use only the standard library.\n";

    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        let terminal = sandbox.new_terminal();
        let (writer, successor) = (sandbox.unstarted(terminal), sandbox.unstarted(terminal));
        writer.command("write");
        fs::create_dir_all(writer.transcript().parent().unwrap()).unwrap();
        fs::hard_link(&transcript, writer.transcript()).unwrap();
        write(&writer.path(), &content);

        let fields = json!({ "tool_input": { "file_path": writer.path() }, "toolArgs": { "path": writer.path() } });
        let check = measure(&writer, host.pick("PostToolUse-Write", "postToolUse.create"), fields);
        let delivery = measure(&successor, host.pick("SessionStart-clear", "userPromptSubmitted"), json!({}));
        assert_says(&check.2, Message::PinAdopted);
        assert_has(&delivery.2, "test_slug.py");
        assert_lacks(&delivery.2, Message::ShortAppendix);
        samples.iter_mut().zip([check, delivery]).for_each(|(samples, sample)| samples.push(sample));
    }
    samples.map(|mut samples| {
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        (samples[ROUNDS / 2].0, samples.iter().map(|sample| sample.1).max().unwrap())
    })
}

/// Runs one hook entry, and returns its seconds of CPU and its output.
fn cpu_seconds(session: &Session, recording: &str, fields: serde_json::Value) -> (f64, String) {
    let hook = session.hook_command(&[recording.split(['-', '.']).next().unwrap()]);
    let payload = session.payload(recording, fields).to_string();
    let run = run(&mut wrapped(&hook, &["/usr/bin/time", "-f", "%U %S"]), payload.as_bytes());
    let seconds = run.stderr.lines().last().unwrap().split(' ').map(|part| part.parse::<f64>().unwrap()).sum();
    (seconds, run.stdout)
}

/// The seconds of CPU for the check and for the delivery. The prompt is a table and then a list of rules, and the
/// handover is filled up with bullets, of which every other one quotes a rule.
fn costs_of_huge_prompt(host: Host) -> [f64; 2] {
    let (mut table, mut rules) = (String::new(), String::new());
    for number in 0.. {
        table += &format!("{number},item {number},{}.50,in stock\n", number % 97);
        rules += &format!("- Never touch part {number}.\n");
        if table.len() + rules.len() >= PROMPT_BYTES {
            break;
        }
    }
    let mut content = notes::note("Ship it.") + "\n## Standing rules\n";
    for (number, rule) in rules.lines().rev().enumerate() {
        if content.len() > 7500 {
            break;
        }
        content += &format!("{rule}\n- Keep {number}.\n");
    }

    let sandbox = Sandbox::new(host);
    let terminal = sandbox.new_terminal();
    let (writer, successor) = (sandbox.unstarted(terminal), sandbox.unstarted(terminal));
    writer.log_prompt(&(table + &rules));
    writer.command("write");
    write(&writer.path(), &content);
    let fields = json!({ "tool_input": { "file_path": writer.path() }, "toolArgs": { "path": writer.path() } });
    let check = cpu_seconds(&writer, host.pick("PostToolUse-Write", "postToolUse.create"), fields);
    let delivery = cpu_seconds(&successor, host.pick("SessionStart-clear", "userPromptSubmitted"), json!({}));
    assert_says(&check.1, Message::Valid);
    assert_has(&delivery.1, "Ship it.");
    [check.0, delivery.0]
}

fn main() -> ExitCode {
    let (mut report, mut met) = (String::new(), true);
    for host in Host::ALL {
        let [small, large] = [20_000_000, 200_000_000].map(|bytes| costs(host, bytes));
        for (label, ((ms, peak), (large_ms, large_peak))) in
            ["check", "delivery"].into_iter().zip(small.into_iter().zip(large))
        {
            let case = format!("{} {label}", host.name());
            report +=
                &format!("{case:17} 20 MB: {ms:5.1} ms {peak:6} KB   200 MB: {large_ms:5.1} ms {large_peak:6} KB\n");
            met &= ms < MAX_MS && peak < MAX_PEAK_KB && large_ms <= 10.0 * ms;
        }
        let [check, delivery] = costs_of_huge_prompt(host);
        report += &format!("{:17} 5 MB prompt: check {check:.2} s of CPU, delivery {delivery:.2} s\n", host.name());
        met &= check.max(delivery) < MAX_CPU_SECONDS;
    }
    let verdict = if met { "met" } else { "MISSED" };
    report += &format!("Targets {verdict}: under {MAX_MS} ms and {MAX_PEAK_KB} KB at 20 MB, at most linear beyond,\n");
    report += &format!("and under {MAX_CPU_SECONDS} s of CPU with the 5 MB prompt.\n");
    std::io::stdout().write_all(report.as_bytes()).unwrap();
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
