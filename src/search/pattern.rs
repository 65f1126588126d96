//! The text that is sought, in either letter case: as it reads, and as a line of JSON may spell it.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::ops::Range;

use regex::bytes::{Regex, RegexBuilder};

/// So many characters of the text pick the lines that are worth parsing.
const CHARS_SOUGHT_IN_JSON: usize = 64;
/// No match in a line of JSON is longer, since an escaped character has at most twelve bytes.
pub const LONGEST_JSON_MATCH: usize = CHARS_SOUGHT_IN_JSON * 12;
/// These letters are one, though no change of case leads from each to all the others.
const SAME_LETTERS: [&str; 2] = ["σςΣ", "ßẞ"];

pub struct Pattern {
    in_text: Regex,
    /// It matches every line whose items hold the text, and some others.
    pub in_json: Regex,
}

impl Pattern {
    pub fn new(text: &str) -> Result<Self, regex::Error> {
        let in_text: String = text.chars().map(|sign| any_of(cases(sign).into_iter().map(bytes_of))).collect();
        Ok(Self { in_text: compile(&in_text)?, in_json: compile(&in_json(text))? })
    }

    pub fn find(&self, text: &str) -> Option<Range<usize>> {
        self.in_text.find(text.as_bytes()).map(|found| found.range())
    }
}

/// The cases are spelled out, so the program needs no tables of Unicode, which would slow the start of every hook.
fn compile(pattern: &str) -> Result<Regex, regex::Error> {
    RegexBuilder::new(pattern).unicode(false).build()
}

fn in_json(text: &str) -> String {
    // An item joins its parts with line ends, which the JSON lacks. So only one line is sought.
    let line = text.split('\n').map(str::trim).max_by_key(|line| line.len()).unwrap_or_default();
    let mut pattern = String::new();
    let mut previous = None;
    for sign in line.chars().take(CHARS_SOUGHT_IN_JSON) {
        // A call's argument reads `name: value`, where the JSON has `"name":"value"`.
        match (previous, sign) {
            (Some(_), ':') => pattern += r#""?:"#,
            (Some(':'), ' ') => pattern += r#"[ "\[{]{0,8}"#,
            _ => pattern += &any_of(cases(sign).into_iter().flat_map(json_spellings)),
        }
        previous = Some(sign);
    }
    pattern
}

fn cases(sign: char) -> BTreeSet<char> {
    let upper = only(sign.to_uppercase()).unwrap_or(sign);
    let mut cases = BTreeSet::from([sign, upper]);
    cases.extend(only(sign.to_lowercase()));
    cases.extend(only(upper.to_lowercase()));
    cases.extend(SAME_LETTERS.iter().filter(|letters| letters.contains(sign)).flat_map(|letters| letters.chars()));
    cases
}

fn only(mut signs: impl Iterator<Item = char>) -> Option<char> {
    signs.next().filter(|_| signs.next().is_none())
}

fn json_spellings(sign: char) -> Vec<String> {
    let mut spellings = Vec::new();
    if sign >= ' ' && sign != '"' && sign != '\\' {
        spellings.push(bytes_of(sign));
    }
    let short_escape = match sign {
        '"' | '\\' | '/' => Some(sign),
        '\t' => Some('t'),
        '\r' => Some('r'),
        '\u{8}' => Some('b'),
        '\u{c}' => Some('f'),
        _ => None,
    };
    spellings.extend(short_escape.map(|letter| bytes_of('\\') + &bytes_of(letter)));
    // No writer of JSON escapes the other signs of ASCII, and each further spelling slows the search.
    if !sign.is_ascii() || sign.is_ascii_control() || "<>&'".contains(sign) {
        spellings.push(sign.encode_utf16(&mut [0; 2]).iter().map(|unit| format!(r"\\u(?i:{unit:04x})")).collect());
    }
    spellings
}

fn bytes_of(sign: char) -> String {
    let mut pattern = String::new();
    for byte in sign.encode_utf8(&mut [0; 4]).bytes() {
        let _ = write!(pattern, r"\x{byte:02x}");
    }
    pattern
}

fn any_of(choices: impl Iterator<Item = String>) -> String {
    format!("(?:{})", Vec::from_iter(choices).join("|"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// As Python writes a string.
    fn escaped(text: &str) -> String {
        let json = serde_json::to_string(text).unwrap();
        let spelled = |unit: u16| if unit < 127 { char::from(unit as u8).into() } else { format!(r"\u{unit:04X}") };
        json.encode_utf16().map(spelled).collect()
    }

    proptest! {
        #[test]
        fn a_text_is_found_in_either_case_however_json_spells_it(text in "[a-cA-C :.*(\\[\"\\\\/<\t\n\u{1b}éÉжЖσς語😀𐐀]{1,80}") {
            for sought in [text.to_lowercase(), text.to_uppercase()] {
                let pattern = Pattern::new(&sought).unwrap();
                prop_assert_eq!(pattern.find(&format!("-{text}-")), Some(1..text.len() + 1));
                for json in [serde_json::to_string(&text).unwrap(), escaped(&text)] {
                    prop_assert!(pattern.in_json.is_match(json.as_bytes()), "{json}");
                }
            }
        }
    }

    #[test]
    fn no_sign_has_a_meaning() {
        assert_eq!(Pattern::new("a.c|x*").unwrap().find("abc xx a.c|x*"), Some(7..13));
    }
}
