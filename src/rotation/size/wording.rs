//! What is said about sizes and budgets.

use super::budget::{Budget, ContextSize};
use crate::rotation::base::phrases::where_set;
use crate::rotation::base::{Basis, HostLimits, SessionId};
use crate::rotation::settings::{SettingSource, Settings};
use crate::text::grouped;

/// `250,000 of 367,000 tokens (68%)`.
pub fn size(ContextSize { tokens, budget }: ContextSize) -> String {
    let guess = match budget.basis {
        Basis::Guess => format!("; a guess, which assumes a window of {}", grouped(HostLimits::GUESSED_WINDOW)),
        _ => String::new(),
    };
    format!("{} of {} tokens ({}%{guess})", grouped(tokens), grouped(budget.tokens), budget.percent(tokens))
}

/// The sentence with which a message to the agent opens. It is empty if the size is unknown.
pub fn context(context_size: Option<ContextSize>) -> String {
    context_size.map_or_else(String::new, |context_size| format!("Your context holds {}. ", size(context_size)))
}

pub fn blind(cause: &str) -> String {
    format!("cannot measure the context, so no warning will come as it fills. The cause: {cause}.")
}

pub fn limit_learned(tokens: u64) -> String {
    format!(
        "this model takes only about {} tokens here, less than the host assumes. rotate now hands over before that.",
        grouped(tokens)
    )
}

pub fn way_out(session: &SessionId) -> String {
    format!(
        "the provider has refused this context as too long. If the session stays stuck, type /clear and then /rotate \
         resume {}: rotate rebuilds a handover from its files, with no model call.",
        session.short()
    )
}

pub fn budget_and_basis(budget: Budget) -> String {
    let basis = match budget.basis {
        Basis::Setting => "from the setting budget_tokens",
        Basis::Chain => "from /rotate budget, for this context and those that follow it",
        Basis::Reported => "where the host says it will compact",
        Basis::ChosenWindow => "where the host compacts with your auto-compact window",
        Basis::Window => "where the host compacts with this model's window",
        Basis::Refusal => "below the size at which the provider refused this model",
        Basis::Guess => "a guess, until the host reports the model's window",
    };
    format!("{} tokens: {basis}", grouped(budget.tokens))
}

pub fn source_of_budget(budget: Budget, settings: &Settings) -> String {
    if budget.basis == Basis::Setting { where_set("budget_tokens", settings) } else { String::new() }
}

/// `workable` is `None` if the host compacts too early for any budget.
pub fn budget_too_small(start: u64, budget: Budget, workable: Option<u64>, settings: &Settings) -> String {
    // A value in the user's own file would not apply where the project has one.
    let in_project = matches!(settings.source_of("budget_tokens"), Some(SettingSource::ProjectFile(_)));
    let flag = if in_project { " --project" } else { "" };
    let remedy = match workable.map(|tokens| tokens / 1000) {
        Some(thousands) => format!(
            "A budget of {thousands}k would work: type /rotate budget {thousands}k, or keep it for good with \
             /rotate config budget_tokens {thousands}k{flag}"
        ),
        None => "A larger budget would not help, since the host compacts too early. Give the host a larger window, or \
                 load fewer MCP servers, skills and instruction files."
            .into(),
    };
    format!(
        "the budget of {} tokens is too small. The host's fixed overhead and the first message take {} before any \
         work, and a handover is due at {}. {remedy}{}",
        grouped(budget.tokens),
        grouped(start),
        grouped(budget.first_band()),
        source_of_budget(budget, settings).replacen(' ', "\n", 1)
    )
}
