//! What is said about `/rotate help`, `budget`, `off` and `on`, and about a budget that is too small.

use super::{status, where_set};
use crate::rotation::{Basis, Budget, Settings, Source};
use crate::text::grouped;

pub const NO_SUCH_ACTION: &str = "rotate has no such action.";
pub const TURNED_OFF: &str = "rotate is off in this session: it will not warn, deny or rotate. To undo that, type \
                              /rotate on. A new session starts with rotate on.";
pub const TURNED_ON: &str = "rotate is on in this session.";
pub const ON_AGAIN: &str = "on again in this session, since this command needs it.";
pub const OFF_FOR_AGENT: &str = "The user has turned rotate off in this session, so no handover is wanted. If they ask \
                                 for one, tell them to type /rotate write.";

pub fn help(actions: &str) -> String {
    format!("These are rotate's actions:\n{actions}\nTo change the settings for good, run rotate config in a shell.")
}

/// `asked` is the chain's own budget, if it has one.
pub fn budget(budget: Budget, asked: Option<u64>, settings: &Settings) -> String {
    let capped = asked.filter(|asked| *asked > budget.tokens).map_or_else(String::new, |asked| {
        format!(" Your {} applies only where the host allows that much.", grouped(asked))
    });
    let change = match asked {
        Some(_) => "To go back to the settings, type /rotate budget default.",
        None => "To change it for this context and those that follow it, type a size, as in /rotate budget 150k.",
    };
    format!(
        "The budget is {}. The first warning comes at {}.{capped}{}\n{change}",
        status::budget(budget),
        grouped(budget.first_band()),
        source_of_budget(budget, settings)
    )
}

fn source_of_budget(budget: Budget, settings: &Settings) -> String {
    if budget.basis == Basis::Setting { where_set("budget_tokens", settings) } else { String::new() }
}

pub fn bad_budget(cause: &str) -> String {
    format!("The budget was not changed: {cause}.")
}

/// `workable` is `None` if the host compacts too early for any budget.
pub fn budget_too_small(start: u64, budget: Budget, workable: Option<u64>, settings: &Settings) -> String {
    // A value in the user's own file would not apply where the project has one.
    let in_project = matches!(settings.source_of("budget_tokens"), Some(Source::ProjectFile(_)));
    let flag = if in_project { " --project" } else { "" };
    let remedy = match workable.map(|tokens| tokens / 1000) {
        Some(thousands) => format!(
            "A budget of {thousands}k would work: type /rotate budget {thousands}k, or keep it for good by running \
             this in a shell: rotate config budget_tokens {thousands}k{flag}"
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
