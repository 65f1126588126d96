//! Finds a handover in an agent's reply, for the modes in which it may write no file.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};

use super::Section;
use super::outline::{Chapter, chapters_from};
use crate::text::unix_line_ends;

/// The part of the reply from the handover's title on, without any code fence around it.
pub fn within_reply(reply: &str) -> Option<String> {
    // Every title has a `#` or a `=`. A recovery looks at every reply, and this test spares it parsing most of them.
    memchr::memchr2(b'#', b'=', reply.as_bytes())?;
    let reply = unix_line_ends(reply);
    from_title(&reply).or_else(|| fenced(&reply).find_map(from_title))
}

/// Whether a text was meant as a handover, whatever else is wrong with it.
pub fn has_most_sections(text: &str) -> bool {
    2 * chapters_from(text, 0).iter().filter_map(Chapter::section).count() >= Section::ALL.len()
}

fn from_title(text: &str) -> Option<String> {
    let title = chapters_from(text, 0).into_iter().find(Chapter::is_title)?;
    Some(text[title.heading.start..].to_owned())
}

/// The text from each opening code fence to the reply's last fence. The matching fence is not used, because a code
/// block inside the handover would close the outer one early.
fn fenced(reply: &str) -> impl Iterator<Item = &str> {
    let last_fence = reply.rfind("\n```").max(reply.rfind("\n~~~")).map(|line_end| line_end + 1);
    Parser::new(reply).into_offset_iter().filter_map(move |(event, range)| {
        let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) = event else { return None };
        let start = range.start + reply[range.start..].find('\n')? + 1;
        Some(&reply[start..last_fence.filter(|fence| *fence >= start).unwrap_or(reply.len())])
    })
}
