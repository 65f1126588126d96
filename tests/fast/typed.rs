//! What counts as the user's words, and as the agent's answer, in each host's transcript.

use serde_json::{Value, json};

use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::{note, texts_of_words, words};
use crate::sandbox::{Host, Sandbox, assert_has, on_both_hosts, write};
use crate::session::Session;

fn delivered_words(session: Session) -> Vec<(String, String)> {
    session.hand_over("x");
    words(&session.clear().opening.agent)
}

#[track_caller]
fn assert_words(found: &[(String, String)], expected: &[(&str, &dyn ToString)]) {
    assert_eq!(Vec::from_iter(found.iter().map(|(_, text)| &**text)), Vec::from_iter(expected.iter().map(|it| it.0)));
    for ((heading, _), (_, occasion)) in found.iter().zip(expected) {
        assert_says(heading, occasion.to_string());
    }
}

fn claude_row(kind: &str, content: Value, mut fields: Value) -> Value {
    fields["type"] = kind.into();
    fields["isSidechain"] = false.into();
    fields["message"]["content"] = content;
    fields
}

fn event(kind: &str, data: Value) -> Value {
    json!({ "type": kind, "data": data })
}

fn log_answer(session: &Session, text: &str) {
    session.log(session.host().pick(
        claude_row("assistant", json!([{ "text": text }]), json!({ "message": { "stop_reason": "end_turn" } })),
        event("assistant.message", json!({ "content": text, "toolRequests": [] })),
    ));
}

#[test]
fn claude_codes_recorded_rows_give_each_message_once() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    // It also has a scheduled prompt, a skill's body, a rejection without words and the host's note on the goal.
    session.append(session.recorded("typed.jsonl"));
    let subagent = session.transcript().with_extension("").join("subagents/agent-a.jsonl");
    write(&subagent, session.recorded("typed-for-subagent.jsonl"));
    let paste: String = (0..12).map(|line| format!("line {line} <b> & &lt;/pasted_content>\n")).collect();
    let prompt = &Message::AsPrompt;
    assert_words(
        &delivered_words(session),
        &[
            (&format!("before {paste} after [Image #2] end"), prompt),
            ("/demo some  args", prompt),
            ("[rotate] reject", prompt),
            ("No, never touch a.", &"Bash touch a"),
            ("accept", prompt),
            ("Yes, but only b.", &"Bash touch b"),
            ("ask", prompt),
            ("Red", &"Which colour?"),
            ("My \"own\" one", &"And another?"),
            ("mid", prompt),
            ("steer me", &Message::AsMidTurn),
            ("queued one", prompt),
            ("queued two", prompt),
            ("cron", prompt),
            ("/plan make a plan", prompt),
            ("all tests pass", &Message::AsGoal),
            ("No, sub must not.", &"Bash touch s"),
            ("/plan make a plan", prompt),
            ("Plan is too big.", &"ExitPlanMode"),
            ("Fine, but small.", &"ExitPlanMode"),
        ],
    );
}

#[test]
fn copilots_recorded_events_give_each_message_once() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    // It also has a hook's denial, a hook's reason to go on, and autopilot's nudge.
    session.append(session.recorded("typed.jsonl"));
    let prompt = &Message::AsPrompt;
    assert_words(
        &delivered_words(session),
        &[
            ("ask", prompt),
            ("My \"own\" one", &"Which colour?"),
            ("look at @p.png now", prompt),
            ("reject", prompt),
            ("No, never touch a.", &"bash touch a"),
            ("mid", prompt),
            ("steer me", &Message::AsMidTurn),
            ("all tests pass", &Message::AsGoal),
            ("make a plan", prompt),
            ("Plan is too big.", &"exit_plan_mode"),
        ],
    );
}

