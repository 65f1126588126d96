//! One item of a chain's history, in the form in which it is searched and shown.

use super::answer::{Kind, QUOTES_FOLLOW};
use crate::handover::{FILE_PREFIX, within_reply};
use crate::host::items::{Item, ToolCall};
use crate::paths;
use crate::rotation::tags::SIGNATURE;
use crate::rotation::{Command, SEARCH_TOOL};

/// An item of a transcript.
pub struct Passage {
    pub kind: Kind,
    /// It is not masked yet.
    pub text: String,
    pub tool: Option<String>,
    /// The id that a call and its result share.
    pub call_id: Option<String>,
}

impl Passage {
    /// `None` for what only repeats other items: a delivery, a search and its answer.
    pub fn of(item: Item) -> Option<Self> {
        let passage = match item {
            Item::User(text) | Item::Notice(text) if is_rotates_own(&text) => return None,
            Item::User(text) => Self::plain(Kind::User, text),
            Item::Notice(text) => Self::plain(Kind::Notice, text),
            Item::Reply(text) => Self::plain(Kind::Reply, text),
            Item::Call(call) => Self::of_call(call)?,
            Item::Result(result) => Self { call_id: Some(result.call_id), ..Self::plain(Kind::Result, result.text) },
        };
        let opening = &passage.text[..passage.text.floor_char_boundary(200)];
        (!opening.contains(QUOTES_FOLLOW)).then_some(passage)
    }

    fn plain(kind: Kind, text: String) -> Self {
        Self { kind, text, tool: None, call_id: None }
    }

    fn of_call(call: ToolCall) -> Option<Self> {
        if call.tool.ends_with(SEARCH_TOOL) || call.argument("command").is_some_and(runs_search) {
            return None;
        }
        if let Some(handover) = written_handover(&call) {
            return Some(Self::plain(Kind::Handover, handover.to_owned()));
        }
        Some(Self { kind: Kind::Call, text: call.text(), tool: Some(call.tool), call_id: Some(call.id) })
    }

    /// The text of the handover that this is, or that it holds as a reply.
    pub fn handover(&self) -> Option<String> {
        match self.kind {
            Kind::Handover => Some(self.text.clone()),
            Kind::Reply => within_reply(&self.text),
            _ => None,
        }
    }
}

fn is_rotates_own(message: &str) -> bool {
    message.starts_with(SIGNATURE)
        || message.starts_with("<command-name>/rotate")
        || matches!(Command::typed(message), Some(Command::Search(_)))
}

fn runs_search(command: &str) -> bool {
    command.contains(" search ") && paths::program_of(command) == "rotate"
}

fn written_handover(call: &ToolCall) -> Option<&str> {
    if call.tool == "rotate_handover" {
        return call.argument("text");
    }
    let path = call.argument("file_path").or(call.argument("path"))?;
    let text = call.argument("content").or(call.argument("file_text"))?;
    paths::comparable(path).contains(&format!("rotation/{FILE_PREFIX}")).then_some(text)
}
