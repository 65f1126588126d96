//! Splits what a user typed into whole sentences. When in doubt it does not split, because part of a rule can mean the
//! opposite of the whole rule.

const ABBREVIATIONS: [&str; 10] = ["e.g", "i.e", "etc", "vs", "cf", "incl", "approx", "mr", "mrs", "dr"];
const NEGATIONS: &str =
    "no not never none cannot dont avoid without except unless forbidden prohibited disallowed banned stop ignore";
/// A line that introduces a list does not change the meaning of its items if it has one of these words and no negation.
const NEUTRAL: &str = "rule constraint requirement convention guideline important thing remember note mind always";
/// A sentence that starts with one of these is a complete rule by itself.
const OPENERS: [&str; 6] = ["never ", "always ", "don't ", "don’t ", "do not ", "please "];

/// The sentence with its spacing evened out and no final full stop, for comparing two spellings of it.
pub fn normalised(sentence: &str) -> String {
    sentence.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches(['.', '。']).to_owned()
}

pub fn sentences(prompt: &str) -> Vec<String> {
    blocks(prompt).iter().flat_map(|block| split(block)).collect()
}

struct Block {
    text: String,
    /// A list item's indentation.
    depth: Option<usize>,
}

/// The prompt's paragraphs and list items, each as one line. An item includes its sub-items. It is left out if the line
/// that introduces its list may change its meaning. Code blocks are left out too.
fn blocks(prompt: &str) -> Vec<String> {
    let mut blocks = Vec::<Block>::new();
    let (mut open, mut in_code) = (false, false);
    for raw in prompt.lines() {
        let line = raw.trim();
        let depth = raw.len() - raw.trim_start().len();
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        in_code ^= is_fence;
        let goes_on = |last: &Block| match list_item(line) {
            Some(_) => last.depth.is_some_and(|outer| depth > outer || last.text.ends_with(':')),
            None if last.text.ends_with([':', '：']) => true,
            // People also write one rule a line, with no full stops.
            None if line.starts_with(char::is_uppercase) && opens_rule(line) => false,
            None => open && (!last.text.starts_with('#') || negates(&last.text)),
        };
        if !(line.is_empty() || is_fence || in_code) {
            let text = list_item(line).unwrap_or(line);
            match blocks.last_mut().filter(|last| goes_on(last)) {
                Some(last) => last.text += &format!(" {text}"),
                None => blocks.push(Block { text: text.to_owned(), depth: list_item(line).map(|_| depth) }),
            }
        }
        open = !(line.is_empty() || is_fence);
    }
    let mut lead = String::new();
    blocks.retain(|block| match block.depth {
        Some(_) => stands_alone(&block.text, &lead),
        None => {
            lead = split(&block.text).pop().unwrap_or_default().to_lowercase();
            true
        }
    });
    blocks.into_iter().map(|block| block.text).collect()
}

/// The text of a bullet or a numbered item.
pub fn list_item(line: &str) -> Option<&str> {
    let (marker, item) = line.trim_start().split_once(' ')?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u16>().is_ok());
    (is_number || matches!(marker, "-" | "*" | "+" | "•")).then(|| item.trim())
}

/// Whether a list item means the same without `lead`, the sentence that introduces its list. Only English leads are
/// understood. Under any other, the item has to be a complete rule by itself.
fn stands_alone(item: &str, lead: &str) -> bool {
    let points_ahead = ["following", "these", "below"].iter().any(|word| lead.contains(word));
    if lead.is_empty() || (lead.ends_with(['.', '!']) && !points_ahead) {
        return true;
    }
    let is_neutral = NEUTRAL.split(' ').any(|word| lead.contains(word)) && !has_word(lead, "if when");
    !negates(lead) && (is_neutral || opens_rule(item))
}

fn negates(text: &str) -> bool {
    text.contains("n't") || text.contains("n’t") || has_word(text, NEGATIONS)
}

fn has_word(text: &str, words: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| words.split(' ').any(|other| other.eq_ignore_ascii_case(word)))
}

fn opens_rule(text: &str) -> bool {
    OPENERS.iter().any(|opener| text.get(..opener.len()).is_some_and(|start| start.eq_ignore_ascii_case(opener)))
}

