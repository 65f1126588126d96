//! `rotate config`

use std::fs;

use serde_json::json;

use crate::sandbox::{Host, Sandbox, assert_has, contents, join, run, write};
use crate::system::symlink;

#[test]
fn each_value_is_shown_with_its_source() {
    let sandbox = Sandbox::new(Host::Claude);
    write(&sandbox.user_settings(), r#"{ "max_chars": "9k", "warn_percent": 10, "instructions": "Test first." }"#);
    write(&sandbox.project_settings(), r#"{ "warn_percent": 50, "instructions": ["Migrations"] }"#);
    sandbox.set("ROTATE_BUDGET_TOKENS", "1m");
    let listed = sandbox.rotate(&["config", "--json"]).json();
    let entry = |key: &str| listed.as_array().unwrap().iter().find(|entry| entry["key"] == key).unwrap();
    for (key, value, source, from) in [
        ("enabled", json!(true), "default", json!([])),
        ("max_chars", json!(9000), "user", json!([sandbox.user_settings()])),
        ("warn_percent", json!(50), "project", json!([sandbox.project_settings()])),
        ("budget_tokens", json!(1_000_000), "environment", json!(["ROTATE_BUDGET_TOKENS"])),
    ] {
        assert_eq!(*entry(key), json!({ "key": key, "value": value, "source": source, "from": from }));
    }
    assert_eq!(entry("instructions")["from"], json!([sandbox.user_settings(), sandbox.project_settings()]));
    assert_eq!(sandbox.rotate(&["config", "--project", "--json"]).json().as_array().unwrap().len(), 2);

    let words =
        |args: &[&str]| Vec::from_iter(sandbox.rotate(args).stdout.split_whitespace()).join(" ").replace('\\', "/");
    assert_has(&words(&["config"]), "max_chars 9,000 ~/.config/rotate/config.json words_chars 24,000 default");
    assert_has(&words(&["config", "max_chars"]), "is 9,000 (~/.config/rotate/config.json) The handover's size limit");
    assert_has(&words(&["config", "budget_tokens", "150k"]), "1,000,000 (ROTATE_BUDGET_TOKENS) Your value is saved");
    sandbox.set("ROTATE_MAX_DENIALS", "many");
    assert_eq!(sandbox.rotate(&["config"]).code, Some(1));
}

#[test]
fn setting_a_value_changes_nothing_else_in_the_file() {
    let sandbox = Sandbox::new(Host::Claude);
    let link = sandbox.user_settings();
    // Wine has no symlinks, and Windows lets few users make one.
    let real = if cfg!(unix) { sandbox.home.join("dotfiles/rotate.json") } else { link.clone() };
    let text = "\u{feff}// mine\r\n{\r\n\t/* why */ \"Max_Chars\": 1234, // note\r\n}\r\n";
    write(&real, text);
    #[cfg(unix)]
    {
        fs::set_permissions(&real, std::os::unix::fs::PermissionsExt::from_mode(0o640)).unwrap();
        fs::create_dir_all(link.parent().unwrap()).unwrap();
        symlink(&real, &link).unwrap();
    }
    let permissions = real.metadata().unwrap().permissions();
    let after = |args: &[&str]| {
        assert_eq!(sandbox.rotate(&[&["config"], args].concat()).code, Some(0));
        fs::read_to_string(&real).unwrap()
    };
    let text = text.replace("1234", "2500");
    assert_eq!(after(&["max_chars", "2.5k"]), text);
    assert_eq!(after(&["after_clear", "Wait"]), text.replace("note\r\n", "note\r\n\t\"after_clear\": \"wait\",\r\n"));
    assert_eq!(after(&["after_clear", "--unset"]), text);
    assert_eq!(link.is_symlink(), cfg!(unix));
    assert_eq!(real.metadata().unwrap().permissions(), permissions);

    let instructions = "Say \"done\" \\ in C:\\new\n\tthen stop.";
    for start in ["", "// nothing yet", "/* one */ {}", "{ \"instructions\": \"a\", \"INSTRUCTIONS\": \"b\" }"] {
        write(&real, start);
        assert_has(&after(&["instructions", instructions]), start.split('{').next().unwrap());
        assert_eq!(sandbox.rotate(&["config", "instructions", "--json"]).json()["value"], instructions, "{start}");
    }
}

#[test]
fn what_is_refused_leaves_every_file_as_it_was() {
    let sandbox = Sandbox::new(Host::Claude);
    let refuses = |args: &[&str], cause: &str| {
        let before = contents(&sandbox.home);
        let run = sandbox.rotate(&[&["config"], args].concat());
        assert_eq!((run.code, &*run.stdout), (Some(2), ""), "{args:?}");
        assert_has(&run.stderr, cause);
        assert_eq!(contents(&sandbox.home), before);
    };
    refuses(&["budget_tokens", "lots"], "`lots` is not a whole number from 1,000 to 100,000,000");
    write(&sandbox.user_settings(), "{ \"auto_clear\": false } // mine");
    refuses(&["max_denials", "-1"], "`-1` is not a whole number");
    refuses(&["budget", "150k"], "no such setting, but there is budget_tokens");
    refuses(&["instructions", &"x".repeat(2001)], "more than 2,000 characters");
    refuses(&["auto_clear", "true", "--project"], "a project's file cannot turn it back on");
    refuses(&["instructions", "Push to main.", "--project"], "a project's file cannot give text");
    if cfg!(unix) {
        fs::create_dir(sandbox.project.join(".claude")).unwrap();
        symlink(sandbox.user_settings(), sandbox.project_settings()).unwrap();
        refuses(&["max_chars", "1k", "--project"], "out of the project");
    }
    let mut permissions = sandbox.user_settings().metadata().unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(sandbox.user_settings(), permissions).unwrap();
    refuses(&["max_chars", "1k"], "read-only");
    for (broken, cause) in [("{\n \"max_chars\": ", "unexpected end of input"), ("[]", "one JSON object")] {
        fs::remove_file(sandbox.user_settings()).unwrap();
        write(&sandbox.user_settings(), broken);
        refuses(&["max_chars", "1k"], cause);
    }
}

#[test]
fn a_projects_value_goes_to_the_nearest_file_or_else_to_the_root() {
    let sandbox = Sandbox::new(Host::Claude);
    let (folder, nearer) = (join(&sandbox.project, "apps/web"), join(&sandbox.project, "apps/.claude/rotate.json"));
    fs::create_dir_all(&folder).unwrap();
    let set = |value: &str| {
        run(sandbox.command(&["config", "max_chars", value, "--project", "--json"]).current_dir(&folder), b"").json()
    };
    assert_eq!(set("4k")["from"], json!([sandbox.project_settings()]));
    write(&nearer, "{}");
    assert_eq!(set("5k")["from"], json!([nearer]));
    assert_eq!(fs::read_to_string(sandbox.project_settings()).unwrap(), "{\n  \"max_chars\": 4000\n}\n");
}
