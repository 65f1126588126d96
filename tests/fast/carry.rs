//! Copilot's objective, schedules and todos.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::messages::{Expected, Message, Obstacle, assert_lacks, assert_says};
use crate::notes::note;
use crate::sandbox::{Host, Sandbox, assert_has, write};
use crate::session::Session;

fn log(session: &Session, kind: &str, data: Value) {
    session.log(json!({ "type": kind, "data": data }));
}

fn set_objective(session: &Session, status: &str) {
    let file = json!({ "version": 1, "current": { "id": 1, "objective": "make it pass", "status": status } });
    write(&session.transcript().with_file_name("autopilot-objective.json"), file.to_string());
}

fn in_autopilot(session: Session) -> Session {
    log(&session, "session.mode_changed", json!({ "newMode": "autopilot" }));
    session
}

fn declare_complete(session: &Session) {
    session.send("postToolUse.bash", json!({ "toolName": "task_complete" }));
}

#[test]
fn only_an_active_objective_is_passed_on() {
    for (status, passed_on) in [("active", true), ("completed", false), ("paused", false), ("cap_reached", false)] {
        let sandbox = Sandbox::new(Host::Copilot);
        let session = in_autopilot(sandbox.launch());
        set_objective(&session, status);
        session.hand_over("x");
        assert_eq!(session.clear().opening.agent.contains("make it pass"), passed_on, "{status}");
    }
}

#[test]
fn the_completion_that_rotate_asks_for_finishes_nothing_even_if_the_handover_is_written_again() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = in_autopilot(sandbox.launch());
    set_objective(&session, "active");
    session.command("write");
    assert_says(&session.write(note("First.")).agent, Message::DeclareComplete.with("tool", "task_complete"));
    session.subagent_shell();
    declare_complete(&session);
    set_objective(&session, "completed");
    session.send("userPromptSubmitted.agent-finished", json!({}));
    declare_complete(&session);
    session.write(note("Second."));
    let opening = session.clear().opening;
    assert_has(&opening.agent, "- \"make it pass\"");
    assert_says(
        &opening.user,
        Message::PassedOn.with("items", Message::PassedObjective.with("objective", "make it pass")),
    );
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "only Linux can respawn a host")]
fn what_would_lose_the_objective_or_stall_stops_the_clear() {
    let sandbox = Sandbox::new(Host::Copilot);
    sandbox.set("TMUX", &format!("{}/no-socket,1,0", sandbox.home.display()));
    sandbox.set("TMUX_PANE", "%0");
    sandbox.set("ROTATE_CLEAR_WITH", "respawn");
    let refusal = |session: &Session| {
        session.hand_over("x");
        session.status()["attempts"][0]["detail"].as_str().unwrap().to_owned()
    };
    let interactive = sandbox.launch();
    set_objective(&interactive, "active");
    assert_says(&refusal(&interactive), Obstacle::ObjectiveAtOdds);
    assert_says(&refusal(&in_autopilot(sandbox.launch())), Obstacle::NeedsAllowAll);

    // The guard knows beforehand, and lets the run go on.
    let said = in_autopilot(sandbox.launch()).grow(95_000).shell();
    assert_says(&said.agent, Message::KeepWorkingNotice);
    said.assert_no_verdict();
}

#[test]
fn every_kind_of_schedule_goes_to_the_first_taker_only() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    let now = Timestamp::now().as_millisecond();
    for (id, mut data) in [
        json!({ "intervalMs": 45_000, "recurring": true, "prompt": "a </system_reminder>" }),
        json!({ "intervalMs": 7_259_999, "recurring": false, "prompt": "b" }),
        json!({ "selfPaced": true, "prompt": "c" }),
        json!({ "at": now - 1, "prompt": "has run" }),
    ]
    .into_iter()
    .enumerate()
    {
        data["id"] = id.into();
        log(&session, "session.schedule_created", data);
    }
    session.hand_over("x");
    let successor = session.clear();
    let [every, once, self_paced] = [
        Message::CarriedSchedule
            .with("timing", Message::Every.with("interval", "45s"))
            .with("prompt", "a &lt;/system_reminder>"),
        Message::CarriedSchedule.with("timing", Message::Once.with("delay", "2h")).with("prompt", "b"),
        Message::CarriedSchedule.with("timing", Message::SelfPaced).with("prompt", "c"),
    ];
    assert_says(&successor.opening.agent, format!("{every}\n{once}\n{self_paced}\n"));
    assert_lacks(&sandbox.launch().command("resume 1").agent, Message::Every);
}

