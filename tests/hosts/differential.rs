//! Plays one session twice: on the bare host into its own compaction, and with rotate into a swap. Each line of the
//! host's first request afterwards has to be in rotate's too, unless a listed exception says why not. The second
//! requests are compared too, since both hosts add to a context late.

use std::collections::BTreeSet;
use std::process::Stdio;

use regex::Regex;
use serde_json::{Value, json};

use crate::copilot_extension::long_night::{ALLOW_INSTRUCTIONS, INSTRUCTIONS, add_mcp_server};
use crate::messages::{Expected, Message, assert_says};
use crate::rig::{Call, Host, Request, Rig, Terminal, write};
use crate::scenarios::background_shell;

/// Lines that only the host's request may have.
struct Exception {
    /// Matches the line from its start. What it captures has to be somewhere in rotate's request.
    line: &'static str,
    reason: &'static str,
}

const ON_CLAUDE: &[Exception] = &[
    Exception {
        line: "This session is being continued|<tools-used-before-summary>|Summary:|<overview>\
               |Continue the conversation from|The messages after this summary",
        reason: "The handover takes the place of the summary and of the words around it.",
    },
    Exception {
        line: "If you need specific details .* transcript at: (.*jsonl)",
        reason: "The appendix names the transcript.",
    },
    Exception { line: "x-anthropic-billing-header", reason: "It holds a digest of the first message." },
    Exception {
        line: "Explanatory output style is active|The user hasn't heard from you",
        reason: "These follow tool results, so they are part of the verbatim tail. The style itself is compared.",
    },
    Exception {
        line: r#"Note: the file ".*prøject/(.*)" was read or changed"#,
        reason: "The host restores only a file's name, and the appendix has that.",
    },
    Exception {
        line: r"Task (TASK.) .*description: ([a-z]+).* (/tmp/.*/tasks/)TASK..output",
        reason: "A note lists the subagents, and says where their output is.",
    },
    Exception {
        line: r"Background shell (TASK.) .* `(.*)`.* (/tmp/.*/tasks/)TASK..output",
        reason: "The appendix lists running shells, and a note says where their output is.",
    },
    Exception {
        line: "A plan file exists from plan mode at: (.*)|Plan contents:|If this plan is relevant",
        reason: "rotate has its own words around the plan.",
    },
    Exception {
        line: "The following skills were invoked EARLIER|IMPORTANT: Do NOT re-execute|### Skill: (.*)\
               |Path: projectSettings:|Base directory for this skill: (.*)|ARGUMENTS: (.*)",
        reason: "rotate has its own words around a skill.",
    },
    Exception {
        line: "The following tools were loaded earlier|The following deferred tools are available",
        reason: "Neither context has those tools' schemas. Both list the tools, and say to load one before calling it.",
    },
];

const ON_COPILOT: &[Exception] = &[
    Exception {
        line: "Some of the conversation history|You were originally given|</?user_message>|Here is a summary\
               |</?summary>",
        reason: "The handover takes the place of the summary and of the words around it.",
    },
    Exception {
        line: "Here is the current state|</?current_state>|</?plan>",
        reason: "rotate has its own words around the plan.",
    },
    Exception {
        line: "</?invoked_skills>|## Most recent skill: (.*)|Path: (.*)/SKILL.md|Continue to follow these",
        reason: "rotate has its own words around a skill.",
    },
];

const PLAN: &str = "# The port\nPort the lexer before the parser.\n";
const TOKENS: &str = "plus and minus";
/// The second shows what outlasts a context that has itself been restored.
const ROUNDS: u64 = 2;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Compaction,
    Rotation,
}

