//! The hook calls behind each thing that a person waits for, as each host makes them.

use std::process::Command;
use std::time::Instant;

use serde_json::{Value, json};

use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, run, write};
use crate::session::Session;

/// The milliseconds of some runs of the program, and all their output.
#[derive(Default)]
pub struct Wait {
    pub millis: f64,
    pub output: String,
}

impl Wait {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let start = Instant::now();
        let run = run(command, input.as_bytes());
        Self { millis: start.elapsed().as_secs_f64() * 1000.0, output: run.stdout + &run.stderr }
    }

    pub fn then(self, next: Self) -> Self {
        Self { millis: self.millis + next.millis, output: self.output + &next.output }
    }

    /// A call that failed early would be quick too.
    #[track_caller]
    pub fn with(self, words: &str) -> Self {
        assert_has(&self.output, words);
        self
    }

    fn answer(&self) -> Value {
        serde_json::from_str(self.output.lines().last().unwrap_or_default()).expect(&self.output)
    }
}

fn hook(session: &Session, event: &str, payload: &Value) -> Wait {
    // Copilot logs each hook, and rotate may wait for that line.
    if session.host() == Host::Copilot {
        session.log(json!({ "type": "hook.start", "data": { "hookType": event, "input": payload } }));
    }
    Wait::of(&mut session.hook_command(&[event]), &payload.to_string())
}

fn recorded(session: &Session, recording: &str, fields: Value) -> Wait {
    hook(session, recording.split(['-', '.']).next().unwrap(), &session.payload(recording, fields))
}

/// A call from the mod or the extension.
pub fn shim(session: &Session, event: &str, mut fields: Value) -> Wait {
    fields[session.host().pick("session_id", "sessionId")] = json!(session.id);
    fields["cwd"] = json!(session.sandbox.project);
    fields["transcript_path"] = json!(session.transcript());
    Wait::of(&mut session.hook_command(&[event]), &fields.to_string())
}

/// Claude Code starts an entry for each part of a delivery, all at once.
fn in_parts(session: &Session, recording: &str) -> Wait {
    let start = Instant::now();
    let said = session.parts(recording, 1..=8);
    Wait { millis: start.elapsed().as_secs_f64() * 1000.0, output: said.agent }
}

pub fn join_extension(session: &Session) {
    let hook = session.hook_command(&[]);
    if let Some((_, Some(pid))) = hook.get_envs().find(|(name, _)| *name == "COPILOT_LOADER_PID") {
        let pid: u32 = pid.to_str().unwrap().parse().unwrap();
        shim(session, "extensionTools", json!({ "offered": true, "pid": std::process::id(), "hostPid": pid }));
    }
}

pub fn prompt(session: &Session, text: &str) -> Wait {
    let fields = json!({ "prompt": text });
    match session.host() {
        Host::Claude => recorded(session, "UserPromptSubmit", fields),
        Host::Copilot => {
            let submitted = recorded(session, "userPromptSubmitted", fields);
            submitted.then(recorded(session, "userPromptTransformed", json!({ "transformedPrompt": text })))
        }
    }
}

/// Copilot shows a session to the hooks only with its first prompt.
pub fn start(sandbox: &Sandbox) -> Wait {
    let session = sandbox.unstarted(sandbox.new_terminal());
    let wait = match sandbox.host {
        Host::Claude => recorded(&session, "SessionStart-startup", json!({})),
        Host::Copilot => prompt(&session, "Hello"),
    };
    assert!(session.record().exists());
    wait
}

pub fn tool_call(session: &Session) -> Wait {
    let [before, after] =
        session.host().pick(["PreToolUse-Bash", "PostToolUse-Bash"], ["preToolUse.bash", "postToolUse.bash"]);
    recorded(session, before, json!({})).then(recorded(session, after, json!({})))
}

pub fn end_of_turn(session: &Session) -> Wait {
    recorded(session, session.host().pick("Stop", "agentStop"), json!({}))
}

