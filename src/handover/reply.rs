//! Finds a handover in an agent's reply, for the modes in which it may write no file.

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::outline::{Chapter, chapters_from};
use crate::text::unix_line_ends;

/// The reply from the handover's title on, or the code block that holds the handover.
pub fn within_reply(reply: &str) -> Option<String> {
    let reply = unix_line_ends(reply);
    from_title(&reply).or_else(|| code_blocks(&reply).iter().find_map(|block| from_title(block)))
}

fn from_title(text: &str) -> Option<String> {
    let title = chapters_from(text, 0).into_iter().find(Chapter::is_title)?;
    Some(text[title.heading.start..].to_owned())
}

fn code_blocks(text: &str) -> Vec<String> {
    let (mut blocks, mut open) = (Vec::new(), None);
    for event in Parser::new(text) {
        match (event, &mut open) {
            (Event::Start(Tag::CodeBlock(_)), _) => open = Some(String::new()),
            (Event::Text(code), Some(block)) => block.push_str(&code),
            (Event::End(TagEnd::CodeBlock), _) => blocks.extend(open.take()),
            _ => {}
        }
    }
    blocks
}
