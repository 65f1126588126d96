//! The hosts. Each has a folder that turns its payloads, transcripts and commands into the terms of `rotation`.
//!
//! To add a host that warns and delivers:
//! 1. Make a folder here with a type that fills [`Host`] (`adapter.rs`).
//! 2. Add it to [`ALL`] with [`Capabilities::NONE`], and raise that array's length.
//! 3. Have the host's own hook configuration run `rotate hook NAME EVENT`, with the payload on standard input.
//!
//! Nothing in `rotation/` changes. All else is optional, and each of the [`Capabilities`] can be added by itself.

mod adapter;
mod claude;
mod clearing;
mod copilot;
pub mod history;
pub mod referenced_files;
pub mod repair;
pub mod rewinds;
mod row_links;
pub mod saved;
pub mod setup;
pub mod spending;
pub mod transcript;
mod wire;

use anyhow::Result;

use crate::rotation::find_by_prefix;
pub use adapter::*;
use claude::Claude;
pub use clearing::Clearing;
use copilot::Copilot;
use history::HistoryReader;
use saved::{Archive, Saved};
use setup::Setup;
use transcript::TurnReader;

pub const ALL: [(&dyn Host, Capabilities); 2] = [
    (
        &Claude,
        Capabilities {
            history: Some(&Claude),
            clearing: Some(&Claude),
            setup: Some(&Claude),
            archive: Some(&Claude),
            ..Capabilities::NONE
        },
    ),
    (
        &Copilot,
        Capabilities {
            history: Some(&Copilot),
            turn: Some(&Copilot),
            clearing: Some(&Copilot),
            setup: Some(&Copilot),
            archive: Some(&Copilot),
        },
    ),
];

#[derive(Clone, Copy)]
pub struct Capabilities {
    /// The user's prompts and the agent's edits, read from the transcript. They are delivered beside a handover.
    pub history: Option<&'static dyn HistoryReader>,
    /// The turn's mode and last reply, where the payloads do not give them.
    pub turn: Option<&'static dyn TurnReader>,
    /// Clearing without the user.
    pub clearing: Option<&'static dyn Clearing>,
    /// `rotate install`, `uninstall` and `doctor`.
    pub setup: Option<&'static dyn Setup>,
    /// `rotate recover`, `repair` and `merge`.
    pub archive: Option<&'static dyn Archive>,
}

impl Capabilities {
    pub const NONE: Self = Self { history: None, turn: None, clearing: None, setup: None, archive: None };
}

/// `None` for a name in a record from a version that knows more hosts.
pub fn named(name: &str) -> Option<&'static dyn Host> {
    ALL.into_iter().map(|(host, _)| host).find(|host| host.name() == name)
}

pub fn capabilities(name: &str) -> Capabilities {
    ALL.into_iter().find(|(host, _)| host.name() == name).map_or(Capabilities::NONE, |(_, can)| can)
}

pub fn with_setup() -> impl Iterator<Item = &'static dyn Setup> {
    ALL.into_iter().filter_map(|(_, can)| can.setup)
}

pub fn with_archive() -> impl Iterator<Item = &'static dyn Archive> {
    ALL.into_iter().filter_map(|(_, can)| can.archive)
}

pub fn saved_sessions() -> Vec<Saved> {
    with_archive().flat_map(|host| host.logs().into_iter().map(move |(id, log)| Saved::new(host, id, log))).collect()
}

/// The saved session with this id, or with this unique start of one.
pub fn find_saved(prefix: &str) -> Result<Saved> {
    let mut all = saved_sessions();
    let id = find_by_prefix(all.iter().map(|saved| saved.id.clone()), prefix)?;
    all.retain(|saved| saved.id == id);
    Ok(all.swap_remove(0))
}
