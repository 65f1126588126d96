//! What released versions stored, printed and accepted. Every later version has to open each state folder whole, and
//! to give each field and exit code still, so nothing in `stored/` is ever changed.
//!
//! The ignored tests write those files. To have one keep what an earlier release does, build the tests, put that
//! release's binary in the place of `target/debug/rotate`, and run the test program itself through `scripts/isolate`.

#[cfg(target_os = "linux")] // The kept records name their processes as Linux does.
mod open_sessions;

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
/// How the records in `0.2.0/state` name the machine on which they were made.
const KEPT_MACHINE: &str = "977cb95709dbee6e";

/// Each pair is a text to look for, and the text to put in its place.
type Replacements = Vec<(String, String)>;

fn kept(version: &str) -> PathBuf {
    repository().join("tests/fast/stored").join(version)
}

fn digest(bytes: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    format!("{:016x}", hasher.finish())
}

/// How a record names this machine, on Linux.
fn this_machine() -> String {
    digest(&["/etc/machine-id", "/proc/sys/kernel/hostname"].map(|file| fs::read(file).unwrap_or_default()).concat())
}

/// Replaces the sandbox's paths by what stands for them.
fn stand_ins(sandbox: &Sandbox) -> Replacements {
    let index = format!("projects/{}", digest(sandbox.project.to_str().unwrap().as_bytes()));
    vec![(sandbox.home.to_str().unwrap().into(), HOME.into()), (index, INDEX.into())]
}

fn reversed(replacements: Replacements) -> Replacements {
    replacements.into_iter().map(|(old, new)| (new, old)).collect()
}

fn replaced(text: &str, replacements: &[(String, String)]) -> String {
    replacements.iter().fold(text.to_owned(), |text, (old, new)| text.replace(old, new))
}

fn copy(from: &Path, to: &Path, replacements: &[(String, String)]) {
    for (path, bytes) in contents(from) {
        let name = replaced(path.strip_prefix(from).unwrap().to_str().unwrap(), replacements);
        write(&to.join(name), replaced(str::from_utf8(&bytes).unwrap(), replacements));
    }
}

fn opened(version: &str) -> Sandbox {
    let sandbox = Sandbox::new(Host::Copilot);
    let mut replacements = reversed(stand_ins(&sandbox));
    // A process on another machine might still be running.
    replacements.push((KEPT_MACHINE.into(), this_machine()));
    copy(&kept(version).join("state"), &sandbox.state(), &replacements);
    copy(&kept(version).join("mended"), &sandbox.home.join(".claude/projects/p"), &replacements);
    // `log` shows the session whose file is newest, and copying leaves several with the same time.
    let later = std::time::SystemTime::now() + std::time::Duration::from_secs(1);
    crate::sandbox::set_modified(&sandbox.state().join(format!("sessions/{}.json", session_id(2))), later).unwrap();
    sandbox
}

fn session_id(number: usize) -> String {
    format!("f000000{number}-7e92-4299-aba4-089b3d113344")
}

/// Runs each command line with `--json`, and gives its exit code and what it printed.
fn outputs(sandbox: &Sandbox, lines: &[String]) -> Value {
    let mut outputs = json!({});
    for line in lines {
        let args: Vec<_> = line.split(' ').chain(["--json"]).collect();
        let result = run(&mut sandbox.command(&args), Host::Claude.recorded("statusline.json").as_bytes());
        let printed = result.stdout.replace(sandbox.home.to_str().unwrap(), HOME);
        let printed = printed.replace(env!("CARGO_BIN_EXE_rotate"), "rotate");
        outputs[line] = json!({ "exit_code": result.code, "json": serde_json::from_str::<Value>(&printed).ok() });
    }
    outputs
}

/// The command lines that show all that is stored about a folder's sessions and handovers.
fn views(sessions: usize, handovers: usize, show: &str) -> Vec<String> {
    let mut lines = vec!["list".to_owned()];
    for id in (0..sessions).map(session_id) {
        lines.extend([format!("status {id}"), format!("log {id} --all")]);
    }
    for row in 1..=handovers {
        lines.extend([format!("{show} {row}"), format!("export {row}")]);
    }
    lines
}

