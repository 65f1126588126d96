//! The hook and the command line, through the real binary, on payloads recorded from the hosts.

mod appendix;
mod blind;
mod carried;
mod carry;
mod check;
mod clearing;
mod cli;
mod commands;
mod config;
#[path = "../damage.rs"]
mod damage;
mod delivery;
mod docs;
mod doctor;
mod export;
mod extension;
mod fallback;
mod faults;
mod frames;
mod freshness;
mod goes_on;
mod guard;
mod in_host;
#[cfg(target_os = "linux")]
mod interrupt;
mod invitation;
#[cfg(target_os = "linux")]
mod kills;
#[cfg(unix)] // Windows runs no launcher.
mod launcher;
#[cfg(target_os = "linux")]
mod limits;
mod lineage;
mod log;
#[path = "../messages.rs"]
mod messages;
mod meter;
mod morning;
#[path = "../notes.rs"]
mod notes;
mod packaging;
mod pins;
mod project_settings;
#[cfg(target_os = "linux")]
mod publishing;
mod purge;
mod races;
mod recover;
mod repair;
mod retention;
mod rewind;
mod sandbox;
mod savings;
mod search;
mod secrets;
mod session;
mod settings;
mod steering;
mod stored;
mod structure;
mod swap;
mod system;
mod too_long;
mod typed;
mod unsaved;
#[cfg(target_os = "linux")]
mod unseen;
mod views;
#[cfg(windows)]
mod windows;
mod wording;
mod words;
mod words_once;
mod working_set;
mod writing;
