//! What released versions stored, printed and accepted. Every later version has to open each state folder whole, and
//! to give each field and exit code still, so nothing in `stored/` is ever changed.

use std::fs;
use std::hash::Hasher;
use std::mem::discriminant;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::notes::{framed, note, texts_of_words};
use crate::sandbox::{Host, Sandbox, assert_has, contents, repository, run, write};
use crate::swap::swap;

/// What stands for the sandbox's paths in a kept folder.
const HOME: &str = "/home/user";
const INDEX: &str = "projects/INDEX";

fn kept(version: &str) -> PathBuf {
    repository().join("tests/fast/stored").join(version)
}

/// The pairs of what is in a sandbox and what stands for it.
fn stand_ins(sandbox: &Sandbox) -> [(String, String); 2] {
    let mut digest = fnv::FnvHasher::default();
    digest.write(sandbox.project.to_str().unwrap().as_bytes());
    [(sandbox.home.to_str().unwrap().into(), HOME.into()), (format!("projects/{:016x}", digest.finish()), INDEX.into())]
}

fn copy(from: &Path, to: &Path, swaps: &[(String, String)]) {
    let swapped = |text: &str| swaps.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new));
    for (path, bytes) in contents(from) {
        let name = swapped(path.strip_prefix(from).unwrap().to_str().unwrap());
        write(&to.join(name), swapped(str::from_utf8(&bytes).unwrap()));
    }
}

fn opened(version: &str) -> Sandbox {
    let sandbox = Sandbox::new(Host::Copilot);
    let swaps = stand_ins(&sandbox).map(|(real, stand_in)| (stand_in, real));
    copy(&kept(version).join("state"), &sandbox.state(), &swaps);
    copy(&kept(version).join("mended"), &sandbox.home.join(".claude/projects/p"), &swaps);
    sandbox
}

fn is_within(old: &Value, new: &Value) -> bool {
    match old {
        Value::Object(fields) => fields.iter().all(|(name, value)| is_within(value, &new[name])),
        Value::Array(items) => items.iter().enumerate().all(|(index, item)| is_within(item, &new[index])),
        _ => old == new,
    }
}

/// Saved again by this version, each record still has all that it had.
fn assert_records_stay_whole(sandbox: &Sandbox, count: usize) {
    let mut records = contents(&sandbox.state().join("sessions"));
    // No host reports on an ended leg or on a file.
    records.retain(|path, _| {
        path.file_stem().and_then(|id| id.to_str()).is_some_and(|id| !id.contains('.') && !id.starts_with("f-"))
    });
    for (path, bytes) in &records {
        let mut old: Value = serde_json::from_slice(bytes).unwrap();
        let report = json!({ "session_id": old["record"]["id"], "auto_compact_threshold": 12_345 });
        run(&mut sandbox.command(&["hook", "claude", "ModUsage"]), report.to_string().as_bytes());
        old["record"]["gauge"]["reported_point"] = 12_345.into();
        // These two are worked out anew at that event.
        old["record"].as_object_mut().unwrap().retain(|field, _| field != "budget" && field != "method");
        assert!(
            is_within(&old["record"], &serde_json::from_slice::<Value>(&fs::read(path).unwrap()).unwrap()["record"]),
            "{path:?}"
        );
    }
    assert_eq!(records.len(), count);
}

#[cfg_attr(windows, ignore = "0.1.0 did not run on Windows, and what it left has Unix paths")]
#[test]
fn version_0_1_0_opens_whole() {
    let sandbox = opened("0.1.0");
    assert_eq!(sandbox.states(), ["ready", "dropped", "outdated", "ready", "delivered"]);
    let listed = sandbox.rotate(&["list", "--json"]).json();
    let id = |index: usize| listed[index]["id"].as_str().unwrap();
    for (index, goal) in [(1, "Dropped."), (2, "Outdated."), (3, "Ready."), (4, "Delivered.")] {
        assert_eq!(sandbox.rotate(&["show", id(index)]).stdout, note(goal));
    }
    assert_eq!(sandbox.rotate(&["status", id(4), "--json"]).json()["attempts"][0]["outcome"], "delivered");

    assert_records_stay_whole(&sandbox, 5);

    let said = sandbox.launch().command(&format!("resume {}", id(3)));
    assert_eq!(
        (said.delivered(), framed("pins", &said.agent)),
        (vec![note("Ready.")], vec!["1. Never push.\n".into()])
    );
    assert_has(&said.agent, "interval 1m, prompt \"Check CI\"");

    assert_eq!(sandbox.rotate(&["repair", "mended", "--undo"]).code, Some(0));
    assert_has(&fs::read_to_string(sandbox.home.join(".claude/projects/p/mended.jsonl")).unwrap(), "}{");
    assert_eq!(sandbox.faults(), "");
}

