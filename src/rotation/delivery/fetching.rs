//! How the agent gets back what a delivery has cut, masked or never had.

use crate::handover::UserMessage;
use crate::rotation::base::{Facts, SearchTool, Session};

/// The others are found by searching for their words.
const MAX_MASKED_MESSAGES: usize = 3;

#[derive(Clone, Default)]
pub struct Fetching {
    /// How to run rotate in a shell.
    pub program: String,
    /// The session that gets the delivery, as a command names it.
    pub session: String,
    pub tool: SearchTool,
}

impl Fetching {
    pub fn of(taker: &Session, facts: Facts) -> Self {
        let session = taker.id.short().to_owned();
        Self { program: facts.files.own_command(), session, tool: facts.host.search_tool(taker) }
    }

    fn command(&self, arguments: &str) -> String {
        format!("{} search {arguments} {}", self.program, self.session)
    }

    /// The sentence that ends a cut of something that has no address.
    pub fn how_to_search(&self) -> String {
        match &self.tool {
            SearchTool::Offered(tool) | SearchTool::Expected(tool) => {
                format!("To search earlier contexts, call {tool}.")
            }
            SearchTool::Missing => format!("To search earlier contexts, run: {}", self.command("TEXT")),
        }
    }

    /// The sentence that ends a cut.
    pub fn how_to_get(&self, address: &str) -> String {
        match &self.tool {
            SearchTool::Offered(tool) | SearchTool::Expected(tool) => {
                format!("To read that, call {tool} with at: \"{address}\"")
            }
            SearchTool::Missing => format!("To read that, run: {}", self.command(&format!("--at {address}"))),
        }
    }

    /// Agents seldom search unprompted.
    pub fn when_to_search(&self) -> String {
        let command = self.command("TEXT");
        let how = match &self.tool {
            SearchTool::Offered(tool) => format!("Call {tool}."),
            SearchTool::Expected(tool) => format!("Call {tool}, or without that tool run: {command}"),
            SearchTool::Missing => format!("Run: {command}"),
        };
        format!(
            "\nIf you lack an exact value, error or result from earlier, search before you guess or redo work. {how}"
        )
    }

    /// A line for each of the user's newest messages that has a masked value. Messages are numbered from 1.
    pub fn on_masks<'a>(&self, messages: impl Iterator<Item = &'a UserMessage>) -> String {
        let masked: Vec<_> = (1..).zip(messages).filter(|(_, message)| message.has_own_mask()).collect();
        let mut text = String::new();
        for (number, message) in &masked[masked.len().saturating_sub(MAX_MASKED_MESSAGES)..] {
            let how = self.how_to_get(&message.address());
            text += &format!(
                "\nMessage {number} has a masked value. You can get the real one, if it was typed in this same program. {how}"
            );
        }
        text
    }
}
