//! Every dialog would stall a scenario, so each one that passes also shows that none came up.

mod commands;
mod faults;
mod guard;
mod install;
mod modes;
mod outdating;
mod ownership;
mod rotation;

pub use commands::*;
pub use faults::*;
pub use guard::*;
pub use install::*;
pub use modes::*;
pub use outdating::*;
pub use ownership::*;
pub use rotation::*;

use crate::notes::delivered;
use crate::rig::{Request, Rig, Terminal};

/// Has the agent write a valid handover, and returns the request that carries the check's answer.
#[track_caller]
fn write_note(rig: &Rig, terminal: &Terminal, note: &str) -> Request {
    let request = terminal.ask("/rotate write");
    let path = request.handover_path();
    request.call(rig.write_call(&path, note));
    rig.request().has("valid and ready")
}

/// The handovers that a prompt's request holds.
#[track_caller]
fn received(terminal: &Terminal, prompt: &str) -> Vec<String> {
    let request = terminal.ask(prompt);
    let handovers = delivered(&request.text());
    terminal.finish(request);
    handovers
}

const NOTHING: [&str; 0] = [];