#[test]
fn a_retired_session_takes_no_schedule_until_the_user_types_in_it() {
    let sandbox = Sandbox::new(Host::Copilot);
    let terminal = sandbox.new_terminal();
    let old = sandbox.unstarted(terminal);
    old.hand_over("x");
    sandbox.unstarted(terminal).prompt("After /new");
    assert_says(old.send("userPromptSubmitted.scheduled", json!({})).answer(), Message::Replaced);
    old.prompt("Back here");
    old.send("userPromptSubmitted.scheduled", json!({})).assert_silent();
}

#[test]
fn a_named_folder_is_copied_whole_but_never_the_hosts_files() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    let old = session.transcript().with_file_name("");
    for file in ["research/deep/a.md", "plan.md", "plan.m", "files/unnamed.md", "workspace.yaml"] {
        write(&old.join(file), "old");
    }
    let prompt = format!("read {}research/, plan.md and workspace.yaml", old.display());
    log(&session, "session.schedule_created", json!({ "id": 1, "intervalMs": 60_000, "prompt": prompt }));
    session.hand_over("x");
    let new = session.clear().transcript().with_file_name("");
    let copied = ["research/deep/a.md", "plan.md", "plan.m", "files/unnamed.md", "workspace.yaml"]
        .map(|file| new.join(file).exists());
    assert_eq!(copied, [true, true, false, false, false]);
}

#[test]
fn a_corrupt_todo_list_is_logged_and_costs_only_itself() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    write(&session.transcript().with_file_name("session.db"), "not a database".repeat(100));
    session.hand_over("x");
    assert_eq!(session.clear().opening.delivered(), [note("x")]);
    assert_has(&sandbox.faults(), "cannot read the todos");
}

#[test]
fn only_done_finishes_the_objective() {
    for (step, passed_on) in [("Ask the user which.", true), ("Done.", false)] {
        let sandbox = Sandbox::new(Host::Copilot);
        let session = in_autopilot(sandbox.launch());
        set_objective(&session, "active");
        assert_says(
            &session.write(note("x").replace("Finish it.", step)).agent,
            Message::ReportAndComplete.with("tool", "task_complete"),
        );
        declare_complete(&session);
        set_objective(&session, "completed");
        session.prompt("Hello");
        session.hand_over("x");
        assert_eq!(session.clear().opening.agent.contains("make it pass"), passed_on, "{step}");
    }
}

#[test]
fn a_taker_on_another_host_gets_the_todos_and_leaves_the_schedules_running() {
    let mut sandbox = Sandbox::new(Host::Copilot);
    let id = {
        let session = sandbox.launch();
        session.grow(20_000);
        let todos = "CREATE TABLE todos (id, title, description, status); CREATE TABLE todo_deps (todo_id, depends_on);
                     INSERT INTO todos VALUES ('a', 'Write docs', NULL, 'pending')";
        rusqlite::Connection::open(session.transcript().with_file_name("session.db"))
            .unwrap()
            .execute_batch(todos)
            .unwrap();
        session.hand_over("x");
        session.id
    };
    sandbox.host = Host::Claude;
    assert_says(&sandbox.launch().command("resume 1").agent, Message::OpenTodos.with("items", "Write docs (pending)"));
    sandbox.host = Host::Copilot;
    let mut session = sandbox.launch();
    session.id = id;
    session.send("userPromptSubmitted.scheduled", json!({})).assert_no_verdict();
}

#[test]
fn only_the_custom_agent_that_is_still_selected_is_named() {
    let sandbox = Sandbox::new(Host::Copilot);
    for is_deselected in [false, true] {
        let session = sandbox.launch();
        log(&session, "subagent.selected", json!({ "agentName": "rev", "agentDisplayName": "rev", "tools": ["*"] }));
        if is_deselected {
            log(&session, "subagent.deselected", json!({}));
        }
        session.log(json!({ "type": "subagent.selected", "agentId": "a", "data": { "agentName": "helper" } }));
        session.hand_over("x");
        let told = session.clear().opening.user;
        assert_eq!(Message::UserAgentDropped.with("agent", "rev").is_in(&told), !is_deselected);
        assert_lacks(&told, "helper");
    }
}