/// `/rotate ARGUMENTS` with no mod or extension, where the prompt's hook answers it.
pub fn command_by_hook(session: &Session, arguments: &str) -> Wait {
    if session.host() == Host::Claude {
        let payload = session.payload("UserPromptSubmit", json!({ "prompt": session.typed(arguments) }));
        let mut hook = session.hook_command(&["UserPromptSubmit"]);
        return Wait::of(hook.env_remove("CLAUDE_ROTATE_MOD"), &payload.to_string());
    }
    let recording = "userPromptSubmitted.skill-appended-arguments";
    let typed = session.payload(recording, json!({}))["prompt"].as_str().unwrap().to_owned();
    recorded(session, recording, json!({ "prompt": typed.replace(": write", &format!(": {arguments}")) }))
}

pub fn command_by_shim(session: &Session, arguments: &str) -> Wait {
    let (event, field) = session.host().pick(("ModCommand", "prompt"), ("extensionCommand", "text"));
    shim(session, event, json!({ field: format!("/rotate {arguments}") }))
}

/// A command that starts a turn, up to the end of what the agent is told.
pub fn command_for_agent(session: &Session, arguments: &str) -> Wait {
    command_by_hook(session, arguments).then(match session.host() {
        Host::Claude => in_parts(session, "UserPromptExpansion"),
        Host::Copilot => recorded(session, "userPromptTransformed", json!({})),
    })
}

pub fn handover(leg: usize) -> String {
    format!("{}\n## Lessons\n- In leg {leg}, a parallel build raced.\n", note(&format!("Go on after leg {leg}.")))
}

/// Fills the context, and writes the handover that is then asked for.
pub fn check(session: &Session, handover: &str) -> Wait {
    session.grow(85_000).read();
    write(&session.path(), handover);
    let fields = json!({ "tool_input": { "file_path": session.path() }, "toolArgs": { "path": session.path() } });
    recorded(session, session.host().pick("PostToolUse-Write", "postToolUse.create"), fields)
}

/// From the order to the start of the next leg.
pub fn swap(session: &Session, handover: &str) -> Wait {
    if session.host() == Host::Copilot {
        let order = shim(session, "extensionCall", json!({ "text": handover }));
        let delivery = order.answer()["swap"].as_str().expect(&order.output).to_owned();
        session.log(json!({ "type": "session.context_cleared", "data": { "initialMessage": delivery } }));
        let wait = order.then(end_of_turn(session)).then(prompt(session, &delivery));
        let sent = json!({ "content": "", "transformedContent": delivery, "source": "session-memory-rollover" });
        session.log(json!({ "type": "user.message", "data": sent }));
        return wait;
    }
    let call = json!({ "tool_name": "Write", "tool_input": { "file_path": session.path() } });
    let order = shim(session, "ModCallsDone", json!({ "tool_calls": [call] }));
    let delivery = order.answer()["swap"][0].as_str().expect(&order.output).to_owned();
    let asked = order.then(shim(session, "ModNotes", json!({}))).then(shim(session, "ModAboutToSwap", json!({})));
    let wait = asked.then(shim(session, "ModSwapped", json!({}))).then(in_parts(session, "SessionStart-compact"));
    session.log(json!({ "type": "system", "subtype": "compact_boundary" }));
    session.log(json!({ "type": "user", "isSidechain": false, "message": { "content": delivery } }));
    wait
}

/// From the end of the turn to the delivery after `/clear`. Returns the new session too.
pub fn clear<'a>(session: &Session<'a>) -> (Wait, Session<'a>) {
    let ended = end_of_turn(session);
    let successor = session.unstarted_successor();
    let delivered = match session.host() {
        Host::Claude => in_parts(&successor, "SessionStart-clear"),
        Host::Copilot => prompt(&successor, "Go on"),
    };
    if session.host() == Host::Copilot {
        let sent = &delivered.answer()["modifiedTransformedPrompt"];
        successor.log(json!({ "type": "user.message", "data": { "content": "Go on", "transformedContent": sent } }));
    }
    join_extension(&successor);
    (ended.then(delivered), successor)
}
