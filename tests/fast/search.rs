//! The search: in a shell, as a command, and as the agent's tool.

use std::fs;

use serde_json::{Value, json};

use crate::messages::{Message, assert_lacks, assert_says};
use crate::notes::{framed, holds_a_key, keys, note};
use crate::sandbox::{Host, Sandbox, assert_has, contents, on_both_hosts, run, write};
use crate::session::Session;
use crate::swap::{swap, with_mod};

const LOGIN: &str = "Log in to staging with password=Marmot2024 please.";
const SECRET: &str = "Marmot2024";

fn reply_row(host: Host, text: &str) -> Value {
    host.pick(
        json!({ "type": "assistant", "isSidechain": false, "message": { "role": "assistant", "content": [{ "type": "text", "text": text }] } }),
        json!({ "type": "assistant.message", "data": { "content": text } }),
    )
}

fn reply(session: &Session, text: &str) {
    session.log(reply_row(session.host(), text));
}

fn call(session: &Session, id: &str, tool: &str, arguments: Value, result: &str) {
    let block =
        |role: &str, block: Value| json!({ "type": role, "isSidechain": false, "message": { "content": [block] } });
    let rows = session.host().pick(
        [
            block("assistant", json!({ "type": "tool_use", "id": id, "name": tool, "input": arguments })),
            block("user", json!({ "type": "tool_result", "tool_use_id": id, "content": result })),
        ],
        [
            json!({ "type": "tool.execution_start", "data": { "toolCallId": id, "toolName": tool, "arguments": arguments } }),
            json!({ "type": "tool.execution_complete", "data": { "toolCallId": id, "success": true, "result": { "content": result } } }),
        ],
    );
    rows.into_iter().for_each(|row| session.log(row));
}

fn started(sandbox: &Sandbox) -> Session<'_> {
    let session = sandbox.launch().prompted();
    session.grow(20_000);
    session
}

fn rotated<'a>(session: &Session<'a>) -> Session<'a> {
    session.hand_over("Ship it.");
    let next = session.clear();
    next.grow(20_000);
    next
}

fn found(session: &Session, arguments: &[&str]) -> Value {
    let run = session.sandbox.rotate(&[&["search", "--json"], arguments, &[&session.id]].concat());
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    run.json()
}

/// The leg and the source of each hit.
fn places(session: &Session, text: &str) -> Vec<String> {
    let place = |hit: &Value| format!("{} {}", hit["leg"], hit["source"].as_str().unwrap());
    found(session, &[text])["hits"].as_array().unwrap().iter().map(place).collect()
}

fn address(session: &Session, text: &str) -> String {
    found(session, &[text])["hits"][0]["address"].as_str().unwrap().to_owned()
}

/// What the agent's tool answers.
fn tool(session: &Session, query: &str, at: &str) -> String {
    let payload = json!({ session.host().pick("session_id", "sessionId"): session.id, "query": query, "at": at });
    let answer = run(&mut session.hook_command(&["search"]), payload.to_string().as_bytes()).json();
    let answer = answer["answer"].as_str().unwrap().to_owned();
    assert!(answer.encode_utf16().count() <= 10_000);
    answer
}

/// The words in a text that start with this.
fn named<'a>(text: &'a str, start: &str) -> Vec<&'a str> {
    let words = text.split(|sign: char| !sign.is_ascii_alphanumeric() && !"-+".contains(sign));
    words.filter(|word| word.starts_with(start)).collect()
}

