//! What a check and a delivery cost after 2 GB of earlier legs, against 2 MB, with the same last leg. And what they
//! cost with a huge prompt, in which each of the handover's bullets is looked up.

use std::fs::File;

use crate::median;
use crate::messages::{Message, assert_lacks, assert_says};
use crate::sandbox::{Host, Sandbox, assert_has, contents, restore, run, timed, wrapped, write};
use crate::session::Session;
use serde_json::{Value, json};

const ROUNDS: usize = 15;
const SIZES: [usize; 2] = [2_000_000, 2_000_000_000];
const MAX_GROWTH: f64 = 2.0;
const MAX_PEAK_KB: u64 = 30_000;
const PROMPT_BYTES: usize = 5_000_000;
const MAX_CPU_SECONDS: f64 = 1.0;

/// The milliseconds of some hook calls together, the peak size among them, and all their output.
#[derive(Default)]
struct Cost {
    millis: f64,
    peak: u64,
    output: String,
}

impl Cost {
    fn and_hook(self, session: &Session, event: &str, payload: Value) -> Self {
        // Copilot logs each hook, and rotate may wait for that line.
        if session.host() == Host::Copilot {
            session.log(json!({ "type": "hook.start", "data": { "hookType": event } }));
        }
        let (run, seconds, peak) = timed(&session.hook_command(&[event]), payload.to_string().as_bytes());
        Self { millis: self.millis + seconds * 1000.0, peak: self.peak.max(peak), output: self.output + &run.stdout }
    }

    fn and_recorded(self, session: &Session, recording: &str, fields: Value) -> Self {
        self.and_hook(session, recording.split(['-', '.']).next().unwrap(), session.payload(recording, fields))
    }
}

/// Fills the context, and writes the handover that is then asked for.
fn check(session: &Session, content: &str) -> Cost {
    session.grow(20_000).read();
    session.grow(85_000).read();
    write(&session.path(), content);
    let fields = json!({ "tool_input": { "file_path": session.path() }, "toolArgs": { "path": session.path() } });
    Cost::default().and_recorded(session, session.host().pick("PostToolUse-Write", "postToolUse.create"), fields)
}

/// Plays the part of the mod or the extension, from the order to the start of the next leg.
fn swap(session: &Session) -> Cost {
    let call = json!({ "tool_name": "Write", "tool_input": { "file_path": session.path() } });
    let payload = json!({ "session_id": session.id, "sessionId": session.id, "tool_calls": [call] });
    let order = Cost::default().and_hook(session, session.host().pick("ModCallsDone", "extensionCall"), payload);
    let answer: Value = serde_json::from_str(order.output.lines().last().unwrap()).unwrap();
    match session.host() {
        Host::Claude => order.and_hook(session, "ModSwapped", json!({ "session_id": session.id })),
        Host::Copilot => order.and_recorded(session, "userPromptSubmitted", json!({ "prompt": answer["swap"] })),
    }
}

/// From the end of the turn to the delivery after `/clear`.
fn clear(session: &Session) -> Cost {
    let stop = Cost::default().and_recorded(session, session.host().pick("Stop", "agentStop"), json!({}));
    let successor = session.unstarted_successor();
    let hooks = session.host().pick(&["SessionStart-clear"][..], &["userPromptSubmitted", "userPromptTransformed"]);
    hooks.iter().fold(stop, |cost, recording| cost.and_recorded(&successor, recording, json!({})))
}

