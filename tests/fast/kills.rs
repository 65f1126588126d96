//! After a kill, a full disk or an odd file system, the next event works and what was ready is still there.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;
use std::process::Command;
use std::time::UNIX_EPOCH;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::interrupt::interruptions;
use crate::messages::{Expected, Message, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, contents, on_both_hosts, restore, run, write};
use crate::session::{Said, Session};

/// Interrupts one event in every way, each time from the same state, and hands `then` what it had said.
fn interrupt(session: &Session, recording: &str, fields: Value, then: impl Fn(Said)) {
    let event = recording.split(['-', '.']).next().unwrap();
    let (state, hook) = (session.sandbox.state(), session.hook_command(&[event]));
    let (before, payload) = (contents(&state), session.payload(recording, fields).to_string());
    restore(&state, &before);
    for interruption in interruptions(&hook, payload.as_bytes()) {
        restore(&state, &before);
        let run = interruption.run(&hook, payload.as_bytes());
        assert!(interruption.is_kill || run.code == Some(0));
        let checked = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| then(Said::parse(event, &run.stdout))));
        assert!(checked.is_ok() && !session.sandbox.faults().contains("corrupt"), "after {interruption:?}");
    }
}

#[test]
fn an_interrupted_check_leaves_a_whole_handover_and_is_made_up_for() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    session.hand_over("Earlier.");
    write(&session.path(), note("Later."));
    interrupt(&session, "PostToolUse-Write", json!({ "tool_input": { "file_path": session.path() } }), |said| {
        let stored: Value = serde_json::from_slice(&fs::read(session.record()).unwrap()).unwrap();
        assert!(
            [note("Earlier."), note("Later.")]
                .map(Value::from)
                .contains(&stored["record"]["session"]["work"]["note"]["handover"]["content"]["text"])
        );
        assert!(
            !Message::Valid.is_in(&said.agent)
                || contents(&sandbox.state()).values().any(|file| String::from_utf8_lossy(file).contains("Later."))
        );
        let successor = session.unstarted_successor();
        assert_eq!(successor.send("SessionStart-clear", json!({})).delivered(), [note("Later.")]);
    });
}

#[test]
fn an_interrupted_delivery_arrives_once_or_the_user_is_told_where_it_is() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Ship it.");
        let successor = session.unstarted_successor();
        interrupt(&successor, sandbox.host.pick("SessionStart-clear", "userPromptSubmitted"), json!({}), |said| {
            let said = said.and(successor.prompt("Go on"));
            if said.delivered() != [note("Ship it.")] {
                assert!(said.delivered().is_empty());
                assert_has(&said.user, "/rotate resume");
                let resumed = successor.command(&format!("resume {}", session.id));
                assert_eq!(resumed.delivered(), [note("Ship it.")]);
            }
        });
    });
}

#[test]
fn a_read_only_or_vanished_folder_costs_no_ready_handover() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Ship it.");
        let set_mode = |mode| fs::set_permissions(sandbox.state(), fs::Permissions::from_mode(mode)).unwrap();
        set_mode(0o500);
        sandbox.launch().grow(95_000).shell();
        set_mode(0o700);
        fs::remove_dir_all(sandbox.project.join(".claude")).unwrap();
        fs::remove_dir_all(session.transcript().parent().unwrap()).ok();
        let successor = session.clear();
        assert_eq!(successor.opening.delivered(), [note("Ship it.")]);

        fs::remove_dir_all(sandbox.state()).unwrap();
        successor.hand_over("Again.");
        assert_eq!(successor.clear().opening.delivered(), [note("Again.")]);
    });
}

#[test]
fn a_link_a_fifo_or_a_folder_in_a_files_place_makes_way() {
    let plants: [fn(&Path, &Path); 3] = [
        |place, victim| symlink(victim, place).unwrap(),
        |place, _| assert!(Command::new("mkfifo").arg(place).status().unwrap().success()),
        |place, _| fs::create_dir(place).unwrap(),
    ];
    for plant in plants {
        let sandbox = Sandbox::new(Host::Claude);
        let (session, victim) = (sandbox.launch(), sandbox.home.join("victim"));
        write(&victim, "untouched");
        session.hand_over("Ship it.");
        let successor = session.unstarted_successor();
        let places =
            ["lock", "turn", "swept", "faults.log", "staged", "committed"].map(|name| sandbox.state().join(name));
        for place in places.into_iter().chain([successor.record()]) {
            let _ = fs::remove_file(&place);
            plant(&place, &victim);
        }
        assert_eq!(successor.started("SessionStart-clear").opening.delivered(), [note("Ship it.")]);
        assert_eq!(fs::read_to_string(victim).unwrap(), "untouched");
    }
}

/// Moves every stored time, which to rotate is a clock that has jumped the other way.
fn shift_times(state: &Path, by: SignedDuration) {
    let (times, now) = (regex::bytes::Regex::new(r"(?-u):(\d{13})\b").unwrap(), Timestamp::now());
    for (path, bytes) in contents(state) {
        let shifted = |time: &regex::bytes::Captures| {
            format!(":{}", str::from_utf8(&time[1]).unwrap().parse::<i128>().unwrap() + by.as_millis())
        };
        write(&path, times.replace_all(&bytes, shifted));
        fs::File::open(&path).unwrap().set_modified(UNIX_EPOCH + (now + by).as_duration().unsigned_abs()).unwrap();
    }
}

