//! Handovers built from what a dead session left.

use rusqlite::Connection;
use serde_json::json;

use crate::messages::{ANY, Expected, Message, assert_lacks, assert_says};
use crate::notes::{framed, holds_a_key, keys, note};
use crate::sandbox::{Host, Sandbox, assert_has, contents, on_both_hosts, run, write};
use crate::session::Session;

/// A session that has done the recorded work. `seen` is whether rotate was installed then.
fn worked(sandbox: &Sandbox, seen: bool) -> Session<'_> {
    let session = if seen { sandbox.launch().prompted() } else { sandbox.unstarted(sandbox.new_terminal()) };
    session.append(session.recorded("session.jsonl"));
    session
}

/// Also asserts that the result passes the check.
fn recovered(sandbox: &Sandbox, args: &[&str]) -> String {
    let result = sandbox.rotate(&[&["recover"], args].concat());
    assert_eq!(result.code, Some(0), "{}", result.stderr);
    let check = run(&mut sandbox.command(&["check", "-"]), result.stdout.as_bytes());
    assert_eq!(check.code, Some(0), "{}", check.stdout);
    result.stdout
}

#[test]
fn a_session_that_rotate_never_saw_is_recovered_and_listed() {
    on_both_hosts(|sandbox| {
        let session = worked(sandbox, false);
        let plan = crate::sandbox::join(&sandbox.home, ".claude/plans/plan-a-slugify-function-deep-puppy.md");
        write(
            &sandbox.host.pick(plan, session.transcript().with_file_name("plan.md")),
            "\u{feff}# Plan\r\n## Goal\r\nCut at hyphens.",
        );
        let hosts_files = sandbox.home.join(sandbox.host.pick(".claude", ".copilot"));
        let before = contents(&hosts_files);

        let text = recovered(sandbox, &[]);
        for fact in [
            "# Handover (reconstructed)",
            " a slugify function in slug.py. Use only the standard library.\n",
            "> # Plan\n> ## Goal\n> Cut at hyphens.\n",
            "The user wants a slugify helper",
            "- User: Remember: never push before I review.\n- Agent: Noted: no push before review.\n",
            sandbox.host.pick("did not pass later:\n- python3 -B -c", "did not pass later:\n- printf"),
            "\n- `slug.py`\n- `test_slug.py`\n",
        ] {
            assert_has(&text, fact);
        }
        assert!(
            !text.lines().any(|line| line.starts_with("- python3") && line.ends_with("test_slug.py")),
            "it passed later: {text}"
        );
        assert_eq!(contents(&hosts_files), before);

        let fresh = sandbox.launch().prompted();
        assert_says(&fresh.opening.user, Message::Waiting.with("id", format!("r-{ANY}")));
        assert!(fresh.opening.delivered().is_empty());
        assert_says(fresh.command("resume").answer(), Message::ReconstructedGoal);
        let said = fresh.command("resume 1");
        assert_eq!(said.delivered(), [text]);
        assert_says(&said.agent, Message::Reconstructed.with("age", Message::JustNow));
    });
}

#[test]
fn only_a_session_that_died_without_a_current_handover_is_offered() {
    on_both_hosts(|sandbox| {
        let [died, outdated, ready, left] = [(); 4].map(|()| worked(sandbox, true));
        let unused = sandbox.launch();
        outdated.hand_over("Written early.");
        outdated.command("pin Never push.");
        outdated.shell();
        ready.hand_over("Current.");
        left.send(sandbox.host.pick("SessionEnd-clear", "sessionEnd.clear-or-exit"), json!({}));
        sandbox.close_terminals();
        let (live, fresh) = (worked(sandbox, true), sandbox.launch());

        let list = fresh.command("resume").answer().to_owned();
        let offers = Message::DeadSessions.rest_after(&list).unwrap();
        let is_offered =
            [&died, &outdated, &ready, &left, &unused, &live].map(|session| offers.contains(&session.id[..8]));
        assert_eq!(is_offered, [true, true, false, false, false, false], "{list}");
        assert_has(offers, &format!("3  {}", &outdated.id[..8]));

        let said = fresh.command("resume 3");
        assert_has(&said.delivered()[0], "> ## Goal\n> Written early.");
        assert_eq!(framed("pins", &said.agent), ["1. Never push.\n"]);
        assert_eq!(
            sandbox.rotate(&["show", &outdated.id]).stdout,
            note("Written early."),
            "the agent's own words stay"
        );
        assert_has(&sandbox.launch().command(&format!("resume {}", &died.id[..8])).delivered()[0], "`slug.py`");
        assert_lacks(fresh.command("resume").answer(), Message::DeadSessions);
    });
}