#[cfg_attr(windows, ignore = "the kept folder has Unix paths")]
#[test]
fn version_0_2_0_opens_whole() {
    let sandbox = opened("0.2.0");
    assert_eq!(sandbox.states(), ["delivered", "delivered", "ready", "dropped", "outdated", "ready", "delivered"]);
    assert_records_stay_whole(&sandbox, 7);
    assert_has(&sandbox.rotate(&["show", "2", "--full"]).stdout, "Port the parser.");
    let swapper = sandbox.rotate(&["list", "--json"]).json()[1]["id"].as_str().unwrap().to_owned();
    assert_has(&sandbox.rotate(&["log", &swapper]).stdout, "rotated in place");

    let of_file = sandbox.launch().command("resume 1").agent;
    assert_has(&framed("imported", &of_file).concat(), "Port the parser.");
    let said = sandbox.launch().command("resume 2");
    assert_eq!(
        (said.delivered(), texts_of_words(&said.agent)),
        (vec![note("Swapped.")], vec!["Port the parser.".into()])
    );
    assert_eq!(framed("pins", &said.agent), ["1. Use tabs.\n"]);
    assert_eq!(sandbox.rotate(&["repair", "mended", "--undo"]).code, Some(0));
    assert_eq!(sandbox.faults(), "");
}

