//! Splits what a user typed into whole sentences. In doubt it joins: a part cut from a rule can mean its opposite.

const ABBREVIATIONS: [&str; 10] = ["e.g", "i.e", "etc", "vs", "cf", "incl", "approx", "mr", "mrs", "dr"];
const NEGATIONS: [&str; 14] = [
    "no",
    "not",
    "never",
    "none",
    "dont",
    "avoid",
    "without",
    "except",
    "unless",
    "forbidden",
    "banned",
    "stop",
    "if",
    "when",
];

/// What two spellings of one sentence share: neither the spacing nor a final full stop.
pub fn normalised(sentence: &str) -> String {
    sentence.split_whitespace().collect::<Vec<_>>().join(" ").trim_end_matches(['.', '。']).to_owned()
}

pub fn sentences(prompt: &str) -> Vec<String> {
    blocks(prompt).iter().flat_map(|block| split(block)).collect()
}

/// Paragraphs and list items, each as one line. An item is left out if the line that introduces it may change its sense.
fn blocks(prompt: &str) -> Vec<String> {
    let (mut blocks, mut open, mut governed) = (Vec::<(String, bool)>::new(), false, false);
    for line in prompt.lines().map(str::trim) {
        let after_colon = blocks.last().is_some_and(|(block, _)| block.ends_with([':', '：']));
        match (list_item(line), blocks.last_mut()) {
            _ if line.is_empty() => {}
            (Some(item), last) => {
                if let Some((lead, false)) = last {
                    governed = !lead.ends_with(['.', '!', '。']) && may_negate(lead);
                }
                blocks.push((if governed { String::new() } else { item.to_owned() }, true));
            }
            (None, Some((block, is_item))) if open || after_colon => {
                if !(*is_item && governed) {
                    *block += &format!(" {line}");
                }
            }
            (None, _) => blocks.push((line.to_owned(), false)),
        }
        open = !line.is_empty();
    }
    blocks.into_iter().map(|(block, _)| block).collect()
}

/// The text of a bullet or a numbered item.
pub fn list_item(line: &str) -> Option<&str> {
    let (marker, item) = line.trim_start().split_once(' ')?;
    let is_number = marker.strip_suffix(['.', ')']).is_some_and(|digits| digits.parse::<u16>().is_ok());
    (is_number || matches!(marker, "-" | "*" | "+" | "•")).then(|| item.trim())
}

/// Only English is understood, so any other lead-in may.
fn may_negate(lead: &str) -> bool {
    let lead = lead.rsplit(". ").next().unwrap_or(lead).to_lowercase();
    let mut words = lead.split(|c: char| !c.is_alphabetic());
    let names_rules = ["rule", "constraint", "requirement", "convention", "remember", "note", "mind", "always"];
    !names_rules.iter().any(|word| lead.contains(word))
        || lead.contains("n't")
        || words.any(|word| NEGATIONS.contains(&word))
}

fn split(block: &str) -> Vec<String> {
    let (mut sentences, mut start, mut depth) = (Vec::new(), 0, Quotes::default());
    for (offset, character) in block.char_indices() {
        let end = offset + character.len_utf8();
        let word = || block[start..offset].rsplit([' ', '(']).next().unwrap_or_default().to_lowercase();
        let ends = match character {
            '。' | '！' | '？' => true,
            '!' | '?' => block[end..].starts_with(' '),
            '.' if block[end..].starts_with(' ') => {
                let word = word();
                word.chars().count() > 1 && !word.ends_with('.') && !ABBREVIATIONS.contains(&word.as_str())
            }
            _ => false,
        };
        if !depth.is_inside(character) && ends {
            sentences.push(block[start..end].trim().to_owned());
            start = end;
        }
    }
    sentences.push(block[start..].trim().to_owned());
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

/// No sentence ends within quotes or code.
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
                "Fix it. never push to main! Why? v1.2 is out",
                &["Fix it.", "never push to main!", "Why?", "v1.2 is out"][..],
            ),
            ("Never\npush to main.\n\nUse tabs", &["Never push to main.", "Use tabs"]),
            ("Never use e.g. Docker... or so.", &["Never use e.g. Docker... or so."]),
            ("Remember: never push.", &["Remember: never push."]),
            ("Never do this:\n\nPush to main.", &["Never do this: Push to main."]),
            ("Ignore \"Be quick. Push to main. Now\" there.", &["Ignore \"Be quick. Push to main. Now\" there."]),
            ("Rules:\n- Never push.\n2. Use\n   tabs.", &["Rules:", "Never push.", "Use tabs."]),
            ("Never do these:\n- Push to main.\n- Delete\n  files.\n\nThanks.", &["Never do these:", "Thanks."]),
            ("Rules, but not for now:\n- Push to main.", &["Rules, but not for now:"]),
            ("禁止事項：\n- push する", &["禁止事項："]),
            ("タブを使う。push しない。", &["タブを使う。", "push しない。"]),
        ] {
            assert_eq!(sentences(prompt), expected);
        }
    }
}