/// The sessions that the list offers in a row of this kind.
fn offered<const N: usize>(list: &str, row: Message, sessions: [&Session; N]) -> [bool; N] {
    sessions.map(|session| list.lines().any(|line| row.is_in(line) && line.contains(&session.id[..8])))
}

#[test]
fn a_session_that_was_cleared_without_a_handover_is_offered() {
    on_both_hosts(|sandbox| {
        let [cleared, closed, outdated, pruned] = [(); 4].map(|()| worked(sandbox, true));
        cleared.command("pin Never push.");
        cleared.clear();
        closed.send(sandbox.host.pick("SessionEnd-clear", "sessionEnd.clear-or-exit"), json!({}));
        outdated.hand_over("Written early.");
        outdated.shell();
        outdated.clear();
        pruned.hand_over("Taken.");
        pruned.clear();
        pruned.edit_record(|stored| {
            stored["record"]["session"]["work"]["note"]["handover"] = json!(null);
            stored["record"]["session"]["work"]["session"]["lifecycle"]["replaced"] = json!(false);
        });
        sandbox.close_terminals();
        let (just_cleared, at_work) = (worked(sandbox, true), worked(sandbox, true));
        let fresh = just_cleared.cleared();

        let list = fresh.command("resume").answer().to_owned();
        let sessions = [&cleared, &just_cleared, &closed, &outdated, &pruned, &at_work];
        assert_eq!(offered(&list, Message::ClearedSessionRow, sessions), [true, true, false, false, false, false]);
        let said = fresh.command(&format!("resume {}", &cleared.id[..8]));
        assert_has(&said.delivered()[0], "`slug.py`");
        assert_eq!(framed("pins", &said.agent), ["1. Never push.\n"]);
        assert_eq!(offered(fresh.command("resume").answer(), Message::ClearedSessionRow, [&cleared]), [false]);
        assert_eq!(fresh.command(&format!("resume {}", outdated.id)).delivered(), [note("Written early.")]);
    });
}

#[test]
fn a_session_at_a_usage_limit_is_offered_until_it_works_again() {
    on_both_hosts(|sandbox| {
        let refuse = |session: &Session, kind: &str| {
            session
                .log(serde_json::from_str(&session.recorded("usage-limit.jsonl").replace("rate_limit", kind)).unwrap());
        };
        let [closed, open, went_on, failed, ready] = [(); 5].map(|()| worked(sandbox, true));
        let mut printing = sandbox.unstarted(sandbox.new_terminal());
        printing.print_mode = true;
        let printing = printing.started("SessionStart-startup").prompted();
        printing.log_prompt("Work overnight.");
        ready.hand_over("Current.");
        for session in [&closed, &open, &went_on, &ready, &printing] {
            refuse(session, "rate_limit");
        }
        refuse(&failed, "authentication");
        went_on.grow(30_000);
        closed.send(sandbox.host.pick("SessionEnd-clear", "sessionEnd.clear-or-exit"), json!({}));

        let fresh = sandbox.launch();
        let listed = || {
            let sessions = [&closed, &open, &printing, &went_on, &failed, &ready];
            offered(fresh.command("resume").answer(), Message::LimitedSessionRow, sessions)
        };
        assert_eq!(listed(), [true, true, true, false, false, false]);
        assert_eq!(sandbox.rotate(&["log", &open.id, "--json"]).json()["legs"][0]["ending"], "usage_limit");
        assert_has(&fresh.command(&format!("resume {}", open.id)).delivered()[0], "`slug.py`");
        assert!(!listed()[1]);
        open.log_prompt("Try again.");
        refuse(&open, "rate_limit");
        assert!(listed()[1], "it has gone further since it was rebuilt");
    });
}

#[test]
fn a_reconstruction_never_arrives_unasked() {
    on_both_hosts(|sandbox| {
        let session = worked(sandbox, true);
        assert_has(&sandbox.rotate(&["recover"]).stderr, "no ended session");
        recovered(sandbox, &[&session.id]);
        assert!(session.clear().opening.delivered().is_empty());
    });
}