/// Each command line with its exit code and the JSON that it printed, run by `program` on the state of 0.1.0.
fn outputs(program: &str) -> Value {
    let sandbox = opened("0.1.0");
    let id = |number: u8| format!("f000000{number}-7e92-4299-aba4-089b3d113344");
    let copilots = Host::Copilot.recorded("session.jsonl");
    for (name, log) in [("aaaa0000", copilots.clone()), ("bbbb0000", copilots.replacen("}\n{", "}{", 1))] {
        let name = format!("{name}-7b3d-4c69-9a42-0d8e6f1b2c73");
        let folder = sandbox.home.join(".copilot/session-state").join(&name);
        write(&folder.join("events.jsonl"), log.replace("5f0c2a1e-7b3d-4c69-9a42-0d8e6f1b2c73", &name));
    }
    write(&sandbox.home.join(format!(".claude/projects/p/{}.jsonl", id(0))), Host::Claude.recorded("compacted.jsonl"));
    write(&sandbox.project.join("good.md"), note("Ship it."));
    write(&sandbox.project.join("bad.md"), crate::notes::faulty_note());
    sandbox.set("PATH", "/nonexistent");

    let of_sessions = (0..4).flat_map(|number| [format!("status {}", id(number)), format!("show {}", id(number))]);
    let others = "list|status nobody|show nobody|check good.md|check bad.md|check missing.md|statusline|recover aaaa|\
                  recover nobody|repair aaaa|repair bbbb|merge bbbb aaaa|repair bbbb --apply|repair bbbb --undo|\
                  repair bbbb --undo --force|repair aaaa --apply|merge aaaa f0000000|doctor|install|uninstall|no-such-command";
    let output = |line: String| {
        let template = sandbox.command(&[]);
        let mut command = std::process::Command::new(program);
        command.args(line.split(' ')).arg("--json").env_clear().current_dir(&sandbox.project);
        command.envs(template.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let result = run(&mut command, Host::Claude.recorded("statusline.json").as_bytes());
        let printed = result.stdout.replace(sandbox.home.to_str().unwrap(), HOME).replace(program, "rotate");
        (line, json!({ "exit_code": result.code, "json": serde_json::from_str::<Value>(&printed).ok() }))
    };
    Value::Object(of_sessions.chain(others.split('|').map(str::to_owned)).map(output).collect())
}

/// These fields hold sentences for people, which may be reworded. Only their type has to stay.
const FREE_FIELDS: [&str; 7] = ["message", "mend", "remedy", "what", "reason", "gaps", "command"];

fn assert_kept(old: &Value, new: &Value, place: &str) {
    let name = place.rsplit('/').next().unwrap();
    let is_new_handover = place.starts_with("/recover") && matches!(name, "text" | "written_at_ms");
    let is_sentence = FREE_FIELDS.contains(&name) && old.as_str().is_none_or(|text| text.contains(' '));
    match old {
        _ if is_sentence || is_new_handover => assert_eq!(discriminant(old), discriminant(new), "{place}"),
        Value::Object(fields) => {
            for (name, value) in fields {
                assert_kept(
                    value,
                    new.get(name).unwrap_or_else(|| panic!("{place}/{name} is gone")),
                    &format!("{place}/{name}"),
                );
            }
        }
        // A later version may check more.
        Value::Array(findings) if place == "/doctor/json/findings" => {
            for finding in findings {
                let same_check = new.as_array().unwrap().iter().find(|new| new["check"] == finding["check"]);
                assert_kept(finding, same_check.unwrap_or(&Value::Null), &format!("{place}/{}", finding["check"]));
            }
        }
        Value::Array(items) => {
            assert_eq!(Some(items.len()), new.as_array().map(Vec::len), "{place}");
            for (index, item) in items.iter().enumerate() {
                assert_kept(item, &new[index], &format!("{place}/{index}"));
            }
        }
        _ => assert_eq!(old, new, "{place}"),
    }
}

fn kept_json(name: &str) -> Value {
    serde_json::from_slice(&fs::read(kept("0.1.0").join(name)).unwrap()).unwrap()
}

#[cfg_attr(windows, ignore = "0.1.0 did not run on Windows, and what it left has Unix paths")]
#[test]
fn every_json_field_and_exit_code_of_version_0_1_0_is_still_there() {
    assert_kept(&kept_json("outputs.json"), &outputs(env!("CARGO_BIN_EXE_rotate")), "");
}

#[test]
fn every_setting_of_version_0_1_0_still_takes_its_values_and_has_its_default() {
    let schema_now: Value =
        serde_json::from_slice(&fs::read(repository().join("docs/settings.schema.json")).unwrap()).unwrap();
    let sandbox = Sandbox::new(Host::Claude);
    let complaints = || run(&mut sandbox.command(&["check", "-"]), note("x").as_bytes()).stderr;
    for (key, old) in kept_json("settings.schema.json")["properties"].as_object().unwrap() {
        // A unit test holds the present schema to the program's real defaults.
        assert_eq!(old["default"], schema_now["properties"][key]["default"], "{key}");
        let named = old["enum"].as_array().into_iter().flatten();
        for value in named.chain([&old["default"], &old["minimum"], &old["maximum"]]).filter(|value| !value.is_null()) {
            write(&sandbox.user_settings(), json!({ key: value }).to_string());
            assert!(!complaints().contains(&format!("\"{key}\"")), "{key}: {value}");
        }
        write(&sandbox.user_settings(), json!({ key: "no such value" }).to_string());
        assert_eq!(complaints().contains(&format!("\"{key}\"")), key != "$schema", "{key}");
    }
}

#[test]
#[ignore = "run once, with TEST_PROGRAM naming the binary of 0.1.0"]
fn keep_the_outputs_of_version_0_1_0() {
    let printed = outputs(&std::env::var("TEST_PROGRAM").unwrap());
    write(&kept("0.1.0").join("outputs.json"), format!("{printed:#}\n"));
}

#[test]
#[ignore = "run once for a release that stores anything new"]
fn keep_this_versions_state() {
    let (claude, folder) = (Sandbox::new(Host::Claude), kept(env!("CARGO_PKG_VERSION")));
    assert!(!folder.exists());
    let mut copilot = Sandbox::new(Host::Copilot);
    (copilot.home, copilot.project) = (claude.home.clone(), claude.project.clone());
    copilot.set("HOME", claude.home.to_str().unwrap());

    claude.set("CLAUDE_ROTATE_MOD", "1");
    let first = claude.launch().prompted();
    first.log_prompt("Make the importer accept semicolons.");
    first.grow(85_000).hand_over("Delivered.");
    first.hook(&["ModClear"], json!({ "session_id": first.id }).to_string().as_bytes());
    let (second, other) = (first.clear(), copilot.launch().prompted());
    other.command("pin Never push.");
    other.log(
        json!({ "type": "session.schedule_created", "data": { "id": 1, "intervalMs": 60_000, "prompt": "Check CI" } }),
    );
    other.hand_over("Ready.");
    second.hand_over("Outdated.");
    second.shell();
    let third = second.clear();
    third.hand_over("Dropped.");
    third.command("drop");
    claude.rotate(&["recover", &first.id]);
    let logs = claude.home.join(".claude/projects/mended");
    write(&logs.join("mended.jsonl"), format!("{0}{0}\n", json!({ "type": "mode", "sessionId": "mended" })));
    claude.rotate(&["repair", "mended", "--apply"]);

    claude.set("CLAUDE_ROTATE_COMPACTS", "1");
    let swapper = claude.launch();
    swapper.log_prompt("Port the parser.");
    swapper.command("pin Use tabs.");
    swapper.command("budget 100k");
    swap(&swapper, "Swapped.");
    write(&claude.project.join("sent.md"), claude.rotate(&["export"]).stdout);
    let taker = claude.launch();
    taker.command("resume sent.md");
    taker.command("off");

    let other_ids = ("a000000".into(), "f000000".into());
    copy(&claude.state(), &folder.join("state"), &[&stand_ins(&claude)[..], &[other_ids]].concat());
    copy(&logs, &folder.join("mended"), &[]);
}
