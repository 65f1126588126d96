//! Sessions whose host runs where rotate cannot see its process, as in another container.

use std::fs;

use serde_json::{Value, json};

use crate::messages::{Expected, Message};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts};
use crate::session::Session;

/// A session that has worked, and whose process is not to be found here.
fn gone_from_sight(sandbox: &Sandbox, change_process: impl FnOnce(&mut Value)) -> Session<'_> {
    let session = sandbox.launch().prompted();
    session.log_prompt("Speed up the import.");
    session.grow(20_000).read();
    sandbox.close_terminals();
    session.edit_record(|stored| change_process(&mut stored["record"]["session"]["work"]["session"]["process"]));
    session
}

#[test]
fn ended_is_told_from_cannot_tell() {
    type Change = fn(&mut Value);
    fn after_restart(process: &mut Value) {
        process["started"] = "0a0a0a0a-77".into();
    }
    let cases: [(&str, Change, bool); 5] = [
        ("killed here", |_| (), false),
        ("this machine has restarted", after_restart, false),
        ("stored in format 1", |process| drop(process.as_object_mut().unwrap().remove("space")), false),
        ("another container", |process| process["space"]["namespace"] = "1".into(), true),
        (
            "another machine",
            |process| {
                after_restart(process);
                process["space"]["machine"] = "other".into();
            },
            true,
        ),
    ];
    for (case, change, perhaps_live) in cases {
        on_both_hosts(|sandbox| {
            let status = gone_from_sight(sandbox, change).status();
            assert_eq!((&status["live"], &status["perhaps_live"]), (&json!(false), &json!(perhaps_live)), "{case}");
            assert_eq!(Message::PerhapsLive.is_in(&sandbox.rotate(&["status"]).stdout), perhaps_live, "{case}");
            let list = sandbox.launch().command("resume").answer().to_owned();
            assert_eq!(
                (Message::PerhapsLive.is_in(&list), Message::DeadSessionRow.is_in(&list)),
                (perhaps_live, !perhaps_live)
            );
        });
    }
}

#[test]
fn a_session_that_may_be_running_is_recovered_only_when_asked_for() {
    on_both_hosts(|sandbox| {
        let session = gone_from_sight(sandbox, |process| process["space"]["namespace"] = "1".into());
        let unasked = sandbox.rotate(&["recover"]);
        assert_eq!((unasked.code, sandbox.states().len()), (Some(2), 0));
        assert_has(&unasked.stderr, &format!("`rotate recover {}` recovers it", &session.id[..8]));

        assert_has(&sandbox.launch().command("resume 1").delivered()[0], "Speed up the import.");
        assert_has(&sandbox.rotate(&["recover", &session.id]).stdout, "Speed up the import.");
    });
}

#[test]
fn a_twin_container_with_the_same_pid_and_start_takes_no_handover() {
    for (seat_prefix, expected) in [("1-", vec![]), ("", vec![note("Mine.")])] {
        on_both_hosts(|sandbox| {
            let session = sandbox.launch();
            session.hand_over("Mine.");
            let successor = session.unstarted_successor();
            // The writer now seems to have run in namespace 1, or under the release, which stored no namespace.
            let mut namespace = String::new();
            session.edit_record(|stored| {
                namespace = stored["record"]["session"]["work"]["session"]["process"]["space"]["namespace"]
                    .as_str()
                    .unwrap()
                    .into();
                let space = json!({ "machine": "", "namespace": "1" });
                stored["record"]["session"]["work"]["note"]["handover"]["seen_in"][0]["space"] =
                    if seat_prefix.is_empty() { Value::Null } else { space };
            });
            let seat = sandbox.seat_file();
            let name = seat.file_name().unwrap().to_str().unwrap().replace(&format!("{namespace}-"), seat_prefix);
            fs::rename(&seat, seat.with_file_name(name)).unwrap();
            assert_eq!(successor.started("SessionStart-clear").prompted().opening.delivered(), expected);
        });
    }
}

#[test]
fn sessions_out_of_sight_do_not_crowd_out_one_that_died_and_each_can_be_resumed_by_its_id() {
    let sandbox = Sandbox::new(Host::Claude);
    let dead = gone_from_sight(&sandbox, |_| ());
    let unseen = [(); 5].map(|()| gone_from_sight(&sandbox, |process| process["space"]["namespace"] = "1".into()));
    assert_has(sandbox.launch().command("resume").answer(), &dead.id[..8]);
    for session in unseen {
        assert_eq!(sandbox.launch().command(&format!("resume {}", session.id)).delivered().len(), 1);
    }
}