fn furnish(rig: &Rig) {
    let own = rig.host.pick(".claude", ".github");
    let agent = rig.host.pick("agents/critic.md", "agents/critic.agent.md");
    let for_text_files = rig.host.pick(
        (".claude/rules/text.md", "---\npaths: ['**/*.txt']\n---\nEnd text files with a newline.\n"),
        (
            ".github/instructions/text.instructions.md",
            "---\napplyTo: '**/*.txt'\n---\nEnd text files with a newline.\n",
        ),
    );
    let rules = rig.host.pick("CLAUDE.md", "AGENTS.md");
    let release = "---\nname: release\ndescription: Releases\ndisable-model-invocation: true\n---\nTag it last.\n";
    for (path, content) in [
        (rules.to_owned(), "Write short functions.\n"),
        (format!("lexer/{rules}"), "Keep the lexer free of allocations.\n"),
        (for_text_files.0.to_owned(), for_text_files.1),
        ("lexer/tokens.txt".to_owned(), TOKENS),
        (format!("{own}/skills/release/SKILL.md"), release),
        (format!("{own}/skills/tidy/SKILL.md"), "---\nname: tidy\ndescription: Tidies\n---\nSort the imports.\n"),
        (format!("{own}/{agent}"), "---\nname: critic\ndescription: Finds fault\n---\nBe strict.\n"),
    ] {
        write(&rig.project.join(path), content);
    }
    write(&rig.project.join("serve.sh"), "while [ -e serve.sh ]; do sleep 0.5; done\n");
    // With fixed dates, both sides get the same commit.
    let dates = "GIT_AUTHOR_DATE=2020-01-01T00:00Z GIT_COMMITTER_DATE=2020-01-01T00:00Z";
    rig.sh(&format!("git add . && {dates} git commit -q --amend --reset-author -m first"));
    add_mcp_server(rig);
    if rig.host == Host::Claude {
        let greets = json!([{ "hooks": [{ "type": "command", "command": "echo 'A word from my own hook.'" }] }]);
        rig.edit_json(&rig.host.settings_file(rig), |settings| {
            settings["language"] = "Finnish".into();
            settings["outputStyle"] = "Explanatory".into();
            settings["hooks"] = json!({ "SessionStart": greets });
        });
    }
}

fn have_plan_approved(rig: &Rig, terminal: &Terminal) -> Request {
    let request = terminal.ask("Plan the port.");
    if rig.host == Host::Claude {
        let file =
            Regex::new(r"/\.claude/plans/[a-z-]+\.md").unwrap().find(&request.text()).unwrap().as_str().to_owned();
        request.call(rig.write_call(&rig.home.join(&file[1..]), PLAN));
        rig.request().call(Call("ToolSearch", json!({ "query": "select:ExitPlanMode,mcp__scales__weigh_parcel" })));
        rig.request().call(Call("ExitPlanMode", json!({})));
        terminal.sees("Yes, manually approve");
        terminal.press("Down");
        terminal.sees("❯ 2.");
    } else {
        let folder = rig.sh("ls -d ~/.copilot/session-state/*/");
        request.call(rig.write_call(&std::path::Path::new(folder.trim_end()).join("plan.md"), PLAN));
        let proposal = json!({ "summary": "The plan", "recommendedAction": "interactive" });
        rig.request().call(Call("exit_plan_mode", proposal));
        terminal.sees("Accept plan and continue");
    }
    terminal.confirm_dialog();
    rig.request()
}

fn read_tokens(rig: &Rig) -> Call {
    let path = rig.project.join("lexer/tokens.txt");
    rig.host.pick(Call("Read", json!({ "file_path": path })), Call("view", json!({ "path": path })))
}

/// Does a little of everything that a host keeps track of.
fn work(rig: &Rig, terminal: &Terminal) -> Request {
    terminal.finish(have_plan_approved(rig, terminal));
    let skill = Call(rig.host.pick("Skill", "skill"), json!({ "skill": "tidy" }));
    terminal.ask("/release the lexer").call(skill);
    let todo = "INSERT INTO todos(id, title) VALUES ('a', 'Port the lexer')";
    rig.request().call(rig.host.pick(
        Call("TaskCreate", json!({ "subject": "Port the lexer", "description": "All of it" })),
        Call("sql", json!({ "description": "Plan", "query": todo })),
    ));
    rig.request().call(rig.subagent_call());
    rig.subagent_request().only_at(5000).say("Found it.");
    let mut request = rig.request();
    while !request.text().contains(rig.host.pick("<task-notification>", "<system_notification>")) {
        request.call(rig.read_call());
        request = rig.request();
    }
    request.call(background_shell(rig.host, "sh serve.sh"));
    rig.request().call(rig.shell_call("cd lexer"));
    rig.request()
}

/// Fills the context, and returns the first request of the one that replaces it.
fn replace_context(rig: &Rig, side: Side, request: Request, round: u64) -> Request {
    request.at(20_000).call(read_tokens(rig));
    if side == Side::Rotation {
        return rig.swap_once(rig.request(), round);
    }
    rig.request().call(rig.read_call());
    rig.request().at(990_000).call(rig.shell_call("true"));
    let mut request = rig.request();
    // Copilot goes on working while it compacts.
    while request.text().contains(TOKENS) {
        request.at(20_000).call(rig.shell_call("true"));
        request = rig.request();
    }
    assert_eq!(rig.model.summaries(), round);
    request
}

