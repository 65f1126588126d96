//! `rotate demo`: the script of one rotation. Every line of rotate's in it comes from the real hook entry.

mod stage;

use anyhow::{Result, ensure};
use serde_json::json;

use super::Finish;
use stage::Stage;

const HANDOVER: &str = include_str!("handover.md");

const RULE: &str = "Never change the public API.";

pub fn run() -> Result<Finish> {
    let mut stage = Stage::new()?;
    stage.scene("A session works on a task. Below the warn band, rotate says nothing.")?;
    stage.hook("SessionStart", json!({ "source": "startup" }))?;
    stage.prompt("Make the CSV importer accept semicolons.")?;
    stage.run_tests(80_000)?;

    stage.scene("The user pins a rule.")?;
    stage.prompt(&format!("/rotate pin {RULE}"))?;

    stage.scene("The context fills, and the guard warns.")?;
    stage.run_tests(112_000)?;

    stage.scene("The agent writes a handover, and the check refuses it.")?;
    let draft = HANDOVER.replace("## Running\nnone\n\n", "").replace("1. Make", "Make");
    stage.write_handover("writes a draft", &draft)?;

    stage.scene("The agent mends it and ends its turn.")?;
    stage.write_handover("mends both faults", HANDOVER)?;
    stage.hook("Stop", json!({}))?;

    stage.scene("In a real host, rotate now clears by itself. The fresh session has the handover, and the pin.")?;
    let delivered = stage.clear()?;
    ensure!(delivered.contains(HANDOVER) && delivered.contains(RULE), "the demo's handover was not delivered");

    stage.scene("A second /clear gives a clean start.")?;
    ensure!(stage.clear()?.is_empty(), "the demo's handover was delivered twice");

    stage.scene("That was a whole rotation. `rotate install` sets it up in your own hosts.")?;
    Ok(Finish::Success)
}
