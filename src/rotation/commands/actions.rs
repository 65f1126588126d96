//! The actions of `/rotate`. One table both parses them and lists them, so the help cannot leave one out.

use super::search;
use crate::rotation::base::SearchRequest;
use crate::rotation::base::tags::{command_arguments, first_word};
use crate::text::table;

/// A typed `/rotate …`.
#[derive(Debug, PartialEq)]
pub enum Command {
    Write { focus: String },
    ResumeList,
    List,
    Resume { choice: String },
    Log { choice: Option<String>, all: bool },
    LogSince { time: String },
    Export { arguments: String },
    Config { arguments: String },
    Doctor,
    Uninstall,
    Show { choice: Option<String>, full: bool },
    Search(SearchRequest),
    Release,
    Drop,
    Status,
    Savings,
    Pin { rule: String },
    Unpin { choice: String },
    Budget { size: String },
    Off,
    On,
    Help,
    Unknown { meant: Option<String> },
}

struct Action {
    name: &'static str,
    /// An action that has none is not taken if words follow it: `/rotate drop the table` drops nothing.
    arguments: &'static str,
    effect: &'static str,
    command: fn(&str) -> Command,
}

const ACTIONS: &[Action] = &[
    Action {
        name: "write",
        arguments: "[focus]",
        effect: "Hand over and wait, or go on: write continue",
        command: |focus| Command::Write { focus: focus.into() },
    },
    Action {
        name: "resume",
        arguments: "[N, ID or FILE]",
        effect: "List the handovers, or continue from one",
        command: |rest| match rest {
            "" => Command::ResumeList,
            _ => Command::Resume { choice: rest.into() },
        },
    },
    Action {
        name: "status",
        arguments: "",
        effect: "How full the context is, and what comes next",
        command: |_| Command::Status,
    },
    Action {
        name: "log",
        arguments: "[ID] [--all]",
        effect: "What each context of this work did and cost",
        command: log,
    },
    Action {
        name: "log",
        arguments: "--since TIME",
        effect: "All work in this repository since, say, 12h",
        command: log,
    },
    Action { name: "list", arguments: "", effect: "Every handover of this project", command: |_| Command::List },
    Action {
        name: "show",
        arguments: "[N or ID] [--full]",
        effect: "Print a handover, or all that came with it",
        command: |rest| choice_and_flag("show", rest, "full", |choice, full| Command::Show { choice, full }),
    },
    Action {
        name: "export",
        arguments: "[N or ID] FILE",
        effect: "Save the handover, to give to someone else",
        command: |rest| Command::Export { arguments: rest.into() },
    },
    Action {
        name: "savings",
        arguments: "",
        effect: "Estimate what rotating saves on your work",
        command: |_| Command::Savings,
    },
    Action {
        name: "search",
        arguments: "TEXT",
        effect: "Find text in every context of this work",
        command: |rest| Command::Search(search::request(rest)),
    },
    Action {
        name: "budget",
        arguments: "[SIZE]",
        effect: "Show or set this chain's budget, as in 150k",
        command: |size| Command::Budget { size: size.into() },
    },
    Action {
        name: "pin",
        arguments: "TEXT",
        effect: "Give a rule to every later context",
        command: |rule| Command::Pin { rule: rule.into() },
    },
    Action {
        name: "unpin",
        arguments: "N",
        effect: "Drop such a rule",
        command: |choice| Command::Unpin { choice: choice.into() },
    },
    Action {
        name: "drop",
        arguments: "",
        effect: "Withdraw the handover, for a clean /clear",
        command: |_| Command::Drop,
    },
    Action {
        name: "release",
        arguments: "",
        effect: "Only warn in this session, and do not rotate",
        command: |_| Command::Release,
    },
    Action { name: "off", arguments: "", effect: "Say and do nothing in this session", command: |_| Command::Off },
    Action { name: "on", arguments: "", effect: "Undo off and release", command: |_| Command::On },
    Action {
        name: "config",
        arguments: "[KEY [VALUE]]",
        effect: "Show the settings, or change one for good",
        command: |rest| Command::Config { arguments: rest.into() },
    },
    Action {
        name: "doctor",
        arguments: "",
        effect: "Find faults, and say how to fix them",
        command: |_| Command::Doctor,
    },
    Action {
        name: "uninstall",
        arguments: "[--purge]",
        effect: "Show how to remove rotate and all it stored",
        command: |_| Command::Uninstall,
    },
    Action { name: "help", arguments: "", effect: "Show this list", command: |_| Command::Help },
];

