//! What transcripts and git show of the work in a leg.

use serde::{Deserialize, Serialize};

use super::values::Millis;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    pub at: Millis,
    pub hash: String,
    pub subject: String,
}

/// A line of a transcript that the log counts.
#[derive(Clone)]
pub enum Spent {
    Call(ModelCall),
    Compaction(Millis),
}

#[derive(Clone)]
pub struct ModelCall {
    pub id: String,
    pub at: Millis,
    /// The main agent's context at this call. `None` for a subagent's call.
    pub size: Option<u64>,
    /// With those that came from the cache.
    pub input: u64,
    pub cached: u64,
    pub output: u64,
}
