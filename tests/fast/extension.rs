//! Rotation in place on Copilot, with this test in the extension's part.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::messages::{Message, assert_lacks, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, run, write};
use crate::session::{Said, Session};

/// Sends what the extension would, and returns the answer's last line.
fn ask(session: &Session, event: &str, mut fields: Value) -> Value {
    fields["sessionId"] = json!(session.id);
    fields["cwd"] = json!(session.sandbox.project);
    let printed = run(&mut session.hook_command(&[event]), fields.to_string().as_bytes()).stdout;
    printed.lines().last().map_or(Value::Null, |line| serde_json::from_str(line).unwrap())
}

fn host_pid(session: &Session) -> u32 {
    let command = session.hook_command(&[]);
    let (_, pid) = command.get_envs().find(|(name, _)| *name == "COPILOT_LOADER_PID").unwrap();
    pid.unwrap().to_str().unwrap().parse().unwrap()
}

pub fn report_tool(session: &Session, offered: bool, pid: u32) {
    ask(session, "extensionTools", json!({ "offered": offered, "pid": pid, "hostPid": host_pid(session) }));
}

/// A session whose agent has just been asked to call the tool.
fn asked(sandbox: &Sandbox) -> Session<'_> {
    let session = sandbox.launch();
    report_tool(&session, true, std::process::id());
    session.prompt("Do the long task.");
    assert_says(&session.grow(81_000).read().agent, Message::GiveToTool);
    session
}

pub fn order(session: &Session) -> String {
    ask(session, "extensionCall", json!({ "text": note("Go.") }))["swap"].as_str().unwrap().to_owned()
}

pub fn log_clear(session: &Session, delivery: &str) {
    session.log(
        json!({ "type": "session.context_cleared", "data": { "messagesCleared": 8, "initialMessage": delivery } }),
    );
}

/// The user pressed Esc after the host had cleared the context, and before it sent the delivery.
fn with_dropped_delivery(sandbox: &Sandbox) -> Session<'_> {
    let session = asked(sandbox);
    log_clear(&session, &order(&session));
    session.log(json!({ "type": "abort", "data": { "reason": "user_initiated" } }));
    session
}

/// Sends a hook's payload once the transcript shows that hook, as it does on the real host.
fn logged(session: &Session, recording: &str, fields: Value) -> Said {
    let (event, payload) = (recording.split('.').next().unwrap(), session.payload(recording, fields));
    session.log(json!({ "type": "hook.start", "data": { "hookType": event } }));
    session.hook(&[event], payload.to_string().as_bytes())
}