fn log(arguments: &str) -> Command {
    let (first, rest) = first_word(arguments);
    match first.trim_start_matches('-').split_once('=') {
        Some(("since", time)) => Command::LogSince { time: time.into() },
        _ if first.trim_start_matches('-').eq_ignore_ascii_case("since") => Command::LogSince { time: rest.into() },
        _ => choice_and_flag("log", arguments, "all", |choice, all| Command::Log { choice, all }),
    }
}

/// For a word that names no action, or an action with the wrong arguments. It finds the usage of a close one.
fn unknown(word: &str) -> Command {
    let word: String = word.trim_start_matches('-').to_lowercase().chars().take(40).collect();
    let distance = |action: &&Action| {
        let is_cut_short = word.len() >= 3 && action.name.starts_with(&word);
        strsim::damerau_levenshtein(&word, action.name).min(if is_cut_short { 1 } else { usize::MAX })
    };
    let closest =
        ACTIONS.iter().min_by_key(distance).filter(|action| distance(action) <= action.name.len().div_ceil(4));
    Command::Unknown { meant: closest.map(Action::usage) }
}

impl Action {
    fn usage(&self) -> String {
        format!("/rotate {} {}", self.name, self.arguments).trim_end().into()
    }
}

/// Takes at most one word, and the flag on either side of it, with or without its dashes.
fn choice_and_flag(name: &str, arguments: &str, flag: &str, command: fn(Option<String>, bool) -> Command) -> Command {
    let is_flag = |word: &&str| word.trim_start_matches('-').eq_ignore_ascii_case(flag);
    let (flags, words): (Vec<_>, Vec<_>) = arguments.split_whitespace().partition(is_flag);
    match words[..] {
        [] | [_] => command(words.first().map(|word| (*word).to_owned()), !flags.is_empty()),
        _ => unknown(name),
    }
}

impl Command {
    /// The command in a typed prompt, if its first word is exactly the command's name.
    pub fn typed(prompt: &str) -> Option<Self> {
        command_arguments(prompt).map(Self::with_arguments)
    }

    /// rotate answers the others itself, so they can come in the middle of a turn.
    pub fn starts_turn(&self) -> bool {
        matches!(self, Self::Write { .. } | Self::Resume { .. })
    }

    /// These speak for the user, or reach beyond the session's own state, so neither a schedule nor a hook may send them.
    pub fn must_be_typed(&self) -> bool {
        self.is_for_setup()
            || matches!(self, Self::Resume { .. } | Self::ResumeList | Self::List)
            || matches!(self, Self::Export { .. } | Self::LogSince { .. })
            || matches!(self, Self::Log { choice: Some(_), .. } | Self::Show { choice: Some(_), .. })
            || matches!(self, Self::Pin { .. } | Self::Unpin { .. })
    }

    /// These work even where the setting `enabled` is false, since they are how the user changes that or gets out.
    pub fn is_for_setup(&self) -> bool {
        matches!(self, Self::Config { .. } | Self::Doctor | Self::Uninstall)
    }

    pub fn calls_off_swap(&self) -> bool {
        self.starts_turn() || matches!(self, Self::Release | Self::Off | Self::Drop)
    }

    pub fn with_arguments(arguments: &str) -> Self {
        let (name, rest) = match first_word(arguments) {
            ("", _) => ("write", ""),
            ("--help" | "-h" | "?", rest) => ("help", rest),
            words => words,
        };
        let fits = |action: &&Action| {
            action.name.eq_ignore_ascii_case(name) && (rest.is_empty() || !action.arguments.is_empty())
        };
        ACTIONS.iter().find(fits).map_or_else(|| unknown(name), |action| (action.command)(rest))
    }

    /// Each action in a line.
    pub fn help() -> String {
        let row = |action: &Action| [action.usage(), action.effect.into()];
        table(&Vec::from_iter(ACTIONS.iter().map(row)))
    }
}