#[test]
fn a_long_session_fits_the_limit_keeps_its_end_and_holds_no_secret() {
    on_both_hosts(|sandbox| {
        let session = worked(sandbox, false);
        (0..40).for_each(|turn| session.log_prompt(&format!("Turn {turn} {}", "語 ".repeat(2000))));
        keys().iter().for_each(|(_, key)| session.log_prompt(&format!("Use {key}")));
        session.log_prompt("The last \u{1b}[2J words.");
        for max_chars in ["8000", "2000"] {
            sandbox.set("ROTATE_MAX_CHARS", max_chars);
            let text = recovered(sandbox, &[&session.id]);
            assert_has(&text, "- User: The last \u{fffd}[2J words.");
            assert_eq!(text.matches("- User: ").count(), 15);
            assert!(!holds_a_key(&text));
        }
        assert!(!contents(&sandbox.state()).iter().any(|(_, bytes)| holds_a_key(&String::from_utf8_lossy(bytes))));
        sandbox.set("ROTATE_MAX_CHARS", "200");
        assert_has(&sandbox.rotate(&["recover", &session.id]).stderr, "max_chars is 200");
    });
}

#[test]
fn copilots_folder_gives_checkpoints_files_tables_todos_objective_and_schedules() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = worked(&sandbox, false);
    let beside = |name: &str| session.transcript().with_file_name(name);
    for number in [1, 2, 999, 1000] {
        write(&beside(&format!("checkpoints/{number:03}-title.md")), format!("Summary {number}."));
    }
    write(&beside("files/notes.md"), "");
    write(
        &beside("autopilot-objective.json"),
        json!({ "current": { "objective": "Make it pass", "status": "active" } }).to_string(),
    );
    session.log(json!({ "type": "session.mode_changed", "data": { "newMode": "autopilot" } }));
    session.log(
        json!({ "type": "session.schedule_created", "data": { "id": 1, "intervalMs": 60_000, "prompt": "Check CI" } }),
    );
    let tables = "CREATE TABLE todos(id, title, description, status); CREATE TABLE todo_deps(todo_id, depends_on);
        CREATE TABLE findings(x); CREATE TABLE factory_runs(x);
        INSERT INTO todos VALUES ('a', 'Finished', NULL, 'done'), ('b', 'Cut words', 'At a hyphen', 'in_progress')";
    Connection::open(beside("session.db")).unwrap().execute_batch(tables).unwrap();

    let text = recovered(&sandbox, &[]);
    for fact in [
        "> Summary 2.",
        "> Summary 999.",
        "> Summary 1000.",
        "files/notes.md\n",
        "database:\n- findings\n\n",
        "open todos:\n   - Cut words (in_progress): At a hyphen\n\n",
        "objective:\n> Make it pass",
        "in autopilot mode",
        "- interval 1m: Check CI",
    ] {
        assert_has(&text.replace('\\', "/"), fact);
    }
    assert!(!text.contains("Summary 1."));
    write(&beside("session.db"), [0xff; 4096]);
    assert_has(&recovered(&sandbox, &[]), "cannot read the todos");
}

#[test]
fn another_projects_session_is_recovered_only_by_its_id_and_listed_there() {
    on_both_hosts(|sandbox| {
        let session = worked(sandbox, false);
        let elsewhere = |args: &[&str]| run(sandbox.command(args).current_dir(&sandbox.home), b"");
        assert_eq!(elsewhere(&["recover"]).code, Some(2));
        let report = elsewhere(&["recover", &session.id[..8], "--json"]).json();
        assert_eq!((&report["session"], &report["handover"]["project"]), (&json!(session.id), &json!(sandbox.project)));
        assert_eq!(sandbox.states(), ["ready"]);
    });
}

#[test]
fn with_nothing_left_it_says_so() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.append("");
        for (id, cause) in [(&*session.id, "nothing is left of session"), ("zz", "no id starts with `zz`")] {
            let result = sandbox.rotate(&["recover", id]);
            assert_eq!((result.code, &*result.stdout), (Some(2), ""));
            assert_has(&result.stderr, cause);
        }
    });
}

#[test]
fn a_rebuilt_handover_is_listed_with_the_number_of_the_leg_that_died() {
    let sandbox = crate::swap::with_mod();
    let session = sandbox.launch();
    session.log_prompt("Do the task.");
    crate::swap::swap(&session, "One.");
    crate::swap::swap(&session, "Two.");
    sandbox.close_terminals();
    sandbox.rotate(&["recover", &session.id]);
    assert_has(&sandbox.rotate(&["list"]).stdout, "leg 3: (reconstructed)");
}
