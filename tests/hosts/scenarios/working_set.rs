//! The working set, as each host writes it down.

use serde_json::json;

use crate::messages::{ANY, Expected, Message, assert_lacks, assert_says};
use crate::notes::framed;
use crate::rig::{Call, Host, Request, Rig, write};

/// Has the agent read, write and run things whose names end in `round`.
fn work(rig: &Rig, first: Request, round: &str) -> Request {
    write(&rig.project.join("README.md"), &format!("Call seen_{round}.\n"));
    first.at(20_000).call(rig.read_call());
    rig.request().call(rig.write_call(&rig.project.join(format!("{round}.py")), &format!("written_{round} = 1\n")));
    rig.request().call(rig.shell_call(&format!("ls missing-{round}")));
    rig.request().has(rig.host.pick("missing-", "hook_name"))
}

#[track_caller]
fn assert_has_work(text: &str, round: &str, edits: Message) -> String {
    let [appendix] = &framed("appendix", text)[..] else { panic!("not one appendix in {text}") };
    assert_says(appendix, edits.with("items", format!("{round}.py")).ending_the_line());
    assert_says(appendix, Message::ReadFiles.with("items", "README.md").ending_the_line());
    assert_says(appendix, Message::CommandExited.with("command", format!("ls missing-{round}")).with("code", 2));
    assert_says(appendix, format!("\n{round}.py: written_{round}\n"));
    // Names from rows that the host wrote only after the last swap may follow.
    assert_says(appendix, format!("\nREADME.md: seen_{round}"));
    assert_lacks(appendix, "hook_name");
    appendix.clone()
}

pub fn the_working_set_follows_a_swap_and_a_compaction(host: Host) {
    let rig = Rig::swapping(host);
    // Copilot adds what a hook says to the tool's result.
    let adds_text = json!({ "type": "command", "bash": r#"echo '{"additionalContext": "Mind the hook_name."}'"# });
    let hooks = json!({ "version": 1, "hooks": { "postToolUse": [adds_text] } });
    write(&rig.home.join(".copilot/hooks/other.json"), &hooks.to_string());
    let terminal = rig.open(host.pick(&["--allowedTools", "Bash,Write"], &["--allow-all-tools"]));
    rig.await_shim();
    terminal.ask("Do the task.").call(rig.subagent_call());
    let subagent = rig.subagent_request();
    let mut request = rig.request();
    if host == Host::Copilot {
        // An answer that only says that the subagent is still at work is no report.
        let text = request.whole_text();
        let id = text.split_once("with agent_id: ").unwrap().1.split(['.', ' ']).next().unwrap();
        request.call(Call("read_agent", json!({ "agent_id": id, "wait": false })));
        request = rig.request().has("Agent is still running");
    }
    request.say("It is under way.");
    terminal.sees("It is under way.");
    subagent.only_at(5000).say("Found it.");
    let swapped = rig.swap_once(work(&rig, rig.request(), "one"), 1);
    let appendix = assert_has_work(&swapped.whole_text(), "one", Message::EditedFiles);
    let helper = Message::HelperReported.with("helper", format!("{ANY} (look)"));
    assert_says(&appendix, Message::Helpers.with("items", helper).ending_the_line());

    terminal.finish(work(&rig, swapped, "two"));
    super::lineage::compact(&rig, &terminal);
    let request = terminal.ask("Go on.");
    let text = request.whole_text();
    let (_, added) = text.split_once(&Message::WorkingSetAfterCompaction.to_string()).expect(&text);
    assert!(!assert_has_work(added, "two", Message::EditedBeforeSummary).contains("written_one"));
    if host == Host::Copilot {
        return terminal.finish(request);
    }

    // In mid-turn, it follows the first call that ends after the host has written its summary down.
    work(&rig, request, "three").at(990_000).call(rig.read_call());
    let request = rig.request();
    assert_says(&request.text(), "Work went on.");
    let mut request = Some(request);
    let request = rig.until("the working set", || {
        request.take()?.at(20_000).call(rig.read_call());
        request = Some(rig.request());
        request.take_if(|next| next.whole_text().contains(&Message::WorkingSetAfterCompaction.to_string()))
    });
    assert_says(&request.whole_text(), "\nthree.py: written_three\n");
    terminal.finish(request);
}
