//! `rotate demo`: plays one rotation. Everything that rotate says in it comes from the real hook entry.

mod fake_host;

use anyhow::{Result, ensure};
use serde_json::json;

use super::Finish;
use fake_host::FakeHost;

const HANDOVER: &str = include_str!("handover.md");

const RULE: &str = "Never change the public API.";

pub fn run() -> Result<Finish> {
    let host = FakeHost::new()?;
    host.scene("A session works on a task. Below the warn band, rotate says nothing.")?;
    host.hook("SessionStart", json!({ "source": "startup" }))?;
    host.prompt("Make the CSV importer accept semicolons.")?;
    host.run_tests(80_000)?;

    host.scene("The user pins a rule.")?;
    host.prompt(&format!("/rotate pin {RULE}"))?;

    host.scene("The context fills. rotate tells the agent, and says how to write a handover.")?;
    host.run_tests(135_000)?;

    host.scene("The agent writes one, and the check refuses it. Nothing is replaced.")?;
    let draft = HANDOVER.replace("## Running\nnone\n\n", "").replace("1. Make", "Make");
    ensure!(host.write_handover("writes a draft", &draft)?.is_empty(), "the demo's draft was delivered");

    host.scene("The agent fixes it. In the middle of the turn, the handover and the pin replace the context.")?;
    let delivered = host.write_handover("fixes both faults", HANDOVER)?;
    ensure!(delivered.contains(HANDOVER) && delivered.contains(RULE), "the demo's handover was not delivered");

    host.scene("The agent works on. Nothing was typed.")?;
    host.run_tests(21_000)?;

    host.scene("That was a whole rotation. `rotate install` sets it up in your own hosts.")?;
    Ok(Finish::Success)
}
