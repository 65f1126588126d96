//! Tells names from ordinary words by their spelling alone, in any programming language.

use std::ops::RangeInclusive;

use crate::handover::secrets::is_random_word;

/// A shorter identifier is easy to guess, and a longer word is data.
const IDENTIFIER_BYTES: RangeInclusive<usize> = 5..=80;
/// Short commit hashes, and the ids of containers, tasks and subagents.
const SHORT_HASH_BYTES: RangeInclusive<usize> = 7..=20;
const COMMIT_HASH_BYTES: usize = 40;

/// Outside a path, only the ending tells `parser.rs` from `self.parser`. This is one string, because every pointer in a
/// table has to be relocated whenever the program starts.
const FILE_ENDINGS: &str = "adoc astro bash bat bazel bib bzl c cabal cc cfg cjs clj cljs cmake conf cpp cs csproj css \
    csv cts cu cxx dart db diff docx ejs elm erb erl ex exs fish fs gemspec gif go gql gradle graphql groovy gz h hbs \
    hcl heex hh hpp hs htm html ico ini ipynb j2 jar java jinja jl jpeg jpg js json jsonc jsonl jsx kt kts less lock \
    log lua m md mdx mjs mk ml mli mm mod mp4 mts nim nix nu parquet patch pdf php pl plist pm png po prisma \
    properties proto ps1 psd1 psm1 py pyi pyx r rake razor rb rs rst sass sbt scala scss sh sln snap sol sql sqlite \
    sv svelte svg swift tex tf tfvars tmpl toml tpl ts tsv tsx txt vim vue wasm wav webp xaml xlsx xml yaml yml zig \
    zip zsh";

/// The file names, code identifiers and hashes in a text, in order and with repeats.
pub fn names_in(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for (start, run) in runs(text) {
        let word = run.trim_end_matches(['.', '-']).trim_start_matches('-');
        // In a regular expression, `\.` is no path.
        let is_in_path = text[..start].ends_with('/') || text[..start].ends_with('\\') && !word.starts_with('.');
        let is_called = text[start + run.len()..].starts_with('(');
        if !is_called && is_file_name(word, is_in_path) || is_uuid(word) {
            names.push(word);
        } else if !is_encoded_data(word) {
            names.extend(pieces(word).filter(|piece| is_hash(piece) || is_identifier(piece)));
        }
    }
    names
}

/// Words such as the name of a branch, a package or a container. In prose they cannot be told from `well-known`, so
/// this is only for commands.
pub(super) fn hyphenated_in(command: &str) -> Vec<&str> {
    let mut words = Vec::from_iter(runs(command).map(|(_, run)| run.trim_end_matches(['.', '-'])));
    words.retain(|word| {
        word.starts_with(|first: char| first.is_ascii_alphabetic())
            && word.contains('-')
            && IDENTIFIER_BYTES.contains(&word.len())
            && !is_random_word(word)
    });
    words
}