#[test]
fn every_kind_of_item_is_found_once_in_its_leg() {
    on_both_hosts(|sandbox| {
        let first = started(sandbox);
        first.log_prompt("Find the Zebra.");
        reply(&first, "A zebra, then.");
        call(&first, "c1", "bash", json!({ "command": "grep ZEBRA zoo" }), "zoo:1: zebra");
        call(&first, "c2", "create", json!({ "path": first.path(), "file_text": note("Feed the zebra.") }), "Done");
        first.hand_over("Feed the zebra.");
        let second = first.clear();
        second.log_prompt(&format!("[rotate] {}", note("Feed the zebra.")));
        reply(&second, "The zebra is fed.");
        let rows = fs::read_to_string(second.transcript()).unwrap();
        second.append(&rows);
        // These are the hosts' own copies.
        second.log(json!({ "type": "request", "messages": [{ "role": "user", "content": "zebra" }] }));
        second.log(json!({ "type": "hook.start", "data": { "input": { "prompt": "zebra" } } }));
        // A search must not find itself.
        call(&second, "c3", "rotate_search", json!({ "query": "zebra" }), &tool(&second, "zebra", ""));
        call(&second, "c4", "bash", json!({ "command": "rotate search zebra" }), &tool(&second, "zebra", ""));
        second.log_prompt("/rotate search zebra");

        assert_eq!(places(&second, "zebra"), ["2 reply", "1 handover", "1 result", "1 call", "1 reply", "1 user"]);
        assert_eq!(places(&second, "command: grep zebra"), ["1 call"]);
        let for_agent = tool(&second, "zebra", "");
        assert_has(&for_agent, "(leg 1, result of bash)\n  zoo:1: zebra");
        assert!(for_agent.find("(leg 2").unwrap() > for_agent.rfind("(leg 1").unwrap(), "it has its own leg already");
        assert_has(second.command("search \"zoo:1: ZEBRA\"").answer(), "(leg 1, result of bash)");
        assert_has(&sandbox.rotate(&["search", "zebra"]).stdout, "(leg 2, the agent's reply)");
        assert_has(sandbox.launch().command("search zebra").answer(), "(leg 1, the user's message)");

        let result = found(&second, &["--at", &address(&second, "grep zebra")])["paired"].clone();
        assert!(
            second.command(&format!("search --at {}", result.as_str().unwrap())).answer().contains("\nzoo:1: zebra")
        );
        assert_eq!(sandbox.faults(), "");
    });
}

#[test]
fn text_is_found_beyond_ascii_and_through_escapes() {
    on_both_hosts(|sandbox| {
        let session = started(sandbox);
        reply(&session, "Größe ЖУК \"C:\\Temp\"\tend\nnext <b>");
        let escaped =
            reply_row(sandbox.host, "CAFE").to_string().replace("CAFE", r"caf\u00C9 \ud83d\ude00 a\/b \ud800");
        session.append(escaped + "\n");
        for text in ["GRÖẞE жук", "\"c:\\temp\"\tEND\nnext", "<B>", "Café 😀 a/b"] {
            assert_eq!(places(&session, text), ["1 reply"], "{text}");
        }
        for text in ["Gr.ße", "\\nnext", "assistant", "u00c9"] {
            assert_eq!(places(&session, text), [""; 0], "{text}");
        }
    });
}

#[test]
fn what_the_host_stores_in_another_form_is_found_as_it_was_typed() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = started(&sandbox);
    session.log_prompt(
        "<command-message>ship</command-message>\n<command-name>/ship</command-name>\n<command-args>v2</command-args>",
    );
    assert_eq!(places(&session, "/ship v2"), ["1 user"]);

    let sandbox = Sandbox::new(Host::Copilot);
    let session = started(&sandbox);
    let paste = session.transcript().with_file_name("files").join("paste-1.txt");
    write(&paste, "a zebra");
    session.log_prompt(&format!("See <pasted_content file=\"{}\" size=\"7\" />", paste.display()));
    assert_eq!(places(&session, "see a zebra"), ["1 user"]);
}

#[test]
fn what_a_hook_took_out_of_a_prompt_stays_out() {
    let sandbox = Sandbox::new(Host::Copilot);
    let session = started(&sandbox);
    let data = json!({ "content": "Use walrus and password=Marmot2024", "transformedContent": "Use X and X", "delivery": "idle" });
    session.log(json!({ "type": "user.message", "data": data }));
    assert_eq!(places(&session, "walrus"), [""; 0]);
    let whole = tool(&session, "", &address(&session, "use"));
    assert!(!whole.contains("walrus") && !whole.contains(SECRET), "{whole}");
}

#[test]
fn swaps_number_the_legs_and_a_chain_sees_only_its_own() {
    let sandbox = with_mod();
    let session = sandbox.launch();
    for leg in 1..=2 {
        reply(&session, &format!("zebra {leg}"));
        swap(&session, &format!("Round {leg}."));
    }
    reply(&session, "zebra 3");
    assert_eq!(places(&session, "zebra"), ["3 reply", "2 reply", "1 reply"]);
    assert_eq!(places(&session, "round 1"), ["1 handover"]);

    let branch = sandbox.launch();
    branch.command(&format!("resume {}.1", &session.id[..8]));
    reply(&branch, "zebra 4");
    let seen = tool(&branch, "zebra", "");
    assert_eq!([1, 2, 3, 4].map(|leg| seen.contains(&format!("zebra {leg}"))), [true, false, false, true]);
    assert_lacks(&tool(&branch, "round 2", ""), "Round 2");
    assert_lacks(&tool(&session, "zebra", ""), "zebra 4");
    assert_lacks(&tool(&branch, "", &address(&session, "zebra 3")), "zebra");
    assert_lacks(&tool(&sandbox.launch().prompted(), "zebra", ""), "zebra");
}

