//! The agent's search, which needs no dialog.

use serde_json::json;

use crate::messages::{Message, assert_lacks, assert_says};
use crate::rig::{Call, Host, Request, Rig};

const SECRET: &str = "Marmot2024";

/// The first word in the text that starts like this.
#[track_caller]
fn address(text: &str, start: &str) -> String {
    let mut words = text.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '-');
    words.find(|word| word.starts_with(start)).unwrap_or_else(|| panic!("no {start} in {text}")).to_owned()
}

fn search(rig: &Rig, request: Request, argument: &str, value: &str) -> Request {
    request.call(Call(rig.host.pick("mcp__rotate__rotate_search", "rotate_search"), json!({ argument: value })));
    rig.request()
}

pub fn the_agent_fetches_a_masked_password_and_an_early_result(host: Host) {
    let rig = Rig::swapping(host);
    let terminal = rig.open_outside_tmux(&[]);
    rig.await_shim();
    terminal.ask(&format!("The password for staging is {SECRET}.")).has(SECRET).call(rig.shell_call("seq 70707 70709"));
    let request = rig.request();
    super::record::await_on_disk(&rig, "70708");
    let fresh = rig.swap_once(request, 1).at(20_000);
    let delivery = fresh.whole_text();
    assert_lacks(&fresh.body(), SECRET);
    assert_says(&delivery, Message::SearchByTool);
    assert_says(&delivery, "rotate_search");
    assert_lacks(&delivery, " search TEXT");

    let request = search(&rig, fresh, "at", &address(&delivery, "said-")).has(SECRET);
    let request = search(&rig, request, "query", "70708").has("(leg 1, result of ");
    let result = address(&request.news(), "item-");
    let request = search(&rig, request, "at", &result).has("70707\n70708\n70709");
    terminal.finish(request);

    // Neither the agent's searches nor the user's are found again.
    terminal.command("/rotate search 70708", &result);
    terminal.command("/rotate search staging", "(leg 1, the user's message)");
    for text in ["70708", "staging"] {
        assert_eq!(rig.rotate_json(&["search", text])["hits"].as_array().unwrap().len(), 1, "{text}");
    }
    assert_eq!(rig.faults(), "");
}

pub fn without_the_tool_the_agent_is_given_a_command_that_works(host: Host) {
    let rig = Rig::swapping(host);
    let terminal = rig.open_outside_tmux(&[
        host.pick("--disallowedTools=mcp__rotate__rotate_search", "--excluded-tools=rotate_search")
    ]);
    rig.await_shim();
    let request = terminal.ask(&format!("The password for staging is {SECRET}.")).has(SECRET);
    let fresh = rig.swap_once(request, 1).at(20_000);
    let delivery = fresh.whole_text();
    assert_lacks(&delivery, "rotate_search");
    let line = delivery.lines().find(|line| line.contains("--at said-")).unwrap();
    fresh.call(rig.shell_call(line.split_once("run: ").unwrap().1));
    terminal.finish(rig.request().has(SECRET));
}
