//! The optional sections `## Lessons` and `## Drop`, which change what rotate carries from leg to leg.

use std::fmt;

use pulldown_cmark::{Event, Parser, Tag, TagEnd};

use super::outline::{self, Chapter};
use super::secrets::redact;
use super::step_one::is_comment;

const LESSONS: &str = "Lessons";
const DROP: &str = "Drop";

/// One entry under `## Drop`.
#[derive(Debug, PartialEq)]
pub enum Dropped {
    Lesson(usize),
    Plan,
    /// A word that may be a skill's name.
    Named(String),
}

impl fmt::Display for Dropped {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Lesson(number) => write!(formatter, "lesson {number}"),
            Self::Plan => formatter.write_str("plan"),
            Self::Named(word) => formatter.write_str(word),
        }
    }
}

/// Each bullet or paragraph under `## Lessons`, word for word but masked.
pub fn lessons(handover: &str) -> Vec<String> {
    entries(handover, LESSONS).iter().map(|lesson| redact(lesson)).collect()
}

/// What the entries under `## Drop` name. Each is read up to its reason, which may mention things that are to stay.
pub fn dropped(handover: &str) -> Vec<Dropped> {
    let entries = entries(handover, DROP);
    entries.iter().flat_map(|entry| entry.lines()).flat_map(named_in).collect()
}

/// The handover without the two sections. A delivery has the lessons in a numbered list instead.
pub fn without_lessons_and_drop(handover: &str) -> String {
    let mut kept = String::new();
    let mut copied = 0;
    for chapter in chapters(handover, &[LESSONS, DROP]) {
        kept += &handover[copied..chapter.heading.start];
        copied = chapter.body.end;
    }
    kept + &handover[copied..]
}

fn chapters(handover: &str, titles: &[&str]) -> Vec<Chapter> {
    let mut chapters = outline::chapters_from(handover, outline::after_front_matter(handover));
    chapters.retain(|chapter| titles.iter().any(|title| chapter.is_named(title)));
    chapters
}

fn entries(handover: &str, title: &str) -> Vec<String> {
    let bodies = chapters(handover, &[title]).into_iter().map(|chapter| &handover[chapter.body]);
    let mut entries: Vec<_> = bodies.flat_map(blocks).collect();
    // Agents fill an empty section with this word.
    entries.retain(|entry| {
        let word = entry.trim_matches(|c: char| !c.is_alphanumeric());
        !word.is_empty() && !word.eq_ignore_ascii_case("none")
    });
    entries
}

/// The outermost list items without their markers, and all other blocks. Code belongs to the entry before it.
fn blocks(body: &str) -> Vec<String> {
    let mut blocks: Vec<String> = Vec::new();
    let mut depth = 0;
    for (event, range) in Parser::new(body).into_offset_iter() {
        let text = body[range].trim();
        match event {
            Event::Start(Tag::List(_)) | Event::End(TagEnd::List(_)) => {}
            Event::Start(tag) => {
                depth += 1;
                match (tag, blocks.last_mut()) {
                    _ if depth > 1 || is_comment(text) => {}
                    (Tag::Item, _) => blocks.push(without_marker(text).to_owned()),
                    (Tag::CodeBlock(_), Some(last)) => *last += &format!("\n{text}"),
                    _ => blocks.push(text.to_owned()),
                }
            }
            Event::End(_) => depth -= 1,
            _ => {}
        }
    }
    blocks
}

fn without_marker(item: &str) -> &str {
    item.split_once(char::is_whitespace).map_or("", |(_, text)| text.trim_start())
}

/// Reads a list such as `lessons 2 and 5, the plan, skill /release`, and stops at the first word that is no part of it.
fn named_in(line: &str) -> Vec<Dropped> {
    let mut named = Vec::new();
    // A name has to come first, or after a word or a sign that announces one.
    let mut expects_name = true;
    let mut is_after_skill = false;
    for token in line.split_whitespace() {
        let word = token.trim_matches(|c: char| !c.is_alphanumeric());
        let lower = word.to_lowercase();
        let is_name_of_skill = std::mem::take(&mut is_after_skill) || token.trim_start_matches('`').starts_with('/');
        match lower.as_str() {
            "" if named.is_empty() => continue,
            "" => break,
            _ if token.starts_with('(') && !named.is_empty() => break,
            "the" | "drop" | "approved" | "lesson" | "lessons" if expects_name => continue,
            "skill" | "skills" | "command" if expects_name => {
                is_after_skill = true;
                continue;
            }
            "skill" | "command" => {}
            "and" => {
                expects_name = true;
                continue;
            }
            _ if !expects_name => break,
            "plan" if !is_name_of_skill => named.push(Dropped::Plan),
            _ => named.extend(numbers_or_name(word)),
        }
        expects_name = token.ends_with(',');
        if token.trim_end_matches(['*', '`']).ends_with([':', ';', '.']) {
            break;
        }
    }
    named
}

fn numbers_or_name(word: &str) -> Vec<Dropped> {
    let numbers: Result<Vec<usize>, _> = word.split(',').map(str::parse).collect();
    match numbers {
        Ok(numbers) => numbers.into_iter().map(Dropped::Lesson).collect(),
        Err(_) => vec![Dropped::Named(word.to_owned())],
    }
}

#[cfg(test)]
mod tests {
    use super::Dropped::{Lesson, Named, Plan};
    use super::*;

    #[test]
    fn lessons_are_taken_word_for_word_and_leave_the_handover() {
        let section = "## Lessons\n<!-- hint -->\n- Use `-j1`:\n  - it races\n- None\n\n3. DB_PASSWORD=hunter22 fails\n\n\
                       Run:\n```\n- x\n```\n";
        let handover = format!("# Handover\n{section}## Open risks\nnone\n## drop\n- 2\n");
        let masked = "DB_PASSWORD=[redacted assigned secret] fails";
        assert_eq!(lessons(&handover), ["Use `-j1`:\n  - it races", masked, "Run:\n```\n- x\n```"]);
        assert_eq!(without_lessons_and_drop(&handover), "# Handover\n## Open risks\nnone\n");
        assert_eq!(lessons("# Handover\n> ## Lessons\n> - quoted\n"), [""; 0]);
    }

    #[test]
    fn an_entry_is_read_up_to_its_reason() {
        let skill = |name: &str| Named(name.into());
        for (entry, expected) in [
            ("- 2", vec![Lesson(2)]),
            ("- **Lesson #2:** wrong, 3 is right", vec![Lesson(2)]),
            ("- lesson 2 (see lesson 3 and the plan)", vec![Lesson(2)]),
            ("- Lesson 2 — and 4 stays", vec![Lesson(2)]),
            ("- lesson 2 is wrong, 3 is right", vec![Lesson(2)]),
            ("lessons 1,2, 3 and 5\nthe plan", vec![Lesson(1), Lesson(2), Lesson(3), Lesson(5), Plan]),
            ("- The plan: all 7 steps are done", vec![Plan]),
            ("- skill: `/team:release`, plan", vec![skill("team:release"), Plan]),
            ("- the release skill and lesson 1", vec![skill("release"), Lesson(1)]),
            ("- skill plan", vec![skill("plan")]),
            ("none", vec![]),
        ] {
            assert_eq!(dropped(&format!("# Handover\n## Drop\n{entry}\n")), expected, "{entry}");
        }
    }
}
