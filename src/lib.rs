//! The `rotate` program. Its interface is the command line; this crate offers only the entry point.

mod cli;
#[cfg(any(test, fuzzing))]
pub mod fuzzing;
mod handover;
mod hook;
mod host;
mod job;
mod live_facts;
#[cfg(test)]
mod model;
mod paths;
mod report;
mod rescue;
mod rotation;
mod savings;
mod search;
mod settings;
mod store;
mod sys;
mod terminal;
mod text;
mod working_set;

use std::io::{self, IsTerminal};
use std::process::ExitCode;

/// Runs `rotate` with this process's arguments.
pub fn run() -> ExitCode {
    let args: Vec<_> = std::env::args_os().skip(1).collect();
    let wants_help = args.iter().any(|arg| arg == "--help" || arg == "-h");
    match args.split_first() {
        // Some hosts drop a hook's arguments. To them, the exit code 2 of wrong usage would mean "block this".
        None if !io::stdin().is_terminal() => {
            hook::discard_input();
            ExitCode::SUCCESS
        }
        Some((first, _)) if first == "hook" && wants_help => cli::print_hook_help(),
        // Hooks bypass clap: it costs time, and its exit code 2 would make a host block the tool.
        Some((first, rest)) if first == "hook" => {
            hook::run(rest, cli::run_errand);
            ExitCode::SUCCESS
        }
        _ => cli::run(),
    }
}
