//! Rotation in place through Copilot's extension: what it keeps, what can go wrong, and how it is turned on.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use super::background_shell;
use crate::messages::{Expected, Message, assert_lacks, assert_says};
use crate::notes::{delivered, note};
use crate::rig::stand_in::{put_bundle, quoted};
use crate::rig::{Call, Host, Request, Rig, Terminal, read_json, text, write};

const TASK: &str = "Do the long task.";
const ENABLE: &str = "copilot config enabledFeatureFlags.EXTENSIONS true";

fn hand_over(content: &str) -> Call {
    Call("rotate_handover", json!({ "text": content }))
}

fn add_agent(rig: &Rig, name: &str, settings: &str) {
    let definition = format!("---\nname: {name}\ndescription: A test\n{settings}---\nYou are the agent {name}.");
    write(&rig.home.join(format!(".copilot/agents/{name}.agent.md")), &definition);
}

pub fn an_extensions_swap_keeps_what_the_session_has(host: Host) {
    let rig = Rig::swapping(host).in_colour();
    add_agent(&rig, "porter", "");
    let objects = rig.scratch("objects");
    let stop_hook =
        format!(r#"if rm {}; then echo '{{"decision":"block","reason":"Run the tests."}}'; fi"#, quoted(&objects));
    let hooks = json!({ "version": 1, "hooks": { "agentStop": [{ "type": "command", "bash": stop_hook }] } });
    write(&rig.home.join(".copilot/hooks/own.json"), &hooks.to_string());
    write(&rig.project.join("build.sh"), "until [ -e built ]; do sleep 0.05; done\n");

    let terminal = rig.open_outside_tmux(&["--allow-all", "--experimental", "--agent=porter"]);
    terminal.command("/every 90m check the build", "Scheduled #1");
    let sql = |query: &str| Call("sql", json!({ "description": "Plan", "query": query }));
    terminal
        .ask("/autopilot make every test pass")
        .call(sql("INSERT INTO todos(id, title) VALUES ('a', 'Fix the parser')"));
    rig.request().call(rig.subagent_call());
    rig.subagent_request().only_at(5000).call(hand_over(&note("Not the main agent's.")));
    let subagent = rig.subagent_request().has(Message::OnlyMainAgent);
    terminal.type_text("a half-typed draft");

    // Work that began in an earlier leg reports to this one. The subagent and the shell take turns, since Copilot holds
    // a report back for a minute if other work still runs.
    let objective = Message::GoalStands.with("objective", "make every test pass");
    let swap = |request, round| rig.swap_once(request, round).has(&objective);
    let await_report = |mut request: Request| {
        while !request.text().contains("<system_notification>") {
            request.at(20_000).call(rig.read_call());
            request = rig.request();
        }
        request
    };
    let request = (1..=2).fold(rig.request(), swap);
    subagent.only_at(5000).say("Found it.");
    await_report(request).call(background_shell(host, "sh build.sh"));
    let request = swap(rig.request(), 3).lacks("<system_notification>");
    write(&rig.project.join("built"), "");
    let request = await_report(request);

    assert_eq!(terminal.draft(), "a half-typed draft");
    assert_says(&request.body(), "You are the agent porter.");
    request.call(sql("SELECT title FROM todos"));
    rig.request().has("Fix the parser").call(Call("manage_schedule", json!({ "action": "list" })));
    let request = rig.request().has("check the build");

    // The user's hook objects at the stop that the swap causes, and is heard in the new context.
    write(&objects, "");
    rig.swap_once(request, 4).at(20_000).say("Nearly there.");
    rig.request().has("Run the tests.").say("They run.");
    rig.request().has("make every test pass").call(Call("task_complete", json!({ "summary": "Every test passes." })));
    terminal.sees("Every test passes.");
    assert_eq!(rig.faults(), "");
    assert_eq!(rig.rotate_json(&["doctor"])["healthy"], true);
}

/// Makes rotate's hook for one event hang or die, once it has done its work.
struct Trap<'a>(&'a Rig);

