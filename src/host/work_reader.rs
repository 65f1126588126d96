//! What a host has to tell about its transcript for the working set.

use super::items::{ToolCall, ToolResult};
use crate::working_set::{Deed, Ending, Report};

/// What a host's tools and messages mean.
pub trait WorkReader: Sync {
    /// Every line of a summary has this substring within 4 KB of one end.
    fn summary_needle(&self) -> &'static str;
    /// The text that the host's own compaction wrote, if this line has one.
    fn summary(&self, line: &[u8]) -> Option<String>;
    /// `result` is the call's own, or empty.
    fn deed(&self, call: &ToolCall, result: &str) -> Deed;
    /// `line` is the one that holds the result.
    fn ending(&self, line: &[u8], result: &ToolResult) -> Ending;
    /// A result without what the host has added to it, whose words are no names of the work.
    fn own_output(&self, result: String) -> String {
        result
    }
    /// The reports of subagents and teammates in a message to the agent.
    fn reports(&self, _notice: &str) -> Vec<Report> {
        Vec::new()
    }
}

/// The word that follows `opening` in a text.
pub fn word_after<'a>(text: &'a str, opening: &str) -> Option<&'a str> {
    let (_, rest) = text.rsplit_once(opening)?;
    let mut words = rest.split(|sign: char| !sign.is_alphanumeric() && !matches!(sign, '-' | '_'));
    words.next().filter(|word| !word.is_empty())
}
