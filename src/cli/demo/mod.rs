//! `rotate demo`: plays one rotation. Everything that rotate says in it comes from the real hook entry.

mod fake_host;

use anyhow::{Result, ensure};
use serde_json::json;

use super::Finish;
use fake_host::FakeHost;

const HANDOVER: &str = include_str!("handover.md");

const RULE: &str = "Never change the public API.";

pub fn run() -> Result<Finish> {
    let mut host = FakeHost::new()?;
    host.scene("A session works on a task. Below the warn band, rotate says nothing.")?;
    host.hook("SessionStart", json!({ "source": "startup" }))?;
    host.prompt("Make the CSV importer accept semicolons.")?;
    host.run_tests(80_000)?;

    host.scene("The user pins a rule.")?;
    host.prompt(&format!("/rotate pin {RULE}"))?;

    host.scene("The context fills, and the guard warns.")?;
    host.run_tests(112_000)?;

    host.scene("The agent writes a handover, and the check refuses it.")?;
    let draft = HANDOVER.replace("## Running\nnone\n\n", "").replace("1. Make", "Make");
    host.write_handover("writes a draft", &draft)?;

    host.scene("The agent fixes it and ends its turn.")?;
    host.write_handover("fixes both faults", HANDOVER)?;
    host.hook("Stop", json!({}))?;

    host.scene("In a real host, rotate now clears by itself. The fresh session has the handover, and the pin.")?;
    let delivered = host.clear()?;
    ensure!(delivered.contains(HANDOVER) && delivered.contains(RULE), "the demo's handover was not delivered");

    host.scene("A second /clear gives a clean start.")?;
    ensure!(host.clear()?.is_empty(), "the demo's handover was delivered twice");

    host.scene("That was a whole rotation. `rotate install` sets it up in your own hosts.")?;
    Ok(Finish::Success)
}
