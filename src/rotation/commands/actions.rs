//! The actions of `/rotate`. One table both parses them and lists them, so the help cannot leave one out.

use super::search;
use crate::rotation::base::SearchRequest;
use crate::rotation::base::tags::{command_arguments, first_word};
use crate::text::table;

/// A typed `/rotate …`.
#[derive(Debug, PartialEq)]
pub enum Command {
    Write { focus: String },
    List,
    Resume { choice: String },
    Log { choice: Option<String>, all: bool },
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
    Unknown,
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
            "" => Command::List,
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
        command: |rest| choice_and_flag(rest, "all", |choice, all| Command::Log { choice, all }),
    },
    Action {
        name: "show",
        arguments: "[N or ID] [--full]",
        effect: "Print a handover, or all that came with it",
        command: |rest| choice_and_flag(rest, "full", |choice, full| Command::Show { choice, full }),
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
    Action { name: "help", arguments: "", effect: "Show this list", command: |_| Command::Help },
];

/// Takes at most one word, and the flag on either side of it, with or without its dashes.
fn choice_and_flag(arguments: &str, flag: &str, command: fn(Option<String>, bool) -> Command) -> Command {
    let is_flag = |word: &&str| word.trim_start_matches('-').eq_ignore_ascii_case(flag);
    let (flags, words): (Vec<_>, Vec<_>) = arguments.split_whitespace().partition(is_flag);
    match words[..] {
        [] | [_] => command(words.first().map(|word| (*word).to_owned()), !flags.is_empty()),
        _ => Command::Unknown,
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
        ACTIONS.iter().find(fits).map_or(Self::Unknown, |action| (action.command)(rest))
    }

    /// Each action in a line.
    pub fn help() -> String {
        let row = |action: &Action| [format!("/rotate {} {}", action.name, action.arguments), action.effect.into()];
        table(&Vec::from_iter(ACTIONS.iter().map(row)))
    }
}