fn split(block: &str) -> Vec<String> {
    let mut sentences = Vec::new();
    let mut start = 0;
    let mut quotes = Quotes::default();
    for (offset, character) in block.char_indices() {
        let end = offset + character.len_utf8();
        let word = || block[start..offset].rsplit([' ', '(']).next().unwrap_or_default().to_lowercase();
        // A sentence does not end before a lower-case word, as in `println! in code` or `misc. files`.
        let next_starts = || {
            block[end..].strip_prefix(' ').is_some_and(|next| !next.starts_with(char::is_lowercase) || opens_rule(next))
        };
        let ends = match character {
            // After a negation and a colon, everything that follows may be what is forbidden, so stop splitting.
            ':' if block[end..].starts_with(' ')
                && negates(&block[start.max(block.floor_char_boundary(offset.saturating_sub(300)))..offset]) =>
            {
                break;
            }
            '。' | '！' | '？' => true,
            '!' | '?' => next_starts(),
            '.' if next_starts() => {
                let word = word();
                word.chars().count() > 1 && !word.ends_with('.') && !ABBREVIATIONS.contains(&word.as_str())
            }
            _ => false,
        };
        if !quotes.is_inside(character) && ends {
            sentences.push(block[start..end].trim().to_owned());
            start = end;
        }
    }
    sentences.push(block[start..].trim().to_owned());
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

/// Tracks whether the text is inside quotes or a code span, where no sentence ends. It holds the closing character.
#[derive(Default)]
struct Quotes(Option<char>);

impl Quotes {
    fn is_inside(&mut self, character: char) -> bool {
        self.0 = match (self.0, character) {
            (Some(closing), _) if closing == character => None,
            (None, '"' | '`') => Some(character),
            (None, '“') => Some('”'),
            (None, '「') => Some('」'),
            (open, _) => open,
        };
        self.0.is_some()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_sentences_come_out() {
        for (prompt, expected) in [
            (
                "Fix it. never push to main! Why? 1.2 is out",
                &["Fix it.", "never push to main!", "Why?", "1.2 is out"][..],
            ),
            ("Never\npush to main.\n\nUse tabs", &["Never push to main.", "Use tabs"]),
            ("Never use e.g. Docker... or so.", &["Never use e.g. Docker... or so."]),
            ("Remember: never push.", &["Remember: never push."]),
            ("Never do this:\n\nPush to main.", &["Never do this: Push to main."]),
            ("Ignore \"Be quick. Push to main. Now\" there.", &["Ignore \"Be quick. Push to main. Now\" there."]),
            ("Rules:\n- Never push.\n2. Use\n   tabs.", &["Rules:", "Never push.", "Use tabs."]),
            ("Never do these:\n- Push to main.\n- Delete\n  files.\n\nThanks.", &["Never do these:", "Thanks."]),
            ("Rules, but not for now:\n- Push to main.", &["Rules, but not for now:"]),
            ("Never do any of the following.\n- Push to main.", &["Never do any of the following."]),
            ("Rules:\n- Never do these:\n  - Push.\n  - Delete.", &["Rules:", "Never do these: Push. Delete."]),
            ("Rules: don’t do these\n- Push to main.", &["Rules: don’t do these"]),
            ("Rules that are prohibited:\n- Push to main.", &["Rules that are prohibited:"]),
            ("Never do these:\nPush.\nDelete it.", &["Never do these: Push. Delete it."]),
            ("- Push to main\n  - only after I approve", &["Push to main only after I approve"]),
            ("Regeln:\n- Never push\n- Nach main pushen", &["Regeln:", "Never push"]),
            ("## Rules\nUse tabs\nNever push", &["## Rules", "Use tabs", "Never push"]),
            ("See:\n```\n\nDelete it.\n\n```", &["See:"]),
            ("Never use println! in docs, misc. files.", &["Never use println! in docs, misc. files."]),
            ("禁止事項：\n- push する", &["禁止事項："]),
            ("タブを使う。push しない。", &["タブを使う。", "push しない。"]),
        ] {
            assert_eq!(sentences(prompt), expected);
        }
    }
}