#[test]
fn a_clock_that_jumps_by_a_year_loses_nothing() {
    for hours in [365 * 24, -365 * 24] {
        on_both_hosts(|sandbox| {
            let (session, waiting) = (sandbox.launch(), sandbox.launch());
            session.hand_over("Ship it.");
            waiting.hand_over("Wait.");
            shift_times(&sandbox.state(), SignedDuration::from_hours(hours));
            sandbox.launch().prompted();
            sandbox.sweep();
            assert_eq!(session.clear().opening.delivered(), [note("Ship it.")]);
            assert_eq!(sandbox.states(), ["ready", "delivered"]);
        });
    }
}

/// Has a swap made and reported. Returns the row with which the host is to record it.
fn swap_without_its_row(session: &Session) -> Value {
    let ask = |event: &str, mut fields: Value| {
        fields[session.host().pick("session_id", "sessionId")] = session.id.as_str().into();
        run(&mut session.hook_command(&[event]), fields.to_string().as_bytes()).stdout
    };
    let delivery_in =
        |printed: String| serde_json::from_str::<Value>(printed.lines().last().unwrap()).unwrap()["swap"].take();
    if session.host() == Host::Claude {
        session.sandbox.set("CLAUDE_ROTATE_MOD", "1");
        session.sandbox.set("CLAUDE_ROTATE_COMPACTS", "1");
        session.prompt("Work");
        session.grow(85_000).read();
        session.write(note("One."));
        let write = json!({ "tool_name": "Write", "tool_input": { "file_path": session.path() } });
        let delivery = delivery_in(ask("ModCallsDone", json!({ "tool_calls": [write] })))[0].take();
        ask("ModSwapped", json!({}));
        return json!({ "type": "user", "isSidechain": false, "message": { "content": delivery } });
    }
    let command = session.hook_command(&[]);
    let (_, pid) = command.get_envs().find(|(name, _)| *name == "COPILOT_LOADER_PID").unwrap();
    let host_pid: u32 = pid.unwrap().to_str().unwrap().parse().unwrap();
    ask("extensionTools", json!({ "offered": true, "pid": std::process::id(), "hostPid": host_pid }));
    session.prompt("Work");
    session.grow(85_000).read();
    let delivery = delivery_in(ask("extensionCall", json!({ "text": note("One.") })));
    session.prompt(delivery.as_str().unwrap());
    json!({ "type": "session.context_cleared", "data": { "initialMessage": delivery } })
}

#[test]
fn a_swap_that_the_host_never_saved_is_not_reported_and_is_asked_for_again() {
    for is_saved in [false, true] {
        on_both_hosts(|sandbox| {
            let session = sandbox.launch();
            let row = swap_without_its_row(&session);
            if is_saved {
                session.log(row);
            }
            let resumed = session.resumed_elsewhere();
            assert_eq!(Message::ForceNotice.is_in(&resumed.prompt("Go on").agent), !is_saved);
            let said = resumed.grow(if is_saved { 20_000 } else { 86_000 }).read().and(resumed.stop());
            assert_eq!(said.user.contains("rotated in place"), is_saved, "{said:?}");
        });
    }
}

#[test]
fn the_meter_goes_on_when_the_clock_is_set_back_after_a_swap() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        let row = swap_without_its_row(&session);
        let an_hour_ahead = SignedDuration::from_hours(1);
        session.log_at(row, Timestamp::now() + an_hour_ahead);
        shift_times(&sandbox.state(), an_hour_ahead);
        assert_eq!(session.status()["tokens"], Value::Null, "the old context's size");

        let said = session.grow(20_000).read();
        assert_says(&said.user, Message::SwapSizes.with("before", "85,000").with("after", "20,000"));
        assert_says(&session.grow(85_000).read().agent, Message::ForceNotice);
    });
}

#[test]
fn the_meter_goes_on_when_the_clock_is_set_back_after_a_compaction() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch().prompted();
    session.grow(50_000).send("SessionStart-compact", json!({}));
    assert_eq!(session.status()["tokens"], Value::Null);
    shift_times(&sandbox.state(), SignedDuration::from_hours(1));
    assert_says(&session.grow(85_000).read().agent, Message::ForceNotice);

    // The hour is over, and the agent has not worked since.
    shift_times(&sandbox.state(), SignedDuration::from_mins(-65));
    session.log_at(session.usage_row(86_000), Timestamp::now() - SignedDuration::from_mins(10));
    assert_eq!(session.status()["tokens"], 86_000);
}

#[test]
fn a_process_with_a_reused_pid_inherits_nothing() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.hand_over("Ship it.");
        let successor = session.unstarted_successor();
        // The same pid, with the start of an earlier process.
        let seat = sandbox.seat_file();
        let mut started = String::new();
        session.edit_record(|stored| {
            started = stored["record"]["session"]["work"]["session"]["process"]["started"].as_str().unwrap().into()
        });
        let name = seat.file_name().unwrap().to_str().unwrap().replace(&format!("{started}.json"), "earlier.json");
        fs::rename(&seat, seat.with_file_name(name)).unwrap();
        assert!(successor.started("SessionStart-clear").prompted().opening.delivered().is_empty());
        assert_eq!(sandbox.states(), ["ready"]);
    });
}
