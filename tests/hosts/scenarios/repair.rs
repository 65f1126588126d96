//! Damaged and merged sessions, judged by what the host then sends the model.

use std::collections::HashSet;
use std::fs;
use std::process::{Output, Stdio};

use serde_json::{Map, Value, json};

use crate::damage::{self, Aim, HARMLESS, WHOLE, lines_of};
use crate::rig::{Host, Rig, Terminal, read_json, succeeded, text};

/// One turn with a tool call, whose result has what the kinds of damage look for.
fn work(rig: &Rig, terminal: &Terminal, task: &str) {
    terminal.ask(&format!("Do {task}")).call(rig.shell_call(&format!(r"printf 'mark\n\357\277\275 {task}'")));
    terminal.finish(rig.request());
}

fn compact(rig: &Rig, terminal: &Terminal) {
    let log = rig.log_of(&rig.live_session());
    terminal.enter("/compact");
    let done = rig.host.pick("\"isCompactSummary\"", "\"session.compaction_complete\"");
    rig.until("the compaction", || fs::read_to_string(&log).unwrap().contains(done).then_some(()));
    terminal.await_idle();
}

/// Runs a session through these tasks, exits it, and returns its id.
fn saved_session(rig: &Rig, before_compaction: Option<&str>, tasks: &[&str]) -> String {
    let terminal = rig.open(&[]);
    if let Some(task) = before_compaction {
        work(rig, &terminal, task);
        compact(rig, &terminal);
    }
    tasks.iter().for_each(|task| work(rig, &terminal, task));
    let id = rig.live_session();
    terminal.exit();
    id
}

/// The history that the model is sent on a resume; `None` if the host refuses the session.
fn resumed(rig: &Rig, id: &str) -> Option<Vec<String>> {
    let mut command = rig.command(rig.host.name());
    command.args([&format!("--resume={id}"), "-p", "Go on"]).stdout(Stdio::null()).stderr(Stdio::null());
    let mut host = command.spawn().unwrap();
    let request = rig.until("a request or an exit", || {
        rig.model.take(false).map(Some).or_else(|| host.try_wait().unwrap().map(|_| None))
    });
    let history = request.as_ref().map(|request| request.history());
    if let Some(request) = request {
        request.say("Gone on.");
    }
    host.wait().unwrap();
    history
}

/// Runs rotate as in a container of its own: it sees neither this test's host nor other tests', any of which could
/// have the session open.
fn alone(rig: &Rig, args: &[&str]) -> Output {
    let mut unshare = rig.command("unshare");
    unshare.args(["--pid", "--fork", "--mount-proc", env!("CARGO_BIN_EXE_rotate")]).args(args).output().unwrap()
}

pub fn every_whole_repair_gives_the_model_its_history_back(host: Host) {
    let rig = Rig::installed(host);
    let id = saved_session(&rig, Some("alpha"), &["beta", "gamma"]);
    let (log, copy) = (rig.log_of(&id), text(&rig.scratch("healthy")));
    let (lines, folder) = (lines_of(&fs::read(&log).unwrap()), log.parent().unwrap());
    rig.sh(&format!("cp -a '{}' {copy}", text(folder)));
    let start_over = || rig.sh(&format!("rm -r '{0}' && cp -a {copy} '{0}'", text(folder)));
    let repair = |flags: &[&str]| rig.rotate_json(&[&["repair", &id, "--apply"], flags].concat());
    assert_eq!(repair(&[])["result"], "healthy");
    let files = || rig.sh(&format!("find '{}' -type f | sort | xargs -d '\n' cksum", text(folder)));
    let mut judged = HashSet::from([files()]);
    let healthy = resumed(&rig, &id).unwrap();
    // Many repairs give the very same bytes, and the host need not judge those twice.
    let mut is_whole = || !judged.insert(files()) || resumed(&rig, &id).as_ref() == Some(&healthy);
    assert!(healthy.concat().contains("\u{fffd} gamma") && healthy.concat().contains("Work went on"), "{healthy:?}");

    let kinds = damage::kinds(host.name());
    for damage in kinds.iter().filter(|damage| damage.repairability == WHOLE) {
        let (kind, at) = (damage.kind, damage.places(&lines).pop().unwrap());
        start_over();
        fs::write(&log, damage.done_to(&lines, at)).unwrap();
        assert_eq!(repair(&[])["result"], "mended", "{kind}");
        assert!(is_whole(), "{kind}");

        // Left alone it does harm, and it can still be repaired after the host has dropped lines and gone on.
        start_over();
        fs::write(&log, damage.done_to(&lines, at)).unwrap();
        let harmed = resumed(&rig, &id);
        assert!(harmed.as_ref() != Some(&healthy) || ["wrong-start-id", "glued"].contains(&kind), "{kind} is harmless");
        if harmed.is_some() && host == Host::Copilot && !["wrong-start-id", "duplicates"].contains(&kind) {
            assert_eq!(repair(&[])["result"], "mended", "{kind}, dropped");
            let history = resumed(&rig, &id).unwrap();
            assert_eq!(history[..healthy.len()], healthy, "{kind}, dropped");
            assert!(history.last().unwrap().contains("Gone on."));
        }
    }
    for (kind, _, apply) in damage::BESIDE_COPILOTS_LOG.iter().filter(|kind| host == Host::Copilot && kind.1 == WHOLE) {
        start_over();
        apply(folder);
        assert_eq!(repair(&[])["result"], "mended", "{kind}");
        assert!(is_whole(), "{kind}");
    }

    if host == Host::Claude {
        for out_of_order in damage::results_out_of_order(&lines) {
            start_over();
            fs::write(&log, out_of_order).unwrap();
            assert_eq!(repair(&[])["result"], "healthy");
            assert_eq!(resumed(&rig, &id).as_ref(), Some(&healthy), "a result out of order");
        }
    }

    // What rotate leaves alone costs no turn, even all at once.
    start_over();
    let mut harmless = lines.clone();
    for damage in kinds.iter().rev().filter(|damage| damage.repairability == HARMLESS) {
        if !matches!(damage.aim, Aim::LastReply | Aim::LastResult)
            && !["orphan-call", "duplicates"].contains(&damage.kind)
        {
            (damage.apply)(&mut harmless, damage.places(&lines).pop().unwrap());
        }
    }
    fs::write(&log, harmless.concat()).unwrap();
    assert_eq!(repair(&[])["result"], "healthy");
    assert_eq!(resumed(&rig, &id).unwrap().len(), healthy.len());
}

