//! Where settings come from, and what a bad one costs.

use serde_json::Value;

use crate::messages::{Message, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, run, write};

/// The limit in force, and the complaints about the settings.
fn max_chars(sandbox: &Sandbox) -> (Value, String) {
    let run = run(&mut sandbox.command(&["check", "-", "--json"]), note("x").as_bytes());
    (run.json()["max_chars"].clone(), run.stderr)
}

#[test]
fn later_sources_win() {
    let sandbox = Sandbox::new(Host::Claude);
    assert_eq!(max_chars(&sandbox).0, 8000);
    write(&sandbox.user_settings(), r#"{ "max_chars": 1000 }"#);
    assert_eq!(max_chars(&sandbox).0, 1000);
    write(&sandbox.project_settings(), r#"{ "max_chars": 5000 }"#);
    assert_eq!(max_chars(&sandbox).0, 5000);
    sandbox.set("ROTATE_MAX_CHARS", "3000");
    sandbox.set("ROTATE_LOGS", "another program's variable");
    assert_eq!(max_chars(&sandbox), (3000.into(), String::new()));
}

#[test]
fn files_are_read_as_people_save_them() {
    let sandbox = Sandbox::new(Host::Claude);
    let text = "\u{feff}// mine\r\n{\r\n  \"$schema\": \"x\", /* why */ \"Max_Chars\": \"1234\",\r\n  \"after_clear\": \"Wait\",\r\n}";
    for bytes in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        write(&sandbox.user_settings(), bytes);
        assert_eq!(max_chars(&sandbox), (1234.into(), String::new()));
    }
    write(&sandbox.user_settings(), "// nothing yet\n");
    assert_eq!(max_chars(&sandbox), (8000.into(), String::new()));
}

#[test]
fn a_bad_entry_costs_only_itself() {
    let sandbox = Sandbox::new(Host::Claude);
    for (entry, complaint) in [
        (r#""max_char": 1"#, r#""max_char" is ignored: there is no such setting"#),
        (r#""warn_percent": 101"#, "`101` is not a whole number from 1 to 100"),
        (r#""budget_tokens": "1,5m""#, "`1,5m` is not a whole number"),
        (r#""max_denials": -1"#, "`-1` is not a whole number"),
        (r#""enabled": [true]"#, "`[true]` is not one of true, false"),
        (r#""clear_with": "sh -c x""#, "is not one of auto, in_place, native, keys, respawn"),
        (r#""warn_percent": 85"#, "are 85, 80 and 90: they do not rise"),
    ] {
        write(&sandbox.user_settings(), format!(r#"{{ {entry}, "max_chars": 1234 }}"#));
        let (limit, complaints) = max_chars(&sandbox);
        assert_eq!((limit, complaints.lines().count()), (1234.into(), 1));
        assert_has(&complaints, complaint);
    }
    write(&sandbox.user_settings(), r#"{ "max_chars": 1234 }"#);
    for broken in [r#"{ "max_chars": 20001 }"#, "{ \"max_chars\": ", "[]"] {
        write(&sandbox.project_settings(), broken);
        let (limit, complaints) = max_chars(&sandbox);
        assert_eq!(limit, 1234);
        assert_has(&complaints, "rotate.json");
    }
}

#[test]
fn a_fault_is_named_once_and_again_when_it_changes() {
    on_both_hosts(|sandbox| {
        write(&sandbox.project_settings(), r#"{ "typo": 1 }"#);
        let session = sandbox.launch().prompted();
        assert_eq!(session.opening.user.matches("\"typo\" is ignored").count(), 1);
        session.shell().and(session.prompt("More")).and(session.stop()).assert_silent();
        let session = session.clear();
        session.opening.assert_silent();
        assert_eq!(sandbox.faults().lines().count(), 1);
        sandbox.set("ROTATE_MAX_DENIALS", "many");
        assert_has(&session.read().user, "ROTATE_MAX_DENIALS is ignored");
    });
}

#[test]
fn a_project_may_tighten_clearing_but_not_loosen_it() {
    let sandbox = Sandbox::new(Host::Claude);
    let tight = r#"{ "auto_clear": false, "after_clear": "wait", "max_rotations": 5, "clear_with": "keys" }"#;
    let loose = r#"{ "auto_clear": true, "after_clear": "continue", "max_rotations": 26, "clear_with": "respawn" }"#;
    let refusals = |user: &str, project: &str| {
        write(&sandbox.user_settings(), user);
        write(&sandbox.project_settings(), project);
        max_chars(&sandbox).1.matches("a project's file cannot").count()
    };
    assert_eq!([refusals(loose, tight), refusals("{}", loose), refusals(tight, loose)], [0, 2, 4]);
    assert_eq!(refusals("{}", r#"{ "words_chars": 0 }"#), 1, "nor may it keep the user's words from the agent");
}

#[test]
fn turned_off_it_does_nothing_but_say_so() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_ENABLED", "false");
        let session = sandbox.launch();
        session.grow(95_000).shell().and(session.write(note("x"))).and(session.stop()).assert_silent();
        assert_says(session.command("write").answer(), Message::Disabled);
        assert!(!sandbox.state().exists());
    });
}

#[test]
fn rotate_home_moves_the_state() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_HOME", sandbox.home.join("elsewhere").to_str().unwrap());
        sandbox.launch().hand_over("x");
        assert_eq!(sandbox.states(), ["ready"]);
        assert!(!sandbox.state().exists() && sandbox.home.join("elsewhere/sessions").exists());
    });
}