/// The parts of a word that could each be an identifier. Chinese or Japanese prose has no space before one.
pub(super) fn pieces(word: &str) -> impl Iterator<Item = &str> {
    word.split(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_').filter(|piece| !piece.is_empty())
}

/// Each stretch of the characters that a name can have, with its offset.
fn runs(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let runs = text.split(|sign: char| !sign.is_alphanumeric() && !matches!(sign, '_' | '-' | '.'));
    runs.filter(|run| !run.is_empty()).map(|run| (run.as_ptr().addr() - text.as_ptr().addr(), run))
}

fn is_file_name(word: &str, is_in_path: bool) -> bool {
    let Some((stem, ending)) = word.rsplit_once('.') else { return false };
    let could_be_ending = ending.starts_with(|first: char| first.is_ascii_lowercase())
        && ending.len() <= 12
        && ending.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
    could_be_ending
        && word.len() <= *IDENTIFIER_BYTES.end()
        && !stem.contains("..")
        && (is_in_path || !stem.is_empty() && FILE_ENDINGS.split(' ').any(|known| known == ending))
        && pieces(stem).all(|piece| is_hash(piece) || !is_random_word(piece))
}

/// A key that nothing marks as one often has 32 or 64 digits, so those lengths are left out.
fn is_hash(word: &str) -> bool {
    (SHORT_HASH_BYTES.contains(&word.len()) || word.len() == COMMIT_HASH_BYTES)
        && word.bytes().all(is_hex_digit)
        && word.bytes().any(|byte| byte.is_ascii_digit())
        && word.bytes().any(|byte| byte.is_ascii_lowercase())
}

fn is_uuid(word: &str) -> bool {
    word.len() == 36
        && word.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && word.bytes().all(|byte| byte == b'-' || is_hex_digit(byte))
}

fn is_hex_digit(byte: u8) -> bool {
    matches!(byte, b'0'..=b'9' | b'a'..=b'f')
}

/// A short piece of a token can pass for an identifier, so the whole word is judged.
fn is_encoded_data(word: &str) -> bool {
    pieces(word).any(|piece| piece.len() >= 16 && !is_hash(piece) && is_random_word(piece))
}

/// Whether several words are joined into one, as in `parse_line`, `MAX_SIZE`, `parseLine` or `HTTPServer`.
fn is_identifier(word: &str) -> bool {
    let bytes = word.as_bytes();
    let starts_like_one = word.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    IDENTIFIER_BYTES.contains(&word.len())
        && starts_like_one
        && bytes.iter().any(u8::is_ascii_alphabetic)
        && (word.contains('_') || bytes.windows(2).any(is_hump) || bytes.windows(4).any(ends_acronym))
        && !is_random_word(word)
}

fn is_hump(pair: &[u8]) -> bool {
    matches!(pair, [b'a'..=b'z' | b'0'..=b'9', b'A'..=b'Z'])
}

fn ends_acronym(letters: &[u8]) -> bool {
    matches!(letters, [b'A'..=b'Z', b'A'..=b'Z', b'a'..=b'z', b'a'..=b'z'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_kind_of_name_is_found_whole() {
        for (text, names) in [
            ("See src/parser.rs:12, and Cargo.toml.", "parser.rs Cargo.toml"),
            (r"C:\app\user-card.test.tsx ./.gitignore lib/odd.wgsl", "user-card.test.tsx .gitignore odd.wgsl"),
            ("docs/résumé.md 2024_01_add_users.sql", "résumé.md 2024_01_add_users.sql"),
            ("self.parse_line(MAX_SIZE, __init__, _cache)", "parse_line MAX_SIZE __init__ _cache"),
            ("new HTTPServer(getUserById, IUser, utf8Decode)", "HTTPServer getUserById IUser utf8Decode"),
            ("crate::RowLinks --dry_run $HOME_DIR", "RowLinks dry_run HOME_DIR"),
            ("请调用parseLine函数", "parseLine"),
            (
                "3fa9c1e..b71d0e2 is e227f1183b594fa6bd5dbe58c75272434067e89b",
                "3fa9c1e b71d0e2 e227f1183b594fa6bd5dbe58c75272434067e89b",
            ),
            ("run 7acca774-63fb-4502-a33c-3f2e5d31d9aa", "7acca774-63fb-4502-a33c-3f2e5d31d9aa"),
        ] {
            assert_eq!(names_in(text).join(" "), names);
        }
    }

    #[test]
    fn prose_numbers_and_data_are_no_names() {
        for text in [
            "A well-known Parser, e.g. the URLs of version 1.2.3, is defaced. TODO... ______",
            "1234567 1_000_000 2026-01-02T10:00:00Z",
            r"console.log(self.parser) response.json() \.started",
            "9e107d9d372bb6826bd81d3542a419d6 xK9mQ2vLp8ZrT4wN7bYc-aBcde_fg",
        ] {
            assert_eq!(names_in(text), [""; 0]);
        }
    }

    #[test]
    fn a_command_also_names_branches_and_packages() {
        assert_eq!(hyphenated_in("git push --set-upstream origin fix/login-loop"), ["login-loop"]);
    }
}