#[test]
fn the_leg_ends_only_when_the_delivery_is_sent() {
    for prefix in ["", "[[PLAN]] "] {
        let sandbox = Sandbox::new(Host::Copilot);
        let session = asked(&sandbox);
        let delivery = order(&session);
        log_clear(&session, &delivery);
        session.stop().assert_silent();
        session.send("sessionEnd.clear-or-exit", json!({ "reason": "complete" })).assert_silent();
        assert_ne!(sandbox.states(), ["delivered"]);

        session.prompt(&format!("{prefix}{delivery}")).assert_silent();
        assert_eq!(sandbox.states(), ["delivered"]);
        assert_eq!(sandbox.rotate(&["status", "--json"]).json()[0]["tokens"], Value::Null, "live, with no size yet");
        assert_has(&session.grow(20_000).read().user, "81,000");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_message_that_the_host_writes_while_the_order_waits_for_the_lock_travels() {
    use std::os::unix::fs::MetadataExt;

    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    let lock = fs::File::open(sandbox.state().join("lock")).unwrap();
    let file = format!(":{} ", lock.metadata().unwrap().ino());
    let is_awaited =
        || fs::read_to_string("/proc/locks").unwrap().lines().any(|line| line.contains("->") && line.contains(&file));
    lock.lock().unwrap();
    let delivery = std::thread::scope(|scope| {
        let order = scope.spawn(|| order(&session));
        while !is_awaited() && !order.is_finished() {
            std::thread::yield_now();
        }
        session.log_prompt("Written late.");
        lock.unlock().unwrap();
        order.join().unwrap()
    });
    log_clear(&session, &delivery);
    session.prompt(&delivery);
    session.grow(20_000).read().and(session.grow(81_000).read());
    let next = ask(&session, "extensionCall", json!({ "text": note("Go on.") }));
    assert_eq!(crate::notes::texts_of_words(next["swap"].as_str().unwrap()), ["Written late."]);
}

#[test]
fn of_earlier_legs_only_the_lines_that_are_still_in_effect_are_read() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    let log = |kind: &str, data: Value| session.log(json!({ "type": kind, "data": data }));
    let swap = |goal: &str| {
        session.grow(20_000).read().and(session.grow(81_000).read());
        let order = ask(&session, "extensionCall", json!({ "text": note(goal) }));
        let delivery = order["swap"].as_str().unwrap().to_owned();
        log_clear(&session, &delivery);
        session.prompt(&delivery);
        delivery
    };
    let shell = |verdict: &str| log("tool.execution_complete", json!({ "result": { "content": verdict } }));
    log("subagent.selected", json!({ "agentName": "reviewer" }));
    for (id, prompt) in [(1, "kept"), (2, "cancelled later")] {
        log("session.schedule_created", json!({ "id": id, "intervalMs": 60_000, "prompt": prompt }));
        shell(&format!("<command started in background with shellId: s{id}>"));
    }
    log("session.schedule_XXXXXXX", json!({ "id": 3, "intervalMs": 60_000, "prompt": "never read" }));
    swap("One.");
    let transcript = fs::read_to_string(session.transcript()).unwrap();
    write(&session.transcript(), transcript.replace("XXXXXXX", "created"));

    log("session.schedule_cancelled", json!({ "id": 2 }));
    shell("<command with id: s2 stopped>");
    swap("Two.");
    let delivery = swap("Three.");
    assert_eq!(["shell s1", "shell s2"].map(|shell| delivery.contains(shell)), [true, false], "{delivery}");
    session.grow(20_000).hand_over("Four.");
    let opening = session.clear().opening.agent;
    let carried = ["\"kept\"", "reviewer", "cancelled later", "never read"].map(|text| opening.contains(text));
    assert_eq!(carried, [true, true, false, false], "{opening}");
}

#[test]
fn the_tool_writes_no_file_while_rotate_is_off() {
    let turn_off: [fn(&Sandbox, &Session); 2] =
        [|sandbox, _| sandbox.set("ROTATE_ENABLED", "false"), |_, session| drop(session.command("off"))];
    for turn_off in turn_off {
        let sandbox = Sandbox::new(Host::Copilot);
        let session = asked(&sandbox);
        turn_off(&sandbox, &session);
        assert_eq!(ask(&session, "extensionCall", json!({ "text": note("Go.") }))["swap"], Value::Null);
        assert!(!session.path().exists());
    }
}

#[test]
fn a_pasted_delivery_is_an_ordinary_prompt() {
    let sandbox = Sandbox::new(Host::Copilot);
    let delivery = order(&asked(&sandbox));
    let session = asked(&sandbox);
    assert_says(&session.write(note("Ready.")).agent, Message::CallToSwap);
    assert_says(&session.prompt(&delivery).user, Message::Outdated);
    assert_eq!(sandbox.states()[0], "outdated");
}

#[test]
fn a_dropped_delivery_waits_for_a_prompt_that_reaches_the_model() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = with_dropped_delivery(&sandbox);
    assert!(logged(&session, "userPromptSubmitted", json!({ "prompt": "/rotate status" })).is_answered());
    assert_eq!(session.prompt("Go on").delivered(), [note("Go.")]);
    assert_eq!(sandbox.states(), ["delivered"]);
}

#[test]
fn a_dropped_delivery_outlasts_a_clear_and_arrives_when_its_session_is_resumed() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = with_dropped_delivery(&sandbox);
    assert_says(&session.clear().opening.user, Message::WithheldAsOutdated);
    let said = logged(&session, "userPromptSubmitted", json!({ "prompt": "Go on" })).and(session.transform_prompt());
    assert_eq!(said.delivered(), [note("Go.")]);
}

