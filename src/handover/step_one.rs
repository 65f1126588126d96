//! Finds step 1 at the start of "Next steps", however it is numbered.

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};

/// The words of step 1 and of all that follows it, without the number or any markup. `None` if the section opens with
/// something else.
pub fn step_one(section: &str) -> Option<String> {
    let section = &section[first_visible(section)?..];
    let text = plain_lines(without_table_header(section))?;
    // A number in a heading or in bold needs no full stop after it.
    let is_set_apart = section.starts_with('#') || section.starts_with("**1**");
    let after_number = after_number_one(without_decoration(&text), is_set_apart)?;

    let step = without_checkbox(after_number.trim_start_matches(|c: char| c.is_whitespace() || c == '*'));
    let is_on_next_line = after_number[..after_number.len() - step.len()].contains('\n');
    let is_step_two = is_on_next_line && ["2.", "2)", "Step 2"].iter().any(|number| step.starts_with(number));
    (!step.is_empty() && !is_step_two).then(|| step.to_owned())
}

/// The offset of the first block that is neither a comment nor a horizontal rule.
pub fn first_visible(markdown: &str) -> Option<usize> {
    Parser::new(markdown).into_offset_iter().find_map(|(event, range)| match event {
        Event::Start(Tag::HtmlBlock) if is_comment(&markdown[range.clone()]) => None,
        Event::Start(_) => Some(range.start),
        _ => None,
    })
}

/// Whether a block of HTML is nothing but a comment.
pub fn is_comment(html: &str) -> bool {
    html.trim_start().starts_with("<!--") && html.split_once("-->").is_none_or(|(_, after)| after.trim().is_empty())
}

/// The text as a reader sees it, with each list's numbers. `None` if it opens with a fenced code block.
fn plain_lines(markdown: &str) -> Option<String> {
    let mut text = String::new();
    let mut next_numbers = Vec::new();
    for event in Parser::new(markdown) {
        match event {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(_))) if text.is_empty() => return None,
            Event::Start(Tag::List(first_number)) => next_numbers.push(first_number),
            Event::End(TagEnd::List(_)) => drop(next_numbers.pop()),
            Event::Start(Tag::Item) => {
                text.push('\n');
                if let Some(Some(number)) = next_numbers.last_mut() {
                    text += &format!("{number}. ");
                    *number += 1;
                }
            }
            Event::Html(html) | Event::InlineHtml(html) if is_bold_tag(&html) => {}
            Event::Html(html) | Event::InlineHtml(html) if html.trim_start().starts_with("<!--") => {
                text += html.split_once("-->").map_or("", |(_, after)| after);
            }
            Event::Text(words) | Event::Code(words) | Event::Html(words) | Event::InlineHtml(words) => text += &words,
            Event::SoftBreak | Event::HardBreak | Event::End(TagEnd::Paragraph | TagEnd::Heading(_)) => text.push('\n'),
            _ => {}
        }
    }
    Some(text)
}

fn is_bold_tag(html: &str) -> bool {
    matches!(html, "<b>" | "</b>" | "<strong>" | "</strong>")
}

fn without_table_header(section: &str) -> &str {
    let mut lines = section.splitn(3, '\n').skip(1);
    match (lines.next(), lines.next()) {
        (Some(rule), Some(rows)) if rule.contains('|') && rule.chars().all(|c| "|-: ".contains(c)) => rows,
        _ => section,
    }
}

/// Skips bullets, emoji, opening brackets and a checkbox.
fn without_decoration(text: &str) -> &str {
    let is_decoration = |c: char| !c.is_alphanumeric() && !"❶➀\"“$<".contains(c);
    without_checkbox(text.trim_start()).trim_start_matches(is_decoration)
}

fn without_checkbox(text: &str) -> &str {
    ["[ ]", "[x]", "[X]"].iter().find_map(|checkbox| text.strip_prefix(checkbox)).unwrap_or(text).trim_start()
}

/// What follows `1.`, `Step 1:`, `①` and their like at the start of a text.
fn after_number_one(text: &str, is_set_apart: bool) -> Option<&str> {
    // These need no punctuation after them.
    let whole_forms = "1\u{fe0f}\u{20e3} 1\u{20e3} ① ❶ ➀ ⑴ ⒈ 第一步 第1步 第１步 1단계";
    if let Some(rest) = whole_forms.split(' ').find_map(|form| text.strip_prefix(form)) {
        return Some(after_punctuation(rest).unwrap_or(rest));
    }
    // One word may come first: "Step", "Phase", or the same in another language.
    let (word, rest) = text.split_at(text.find(|c: char| !c.is_alphabetic() || c == '一').unwrap_or(text.len()));
    let says_step = word.eq_ignore_ascii_case("step");
    let number = rest.trim_start_matches([' ', '\u{a0}', '\u{3000}', '#']);
    if number.len() == rest.len() && !word.is_empty() && word.is_ascii() && !says_step {
        // The number is part of a name, such as `v1`.
        return None;
    }
    let ones = if says_step { "1 01 １ one One ONE" } else { "1 01 １ 一 ١ ۱ १ ১ ๑" };
    let rest = ones.split(' ').find_map(|one| number.strip_prefix(one))?.trim_start_matches(['*', '_']);
    let ends_line = rest.trim_start_matches(' ').starts_with('\n');
    let stands_alone = (says_step || is_set_apart || ends_line) && rest.starts_with(char::is_whitespace);
    after_punctuation(rest).or(stands_alone.then_some(rest))
}

/// What follows the mark that ends a step's number. `1.5 GB`, `1:30` and `1-based` have no such mark.
fn after_punctuation(text: &str) -> Option<&str> {
    let is_mark = |c: char| ".):]|．。、）：】–—→".contains(c);
    let mark = text.trim_start_matches([' ', '\u{a0}', '\u{202f}']);
    if let Some(rest) = mark.strip_prefix(['-', '/']) {
        return rest.trim_start_matches('-').strip_prefix(char::is_whitespace);
    }
    let rest = mark.strip_prefix(is_mark)?.trim_start_matches([')', ':']);
    (!rest.starts_with(char::is_numeric)).then_some(rest)
}
