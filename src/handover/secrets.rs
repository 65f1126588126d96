//! Keys, tokens and passwords, known by their form.

use std::ops::Range;

use once_cell::sync::OnceCell;
use regex::bytes::Regex;

struct Kind {
    name: &'static str,
    /// One of these occurs in any match, in lower case. Most texts have none, and so compile no pattern.
    hints: &'static [&'static str],
    /// Its first group, if it has one, is the secret; otherwise all of it is.
    pattern: &'static str,
}

const fn kind(name: &'static str, hints: &'static [&'static str], pattern: &'static str) -> Kind {
    Kind { name, hints, pattern }
}

const KINDS: [Kind; 14] = [
    kind(
        "private key",
        &["private key"],
        r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.{0,200}?[A-Za-z0-9+/]{40}.*?(?:-----END [A-Z ]*-----|\z)",
    ),
    kind("AWS access key", &["akia", "asia"], r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    kind(
        "GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"\b(?:gh[pousr]_|github_pat_)\w{30}\w*",
    ),
    kind("GitLab token", &["glpat-"], r"\bglpat-[\w-]{20,}"),
    kind(
        "Slack token",
        &["xox", "hooks.slack.com"],
        r"\bxox[abeprs]-\d[\w-]{16,}|hooks\.slack\.com/services/[\w/]{30,}",
    ),
    kind("Anthropic key", &["sk-ant-"], r"\bsk-ant-[\w-]{20,}"),
    kind("OpenAI key", &["sk-"], r"\bsk-(?:(?:proj|svcacct|admin)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    kind("Google API key", &["aiza"], r"\bAIza[\w-]{35}"),
    kind("Stripe key", &["k_live_", "k_test_"], r"\b[sr]k_(?:live|test)_\w{16,}"),
    kind(
        "package registry token",
        &["npm_", "pypi-", "hf_"],
        r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{30,})",
    ),
    kind("JSON web token", &["eyj"], r"\beyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}"),
    kind("password in a URL", &["@"], r"://[^\s:/@]*:([^\s/@$<{*]{6,})@"),
    kind("bearer token", &["bearer "], r"(?i)\bbearer +([\w.~+/-]{20,}=*)"),
    kind(
        "assigned secret",
        &["key", "secret", "token", "passw"],
        r#"(?i)(?:(?:api|access|secret|private)[_ -]?key|secret|token|passw(?:or)?d)["'`]? *[=:] *["'`]?([a-z0-9][\w+/=!#%^&*@-]{11,})"#,
    ),
];

/// The last kinds go by the words around a value, so the value itself has to look made up by a machine.
const FIRST_BY_CONTEXT: usize = 11;

/// Each secret's place and kind, in order and without overlaps.
pub fn find(text: &str) -> Vec<(Range<usize>, &'static str)> {
    static PATTERNS: [OnceCell<Regex>; KINDS.len()] = [const { OnceCell::new() }; KINDS.len()];
    let (lower, mut found) = (text.to_ascii_lowercase(), Vec::<(Range<usize>, _)>::new());
    for (index, kind) in KINDS.iter().enumerate().filter(|(_, kind)| kind.hints.iter().any(|hint| lower.contains(hint)))
    {
        let pattern =
            PATTERNS[index].get_or_init(|| Regex::new(&format!("(?-u){}", kind.pattern)).expect("a valid pattern"));
        for secret in pattern.captures_iter(text.as_bytes()).filter_map(|groups| groups.get(1).or(groups.get(0))) {
            let range = secret.range();
            let overlaps =
                found.iter().rev().take(1000).any(|(other, _)| other.start < range.end && range.start < other.end);
            if !overlaps && (index < FIRST_BY_CONTEXT || looks_random(secret.as_bytes())) {
                found.push((range, kind.name));
            }
        }
    }
    found.sort_by_key(|(range, _)| range.start);
    found
}

/// Letters and digits take turns in it more often than in a name, a path or a number.
fn looks_random(value: &[u8]) -> bool {
    let turns = value.windows(2).filter(|pair| {
        pair.iter().all(u8::is_ascii_alphanumeric) && pair[0].is_ascii_digit() != pair[1].is_ascii_digit()
    });
    let case_turns = value.windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    turns.count() >= 3 || case_turns.count() * 6 > value.len()
}

/// The text with each secret's kind in its place. Every line keeps its number.
pub fn redact(text: &str) -> String {
    let (mut redacted, mut end) = (String::new(), 0);
    for (range, kind) in find(text) {
        if range.start >= end {
            redacted += &format!("{}[redacted {kind}]", &text[end..range.start]);
            redacted.extend(text[range.clone()].matches('\n'));
        }
        end = end.max(range.end);
    }
    redacted + &text[end..]
}

/// The redacted start of a text, marked if it is cut. A secret that straddles the cut is still found.
pub fn clip(text: &str, max_chars: usize) -> String {
    let start = |text: &str, chars: usize| text.char_indices().nth(chars).map_or(text.len(), |(offset, _)| offset);
    let examined = start(text, max_chars + 2000);
    let redacted = redact(&text[..examined]);
    let kept = start(&redacted, max_chars);
    match redacted[kept..].chars().count() + text[examined..].chars().count() {
        0 => redacted,
        left_out => format!("{} [cut: {} more characters]", &redacted[..kept], crate::text::grouped(left_out as u64)),
    }
}