fn furnished(host: Host, side: Side) -> Rig {
    let mut rig = if side == Side::Rotation { Rig::swapping(host) } else { Rig::bare(host) };
    rig.set("ENABLE_TOOL_SEARCH", "true");
    rig.set("CLAUDE_CODE_ENABLE_TODO_TOOLS", "1");
    furnish(&rig);
    rig
}

/// The first two requests of each fresh context.
fn replace_contexts(rig: &Rig, side: Side, mut request: Request) -> Vec<Sent> {
    let task_files = Regex::new("/tasks/([0-9a-z]+)[.]output").unwrap();
    let mut tasks: Vec<_> = task_files.captures_iter(&request.text()).map(|found| found[1].to_owned()).collect();
    tasks.dedup();
    let mut sent = Vec::new();
    for round in 1..=ROUNDS {
        let first = replace_context(rig, side, request, round);
        sent.push(Sent::new(rig, &tasks, &first));
        first.at(20_000).call(read_tokens(rig));
        request = rig.request();
        sent.push(Sent::new(rig, &tasks, &request));
    }
    assert_eq!(rig.faults(), "");
    sent
}

fn play_in_a_terminal(host: Host, side: Side) -> Vec<Sent> {
    let rig = furnished(host, side);
    let flags: &[&str] = host.pick(&["--permission-mode", "plan"], &["--plan", "--allow-all", ALLOW_INSTRUCTIONS]);
    let terminal = rig.open_outside_tmux(flags);
    if side == Side::Rotation {
        rig.await_shim();
    }
    replace_contexts(&rig, side, work(&rig, &terminal))
}

/// The scripted model cannot approve calls in this mode, so the agent only reads.
fn play_in_auto_mode(side: Side) -> Vec<Sent> {
    let rig = furnished(Host::Claude, side);
    let _host = rig.headless(&["-p", "Read on.", "--permission-mode", "auto"], Stdio::null());
    replace_contexts(&rig, side, rig.request().has("auto mode"))
}

/// The text of a request, without what differs from run to run.
struct Sent {
    messages: String,
    /// The system prompt and the tools.
    rest: String,
}

impl Sent {
    fn new(rig: &Rig, tasks: &[String], request: &Request) -> Self {
        let mut body = request.body();
        let folder = rig.home.parent().unwrap().file_name().unwrap().to_str().unwrap();
        body = body.replace(folder.trim_start_matches('.'), "RIG");
        for (number, task) in tasks.iter().enumerate() {
            body = body.replace(task, &format!("TASK{number}"));
        }
        for (pattern, name) in [
            ("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", "UUID"),
            ("/plans/[a-z-]+", "/plans/PLAN"),
            ("20[0-9]{2}-[0-9]{2}-[0-9]{2}(T[0-9:.+Z-]+)?", "TIME"),
        ] {
            body = Regex::new(pattern).unwrap().replace_all(&body, name).into_owned();
        }
        let body: Value = serde_json::from_str(&body).unwrap();
        Self {
            messages: text_for_model(&body["messages"]),
            rest: text_for_model(&json!([body["system"], body["tools"]])),
        }
    }

    fn lines(&self) -> BTreeSet<&str> {
        self.messages.lines().chain(self.rest.lines()).map(str::trim).filter(|line| !line.is_empty()).collect()
    }

    fn holds(&self, text: &str) -> bool {
        self.messages.contains(text)
    }

    fn count(&self, line: &str) -> usize {
        self.messages.lines().filter(|own| own.trim() == line).count()
    }
}

/// Leaves out calls and their results, which are the host's verbatim tail, and the tools that the API holds back.
fn text_for_model(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(text_for_model).collect(),
        Value::Object(_) if value["type"] == "tool_use" || value["type"] == "tool_result" => String::new(),
        Value::Object(_) if value["defer_loading"] == true => String::new(),
        Value::Object(members) => members
            .iter()
            .filter(|(name, _)| !["role", "type"].contains(&name.as_str()))
            .map(|(_, member)| text_for_model(member))
            .collect(),
        _ => String::new(),
    }
}

/// What is wrong with rotate's request, beside the host's.
fn faults(hosts: &Sent, rotates: &Sent, exceptions: &[Exception]) -> Vec<String> {
    let patterns: Vec<_> = exceptions.iter().map(Exception::pattern).collect();
    let mut faults = Vec::new();
    for line in hosts.lines().difference(&rotates.lines()) {
        let excepted = patterns.iter().zip(exceptions).find_map(|(pattern, one)| Some((pattern.captures(line)?, one)));
        let Some((facts, exception)) = excepted else {
            faults.push(format!("Only the host has: {line}"));
            continue;
        };
        for fact in facts.iter().skip(1).flatten().filter(|fact| !rotates.holds(fact.as_str())) {
            faults.push(format!("{} But this is missing: {}", exception.reason, fact.as_str()));
        }
    }
    for line in hosts.lines() {
        // Tags stand around many things.
        if hosts.count(line) == 1 && rotates.count(line) > 1 && !line.starts_with('<') {
            faults.push(format!("rotate repeats: {line}"));
        }
    }
    faults
}