#[test]
fn the_transcript_shows_a_swap_whose_prompt_hook_never_ran() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    let delivery = order(&session);
    log_clear(&session, &delivery);
    let sent = json!({ "content": "", "transformedContent": delivery, "source": "session-memory-rollover", "delivery": "queued" });
    session.log(json!({ "type": "user.message", "data": sent }));
    assert_eq!(logged(&session, "preToolUse.view", json!({})).agent, "");
    assert_eq!(sandbox.states(), ["delivered"]);
}

#[test]
fn a_swap_that_the_host_did_not_make_leaves_the_other_methods() {
    let refused = |session: &Session| ask(session, "extensionFailed", json!({}))["message"].to_string();
    let unheard = |session: &Session| logged(session, "userPromptSubmitted", json!({})).user;
    for fail in [&refused as &dyn Fn(&Session) -> String, &unheard] {
        let sandbox = Sandbox::new(Host::Copilot);
        let session = asked(&sandbox);
        order(&session);
        assert_says(&fail(&session), Message::SwapFailed);
        assert_says(session.command("status").answer(), Message::SwapsHaveFailed);
        assert_ne!(sandbox.states(), ["delivered"]);
    }
}

#[test]
fn a_call_that_cannot_swap_says_why() {
    let text = note("Go.");
    for (call, expected) in [
        (json!({ "text": " " }), Message::NothingToHandOver),
        (json!({ "text": text, "beside": ["view"] }), Message::NotSwapped),
        (json!({ "text": text, "beside": ["rotate_handover"] }), Message::NotSwapped),
        (json!({ "text": text, "agentId": "a1" }), Message::OnlyMainAgent),
        (json!({ "text": text.replace("1. Finish it.", "1. Done") }), Message::GiveAnswer),
    ] {
        let sandbox = Sandbox::new(Host::Copilot);
        let answer = ask(&asked(&sandbox), "extensionCall", call);
        assert_eq!(answer["swap"], Value::Null);
        assert_says(
            answer["additionalContext"].as_str().or(answer["permissionDecisionReason"].as_str()).unwrap(),
            expected,
        );
    }
}

#[test]
fn another_extensions_clear_voids_the_size() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    log_clear(&session, "Start again.");
    assert_eq!(session.status()["tokens"], Value::Null);
}

