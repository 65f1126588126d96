//! Every dialog would stall a scenario, so each one that passes also shows that none came up.

mod background;
mod carried;
mod carry;
mod commands;
mod doctor;
mod earlier_release;
mod export;
mod extension;
mod fallback;
mod faults;
mod footprint;
mod guard;
mod hands_free;
mod install;
mod invitation;
mod lineage;
mod log;
mod modes;
mod no_shell;
mod obstacles;
mod outdating;
mod ownership;
mod readme_picture;
mod record;
mod recovery;
mod repair;
mod respawn;
mod rotation;
mod routes;
mod search;
mod skills;
mod steering;
mod swap;
mod swap_faults;
mod typed;
mod working_set;

pub use background::*;
pub use carried::*;
pub use carry::*;
pub use commands::*;
pub use doctor::*;
pub use earlier_release::*;
pub use export::*;
pub use extension::*;
pub use fallback::*;
pub use faults::*;
pub use footprint::*;
pub use guard::*;
pub use hands_free::*;
pub use install::*;
pub use invitation::*;
pub use lineage::*;
pub use log::*;
pub use modes::*;
pub use no_shell::*;
pub use obstacles::*;
pub use outdating::*;
pub use ownership::*;
pub use readme_picture::*;
pub use record::*;
pub use recovery::*;
pub use repair::*;
pub use respawn::*;
pub use rotation::*;
pub use routes::*;
pub use search::*;
pub use skills::*;
pub use steering::*;
pub use swap::*;
pub use swap_faults::*;
pub use typed::*;
pub use working_set::*;

use crate::messages::Message;
use crate::notes::delivered;
use crate::rig::{Request, Rig, Terminal};

/// Has the agent write a valid handover, and returns the request that carries the check's answer.
#[track_caller]
fn write_note(rig: &Rig, terminal: &Terminal, note: &str) -> Request {
    let request = terminal.ask("/rotate write");
    let path = request.handover_path();
    request.call(rig.write_call(&path, note));
    rig.request().has(Message::Valid)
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

/// Would make a file, or end a command, if a shell or tmux ever read it.
const HOSTILE: &str = "a'b\"c; $(touch pwned) `touch pwned` #(touch pwned) #{pane_id}";
