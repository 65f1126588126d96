//! Reads a handover's Markdown: its headings, and the text under each.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Parser, Tag, TagEnd};

use super::section::{Section, is_named, is_title};
use super::step_one::{is_comment, step_one};

/// A heading of level 1 or 2, with everything up to the next one.
pub struct Chapter {
    pub level: HeadingLevel,
    pub name: String,
    pub heading: Range<usize>,
    pub body: Range<usize>,
}

impl Chapter {
    pub fn section(&self) -> Option<Section> {
        if self.level == HeadingLevel::H2 { Section::named(&self.name) } else { None }
    }

    /// Whether it is the optional section with this title.
    pub fn is_named(&self, title: &str) -> bool {
        self.level == HeadingLevel::H2 && is_named(&self.name, title)
    }

    pub fn is_title(&self) -> bool {
        self.level == HeadingLevel::H1 && is_title(&self.name)
    }
}

/// The offset just after the front matter, or 0 if there is none.
pub fn after_front_matter(text: &str) -> usize {
    let mut lines = text.split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| matches!(line.trim_end(), "---" | "+++")) else { return 0 };
    let mut end = opening.len();
    for line in lines {
        end += line.len();
        if line.trim_end() == opening.trim_end() {
            // If the title is between the two `---` lines, they are horizontal rules around the handover, not front
            // matter.
            let holds_title = chapters_from(&text[..end], opening.len()).iter().any(Chapter::is_title);
            let title_follows = chapters_from(text, end).iter().any(Chapter::is_title);
            return if holds_title && !title_follows { 0 } else { end };
        }
    }
    0
}

pub fn chapters_from(text: &str, start: usize) -> Vec<Chapter> {
    let mut chapters = headings(text, start);
    close_bodies(&mut chapters, text.len());
    // Two kinds of heading count as text if they would leave a section empty: a line directly above `---`, which
    // Markdown reads as a heading, and step 1.
    let mut empty_section = None;
    chapters.retain(|chapter| {
        let underlined = !text[chapter.heading.clone()].starts_with('#') && chapter.level == HeadingLevel::H2;
        let is_step = empty_section == Some(Section::NextSteps)
            && step_one(&text[chapter.heading.start..chapter.body.end]).is_some();
        let is_text = empty_section.is_some() && (underlined || is_step) && chapter.section().is_none();
        empty_section = if text[chapter.body.clone()].trim().is_empty() { chapter.section() } else { None };
        !is_text
    });
    close_bodies(&mut chapters, text.len());
    chapters
}

fn headings(text: &str, start: usize) -> Vec<Chapter> {
    let mut chapters = Vec::new();
    let mut quotes = 0;
    let mut open = None;
    for (event, range) in Parser::new(&text[start..]).into_offset_iter() {
        let from = start + range.start;
        let to = start + range.end;
        match (event, &mut open) {
            (Event::Start(Tag::BlockQuote(_)), _) => quotes += 1,
            (Event::End(TagEnd::BlockQuote(_)), _) => quotes -= 1,
            (Event::Start(Tag::Heading { level, .. }), _) if quotes == 0 && level <= HeadingLevel::H2 => {
                open = Some(Chapter { level, name: String::new(), heading: from..to, body: to..to });
            }
            (Event::Text(words) | Event::Code(words), Some(chapter)) => chapter.name.push_str(&words),
            (Event::End(TagEnd::Heading(_)), _) => chapters.extend(open.take()),
            _ => {}
        }
    }
    chapters
}

/// Ends each chapter's body where the next chapter starts.
fn close_bodies(chapters: &mut [Chapter], mut end: usize) {
    for chapter in chapters.iter_mut().rev() {
        chapter.body.end = end;
        end = chapter.heading.start;
    }
}

/// The words of a body without markup, comments or sub-headings.
pub fn prose(markdown: &str) -> String {
    let mut prose = String::new();
    let mut hidden = false;
    for (event, range) in Parser::new(markdown).into_offset_iter() {
        match event {
            Event::Start(Tag::Heading { level, .. }) => hidden = level > HeadingLevel::H2,
            Event::Start(Tag::HtmlBlock) => hidden = is_comment(&markdown[range]),
            Event::End(TagEnd::Heading(_) | TagEnd::HtmlBlock) => hidden = false,
            Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) if !hidden => {
                prose.push_str(&words);
            }
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Item) => prose.push(' '),
            _ => {}
        }
    }
    prose.trim().to_owned()
}