/// The method of rotating is worked out anew at each event, from the hook's environment.
fn without_methods(mut outputs: Value) -> Value {
    for output in outputs.as_object_mut().unwrap().values_mut() {
        if let Some(fields) = output["json"].as_object_mut() {
            fields.retain(|name, _| name != "method" && name != "method_remedy");
        }
    }
    outputs
}

/// Has each session's record saved again by this version, and checks that every view still shows the same.
fn assert_saving_loses_nothing(sandbox: &Sandbox, sessions: usize) {
    let lines = views(sessions, sandbox.states().len(), "show --full");
    let before = without_methods(outputs(sandbox, &lines));
    for id in (0..sessions).map(session_id) {
        let stored = contents(&sandbox.state());
        // The mod reports a point of compaction, and then that there is none.
        for point in [json!(12_345), Value::Null] {
            let report = json!({ "session_id": id, "auto_compact_threshold": point });
            run(&mut sandbox.command(&["hook", "claude", "ModUsage"]), report.to_string().as_bytes());
            assert!(point.is_null() || contents(&sandbox.state()) != stored, "{id} was not saved");
        }
    }
    let after = without_methods(outputs(sandbox, &lines));
    for line in &lines {
        // `show --full` refuses a handover whose delivery was not kept.
        assert!(before[line]["exit_code"] == 0 || line.starts_with("show"), "{line}");
        assert_eq!(before[line], after[line], "{line}");
    }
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

    assert_saving_loses_nothing(&sandbox, 4);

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
fn versions_0_2_0_and_0_3_0_open_whole() {
    opens_whole("0.2.0");
    opens_whole("0.3.0");
}

fn opens_whole(version: &str) {
    let sandbox = opened(version);
    assert_eq!(sandbox.states(), ["delivered", "delivered", "ready", "dropped", "outdated", "ready", "delivered"]);
    assert_saving_loses_nothing(&sandbox, 6);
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

/// What the commands that 0.1.0 had print on its state.
fn outputs_on_0_1_0() -> Value {
    let sandbox = opened("0.1.0");
    let copilots = Host::Copilot.recorded("session.jsonl");
    for (name, log) in [("aaaa0000", copilots.clone()), ("bbbb0000", copilots.replacen("}\n{", "}{", 1))] {
        let name = format!("{name}-7b3d-4c69-9a42-0d8e6f1b2c73");
        let folder = sandbox.home.join(".copilot/session-state").join(&name);
        write(&folder.join("events.jsonl"), log.replace("5f0c2a1e-7b3d-4c69-9a42-0d8e6f1b2c73", &name));
    }
    write(
        &sandbox.home.join(format!(".claude/projects/p/{}.jsonl", session_id(0))),
        Host::Claude.recorded("compacted.jsonl"),
    );
    write(&sandbox.project.join("good.md"), note("Ship it."));
    write(&sandbox.project.join("bad.md"), crate::notes::faulty_note());
    sandbox.set("PATH", "/nonexistent");

    let of_sessions = (0..4).map(session_id).flat_map(|id| [format!("status {id}"), format!("show {id}")]);
    let others = "list|status nobody|show nobody|check good.md|check bad.md|check missing.md|statusline|recover aaaa|\
                  recover nobody|repair aaaa|repair bbbb|merge bbbb aaaa|repair bbbb --apply|repair bbbb --undo|\
                  repair bbbb --undo --force|repair aaaa --apply|merge aaaa f0000000|doctor|install|uninstall|no-such-command";
    outputs(&sandbox, &Vec::from_iter(of_sessions.chain(others.split('|').map(str::to_owned))))
}

/// What the views, `export` and `config` print on the state of 0.2.0.
fn outputs_on_0_2_0() -> Value {
    let sandbox = opened("0.2.0");
    sandbox.set("TZ", "UTC");
    write(&sandbox.project_settings(), json!({ "max_chars": 6000 }).to_string());
    let mut lines = views(6, 7, "show");
    let others = "log|log nobody|export 2 --no-words|export nobody|config|config --project|config budget_tokens|\
                  config max_denials 2|config max_denials --unset|config max_denials many|config no_such_key";
    lines.extend(others.split('|').map(str::to_owned));
    outputs(&sandbox, &lines)
}

/// These fields hold sentences for people, which may be reworded. Only their type has to stay.
const FREE_FIELDS: [&str; 7] = ["message", "mend", "remedy", "what", "reason", "gaps", "command"];

fn assert_kept(old: &Value, new: &Value, place: &str) {
    let name = place.rsplit('/').next().unwrap();
    let is_new_handover = place.starts_with("/recover") && matches!(name, "text" | "written_at_ms");
    let is_sentence = FREE_FIELDS.contains(&name) && old.as_str().is_none_or(|text| text.contains(' '));
    // An export's warnings are advice.
    let has_changed = place.starts_with("/export") && name == "warnings";
    match old {
        _ if is_sentence || is_new_handover || has_changed => {
            assert_eq!(discriminant(old), discriminant(new), "{place}")
        }
        Value::Object(fields) => {
            for (name, value) in fields {
                assert_kept(
                    value,
                    new.get(name).unwrap_or_else(|| panic!("{place}/{name} is gone")),
                    &format!("{place}/{name}"),
                );
            }
        }
        // A later version may have more checks and more settings.
        Value::Array(items) if place == "/doctor/json/findings" || place == "/config/json" => {
            let key = if name == "findings" { "check" } else { "key" };
            for item in items {
                let same = new.as_array().unwrap().iter().find(|new| new[key] == item[key]);
                assert_kept(item, same.unwrap_or(&Value::Null), &format!("{place}/{}", item[key]));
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

fn kept_json(version: &str, name: &str) -> Value {
    serde_json::from_slice(&fs::read(kept(version).join(name)).unwrap()).unwrap()
}

#[cfg_attr(windows, ignore = "0.1.0 did not run on Windows, and what it left has Unix paths")]
#[test]
fn every_json_field_and_exit_code_of_version_0_1_0_is_still_there() {
    assert_kept(&kept_json("0.1.0", "outputs.json"), &outputs_on_0_1_0(), "");
}

#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can tell that the kept processes have ended")]
#[test]
fn every_json_field_and_exit_code_of_version_0_2_0_is_still_there() {
    assert_kept(&kept_json("0.2.0", "outputs.json"), &outputs_on_0_2_0(), "");
}

#[test]
fn every_setting_of_version_0_1_0_still_takes_its_values_and_has_its_default() {
    let schema_now: Value =
        serde_json::from_slice(&fs::read(repository().join("docs/settings.schema.json")).unwrap()).unwrap();
    let sandbox = Sandbox::new(Host::Claude);
    let complaints = || run(&mut sandbox.command(&["check", "-"]), note("x").as_bytes()).stderr;
    for (key, old) in kept_json("0.1.0", "settings.schema.json")["properties"].as_object().unwrap() {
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

/// The version of the binary under test.
fn version() -> String {
    Sandbox::new(Host::Claude).rotate(&["--version"]).stdout.trim().replace("rotate ", "")
}

#[test]
#[ignore = "run once for a release"]
fn keep_this_versions_outputs() {
    let file = kept(&version()).join("outputs.json");
    assert!(!file.exists());
    let printed = match &*version() {
        "0.1.0" => outputs_on_0_1_0(),
        "0.2.0" => outputs_on_0_2_0(),
        other => panic!("choose the command lines to keep for {other}"),
    };
    write(&file, format!("{printed:#}\n"));
}

#[test]
#[ignore = "run once for a release that stores anything new"]
fn keep_this_versions_state() {
    let claude = Sandbox::new(Host::Claude);
    let folder = kept(&version());
    assert!(!folder.join("state").exists());
    let mut copilot = Sandbox::new(Host::Copilot);
    copilot.home = claude.home.clone();
    copilot.project = claude.project.clone();
    copilot.set("HOME", claude.home.to_str().unwrap());

    claude.set("CLAUDE_ROTATE_MOD", "1");
    let first = claude.launch().prompted();
    first.log_prompt("Make the importer accept semicolons.");
    first.grow(85_000).hand_over("Delivered.");
    first.hook(&["ModClear"], json!({ "session_id": first.id }).to_string().as_bytes());
    let second = first.clear();
    let other = copilot.launch().prompted();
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
    write(&claude.project.join("sent.md"), claude.rotate(&["export", &swapper.id]).stdout);
    let taker = claude.launch();
    taker.command("resume sent.md");
    taker.command("off");

    let other_ids = ("a000000".into(), "f000000".into());
    copy(&claude.state(), &folder.join("state"), &[&stand_ins(&claude)[..], &[other_ids]].concat());
    copy(&logs, &folder.join("mended"), &[]);
}
