//! `/rotate …`: views and controls. A new action is a variant and a row in `actions.rs`, and an arm in `run.rs`.

mod actions;
pub mod answers;
pub mod chain_log;
pub mod export;
pub mod log;
pub mod log_text;
mod run;
pub mod savings;
mod search;
pub mod show;
pub mod since;
pub mod status;

pub use actions::Command;
pub use run::{run, run_while_disabled};