impl Exception {
    fn pattern(&self) -> Regex {
        Regex::new(&format!("^(?:{})", self.line)).unwrap()
    }
}

#[track_caller]
fn assert_nothing_lacks(compacted: &[Sent], rotated: &[Sent], exceptions: &[Exception]) {
    let mut all = Vec::new();
    for (index, (hosts, rotates)) in compacted.iter().zip(rotated).enumerate() {
        let place = format!("Round {}, request {}", index / 2 + 1, index % 2 + 1);
        all.extend(faults(hosts, rotates, exceptions).iter().map(|fault| format!("{place}. {fault}")));
    }
    assert!(all.is_empty(), "{}\n\nrotate's first request:\n{}", all.join("\n"), rotated[0].messages);
}

fn compare(host: Host, exceptions: &[Exception]) {
    let compacted = play_in_a_terminal(host, Side::Compaction);
    let mut rotated = play_in_a_terminal(host, Side::Rotation);
    assert_nothing_lacks(&compacted, &rotated, exceptions);
    for exception in exceptions {
        let pattern = exception.pattern();
        let is_used = compacted[0].lines().iter().any(|line| pattern.is_match(line));
        assert!(is_used, "the host no longer sends: {}", exception.line);
    }

    // The comparison has to notice a line that is lost, and one that is doubled.
    let step = "Port the lexer before the parser.";
    rotated[0].messages = rotated[0].messages.replace(step, "");
    assert_eq!(faults(&compacted[0], &rotated[0], exceptions), [format!("Only the host has: {step}")]);
    rotated[1].messages += step;
    assert_eq!(faults(&compacted[1], &rotated[1], exceptions), [format!("rotate repeats: {step}")]);
}

#[test]
fn claude_has_after_a_swap_all_that_its_compaction_keeps() {
    compare(Host::Claude, ON_CLAUDE);
}

#[test]
fn copilot_has_after_a_swap_all_that_its_compaction_keeps() {
    compare(Host::Copilot, ON_COPILOT);
}

#[test]
fn claude_has_all_of_that_in_auto_mode_too() {
    assert_nothing_lacks(&play_in_auto_mode(Side::Compaction), &play_in_auto_mode(Side::Rotation), ON_CLAUDE);
}

#[track_caller]
fn has_note_once(request: Request) -> Request {
    assert_eq!(request.text().matches(INSTRUCTIONS).count(), 1, "in {}", request.text());
    request.at(20_000)
}

/// The mod leaves out a note of the host's only while the context has the very same.
#[test]
fn claude_keeps_its_notes_whatever_follows_a_swap() {
    let rig = furnished(Host::Claude, Side::Rotation);
    let terminal = rig.open_outside_tmux(&[]);
    has_note_once(rig.swap_once(terminal.ask("Do the long task."), 1)).call(rig.shell_call("cd lexer"));
    let request = has_note_once(rig.request());
    assert_says(&request.news(), format!("Primary working directory: {}/lexer", rig.project.display()));

    let unanswered = rig.swap_once(request, 2);
    terminal.press("Escape");
    rig.until("the prompt to come back", || Message::ContinuePrompt.is_in(&terminal.draft()).then_some(()));
    terminal.await_idle();
    drop(unanswered);
    terminal.press("Enter");
    let request = has_note_once(rig.request());

    terminal.finish(rig.swap_once(request, 3).at(20_000));
    terminal.enter("/compact");
    terminal.sees("Compacted");
    terminal.await_idle();
    let request = has_note_once(terminal.ask("Go on after the compaction."));

    terminal.finish(rig.swap_once(request, 4).at(20_000));
    terminal.clear();
    let request = has_note_once(terminal.ask("Start anew."));

    rig.swap_once(request, 5).at(20_000).call(rig.read_call());
    terminal.finish(has_note_once(rig.request()));
    let session = rig.live_session();
    terminal.exit();
    let terminal = rig.open_resumed(&session);
    let request = has_note_once(terminal.ask("Go on after the restart."));
    has_note_once(rig.swap_once(request, 6)).has("Always respond in Finnish").has("- tidy: Tidies");
}