/// A session in its second leg. The first was the recorded session over and over, and the second is that once.
fn in_second_leg(sandbox: &Sandbox, bytes: usize) -> Session<'_> {
    sandbox.set("CLAUDE_ROTATE_MOD", "1");
    sandbox.set("CLAUDE_ROTATE_COMPACTS", "1");
    // The first leg is read whole, so that both sizes leave the same behind.
    sandbox.set("ROTATE_TEST_HISTORY_MS", "600000");
    let session = sandbox.launch();
    let hook = session.hook_command(&[]);
    if let Some((_, Some(pid))) = hook.get_envs().find(|(name, _)| *name == "COPILOT_LOADER_PID") {
        let pid: u32 = pid.to_str().unwrap().parse().unwrap();
        let report = json!({ "sessionId": session.id, "offered": true, "pid": std::process::id(), "hostPid": pid });
        Cost::default().and_hook(&session, "extensionTools", report);
    }
    session.prompt("Do the long task.");
    let recorded = session.recorded("session.jsonl");
    (0..bytes.div_ceil(recorded.len())).for_each(|_| session.append(&recorded));
    File::open(session.transcript()).unwrap().sync_all().unwrap();
    check(&session, &crate::notes::note("The first leg."));
    swap(&session);
    sandbox.set("ROTATE_TEST_HISTORY_MS", "");
    session.append(recorded.replace("slug.py", "later.py"));
    session
}

/// The costs of a check, a swap and a clear. It leaves the session as it was.
fn round(session: &Session) -> [Cost; 3] {
    let folders = [session.sandbox.state(), session.sandbox.project.clone()].map(|folder| (contents(&folder), folder));
    let length = session.transcript().metadata().unwrap().len();
    let go_back = || {
        folders.iter().for_each(|(files, folder)| restore(folder, files));
        File::options().write(true).open(session.transcript()).unwrap().set_len(length).unwrap();
    };
    let content = crate::notes::note("Ship it.") + "\n## Standing rules\n- Use only the standard library.\n";
    let (checked, swapped) = (check(session, &content), swap(session));
    assert!(session.path().with_extension("2.md").exists(), "the second leg has not ended");
    go_back();
    check(session, &content);
    let cleared = clear(session);
    assert_eq!(session.sandbox.faults(), "");
    go_back();

    assert_says(&checked.output, Message::PinAdopted);
    for delivery in [&swapped, &cleared] {
        assert_has(&delivery.output, "Ship it.");
        assert_has(&delivery.output, "test_later.py");
        assert_lacks(&delivery.output, Message::ShortAppendix);
    }
    [checked, swapped, cleared]
}

/// Runs one hook entry, and returns its seconds of CPU and its output.
fn cpu_seconds(session: &Session, recording: &str, fields: Value) -> (f64, String) {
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
    let mut content = crate::notes::note("Ship it.") + "\n## Standing rules\n";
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

pub fn meets_targets() -> bool {
    let (mut report, mut met) = (String::new(), true);
    for host in Host::ALL {
        let sandboxes = SIZES.map(|_| Sandbox::new(host));
        let sessions = [0, 1].map(|size| in_second_leg(&sandboxes[size], SIZES[size]));
        let rounds = Vec::from_iter((0..ROUNDS).map(|_| sessions.each_ref().map(round)));
        for (step, label) in ["check", "swap", "clear"].into_iter().enumerate() {
            let [small, large] = [0, 1].map(|size| median(rounds.iter().map(|round| round[size][step].millis)));
            let peak = rounds.iter().flatten().map(|costs| costs[step].peak).max().unwrap();
            let (case, growth) = (format!("{} {label}", host.name()), large / small);
            report += &format!("{case:17} 2 MB: {small:5.1} ms, 2 GB: {large:5.1} ms = {growth:.2} x, {peak:6} KB\n");
            met &= growth <= MAX_GROWTH && peak < MAX_PEAK_KB;
        }
        let [check, delivery] = costs_of_huge_prompt(host);
        report += &format!("{:17} 5 MB prompt: check {check:.2} s of CPU, delivery {delivery:.2} s\n", host.name());
        met &= check.max(delivery) < MAX_CPU_SECONDS;
    }
    let verdict = if met { "met" } else { "MISSED" };
    report += &format!("Targets {verdict}: at most {MAX_GROWTH} x at 2 GB, under {MAX_PEAK_KB} KB,\n");
    report += &format!("and under {MAX_CPU_SECONDS} s of CPU with the 5 MB prompt.\n");
    print!("{report}");
    met
}