#[test]
fn status_gives_the_remedy_wherever_the_tool_is_missing() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    let names = |session: &Session, remedy: &str| {
        let status = session.command("status");
        assert_lacks(status.answer(), Message::RotatesInPlace);
        assert_has(status.answer(), remedy);
        let mut rows = status.answer().lines().skip_while(|row| !row.starts_with("Rotates"));
        assert!(rows.all(|row| row.chars().count() <= "Handover  ".len() + 68), "{}", status.answer());
    };
    let settings = sandbox.home.join(".copilot/settings.json");
    names(&session, "copilot config enabledFeatureFlags.EXTENSIONS true");
    write(&settings, r#"{ "extensions": { "mode": "disabled" } }"#);
    names(&session, "copilot config --rm extensions.mode");
    write(&settings, r#"{ "enabledFeatureFlags": { "EXTENSIONS": true } }"#);

    let mut extension = Command::new(env!("CARGO_BIN_EXE_rotate")).stdin(std::process::Stdio::piped()).spawn().unwrap();
    report_tool(&session, false, extension.id());
    names(&session, "let the agent have the tool");
    report_tool(&session, true, extension.id());
    assert_says(session.command("status").answer(), Message::RotatesInPlace);
    names(&session.resumed_elsewhere(), "restart Copilot");
    extension.kill().and_then(|()| extension.wait()).unwrap();
    names(&session, "restart Copilot");
}

/// Puts a stand-in for the host on PATH. It logs its `config` calls, and says that the flag has this value.
fn stand_in_host(sandbox: &Sandbox, value: &str) {
    let script = format!(r#"case $1 in config) echo "$*" >>"$HOME/calls"; echo {value} ;; *) echo '[]' ;; esac"#);
    let batch = format!("if not %1==config (echo []& exit)\n>>\"%USERPROFILE%\\calls\" echo %*\necho.{value}");
    crate::system::put_script(&sandbox.home.join("bin"), "copilot", [&script, &batch]);
    sandbox.set("PATH", sandbox.home.join("bin").to_str().unwrap());
}

#[test]
fn install_and_uninstall_change_the_flag_only_where_the_user_has_not() {
    let (set, unset) = ("config enabledFeatureFlags.EXTENSIONS true", "config --rm enabledFeatureFlags.EXTENSIONS");
    for (settings, value_at_uninstall, expected) in [
        ("{}", "true", &[set, unset][..]),
        ("{}", "false", &[set]),
        (r#"{ "enabledFeatureFlags": { "EXTENSIONS": true } }"#, "true", &[]),
        (r#"{ "enabledFeatureFlags": { "EXTENSIONS": false } }"#, "false", &[]),
        (r#"{ "extensions": { "mode": "disabled" } }"#, "", &[]),
    ] {
        let sandbox = Sandbox::new(Host::Copilot);
        write(&sandbox.home.join(".copilot/settings.json"), settings);
        stand_in_host(&sandbox, value_at_uninstall);
        assert_eq!(sandbox.rotate(&["install", "--enable-extensions"]).code, Some(0));
        assert_eq!(sandbox.rotate(&["uninstall"]).code, Some(0));
        let calls = fs::read_to_string(sandbox.home.join("calls")).unwrap_or_default();
        let changes: Vec<_> = calls.lines().filter(|call| call.split(' ').count() > 2).collect();
        assert_eq!(changes, expected, "{settings}");
    }
}

#[test]
fn a_turn_that_ends_without_the_tool_does_not_end_the_swaps() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    assert_says(&session.write(note("In the file.")).agent, Message::CallToSwap);
    assert_says(&session.stop().user, crate::messages::Obstacle::ToolNotCalled);
    assert_says(&session.prompt("Go on.").agent, Message::GiveToTool);
}

#[test]
fn the_extension_leaves_commands_for_the_agent_and_other_messages_alone() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    let is_answered = |text: &str| ask(&session, "extensionTyped", json!({ "text": text }))["isAnswered"].clone();
    for text in ["/rotate release", "/rotate pin Never push.", "/rotate resume", "/rotate nonsense"] {
        assert_eq!(is_answered(text), true, "{text}");
    }
    for text in ["/rotate", "/rotate write continue", "/rotate resume 1", "please /rotate off", "Mind the docs."] {
        assert_eq!(is_answered(text), false, "{text}");
        assert_eq!(ask(&session, "extensionCommand", json!({ "text": text })), Value::Null, "{text}");
    }
    let answer = ask(&session, "extensionCommand", json!({ "text": "/rotate release" }));
    assert_says(answer["responseContent"].as_str().unwrap(), Message::Released);
}

#[test]
#[cfg(target_os = "linux")]
fn a_command_in_mid_turn_does_not_wait_for_the_row_of_a_hook() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch().prompted();
    let payload = json!({ "sessionId": session.id, "cwd": sandbox.project, "text": "/rotate pin Never push." });
    let hook = session.hook_command(&["extensionCommand"]);
    let traced = run(&mut crate::sandbox::wrapped(&hook, &["strace"]), payload.to_string().as_bytes());
    assert_has(&traced.stdout, "Never push.");
    assert_has(&traced.stderr, "openat(");
    assert_lacks(&traced.stderr, "nanosleep(");
}

#[test]
fn a_command_in_mid_turn_is_answered_while_rotate_is_disabled() {
    let sandbox = Sandbox::new(Host::Copilot);
    sandbox.rotate(&["config", "enabled", "false"]);
    let answer = ask(&sandbox.launch(), "extensionCommand", json!({ "text": "/rotate status" }));
    assert_says(answer["responseContent"].as_str().unwrap(), Message::Disabled);
}

#[test]
fn recovery_does_not_take_a_swaps_checkpoint_for_a_summary() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    let delivery = order(&session);
    let folder = session.transcript().with_file_name("checkpoints");
    write(&folder.join("001-parser.md"), "The host's summary.");
    for number in 2..=4 {
        write(&folder.join(format!("00{number}-handover.md")), &delivery);
    }
    let recovered = sandbox.rotate(&["recover", &session.id]).stdout;
    assert_has(&recovered, "The host's summary.");
    assert_lacks(&recovered, Message::FromRotate);
}

#[test]
fn running_work_is_delivered_with_its_command_after_every_swap() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    let verdicts = [
        "<command started in background with shellId: 0>",
        "<command started in detached background with shellId: 1>",
        "so far\n<command with shellId: 2 is still running after 30 seconds.>",
    ];
    for (id, verdict) in [0, 1, 2].into_iter().zip(verdicts) {
        let call = format!("call-{id}");
        let start =
            json!({ "toolCallId": call, "toolName": "bash", "arguments": { "command": format!("serve {id}") } });
        session.log(json!({ "type": "tool.execution_start", "data": start }));
        let end = json!({ "toolCallId": call, "success": true, "result": { "content": verdict } });
        session.log(json!({ "type": "tool.execution_complete", "data": end }));
    }
    session.log(json!({ "type": "subagent.started", "agentId": "a1", "data": { "agentDescription": "Find callers" } }));
    let first = order(&session);
    log_clear(&session, &first);
    session.prompt(&first);

    session.log(json!({ "type": "system.notification", "data": { "kind": { "shellId": "2" } } }));
    session.grow(20_000).read();
    assert_says(&session.grow(82_000).read().agent, Message::GiveToTool);
    let second = ask(&session, "extensionCall", json!({ "text": note("Go further.") }));
    let second = second["swap"].as_str().unwrap();
    for work in ["shell 0: serve 0", "shell 1: serve 1", "subagent a1: Find callers"] {
        assert_has(&first, work);
        assert_has(second, work);
    }
    assert_has(&first, "shell 2: serve 2");
    assert_lacks(second, "shell 2");
}