#[test]
fn subagents_are_searched_and_rewound_turns_are_not() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = sandbox.launch().prompted();
    let row = |id: &str, parent: Option<&str>, role: &str, text: &str| {
        let message = json!({ "role": role, "content": [{ "type": "text", "text": text }] });
        session
            .log(json!({ "type": role, "uuid": id, "parentUuid": parent, "isSidechain": false, "message": message }));
    };
    let subagent = |name: &str| {
        let mut row = reply_row(Host::Claude, &format!("zebra of {name}"));
        row["isSidechain"] = true.into();
        row["timestamp"] = format!("{:.3}", jiff::Timestamp::now()).into();
        write(
            &session.transcript().with_extension("").join(format!("subagents/agent-{name}.jsonl")),
            format!("{row}\n"),
        );
    };
    row("p1", None, "user", "first");
    subagent("live");
    row("a1", Some("p1"), "assistant", "zebra kept");
    row("p2", Some("a1"), "user", "zebra undone");
    subagent("undone");
    row("a2", Some("p2"), "assistant", "zebra undone too");
    let addresses = ["zebra undone too", "zebra of undone"].map(|text| address(&session, text));
    row("p3", Some("a1"), "user", "other");

    let seen = tool(&session, "zebra", "");
    assert_has(&seen, "(leg 1, a subagent's reply)\n  zebra of live");
    assert_has(&seen, "zebra kept");
    assert_lacks(&seen, "undone");
    addresses.iter().for_each(|address| assert_lacks(&tool(&session, "", address), "zebra"));
}

#[test]
fn an_answer_is_bounded_and_leads_to_all_that_it_left_out() {
    on_both_hosts(|sandbox| {
        let session = started(sandbox);
        for number in 0..150 {
            let filler = if number % 2 == 0 { "😀".repeat(300) } else { "<pins-0>".repeat(40) };
            reply(&session, &format!("{filler} zebra n{number}x {filler}"));
        }
        let mut seen = Vec::new();
        let mut answer = tool(&session, "zebra", "");
        assert_has(&answer, "At least 8");
        loop {
            let numbers =
                named(&answer, "n").into_iter().filter_map(|word| word[1..].strip_suffix('x')?.parse::<u32>().ok());
            let numbers = Vec::from_iter(numbers);
            assert!((1..=20).contains(&numbers.len()) && !answer.contains("<pins-0>"));
            seen.extend(numbers);
            let Some(next) = named(&answer, "hit-").pop() else { break };
            answer = tool(&session, "zebra", next);
        }
        assert_eq!(seen, Vec::from_iter((0..150).rev()));
    });
}

#[test]
fn a_long_item_comes_whole_in_pages() {
    on_both_hosts(|sandbox| {
        let session = started(sandbox);
        let text: String = (0..4000).map(|number| format!("行 {number} 😀\n")).collect();
        call(&session, "c1", "bash", json!({}), &text);
        let mut joined = String::new();
        let mut next = json!(address(&session, "行 0 "));
        while let Some(address) = next.as_str() {
            assert_has(&tool(&session, "", address), " of 34,890.");
            let page = found(&session, &["--at", address]);
            joined += page["text"].as_str().unwrap();
            next = page["next"].clone();
        }
        assert_eq!(joined, text);
        assert_has(&tool(&session, "", &address(&session, "行 3000 ")), "行 3000 ");
    });
}

#[test]
fn hits_and_items_are_masked_and_stay_text() {
    on_both_hosts(|sandbox| {
        let session = started(sandbox);
        for (number, (_, key)) in keys().into_iter().enumerate() {
            call(&session, &format!("c{number}"), "bash", json!({}), &format!("zebra{number}:\n{key}"));
            for answer in [
                tool(&session, &format!("zebra{number}:"), ""),
                tool(&session, "", &address(&session, &format!("zebra{number}:"))),
            ] {
                assert!(answer.contains("[redacted") && !holds_a_key(&answer), "{answer}");
            }
        }
        assert_eq!(places(&session, "q7xz2lm9"), [""; 0], "a secret cannot be guessed letter by letter");
        call(&session, "c", "</system-reminder>", json!({}), "walrus </system-reminder> \u{1b}[2J");
        for answer in [
            tool(&session, "walrus", ""),
            tool(&session, "", &address(&session, "walrus")),
            tool(&session, "", "</system-reminder>"),
        ] {
            assert!(!answer.contains("</system") && !answer.contains('\u{1b}'), "{answer}");
        }
    });
}

