//! The command line. Each command has its own file, and `run` is the only place that turns results into exit codes.

mod chart;
mod check;
mod choice;
mod config;
mod demo;
mod doctor;
mod export;
mod extensions;
mod gauge;
mod install;
mod list;
mod log;
mod merge;
mod plugin;
mod purge;
mod recover;
mod repair;
mod savings;
mod search;
mod show;
mod since;
mod status;
mod statusline;
mod uninstall;

use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use clap::{Args, CommandFactory, Parser, Subcommand};
use serde::Serialize;

use crate::live_facts::LiveFacts;
use crate::rotation::{Errand, Parcel, Record, SessionId, Settings, Task, takeover};
use crate::store::Store;
use crate::text::printable;
use crate::{job, settings};

/// Checked handovers between sessions of Claude Code and GitHub Copilot CLI
#[derive(Parser)]
#[command(
    name = "rotate",
    version,
    after_help = "Exit codes: 0 success, 1 a finding, 2 wrong usage or unreadable input."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Install the plugin in each host on PATH, or upgrade it
    Install {
        /// Turn on Copilot's extensions without asking; a trusted repository's own .github/extensions then run too
        #[arg(long)]
        enable_extensions: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Remove the plugin from each host; handovers and settings stay, unless you add --purge
    Uninstall(uninstall::Args),
    /// Play a whole rotation in a temporary folder, with no host
    Demo,
    /// Check a handover's format
    Check {
        /// The handover, or - for standard input
        file: PathBuf,
        #[command(flatten)]
        format: Format,
    },
    /// Show the live sessions, or one session in full
    Status {
        /// A session's id, or a unique prefix of it
        session: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// List this project's handovers, newest first
    List(Format),
    /// Tell what a chain of rotations did and cost, leg by leg
    Log {
        /// The id of any session in the chain, or a unique prefix of it; by default this worktree's latest
        session: Option<String>,
        /// Give the details of every leg, and not only of the newest
        #[arg(long)]
        all: bool,
        /// Sum up every chain, in any project, that has worked since then: 12h, 1d or a date
        #[arg(long, value_name = "TIME", conflicts_with_all = ["session", "all"])]
        since: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Estimate what rotating would save, by replaying your own transcripts
    Savings {
        /// Transcripts, or folders of them; by default both hosts' sessions of the last 30 days
        #[arg(value_name = "PATH")]
        paths: Vec<PathBuf>,
        #[command(flatten)]
        format: Format,
    },
    /// Find text in every leg of a chain, or print one item of it whole
    Search(search::Args),
    /// Print one handover
    Show {
        /// Its row in `rotate list`, or its id or a unique prefix of that; by default this worktree's newest
        #[arg(value_name = "N or ID")]
        choice: Option<String>,
        /// Print all that the context which took it was given: the handover, your words, the pins and the appendix
        #[arg(long)]
        full: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Print a handover with your pins and messages, as a file for /rotate resume FILE on another machine
    Export {
        /// Its row in `rotate list`, or its id or a unique prefix of that; by default this worktree's newest
        #[arg(value_name = "N or ID")]
        choice: Option<String>,
        /// Leave out your messages, but for the rules that are pinned
        #[arg(long)]
        no_words: bool,
        #[command(flatten)]
        format: Format,
    },
    /// Build a handover from the files of a session that wrote none
    Recover {
        /// A session's id, or a unique prefix of it; by default this project's latest ended session
        session: Option<String>,
        #[command(flatten)]
        format: Format,
    },
    /// Report the damage in a saved session, repair it, or undo the repair
    Repair(repair::Args),
    /// Put one Copilot session's history before another's
    Merge(merge::Args),
    /// Show the settings with their sources, or change one
    Config(config::Args),
    /// Check the hosts, the plugin, the settings and recent sessions, and say how to fix each fault
    Doctor(Format),
    /// Print one line for a host's status line, from its input
    Statusline(Format),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// The detached job that clears through tmux
    #[command(hide = true)]
    Job { session: String, attempt: i64 },
    /// The detached job that removes old records
    #[command(hide = true)]
    Sweep,
    /// Start the host again in a respawned pane
    #[command(hide = true)]
    Relaunch { file: PathBuf },
    /// Called by the hosts: read a hook payload on standard input, and always exit 0
    Hook {
        /// claude or copilot
        host: String,
        /// The event, as the host spells it
        event: String,
        /// Which part of a delivery this entry carries
        #[arg(long, value_name = "N")]
        part: Option<usize>,
    },
}

#[derive(Args, Clone, Copy)]
struct Format {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The result of a command that ran without an error. `Finding` means that it found a problem, and exits 1.
#[derive(PartialEq)]
enum Finish {
    Success,
    Finding,
}

impl Finish {
    fn success_if(is_well: bool) -> Self {
        if is_well { Self::Success } else { Self::Finding }
    }
}

pub fn run() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Install { enable_extensions, format } => install::run(enable_extensions, format),
        Command::Uninstall(args) => uninstall::run(args),
        Command::Demo => demo::run(),
        Command::Check { file, format } => check::run(&file, format),
        Command::Status { session, format } => status::run(session.as_deref(), format),
        Command::List(format) => list::run(format),
        Command::Log { since: Some(time), format, .. } => since::run(&time, format),
        Command::Log { session, all, since: None, format } => log::run(session.as_deref(), all, format),
        Command::Savings { paths, format } => savings::run(&paths, format),
        Command::Search(args) => search::run(args),
        Command::Show { choice, full, format } => show::run(choice.as_deref(), full, format),
        Command::Export { choice, no_words, format } => export::run(choice.as_deref(), no_words, format),
        Command::Recover { session, format } => recover::run(session.as_deref(), format),
        Command::Repair(args) => repair::run(args),
        Command::Merge(args) => merge::run(args),
        Command::Config(args) => config::run(args),
        Command::Doctor(format) => doctor::run(format),
        Command::Statusline(format) => statusline::run(format),
        Command::Completions { shell } => completions(shell),
        Command::Job { session, attempt } => job::run(session, attempt).map(|()| Finish::Success),
        Command::Sweep => job::sweep().map(|()| Finish::Success),
        Command::Relaunch { file } => job::respawn::relaunch(&file).map(|()| Finish::Success),
        Command::Hook { .. } => Err(anyhow!("`hook` has to be the first argument")),
    };
    match result {
        Ok(Finish::Success) => ExitCode::SUCCESS,
        Ok(Finish::Finding) => ExitCode::from(1),
        Err(error) => {
            warn(&format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

/// Does the part of a `/rotate` command that the shell's command does too, and returns the answer.
pub fn run_errand(errand: &Errand) -> String {
    answer_to(errand).unwrap_or_else(|error| format!("{error:#}"))
}

fn answer_to(Errand { folder, task }: &Errand) -> Result<String> {
    // Copilot starts a hook in the plugin's folder.
    std::env::set_current_dir(folder).with_context(|| format!("cannot open {}", folder.display()))?;
    match task {
        Task::Config(typed) => config::answer(typed),
        Task::Doctor => doctor::answer(),
        Task::Uninstall => uninstall::directions(),
        Task::LogSince(time) => since::answer(time),
        Task::Export { file, text, answer } => export::save(file, text).map(|()| answer.clone()),
    }
}

/// Prints the help of `rotate hook`, whatever its other arguments are.
pub fn print_hook_help() -> ExitCode {
    if let Err(help) = Cli::try_parse_from(["rotate", "hook", "--help"]) {
        let _ = help.print();
    }
    ExitCode::SUCCESS
}

fn completions(shell: clap_complete::Shell) -> Result<Finish> {
    // Leave out the hidden commands, because the generators would offer them too.
    let all = Cli::command();
    let offered = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut command = clap::Command::new("rotate").version(env!("CARGO_PKG_VERSION")).subcommands(offered);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut command, "rotate", &mut script);
    print_styled(String::from_utf8(script)?.trim_end()).map(|()| Finish::Success)
}

impl Format {
    /// Prints a result as JSON or as text. The text may quote other programs, so its escape sequences are removed.
    fn print(self, value: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        print_styled(&if self.json { serde_json::to_string_pretty(value)? } else { printable(&text()) })
    }
}

/// Prints with colour if the output supports it. A closed pipe is not an error.
fn print_styled(text: &str) -> Result<()> {
    match writeln!(anstream::stdout(), "{text}") {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "rotate: {}", printable(message));
}

/// Reads the answer to a question that ends in `[y/N]`. No answer counts as no.
fn answers_yes() -> Result<bool> {
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}

fn current_project() -> Result<PathBuf> {
    Ok(crate::sys::git::worktree_root(&std::env::current_dir()?))
}

fn current_settings() -> Result<Settings> {
    Ok(settings::load(&std::env::current_dir()?))
}

/// The record of a session that was just found in the store.
fn record_of(store: &Store, id: &SessionId) -> Result<Record> {
    store.record(id)?.context("the session's record has gone")
}

/// The handover with all that has outdated it, judged by its own project's settings.
fn up_to_date(parcel: Parcel, live: &LiveFacts) -> Parcel {
    let settings = settings_of(&parcel);
    takeover::list::up_to_date(parcel, &live.records(), live.facts(&settings))
}

fn settings_of(parcel: &Parcel) -> Settings {
    settings::load(&parcel.content().project.join(&parcel.subfolder))
}
