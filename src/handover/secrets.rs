//! Finds and redacts keys, tokens and passwords by their form.

use std::ops::Range;
use std::path::Path;

use once_cell::sync::OnceCell;
use regex::bytes::Regex;

struct Kind {
    name: &'static str,
    /// Lower-case strings, one of which occurs in every match. Most texts contain none, so no pattern has to be
    /// compiled.
    hints: &'static [&'static str],
    /// If the pattern has a capture group, that group is the secret. Otherwise the whole match is.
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
    kind("AWS access key", &["akia", "asia"], r"(?:\b|\\[nt])(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    kind(
        "GitHub token",
        &["ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"],
        r"(?:gh[pousr]_|github_pat_)\w{30}\w*",
    ),
    kind("GitLab token", &["glpat-"], r"glpat-[\w-]{20,}"),
    kind(
        "Slack token",
        &["xox", "xapp-", "hooks.slack.com"],
        r"(?:xox[abeprs]|xapp)-\d[\w-]{16,}|hooks\.slack\.com/services/[\w/]{30,}",
    ),
    kind("Anthropic key", &["sk-ant-"], r"sk-ant-[\w-]{20,}"),
    kind("OpenAI key", &["sk-"], r"(?:\b|\\[nt])sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{20,}|[A-Za-z0-9]{32,})"),
    kind("Google API key", &["aiza"], r"AIza[\w-]{35}"),
    kind("Stripe key", &["k_live_", "k_test_", "whsec_"], r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}"),
    kind(
        "package registry token",
        &["npm_", "pypi-", "hf_"],
        r"(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{30,})",
    ),
    kind("JSON web token", &["eyj"], r"eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{16,}"),
    kind("password in a URL", &["@"], r"://[^\s:/@]*:([^\s/@$<{*]{6,})@"),
    kind(
        "bearer token",
        &["bearer ", "authorization"],
        r"(?i)(?:\bbearer|authorization\W{1,4}(?:basic|token)) +([\w.~+/-]{16,}=*)",
    ),
    kind(
        "assigned secret",
        &["key", "secret", "token", "pass"],
        concat!(
            r"(?:(?i:\w*(?:(?:api|access|account|private|encryption)[_ -]?key|secret|token|passw(?:or)?d)(?:_key(?:_base)?)?)|[A-Z]_(?:KEY|PASS))",
            r#"["'`*\\]* *[=:][* ]*["'`\\]*([\w+/][\w+/=!#%^&*@$.-]{11,})|--(?:token|password|api-key) +([\w+/][\w+/=.-]{11,})"#,
        ),
    ),
];

/// Each secret's place and kind, in order and without overlaps.
pub fn find(text: &str) -> Vec<(Range<usize>, &'static str)> {
    static PATTERNS: [OnceCell<Regex>; KINDS.len()] = [const { OnceCell::new() }; KINDS.len()];
    let lower = text.to_ascii_lowercase();
    let mut found = Vec::new();
    for (index, kind) in KINDS.iter().enumerate().filter(|(_, kind)| kind.hints.iter().any(|hint| lower.contains(hint)))
    {
        let pattern =
            PATTERNS[index].get_or_init(|| Regex::new(&format!("(?-u){}", kind.pattern)).expect("a valid pattern"));
        for groups in pattern.captures_iter(text.as_bytes()) {
            let Some(range) = groups.iter().flatten().last().map(|secret| secret.range()) else { continue };
            let label = &text[groups.get(0).map_or(range.start, |all| all.start())..range.start];
            if is_real(kind.name, label, &text[range.clone()], &text[range.end..]) {
                found.push((range, index));
            }
        }
    }
    // Overlapping matches count as one secret, of the kind that comes first in `KINDS`.
    found.sort_by_key(|(range, _)| range.start);
    found.dedup_by(|(next, next_kind), (range, kind)| {
        let overlaps = next.start < range.end;
        if overlaps {
            range.end = range.end.max(next.end);
            *kind = (*kind).min(*next_kind);
        }
        overlaps
    });
    found.into_iter().map(|(range, index)| (range, KINDS[index].name)).collect()
}

/// Whether a match is a real secret and not a placeholder. Some kinds are matched only by the `label` before them, such
/// as `token: `. Their value must also not be a name, a function call or a hash.
fn is_real(kind: &str, label: &str, value: &str, rest: &str) -> bool {
    let is_hash = value.trim_end_matches('.').chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    match kind {
        "password in a URL" => {
            value.contains(|c: char| c.is_ascii_digit()) && value.contains(char::is_alphabetic) || looks_random(value)
        }
        "assigned secret" if rest.starts_with('(') || (is_hash && matches!(label, "token: " | "secret: ")) => false,
        "assigned secret" | "bearer token" => looks_random(value),
        "private key" => true,
        _ => !["your-", "your_", "YOUR_"].iter().any(|word| value.contains(word)),
    }
}

/// Whether some part of the value switches between digits, capitals and small letters more often than a name, a path or
/// a number would.
fn looks_random(value: &str) -> bool {
    value.as_bytes().split(|byte| b"/_-.".contains(byte)).any(|run| {
        let turns = |test: fn(&[u8]) -> bool| run.windows(2).filter(|pair| test(pair)).count();
        let digit_turns = turns(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit());
        let case_turns = turns(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        (run.len() >= 8 && digit_turns >= 3) || (run.len() >= 20 && case_turns * 5 > run.len())
    })
}

/// The text with each secret replaced by the name of its kind. Line breaks are kept, so line numbers stay the same.
pub fn redact(text: &str) -> String {
    let (mut redacted, mut end) = (String::new(), 0);
    for (range, kind) in find(text) {
        redacted += &format!("{}[redacted {kind}]", &text[end..range.start]);
        redacted.extend(text[range.clone()].matches('\n'));
        end = range.end;
    }
    // Redact again, because a secret that directly followed another one may only match now.
    if end == 0 { text.to_owned() } else { redact(&(redacted + &text[end..])) }
}

/// A plan's path, with each random-looking word in its name replaced by `*`. A host builds that name from the start of
/// a prompt, which may hold a secret.
pub fn plan_path(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let words: Vec<_> = name.split('-').map(|word| if looks_random(word) { "*" } else { word }).collect();
    clip(&path.with_file_name(words.join("-")).to_string_lossy(), 300)
}

/// The start of a text, redacted, with a note if the rest was cut. A secret that crosses the cut is still found.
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