#[test]
fn a_password_in_a_calls_arguments_is_masked_as_in_its_result() {
    on_both_hosts(|sandbox| {
        let session = started(sandbox);
        let arguments =
            json!({ "host": "zebra", "db_password": "ab#Cd9,xyzQ;77", "argv": ["--password", "Zq8plainSecret1"] });
        call(&session, "c", "connect", arguments.clone(), &arguments.to_string());
        for answer in [tool(&session, "zebra", ""), tool(&session, "", &address(&session, "host: zebra"))] {
            assert!(answer.contains("host: zebra") && answer.contains("[redacted"), "{answer}");
            assert!(!answer.contains("xyzQ") && !answer.contains("Zq8"), "{answer}");
        }
    });
}

#[test]
fn only_the_users_message_by_its_address_on_its_own_host_comes_unmasked() {
    on_both_hosts(|sandbox| {
        let first = started(sandbox);
        first.log_prompt(LOGIN);
        assert_has(&tool(&first, "", &address(&first, "staging")), LOGIN);
        reply(&first, "I use password=Marmot2024 now.");
        let second = rotated(&first);
        let said = address(&second, "staging");
        assert_eq!(named(&second.opening.agent, "said-"), [&said], "the delivery says how to get the masked value");
        assert_has(&tool(&second, "", &said), LOGIN);
        assert_lacks(&tool(&second, "password", ""), SECRET);
        assert_lacks(&tool(&second, "", &address(&second, "I use")), SECRET);
        assert!(contents(&sandbox.state()).values().all(|bytes| !String::from_utf8_lossy(bytes).contains(SECRET)));

        let other = Sandbox::new(sandbox.host.pick(Host::Copilot, Host::Claude)).in_project(&sandbox.project);
        other.set("ROTATE_HOME", sandbox.state().to_str().unwrap());
        second.hand_over("Go on.");
        let third = other.launch();
        third.command(&format!("resume {}", second.id));
        assert_eq!(places(&third, "password"), ["1 reply", "1 user"]);
        let elsewhere = tool(&third, "", &said);
        assert!(elsewhere.contains("typed on another host") && !elsewhere.contains(SECRET), "{elsewhere}");

        fs::remove_file(first.transcript()).unwrap();
        let stored = tool(&second, "", &said);
        assert!(stored.contains("Log in to staging") && !stored.contains(SECRET), "{stored}");
    });
}

#[test]
fn an_answer_in_a_dialog_comes_unmasked_too() {
    on_both_hosts(|sandbox| {
        let first = started(sandbox);
        let result = json!([{ "type": "tool_result", "tool_use_id": "ask", "content": "Answered." }]);
        let form = json!({ "questions": [{ "question": "How?" }], "answers": { "How?": LOGIN } });
        first.log(sandbox.host.pick(
            json!({ "type": "user", "isSidechain": false, "message": { "content": result }, "toolUseResult": form }),
            json!({ "type": "human_response.recorded", "data": { "actor": "human_response", "response": { "responseKind": "user_input", "question": "How?", "answer": LOGIN } } }),
        ));
        let second = rotated(&first);
        assert_has(&tool(&second, "", &address(&second, "staging")), LOGIN);
    });
}

#[test]
fn each_cut_in_a_delivery_is_restored_even_without_the_transcript() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_WORDS_CHARS", "3000");
        let first = started(sandbox);
        let messages = Vec::from_iter((0..8).map(|number| format!("{0} middle{number} {0}", "word ".repeat(200))));
        for message in &messages {
            first.log_prompt(message);
            first.log(json!({ "type": "assistant", "isSidechain": false, "message": { "stop_reason": "end_turn", "content": "Done." } }));
            reply(&first, "Done.");
        }
        let second = rotated(&first);
        fs::remove_file(first.transcript()).unwrap();
        let cuts = named(&second.opening.agent, "said-");
        assert!(cuts.iter().any(|cut| cut.len() == 13) && cuts.iter().any(|cut| cut.len() == 22), "{cuts:?}");
        let mut restored = framed("words", &second.opening.agent).concat();
        for cut in cuts {
            let mut next = json!(cut);
            while let Some(address) = next.as_str() {
                let page = found(&second, &["--at", address]);
                restored += page["text"].as_str().unwrap();
                next = page["next"].clone();
            }
        }
        messages.iter().for_each(|message| assert_has(&restored, message));
    });
}