impl<'a> Trap<'a> {
    fn set_in(rig: &'a Rig) -> Self {
        let (hold, die) = (text(&rig.scratch("hold-")), text(&rig.scratch("die-")));
        rig.after_each_hook(&format!(
            "while [ -e {hold}$3 ]; do echo >{hold}$3.met; sleep 0.02; done; if [ -e {die}$3 ]; then kill -9 $$; fi"
        ));
        Self(rig)
    }

    /// Hands over, and runs `act` while the hook for `event` hangs.
    fn hand_over_and(&self, request: Request, goal: &str, event: &str, act: impl FnOnce()) {
        let (hold, met) = (self.0.scratch(&format!("hold-{event}")), self.0.scratch(&format!("hold-{event}.met")));
        let _ = fs::remove_file(&met);
        write(&hold, "");
        request.call(hand_over(&note(goal)));
        self.0.until(event, || met.exists().then_some(()));
        act();
        fs::remove_file(hold).unwrap();
    }
}

/// Presses Ctrl+C after the host has emptied the context, and before it has sent the delivery.
fn interrupt_swap(rig: &Rig, trap: &Trap, terminal: &Terminal, request: Request, goal: &str) {
    let log = rig.log_of(&rig.live_session());
    let aborts = || fs::read_to_string(&log).unwrap().matches(r#""type":"abort""#).count();
    let before = aborts();
    trap.hand_over_and(request, goal, "agentStop", || {
        terminal.press("C-c");
        rig.until("the abort", || (aborts() > before).then_some(()));
    });
    terminal.await_idle();
}

#[track_caller]
fn holds_only(request: &Request, goal: &str) {
    assert_eq!(delivered(&request.text()), [note(goal)], "in {}", request.text());
    assert_lacks(&request.text(), Message::ThenSwap);
}

pub fn nothing_is_lost_when_the_tool_call_goes_wrong(host: Host) {
    let rig = Rig::swapping(host);
    let trap = Trap::set_in(&rig);
    let terminal = rig.open_outside_tmux(&[]);

    // A refused handover, then a call beside it, then a message that is typed while the agent writes.
    rig.fill(terminal.ask(TASK), 81_000).call(hand_over("# Handover\n"));
    rig.request().has(Message::FixInTool).calls([hand_over(&note("Early.")), rig.shell_call("echo $((6 * 7))nd")]);
    let request = rig.request().has(Message::NotSwapped).has("42nd");
    assert_says(&request.text(), TASK);
    terminal.enter("Mind the docs.");
    let request = rig.swap(request, "First.").has("Mind the docs.");

    // Two handovers in one reply. Then the host's own compaction starts, just before the call and again with it.
    rig.fill(request, 82_000).calls([hand_over(&note("One.")), hand_over(&note("The other."))]);
    rig.request().has(Message::NotSwapped).at(790_000).call(rig.read_call());
    let request = rig.swap(rig.request(), "Second.");
    let log = rig.log_of(&rig.live_session());
    rig.until("a compaction", || fs::read_to_string(&log).unwrap().contains("session.compaction_start").then_some(()));

    interrupt_swap(&rig, &trap, &terminal, rig.fill(request, 83_000), "Third.");
    let request = terminal.ask("Wait, one thing.").has(Message::UserCameBetween);
    holds_only(&request, "Third.");

    // The same, but the next prompt comes after a restart.
    let session = rig.live_session();
    interrupt_swap(&rig, &trap, &terminal, rig.fill(request, 84_000), "Fourth.");
    terminal.exit();
    let terminal = rig.open_resumed(&session);
    let request = terminal.ask("Go on");
    holds_only(&request, "Fourth.");

    // A host that dies at that moment sends the delivery by itself when it is resumed.
    trap.hand_over_and(rig.fill(request, 85_000), "Fifth.", "agentStop", || {
        let clears = || fs::read_to_string(&log).unwrap().matches(r#""type":"session.context_cleared""#).count();
        rig.until("the clear on disk", || (clears() == 5).then_some(()));
        terminal.kill();
    });
    let terminal = rig.open_resumed(&session);
    let request = terminal.ask("Go on");
    holds_only(&request, "Fifth.");
    assert_eq!(rig.rotate_json(&["list"]).as_array().unwrap().len(), 5);

    // The binary is killed. The old context stays, and a clear follows the next handover.
    let noticed = rig.fill(request, 86_000);
    write(&rig.scratch("die-extensionCall"), "");
    noticed.call(hand_over(&note("Unheard.")));
    let request = rig.request();
    assert_eq!(delivered(&request.text()), [note("Fifth.")]);
    request.call(rig.shell_call("true"));
    rig.end_turn(rig.write_handover(rig.request().has(Message::ThenClear), &note("Sixth.")));
    let request = rig.successor("Sixth.");
    terminal.finish(request.at(20_000));

    // The extension is killed in the middle of its call.
    let noticed = rig.fill(terminal.ask(TASK), 87_000);
    assert_says(&noticed.text(), Message::ThenSwap);
    let report = read_json(&rig.state().join(format!("extensions/{}.json", rig.live_session())));
    trap.hand_over_and(noticed, "Cut off.", "extensionCall", || drop(rig.sh(&format!("kill -9 {}", report["pid"]))));
    let request = rig.request();
    assert_eq!(delivered(&request.text()), [note("Sixth.")]);
    request.call(rig.shell_call("true"));
    rig.request().has(Message::ThenClear);
    assert_eq!(rig.faults(), "");
}

pub fn print_mode_swaps_with_gpt_and_never_hangs(host: Host) {
    let mut rig = Rig::swapping(host);
    rig.use_gpt();
    let run = rig.headless(&["-p", TASK, "--experimental", "--assisted-approval"], Stdio::null());
    let noticed = rig.fill(rig.swap_once(rig.request(), 1), 82_000);

    // An agent may also write the file, and then call the tool with no text.
    noticed.call(rig.write_call(
        &rig.project.join(format!(".claude/rotation/handover-{}.md", rig.live_session())),
        &note("From the file."),
    ));
    rig.request().has(Message::CallToSwap).call(Call("rotate_handover", json!({})));
    let request = rig.next_leg("From the file.");

    // The host would wait for ever for a permission that only the binary could give.
    fs::remove_file(rig.marketplace().join("bin/rotate")).unwrap();
    request.at(20_000).call(hand_over(&note("Unheard.")));
    let request = rig.request();
    assert_eq!(delivered(&request.text()), [note("From the file.")]);
    request.say("All is done.");
    assert_says(&run.output(), "All is done.");
}

/// What `doctor` says of the method.
pub fn method_finding(rig: &Rig) -> Value {
    // It exits 1 over the lock that a killed host leaves.
    let report: Value =
        serde_json::from_slice(&rig.rotate_command().args(["doctor", "--json"]).output().unwrap().stdout).unwrap();
    report["findings"].as_array().unwrap().iter().find(|finding| finding["check"] == "clearing").unwrap().clone()
}

pub fn from_git_a_swap_needs_the_flag_and_the_tool(host: Host) {
    let rig = Rig::without_rust(host);
    rig.add(&rig.served(rig.market(put_bundle)));
    add_agent(&rig, "reader", "tools: ['view', 'create']\n");
    let marker = rig.plant_extension();

    let terminal = rig.open(&[]);
    terminal.command("/rotate status", Message::RotatesWithKeys);
    terminal.sees(ENABLE);
    terminal.sees(".github/extensions");
    terminal.finish(rig.rotate_once(terminal.ask(TASK), 1).at(20_000));
    terminal.kill();
    assert!(!marker.exists());

    assert_eq!(method_finding(&rig)["command"], ENABLE);
    rig.sh(ENABLE);
    assert_eq!(method_finding(&rig)["message"], format!("rotates {}", Message::RotatesInPlace));
    let terminal = rig.open(&[]);
    terminal.finish(rig.swap_once(terminal.ask(TASK), 2).at(20_000));
    assert!(marker.exists(), "the flag lets a trusted project's extensions run, as rotate warns");

    terminal.command("/agent reader", "reader");
    terminal.command("/rotate status", "let the agent have the tool");
    terminal.finish(rig.rotate_once(terminal.ask(TASK), 3).at(20_000));
    terminal.kill();

    let _run = rig.headless(&["-p", TASK, "--excluded-tools=rotate_handover"], Stdio::null());
    assert_lacks(&rig.fill(rig.request(), 81_000).text(), "rotate_handover");
}
