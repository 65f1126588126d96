//! Only the live branch of a transcript counts, and no other oddity of its links costs any history.

use serde_json::{Value, json};

use crate::messages::{Cause, Expected, Message, assert_says};
use crate::notes::{framed, note};
use crate::sandbox::{Host, Sandbox, assert_has, write};
use crate::session::Session;

/// Writes the rows of a Claude Code transcript. Each is given its own id and its parent's, which may be empty.
struct Tree<'a>(Session<'a>);

impl Tree<'_> {
    fn row(&self, id: &str, parent: &str, mut row: Value) -> &Self {
        row["uuid"] = id.into();
        row["parentUuid"] = if parent.is_empty() { Value::Null } else { parent.into() };
        row["isSidechain"] = row["isSidechain"].as_bool().unwrap_or(false).into();
        self.0.log(row);
        self
    }

    fn prompt(&self, id: &str, parent: &str, text: &str) -> &Self {
        self.row(id, parent, json!({ "type": "user", "message": { "role": "user", "content": text } }))
    }

    fn reply(&self, id: &str, parent: &str, tokens: u64) -> &Self {
        self.row(id, parent, self.0.usage_row(tokens))
    }

    fn call(&self, id: &str, parent: &str, name: &str, input: Value) -> &Self {
        let content = json!([{ "type": "tool_use", "id": format!("call-{id}"), "name": name, "input": input }]);
        self.row(id, parent, json!({ "type": "assistant", "message": { "role": "assistant", "content": content } }))
    }

    fn edit(&self, id: &str, parent: &str, file: &str) -> &Self {
        self.call(id, parent, "Edit", json!({ "file_path": self.0.sandbox.project.join(file) }))
    }

    fn result(&self, id: &str, call: &str) -> &Self {
        let content = json!([{ "type": "tool_result", "tool_use_id": format!("call-{call}") }]);
        self.row(id, call, json!({ "type": "user", "message": { "role": "user", "content": content } }))
    }

    /// The row that the mod's line becomes.
    fn rewind(&self, id: &str, parent: &str) -> &Self {
        let text = if parent.is_empty() { "rotate: none of the earlier turns count any more." } else { "rotate: …" };
        self.row(id, parent, json!({ "type": "system", "subtype": "informational", "content": text }))
    }

    fn compaction(&self, id: &str, follows: &str, metadata: Value) -> &Self {
        let row = json!({
            "type": "system", "subtype": "compact_boundary", "logicalParentUuid": follows, "compactMetadata": metadata,
        });
        self.row(id, "", row)
    }

    fn tokens(&self) -> Value {
        self.0.status()["tokens"].clone()
    }

    /// Which of the words "First", "Second" and "Third" a recovery quotes.
    fn recovered_prompts(&self) -> Vec<&'static str> {
        let text = recovered(&self.0);
        ["First", "Second", "Third"].into_iter().filter(|word| text.contains(&format!("User: {word}"))).collect()
    }
}

/// Two turns, which end at 20,000 tokens in row `a1` and at 95,000 in row `a2`.
fn two_turns(sandbox: &Sandbox) -> Tree<'_> {
    let tree = Tree(sandbox.launch());
    tree.prompt("p1", "", "First").reply("a1", "p1", 20_000).prompt("p2", "a1", "Second").reply("a2", "p2", 95_000);
    tree
}

fn recovered(session: &Session) -> String {
    let run = session.sandbox.rotate(&["recover", &session.id]);
    assert_eq!(run.code, Some(0), "{}", run.stderr);
    run.stdout
}

fn with_recording<'a>(sandbox: &'a Sandbox, file: &str) -> Session<'a> {
    let session = sandbox.launch();
    session.append(session.recorded(file));
    session
}

#[test]
fn the_size_after_an_advisor_call_is_that_of_the_agents_last_pass() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = with_recording(&sandbox, "advisor.jsonl");
    assert_eq!(session.status()["tokens"], 170_000);

    let pass =
        |kind: &str, tokens: u64| json!({ "type": kind, "input_tokens": 1, "cache_read_input_tokens": tokens - 1 });
    for (passes, expected) in [
        (json!([pass("message", 10), pass("fallback_message", 20), pass("advisor_message", 30)]), 20),
        (json!([pass("message", 10), { "type": "message", "input_tokens": 0 }]), 10),
        (json!([]), 5000),
        (Value::Null, 5000),
    ] {
        let mut row = session.usage_row(5000);
        row["message"]["usage"]["iterations"] = passes;
        session.log(row);
        assert_eq!(session.status()["tokens"], expected);
    }
}

