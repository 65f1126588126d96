//! What a long chain costs: its storage and the time of a rotation, at leg 300 against leg 30.

use std::time::Instant;

use crate::median;
use crate::sandbox::{Host, Sandbox, contents};
use crate::session::{Session, Verdict};
use serde_json::json;

const LEGS: [usize; 2] = [30, 300];
const PROMPTS_IN_A_LEG: usize = 10;
/// The rotations that are timed at the end of each chain, in turns.
const ROUNDS: usize = 15;
const MAX_SPACE: f64 = 12.0;
const MAX_TIME: f64 = 2.0;

/// Types some prompts and rotates in place. Returns the milliseconds from the handover's write to the next leg.
fn play_leg(session: &Session, leg: usize) -> f64 {
    for prompt in 0..PROMPTS_IN_A_LEG {
        session.log_prompt(&format!("Prompt {prompt} of leg {leg}. {}", "Mind the details. ".repeat(15)));
    }
    session.grow(20_000).read();
    session.grow(85_000).read();
    let call = json!({ "tool_name": "Write", "tool_input": { "file_path": session.path() } });
    let report = json!({ "session_id": session.id, "tool_calls": [call] }).to_string();
    let start = Instant::now();
    session.write(crate::notes::note(&format!("Leg {leg}.")));
    let Some(Verdict::Swap(delivery)) = session.hook(&["ModCallsDone"], report.as_bytes()).verdicts.pop() else {
        panic!("no swap in leg {leg}");
    };
    session.log(json!({ "type": "user", "isSidechain": false, "message": { "content": delivery } }));
    session.hook(&["ModSwapped"], report.as_bytes());
    start.elapsed().as_secs_f64() * 1000.0
}

pub fn meets_targets() -> bool {
    let sandboxes = LEGS.map(|_| Sandbox::new(Host::Claude));
    let mut sessions = Vec::new();
    let mut bytes = Vec::new();
    for (sandbox, legs) in sandboxes.iter().zip(LEGS) {
        sandbox.set("CLAUDE_ROTATE_MOD", "1");
        sandbox.set("CLAUDE_ROTATE_COMPACTS", "1");
        let session = sandbox.launch();
        for leg in 0..legs {
            play_leg(&session, leg);
        }
        bytes.push(contents(&sandbox.state()).values().map(Vec::len).sum::<usize>() as f64);
        sessions.push(session);
    }
    let mut times = [Vec::new(), Vec::new()];
    for round in 0..ROUNDS {
        for (session, times) in sessions.iter().zip(&mut times) {
            times.push(play_leg(session, 1000 + round));
        }
    }
    let millis = times.map(median);
    for index in 0..2 {
        println!("{} legs: {:.2} MB stored, {:.1} ms for a rotation", LEGS[index], bytes[index] / 1e6, millis[index]);
    }
    let space = bytes[1] / bytes[0];
    let time = millis[1] / millis[0];
    println!("space: {space:.2} times (at most {MAX_SPACE}); time: {time:.2} times (at most {MAX_TIME})");
    space <= MAX_SPACE && time <= MAX_TIME
}
