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
    host.scene("A session works on a task, and the user pins a rule.")?;
    host.hook("SessionStart", json!({ "source": "startup" }))?;
    host.prompt("Make the CSV importer accept semicolons.")?;
    host.run_tests(20_000)?;
    host.prompt(&format!("/rotate pin {RULE}"))?;

    host.scene("After 100,000 tokens of work, rotate invites the agent to hand over, and shows it the form.")?;
    host.run_tests(121_000)?;

    host.scene("The agent does. In the middle of the turn, the handover, your words and the pin replace the context.")?;
    let delivered = host.write_handover("writes a handover", HANDOVER)?;
    ensure!(delivered.contains(HANDOVER) && delivered.contains(RULE), "the demo's handover was not delivered");

    host.scene("The agent works on. Nothing was typed.")?;
    host.run_tests(21_000)?;

    host.scene("That was a whole rotation. `rotate install` sets it up in your own hosts.")?;
    Ok(Finish::Success)
}