pub fn a_session_in_use_is_not_repaired(host: Host) {
    let rig = Rig::installed(host);
    let id = saved_session(&rig, None, &["alpha"]);
    let refusal = |flags: &[&str]| {
        let output = rig.rotate_command().args(["repair", &id, "--apply"]).args(flags).output().unwrap();
        assert_eq!(output.status.code(), Some(1));
        String::from_utf8(output.stderr).unwrap()
    };
    let open_sessions = || fs::read_to_string(rig.home.join(".copilot/open-sessions-state.json")).unwrap_or_default();
    let before = open_sessions();
    let terminal = rig.open_resumed(&id);
    if host == Host::Copilot {
        // It lists the session a moment after its prompt appears.
        rig.until("the session to be listed", || {
            Some(open_sessions()).filter(|now| now.contains(&id) && *now != before)
        });
    }
    assert!(refusal(&[]).contains(host.pick("is in use", "may be in use")));
    let from_another_container = alone(&rig, &["repair", &id, "--apply"]);
    assert!(String::from_utf8_lossy(&from_another_container.stderr).contains("perhaps in another container"));
    succeeded(alone(&rig, &["repair", &id, "--apply", "--force"]));
    work(&rig, &terminal, "beta");
    assert!(refusal(&["--force"]).contains("is in use"));

    terminal.kill();
    let report = match host {
        Host::Claude => rig.rotate(&["repair", &id, "--apply"]),
        Host::Copilot => succeeded(alone(&rig, &["repair", &id, "--apply"])),
    };
    assert!(report.contains(host.pick("is healthy", "stale-lock")), "{report}");
    assert!(resumed(&rig, &id).unwrap().concat().contains("Do alpha"));
}

pub fn merged_sessions_resume_with_both_histories(host: Host) {
    let rig = Rig::installed(host);
    let results = |id: &str| {
        let history = resumed(&rig, id).unwrap().concat();
        history.split("\u{fffd} ").skip(1).map(|result| result[..2].to_owned()).collect::<Vec<_>>().join(" ")
    };
    let (older, newer) = (saved_session(&rig, None, &["a1", "a2"]), saved_session(&rig, Some("b1"), &["b2"]));
    assert!(rig.rotate(&["merge", &older, &newer]).contains("They are dropped"));
    rig.rotate(&["merge", &older, &newer, "--apply", "--yes"]);
    assert_eq!(results(&newer), "a1 a2 b1 b2");

    let terminal = rig.open_resumed(&older);
    // The parent may show a line about the fork too, just before the fork takes the screen. Only the fork shows this one.
    terminal.command("/fork", "Forked from");
    let fork = terminal.screen().split_once("(fork)\" (").unwrap().1[..36].to_owned();
    terminal.await_reloads(2);
    terminal.command("/exit", "Forked this session");
    terminal.exit();
    let terminal = rig.open_resumed(&fork);
    work(&rig, &terminal, "f1");
    terminal.exit();
    succeeded(alone(&rig, &["merge", &fork, &older, "--apply", "--yes"]));
    assert_eq!(results(&older), "a1 a2 f1");
}

/// Each field in rotate's table has the same type in the host's own schema, and is required there if the table says so.
pub fn the_table_of_shapes_is_the_hosts_schema(host: Host) {
    let rig = Rig::bare(host);
    let schema = rig.sh("find \"$COPILOT_PKG_CACHE_HOME\" -name session-events.schema.json");
    let schema = read_json(schema.trim_end().as_ref());
    let table = read_json(concat!(env!("CARGO_MANIFEST_DIR"), "/src/rescue/copilot/shapes.json").as_ref());
    let definitions = schema["definitions"].as_object().unwrap();
    for (kind, example) in table.as_object().unwrap() {
        let event = definitions.values().find(|event| event["properties"]["type"]["const"] == *kind).unwrap();
        assert_agrees(example, &event["properties"]["data"], definitions, kind);
    }
}

fn assert_agrees(example: &Value, schema: &Value, definitions: &Map<String, Value>, place: &str) {
    if let Some(name) = schema["$ref"].as_str() {
        return assert_agrees(example, &definitions[name.rsplit('/').next().unwrap()], definitions, place);
    }
    let kind = match example {
        Value::Null => return,
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_f64() => "number",
        Value::Number(_) => "integer",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    };
    assert!(schema["type"] == kind || schema["type"] == json!([kind, "null"]), "{place} is no {kind}: {schema}");
    assert_agrees(&example[0], &schema["items"], definitions, place);
    for (field, value) in example.as_object().into_iter().flatten() {
        let name = field.trim_end_matches('?');
        let is_required = schema["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
        assert!(is_required || field != name, "{place}.{name} may be missing");
        assert_agrees(value, &schema["properties"][name], definitions, &format!("{place}.{name}"));
    }
}