#[test]
fn an_undone_size_brings_no_notice_denial_or_hold_back() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = with_recording(&sandbox, "rewound.jsonl");
    session.shell().and(session.stop()).assert_silent();
    assert_eq!(session.status()["tokens"], 20_000);
    let text = recovered(&session);
    assert_has(&text, "Add a cache instead.");
    assert!(!text.contains("Drop"), "{text}");
}

#[test]
fn undone_prompts_edits_commands_rules_and_sizes_are_not_passed_on() {
    let sandbox = Sandbox::new(Host::Claude);
    let tree = Tree(sandbox.launch());
    tree.prompt("p1", "", "Keep the API.").edit("e1", "p1", "kept.rs").result("r1", "e1").reply("a1", "r1", 20_000);
    tree.prompt("p2", "a1", "Always say undone.").edit("e2", "p2", "undone.rs").result("r2", "e2");
    tree.call("c2", "r2", "Bash", json!({ "command": "echo undone" })).result("r3", "c2");
    let subagent = Tree(sandbox.unstarted(0));
    subagent.edit("s1", "", "undone-by-subagent.rs").result("s2", "s1");
    let side_file = tree.0.transcript().with_extension("").join("subagents/agent-1.jsonl");
    write(&side_file, std::fs::read(subagent.0.transcript()).unwrap());
    tree.reply("a2", "r3", 50_000).prompt("p3", "a1", "This is undone too.").reply("a3", "p3", 40_000);
    tree.prompt("p4", "a1", "Add a cache.").reply("a4", "p4", 30_000);

    let timeline = tree.0.status()["timeline"].clone();
    let sizes: Vec<_> = timeline.as_array().unwrap().iter().map(|point| point["tokens"].clone()).collect();
    assert_eq!(sizes, [20_000, 30_000]);
    let text = recovered(&tree.0);
    tree.0.command("write");
    tree.0.write(note("x") + "\n## Standing rules\n- Keep the API.\n- Always say undone.\n");
    let next = tree.0.clear();
    assert_eq!(next.status()["pins"], json!(["Keep the API."]));
    for text in [text, ["appendix", "words"].map(|tag| framed(tag, &next.opening.agent).concat()).concat()] {
        for kept in ["Keep the API.", "kept.rs", "Add a cache."] {
            assert_has(&text, kept);
        }
        assert!(!text.contains("undone"), "{text}");
    }
}

#[test]
fn a_handover_is_outdated_only_by_a_rewind_to_before_its_write() {
    for (back_to, state) in [("a1", "outdated"), ("", "outdated"), ("a3", "ready")] {
        let sandbox = Sandbox::new(Host::Claude);
        let tree = two_turns(&sandbox);
        tree.0.hand_over("x");
        tree.reply("a3", "a2", 30_000).prompt("p4", "a3", "<bash-input>ls</bash-input>").rewind("w", back_to);
        assert_eq!(sandbox.states(), [state], "{back_to}");
        let told = tree.0.clear().opening.user;
        assert_eq!(Message::WithheldAsOutdated.because(Cause::Rewind).is_in(&told), state == "outdated");
    }
}

#[test]
fn copilot_cuts_its_log_and_notes_the_rewind() {
    for (keeps_the_write, state) in [(false, "outdated"), (true, "ready")] {
        let sandbox = Sandbox::new(Host::Copilot);
        let session = sandbox.launch().prompted();
        session.log_prompt("First");
        let before = std::fs::read(session.transcript()).unwrap();
        session.log_prompt("Second");
        session.hand_over("x");
        session.log(json!({ "type": "hook.end", "data": {} }));
        if !keeps_the_write {
            write(&session.transcript(), before);
        }
        session.log(json!({ "type": "session.info", "data": { "infoType": "rewind" } }));
        // The log grows past the place where the handover was written.
        session.log(json!({ "type": "hook.start", "data": { "input": "x".repeat(5000) } }));
        assert_eq!(sandbox.states(), [state]);
        let told = session.clear().opening.user;
        assert_eq!(Message::WithheldAsOutdated.because(Cause::Rewind).is_in(&told), !keeps_the_write);
    }
}

