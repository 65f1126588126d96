//! What rotate says when it cannot read what the host gives it.

use std::fs;

use crate::sandbox::{assert_has, on_both_hosts};

#[test]
fn a_record_of_a_newer_version_is_named_and_left_alone() {
    let changes: [fn(&mut serde_json::Value); 2] =
        [|stored| stored["format"] = 1000.into(), |stored| stored["record"]["origin"] = "a_later_idea".into()];
    for change in changes {
        on_both_hosts(|sandbox| {
            let session = sandbox.launch();
            session.hand_over("Ship it.");
            session.edit_record(change);
            let before = fs::read(session.record()).unwrap();
            session.grow(95_000).shell();

            let successor = session.clear();
            for said in [
                successor.opening.user.clone(),
                sandbox.rotate(&["list"]).stderr,
                sandbox.rotate(&["status", "--json"]).stderr,
                successor.command("resume").reason,
                successor.command(&format!("resume {}", session.id)).reason,
            ] {
                assert_has(&said, &format!("what a newer rotate saved for session {}", &session.id[..8]));
            }
            assert_eq!(fs::read(session.record()).unwrap(), before);
        });
    }
}