#[test]
fn a_prompt_that_the_host_writes_late_is_in_the_delivery() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    let typed_at = jiff::Timestamp::now();
    let mut command = session.hook_command(&["extensionCall"]);
    let mut call = command.stdin(std::process::Stdio::piped()).stdout(std::process::Stdio::piped()).spawn().unwrap();
    let payload = json!({ "sessionId": session.id, "text": note("Go."), "lastMessageAt": format!("{typed_at:.3}") });
    serde_json::to_writer(call.stdin.take().unwrap(), &payload).unwrap();
    // The call saves the handover's file first, and reads the log only after that.
    while !session.path().exists() {
        assert!(call.try_wait().unwrap().is_none() || session.path().exists());
    }
    session.log_at(json!({ "type": "user.message", "data": { "content": "Typed just now." } }), typed_at);
    session.log(json!({ "type": "hook.start", "data": {} }));
    assert_has(&String::from_utf8(call.wait_with_output().unwrap().stdout).unwrap(), "Typed just now.");
}

#[test]
fn a_rewind_to_before_a_swap_takes_the_prompt_back() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = asked(&sandbox);
    session.log_prompt("First.");
    let before_second = fs::read(session.transcript()).unwrap();
    session.log_prompt(&"Second. ".repeat(200));
    let delivery = order(&session);
    assert_has(&delivery, "Second.");
    log_clear(&session, &delivery);
    session.prompt(&delivery);

    write(&session.transcript(), before_second);
    session.log(json!({ "type": "session.info", "data": { "infoType": "rewind" } }));
    session.log_prompt("Third.");
    session.hand_over("x");
    assert_eq!(crate::notes::texts_of_words(&session.clear().opening.agent), ["First.", "Third."]);
}