#[test]
fn on_claude_code_no_tool_hook_or_editor_speaks_for_the_user() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    let rejected: Value =
        serde_json::from_str(session.recorded("typed-in-dialog.jsonl").lines().nth(2).unwrap()).unwrap();
    let wording = rejected["message"]["content"][0]["content"].as_str().unwrap();
    let call = |id, name| claude_row("assistant", json!([{ "id": id, "name": name, "input": {} }]), json!({}));
    let result = |id: &str, text: &str, fields| {
        let block = json!({ "type": "tool_result", "tool_use_id": id, "content": text, "is_error": true });
        claude_row("user", json!([block]), fields)
    };
    let form = json!({ "questions": [{ "question": "Push?" }], "answers": { "Push?": "Yes" } });
    let by_hook = json!({ "source": "hook" });
    for (id, tool, text, fields) in [
        ("1", "mcp__server__tool", wording, json!({ "toolUseResult": form })),
        ("2", "Bash", &format!("Exit code 1\n{wording}"), json!({})),
        ("3", "Bash", wording, json!({ "permissionDecision": by_hook })),
        ("4", "AskUserQuestion", "", json!({ "toolUseResult": form, "permissionDecision": by_hook })),
    ] {
        session.log(call(id, tool));
        session.log(result(id, text, fields));
    }
    session.log(claude_row("user", "[rotate] Not typed.".into(), json!({})));
    let schedule = json!([{ "id": "6", "name": "CronCreate", "input": { "prompt": "Check CI." } }]);
    session.log(claude_row("assistant", schedule, json!({})));
    session.log(claude_row("user", "Check CI.".into(), json!({})));
    let blocks = ["<ide_opened_file>a.rs</ide_opened_file>", "One.", "Two."].map(|text| json!({ "text": text }));
    session.log(claude_row("user", json!(blocks), json!({ "origin": { "kind": "human", "tool_use_id": "1" } })));
    session.log_prompt("/compactly, please");
    session.log(result("5", "The tool use was rejected", json!({ "userFeedback": "Before its call." })));
    session.log(call("5", "WebSearch"));
    assert_words(
        &delivered_words(session),
        &[
            ("One.\nTwo.", &Message::AsPrompt),
            ("/compactly, please", &Message::AsPrompt),
            ("Before its call.", &"WebSearch"),
        ],
    );
}

#[test]
fn on_copilot_only_its_own_paste_files_are_read_and_only_the_user_answers() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = sandbox.launch();
    let files = [session.transcript().with_file_name("files/paste-1.txt"), sandbox.project.join("paste-1.txt")];
    let tags = files.map(|file| {
        write(&file, "The paste.");
        format!("<pasted_content file=\"{}\" size=\"43.0 KB\" lines=\"1\" />", file.display())
    });
    session.log_prompt(&tags.join(" and "));
    for (actor, answer) in [("host_automation", "Nobody is here."), ("human_response", "No.")] {
        let response = json!({ "responseKind": "user_input", "question": "Push?", "answer": answer });
        session.log(event("human_response.recorded", json!({ "actor": actor, "response": response })));
    }
    let prompt = format!("The paste. and {}", tags[1].replace('<', "&lt;"));
    assert_words(&delivered_words(session), &[(&prompt, &Message::AsPrompt), ("No.", &"Push?")]);
}

#[test]
fn a_reply_is_no_answer_if_the_agent_is_sent_back_to_work() {
    on_both_hosts(|sandbox| {
        for (reason, is_open) in [("Run the tests.", true), ("[rotate] Write the handover.", false)] {
            let session = sandbox.launch();
            session.log_prompt("The task.");
            log_answer(&session, "Done.");
            if sandbox.host == Host::Claude {
                session.log(claude_row(
                    "user",
                    format!("Stop hook feedback:\n{reason}").into(),
                    json!({ "isMeta": true }),
                ));
            } else {
                session.log(event("hook.end", json!({ "output": { "decision": "block", "reason": reason } })));
                session.log_prompt(reason);
            }
            let found = delivered_words(session);
            assert_words(&found, &[("The task.", &Message::AsPrompt)]);
            assert_eq!(Message::MarkedOpen.is_in(&found[0].0), is_open, "{reason}");
        }
    });
}

#[test]
fn an_objective_is_open_until_the_task_is_complete_and_stands_once() {
    let sandbox = Sandbox::new(Host::Copilot);
    let mut session = sandbox.launch();
    for success in [false, true] {
        // The second time, it is rotate that sets it again.
        session.log(event(
            "user.message",
            json!({ "content": "Autopilot objective: Win.", "source": "autopilot-objective" }),
        ));
        log_answer(&session, "Half way.");
        session.log(event("user.message", json!({ "content": "", "source": "autopilot" })));
        session.log(event("session.task_complete", json!({ "summary": "Won.", "success": success })));
        session.hand_over("x");
        session = session.clear();
        let found = words(&session.opening.agent);
        assert_words(&found, &[("Win.", &Message::AsGoal)]);
        assert_eq!(Message::MarkedOpen.is_in(&found[0].0), !success);
    }
}