#[test]
fn a_row_with_no_parent_is_a_rewind_only_if_the_host_says_so() {
    let sandbox = Sandbox::new(Host::Claude);
    let tree = two_turns(&sandbox);
    tree.prompt("p3", "", "Third").edit("e", "p3", "new.rs");
    assert_eq!(tree.recovered_prompts(), ["First", "Second", "Third"]);
    tree.0.append(format!("{}\n", json!({ "type": "last-prompt", "leafUuid": "0", "explicit": true })));
    assert_eq!((tree.tokens(), tree.recovered_prompts()), (Value::Null, vec!["Third"]));
}

#[test]
fn compactions_are_followed_and_can_be_undone() {
    let sandbox = Sandbox::new(Host::Claude);
    let tree = two_turns(&sandbox);
    tree.compaction("b", "a1", json!({ "postTokens": 3000 })).prompt("p3", "b", "Third");
    assert_eq!((tree.tokens(), tree.recovered_prompts()), (json!(3000), vec!["First", "Third"]));

    let tree = two_turns(&sandbox);
    tree.compaction("b", "a1", json!({ "postTokens": 3000, "messagesSummarized": 2 })).prompt("p3", "b", "Third");
    assert_eq!((tree.tokens(), tree.recovered_prompts()), (json!(3000), vec!["First", "Second", "Third"]));
    tree.reply("a3", "p3", 4000).rewind("w", "a2");
    assert_eq!((tree.tokens(), tree.recovered_prompts()), (json!(95_000), vec!["First", "Second"]));
}

#[test]
fn other_odd_links_undo_nothing() {
    let oddities: [fn(&Tree); 5] = [
        |tree| _ = tree.prompt("p3", "lost", "Third"),
        |tree| _ = tree.prompt("p3", "late", "Third").row("late", "a2", json!({ "type": "attachment" })),
        // Copies, at the end and in the middle.
        |tree| _ = tree.prompt("p3", "a2", "Third").prompt("p2", "a1", "Second"),
        |tree| _ = tree.prompt("p1", "", "First").reply("a1", "p1", 95_000).prompt("p3", "a2", "Third"),
        |tree| _ = tree.prompt("p3", "a2", "Third").row("s", "a1", json!({ "type": "user", "isSidechain": true })),
    ];
    for (index, oddity) in oddities.into_iter().enumerate() {
        let sandbox = Sandbox::new(Host::Claude);
        let tree = two_turns(&sandbox);
        oddity(&tree);
        let expected = (json!(95_000), vec!["First", "Second", "Third"]);
        assert_eq!((tree.tokens(), tree.recovered_prompts()), expected, "{index}");
    }
}

#[test]
fn parallel_results_and_a_huge_undone_row_are_told_apart() {
    let sandbox = Sandbox::new(Host::Claude);
    let tree = two_turns(&sandbox);
    tree.edit("e1", "a2", "one.rs").edit("e2", "e1", "two.rs").result("r1", "e1").result("r2", "e2");
    tree.prompt("p3", "r1", &format!("Third {}", "x".repeat(1_000_000))).reply("a3", "p3", 99_000).rewind("w", "r1");
    assert_eq!((tree.tokens(), tree.recovered_prompts()), (json!(95_000), vec!["First", "Second"]));
    assert_has(&recovered(&tree.0), "- `two.rs`\n- `one.rs`");
}

#[test]
fn a_result_that_was_written_before_its_call_counts() {
    let sandbox = Sandbox::new(Host::Claude);
    let session = with_recording(&sandbox, "result-before-call.jsonl");
    assert_has(&recovered(&session), "- `note.txt`");
    session.hand_over("x");
    assert_has(&framed("appendix", &session.clear().opening.agent).concat(), "note.txt");

    let tree = two_turns(&sandbox);
    tree.0.hand_over("x");
    tree.result("r", "e").edit("e", "a2", "late.rs");
    assert_says(&tree.0.clear().opening.user, Message::WithheldAsOutdated.because(Cause::Tool.with("tool", "Edit")));
}

#[test]
fn repair_does_not_bring_back_turns_that_were_rewound_to_the_start() {
    for (is_noted, expected) in [(true, "healthy"), (false, "damaged")] {
        let sandbox = Sandbox::new(Host::Claude);
        let session = sandbox.unstarted(0);
        let prompt = |id: &str| json!({ "type": "user", "uuid": id, "parentUuid": null, "sessionId": "s", "message": { "content": "Hi" } });
        session.log(prompt("undone"));
        session.log(json!({ "type": "last-prompt", "sessionId": "s", "explicit": is_noted }));
        session.log(prompt("live"));
        assert_eq!(sandbox.rotate(&["repair", &session.id, "--json"]).json()["result"], expected);
    }
}
