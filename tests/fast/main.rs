//! The hook and the command line, through the real binary, on payloads recorded from the hosts.

mod carry;
mod check;
mod clearing;
mod cli;
mod commands;
mod delivery;
mod faults;
mod freshness;
mod guard;
mod meter;
#[path = "../notes.rs"]
mod notes;
mod packaging;
mod retention;
mod sandbox;
mod session;
mod settings;
mod writing;