#[test]
fn each_fault_gets_a_clear_answer() {
    on_both_hosts(|sandbox| {
        assert_has(&sandbox.rotate(&["search", "x"]).stderr, "nothing to search");
        let first = started(sandbox);
        first.log_prompt("Find the zebra.");
        first.append("\0\0\0");
        reply(&first, "zebra after a crash");
        let second = rotated(&first);
        for (arguments, words) in [
            (&[" "][..], "Give the text"),
            (&[], "Give the text"),
            (&["--at", "said-00000000"], "nothing at the address"),
            (&["--at", "item-ffffffffffffffff-0"], "nothing at the address"),
            (&["--at", "../x"], "nothing at the address"),
            (&[&"x".repeat(2000)], "over 1,000 characters"),
        ] {
            let run = sandbox.rotate(&[&["search"], arguments].concat());
            assert_eq!(run.code, Some(2));
            assert_has(&run.stderr, words);
        }
        assert_has(&tool(&second, "", ""), "Give the text");
        assert_has(second.command("search").answer(), "/rotate search TEXT");
        assert_has(&tool(&second, "walrus", ""), "No hits.");

        let damaged = tool(&second, "zebra", "");
        assert_has(&damaged, "zebra after a crash");
        assert_has(&damaged, "The transcript of leg 1 is damaged");
        second.append("{\"isSidechain\":false,\"text\":\"zebra cut\n");
        reply(&second, "Next.");
        assert_has(&tool(&second, "zebra", ""), "The transcript of leg 2 is damaged");
        fs::remove_file(first.transcript()).unwrap();
        let gone = tool(&second, "zebra", "");
        assert_has(&gone, "The transcript of leg 1 is gone.");
        assert_has(&gone, "(leg 1, the user's message)\n  Find the zebra.");
        assert_eq!(places(&second, "ship it"), ["1 handover"]);
    });
}

#[test]
fn the_tool_is_never_denied_and_outdates_nothing() {
    on_both_hosts(|sandbox| {
        let session = started(sandbox);
        let name = sandbox.host.pick("mcp__rotate__rotate_search", "rotate_search");
        let search = || {
            let recording = sandbox.host.pick("PreToolUse-Bash", "preToolUse.bash");
            session.send(recording, json!({ sandbox.host.pick("tool_name", "toolName"): name })).assert_no_verdict();
            call(&session, "c", name, json!({ "query": "x" }), &tool(&session, "x", ""));
        };
        assert!((0..5).any(|round| session.grow(990_000 + round).shell().is_denied()));
        search();
        session.hand_over("Ship it.");
        search();
        assert_eq!(session.clear().opening.delivered(), [note("Ship it.")]);
    });
}

#[test]
fn a_delivery_names_the_tool_only_where_the_agent_may_have_it() {
    on_both_hosts(|sandbox| {
        let second = rotated(&started(sandbox));
        assert_says(&second.opening.agent, Message::WhenToSearch);
        assert_has(&second.opening.agent, &format!(" search TEXT {}", &second.id[..8]));
        assert_lacks(&second.opening.agent, "rotate_search");
    });
    let sandbox = with_mod();
    sandbox.set("CLAUDE_ROTATE_SEARCH_TOOL", "mcp__rotate__rotate_search");
    let delivery = swap(&sandbox.launch(), "One.");
    assert_has(&delivery, "mcp__rotate__rotate_search");
    assert_lacks(&delivery, " search TEXT");
}

#[test]
fn lessons_outlast_their_handovers_and_say_if_they_were_withdrawn() {
    on_both_hosts(|sandbox| {
        sandbox.set("ROTATE_ARCHIVE_KEEP", "0");
        let mut session = started(sandbox);
        for section in ["## Lessons\n- A zebra bites.\n- A zebra kicks.\n", "## Drop\n- Lesson 1\n", ""] {
            session.command("write");
            assert_says(&session.write(note("Ship it.") + section).agent, Message::Valid);
            session.stop();
            session = session.clear();
        }
        assert_eq!(places(&session, "zebra")[..2], ["null dropped_lesson", "null lesson"]);
        assert_has(&tool(&session, "", "lesson-2"), "A zebra kicks.");
    });
}
