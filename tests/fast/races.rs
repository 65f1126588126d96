//! Many hook processes at once.

use std::sync::Barrier;

use serde_json::json;

use crate::messages::{Expected, Message};
use crate::notes::{note, wide_note};
use crate::sandbox::{Host, on_both_hosts};
use crate::session::{Said, Verdict};

/// On a slow machine the usual wait for the lock runs out, which is not what these tests are about.
const PATIENCE_MS: &str = "120000";

fn at_once<T: Send>(count: usize, act: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (start, act) = (&Barrier::new(count), &act);
    std::thread::scope(|scope| {
        let racer = |number| {
            scope.spawn(move || {
                start.wait();
                act(number)
            })
        };
        (0..count).map(racer).collect::<Vec<_>>().into_iter().map(|racer| racer.join().unwrap()).collect()
    })
}

fn all_said(act: impl Fn(usize) -> Said + Sync) -> Said {
    at_once(64, act).into_iter().fold(Said::default(), Said::and)
}

#[test]
fn sixty_four_hooks_give_one_notice_three_denials_and_one_delivery() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_TEST_LOCK_MS", PATIENCE_MS);
        let session = sandbox.launch().prompted();
        let call = |_| session.send(sandbox.host.pick("PreToolUse-Bash", "preToolUse.bash"), json!({}));
        session.grow(20_000).grow(70_000);
        let said = all_said(call);
        assert_eq!([said.agent.matches("70,000").count(), said.user.matches("70,000").count()], [1, 1]);
        session.grow(95_000);
        let verdicts = all_said(call).verdicts;
        assert!(verdicts.iter().all(|verdict| matches!(verdict, Verdict::Deny(text) if Message::NotRun.is_in(text))));
        assert_eq!(verdicts.len(), 3);

        session.write(wide_note(8000));
        let successor = session.unstarted_successor();
        let payload = |recording| successor.payload(recording, json!({})).to_string();
        let said = all_said(|number| match sandbox.host {
            Host::Claude => {
                let part = (number % 8 + 1).to_string();
                successor.hook(&["SessionStart", "--part", &part], payload("SessionStart-clear").as_bytes())
            }
            Host::Copilot => successor.prompt("Go on"),
        });
        assert_eq!(said.delivered(), [wide_note(8000)]);
        assert_eq!((said.user.lines().count(), sandbox.faults()), (1, String::new()), "{}", said.user);
        assert_eq!(sandbox.states(), ["delivered"]);
    });
}

#[test]
fn thirty_two_sessions_in_one_project_each_get_their_own() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_TEST_LOCK_MS", PATIENCE_MS);
        let delivered = at_once(32, |number| {
            let session = sandbox.launch().prompted();
            session.write(note(&format!("Task {number}.")));
            session.clear().opening.delivered()
        });
        assert_eq!(delivered, Vec::from_iter((0..32).map(|number| [note(&format!("Task {number}."))])));
        assert_eq!((sandbox.states(), sandbox.faults()), (vec!["delivered".to_owned(); 32], String::new()));
    });
}