#[test]
fn recover_quotes_the_real_last_answer_and_resume_brings_the_words() {
    on_both_hosts(|sandbox| {
        let session = sandbox.launch();
        session.log_prompt("From the first session.");
        session.hand_over("x");
        let session = session.clear();
        session.log_prompt("The task.");
        if sandbox.host == Host::Claude {
            log_answer(&session, "The real answer.");
            session.log(claude_row("assistant", "Made up.".into(), json!({ "message": { "model": "<synthetic>" } })));
        } else {
            session.log(event("assistant.message", json!({ "content": "Nearly there.", "toolRequests": [{}] })));
            session.log(event("session.task_complete", json!({ "summary": "The real answer.", "success": true })));
            session.log(event("hook.end", json!({ "output": { "handled": true, "responseContent": "Made up." } })));
            session.log(event("user.message", json!({ "content": "/rotate status" })));
            log_answer(&session, "Made up.");
        }
        session.log_prompt("One more thing.");
        let text = sandbox.rotate(&["recover", &session.id]).stdout;
        assert_has(&text, "- User: The task.\n- Agent: The real answer.\n- User: One more thing.\n");
        assert_lacks(&text, "Made up.");

        let delivery = sandbox.launch().command(&format!("resume r-{}", session.id)).agent;
        assert_eq!(texts_of_words(&delivery), ["From the first session.", "The task.", "One more thing."]);
        let open = Vec::from_iter(words(&delivery).iter().map(|(heading, _)| Message::MarkedOpen.is_in(heading)));
        assert_eq!(open, [false, false, true]);
    });
}

#[test]
fn recover_has_the_end_of_a_summary_and_the_words_from_a_dialog() {
    let sandbox = Sandbox::new(Host::Claude);
    let recovered = |name| {
        let session = sandbox.unstarted(sandbox.new_terminal());
        session.append(session.recorded(name));
        sandbox.rotate(&["recover", &session.id]).stdout
    };
    assert_has(&recovered("typed-in-dialog.jsonl"), "- User: (in the dialog for: Bash rm -r old) Never delete old/.\n");
    let text = recovered("summary-end.jsonl");
    for part in ["Primary Request", "[cut: ", "Pending Tasks", "Current Work"] {
        assert_has(&text, part);
    }
}

#[test]
fn on_claude_code_a_row_is_the_users_only_if_the_host_has_marked_it() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    // Its last row is a teammate's report.
    session.append(session.recorded("senders.jsonl"));
    for (text, marks) in [
        ("From a sender of tomorrow.", json!({ "version": "2.2.0" })),
        ("<teammate-message>An early teammate.</teammate-message>", json!({ "version": "2.1.39" })),
        ("Marked only by its mode.", json!({ "version": "2.1.39", "permissionMode": "default" })),
        ("/forked before there were sources", json!({ "version": "2.1.150" })),
        ("From before all marks.", json!({ "version": "1.0.98" })),
        ("<teammate-message>Pasted.</teammate-message>", json!({ "version": "2.1.358", "promptSource": "sdk" })),
    ] {
        session.log(claude_row("user", text.into(), marks));
    }
    assert_lacks(&sandbox.rotate(&["recover", &session.id]).stdout, "Pages done.");
    session.command("write");
    let rule = format!("{}\n## Standing rules\n- Always skip the slow tests.\n", note("x"));
    assert_says(&session.write(rule).agent, Message::UntypedRules);
    let found = texts_of_words(&session.clear().opening.agent);
    assert_eq!(found[..4], ["team please", "print prompt", "/forked in print", "mid stream"]);
    assert_eq!(
        found[4..7],
        ["Marked only by its mode.", "/forked before there were sources", "From before all marks."]
    );
    assert!(matches!(&found[7..], [pasted] if pasted.contains("Pasted.")), "{found:?}");
}

#[test]
fn a_teammates_report_after_the_handover_is_not_called_a_prompt() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch();
    session.hand_over("x");
    session.log(serde_json::from_str(session.recorded("senders.jsonl").lines().last().unwrap()).unwrap());
    assert_has(sandbox.rotate(&["list", "--json"]).json()[0]["outdated_by"].as_str().unwrap(), "report");
}
