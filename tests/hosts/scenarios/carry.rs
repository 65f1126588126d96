//! What Copilot's `/clear` drops, and rotate passes on.

use std::path::PathBuf;

use serde_json::json;

use super::write_note;
use crate::messages::{Expected, Message, Obstacle};
use crate::notes::note;
use crate::rig::{Call, Host, Rig, Setup, write};

fn session_folder(rig: &Rig) -> PathBuf {
    rig.home.join(".copilot/session-state").join(rig.rotate_json(&["status"])[0]["id"].as_str().unwrap())
}

pub fn objective_schedules_and_todos_travel(host: Host) {
    let rig = Rig::clearing(host, Setup::Default).in_colour();
    let terminal = rig.open(&["--allow-all", "--experimental"]);
    terminal.command("/every 90m check \"the\" build; $(id)", "Scheduled #1");
    let request = terminal.ask("/autopilot make every test pass");
    let old = session_folder(&rig);
    write(&old.join("files/watch.md"), "what to watch");
    write(&old.join("files/other.md"), "not named");

    let schedule = |fields| Call("manage_schedule", fields);
    let watch = format!("follow {}/files/watch.md\nclosely", old.display());
    request.call(schedule(json!({ "action": "create", "cron": "0 3 1 1 *", "prompt": watch })));
    rig.request().call(schedule(json!({ "action": "create", "interval": "1d", "prompt": "stopped again" })));
    rig.request().call(schedule(json!({ "action": "stop", "id": 3 })));
    let todos = "INSERT INTO todos(id, title, description, status) VALUES ('a', 'Already done', NULL, 'done'), \
                 ('b', 'Fix the parser', 'It''s slow', 'in_progress'), ('c', 'Write docs', NULL, 'pending')";
    rig.request().call(Call("sql", json!({ "description": "Plan", "query": todos })));
    rig.request().call(Call(
        "sql",
        json!({ "description": "Plan", "query": "INSERT INTO todo_deps VALUES ('c', 'b'), ('c', 'a')" }),
    ));

    let second = rig.rotate_once(rig.request(), 1).lacks("stopped again").lacks("Already done");
    let new = session_folder(&rig);
    let every = Message::CarriedSchedule.with("timing", Message::Every.with("interval", "90m"));
    let cron = Message::CarriedSchedule.with("timing", Message::Cron.with("expression", "0 3 1 1 *"));
    for item in [
        r#"- "make every test pass""#,
        &every.with("prompt", r#"check \"the\" build; $(id)"#).to_string(),
        &cron.with("prompt", format!(r"follow {}/files/watch.md\nclosely", new.display())).to_string(),
        r#"- {"depends_on":[],"description":"It's slow","id":"b","status":"in_progress","title":"Fix the parser"}"#,
        r#"- {"depends_on":["b"],"description":null,"id":"c","status":"pending","title":"Write docs"}"#,
    ] {
        assert_eq!(item.count_in(&second.text()), 1, "{item} in {}", second.text());
    }
    assert_eq!(std::fs::read_to_string(new.join("files/watch.md")).unwrap(), "what to watch");
    assert!(!new.join("files/other.md").exists());

    // The second session sets one schedule up again, and has no objective of its own.
    second.at(20_000).call(schedule(json!({ "action": "create", "interval": "90m", "prompt": "check again" })));
    let third = rig.rotate_once(rig.request(), 2).has(r#"- "make every test pass""#);
    assert_eq!(every.count_in(&third.text()), 1);

    third.at(20_000).call(Call("task_complete", json!({ "summary": "Every test passes." })));
    terminal.sees("Every test passes.");
    terminal.await_idle();
    rig.end_turn(write_note(&rig, &terminal, &note("After the objective.")));
    rig.successor("After the objective.").lacks("make every test pass");
    assert_eq!(rig.faults(), "");
}

pub fn corrupt_objective_stops_the_clear(host: Host) {
    let rig = Rig::clearing(host, Setup::Default);
    let terminal = rig.open(&[]);
    let request = terminal.ask("/rotate write");
    write(&session_folder(&rig).join("autopilot-objective.json"), r#"{ "version": 1, "current": { "objec"#);
    terminal.finish(rig.write_handover(request, &note("Corrupt.")));
    terminal.sees(Message::DidNotClear.because(Obstacle::UnreadableObjective));
    assert_eq!(rig.keys_sent(), 0);

    // After `/new` the old session lives on. Its successor is shown the schedule, and its own ticks go nowhere.
    let terminal = rig.open(&["--experimental"]);
    terminal.command("/rotate release", Message::Released);
    terminal.command("/every 20s tick", "Scheduled #1");
    terminal.finish(write_note(&rig, &terminal, &note("Retired.")));
    terminal.start_over("/new");
    let timing = Message::Every.with("interval", "20s");
    terminal.finish(terminal.ask("Go on").has(&timing));
    terminal
        .sees(Message::PassedOn.with("items", Message::PassedSchedule.with("prompt", "tick").with("timing", timing)));
    let answer = shlex::try_quote(&Message::Replaced.to_string()).unwrap().into_owned();
    let skipped = || rig.sh(&format!("grep -rlF {answer} ~/.copilot/session-state || true"));
    rig.until("a tick in the old session", || (!skipped().is_empty()).then_some(()));
    terminal.await_idle();
}
