//! Tells generated values from names, words, numbers and placeholders.
//!
//! Entropy cannot do that for short values: `getUserByName` has as much as twelve random characters. So this counts
//! breaks instead: neighbours that would not stand side by side within a word. About three pairs in four are breaks in
//! a random value, and fewer than one in three in a name.

use super::common::{contains, run_of};

/// For each letter from a to z, the letters that commonly follow it in English and in source code.
const FOLLOWERS: [u32; 26] = letter_sets(
    b"bcdfgiklmnprstuvwxy aceilorsuy acehiklorstu adeilorsuy abcdefgiklmnopqrstvwxy aefilorstuy aeghilnorsu aeiortu \
      abcdefgklmnoprstvxz esw eins adefilostuvy abeimopsu acdefgiklnopstuvy abcdefgiklmnoprstuvw aehiloprstuy u \
      acdefgiklmnoprstuvy acehiklmnopstuwy acdefhilmoprstuwy abcdefgilmnoprst aeio adehinors aceipt einopst e",
);

const fn letter_sets(groups: &[u8]) -> [u32; 26] {
    let mut sets = [0; 26];
    let mut at = 0;
    let mut letter = 0;
    while at < groups.len() {
        match groups[at] {
            b' ' => letter += 1,
            follower => sets[letter] |= 1 << (follower - b'a'),
        }
        at += 1;
    }
    sets
}

/// The strict test, for a value that is suspect only because of where it stands.
pub fn looks_random(value: &[u8]) -> bool {
    let (breaks, pairs) = count_breaks(value);
    breaks >= 4 && breaks * 100 >= pairs * 45
}

/// The lenient test, for what follows a vendor's prefix, which is strong evidence already.
pub fn could_be_generated(value: &[u8]) -> bool {
    let (breaks, pairs) = count_breaks(value);
    // Sixteen random capitals, as in an AWS key, often have few breaks, so three are enough for them.
    let is_short_capitals = value.len() == 16 && !value.iter().any(u8::is_ascii_lowercase);
    breaks >= 3 && (breaks * 3 >= pairs || is_short_capitals)
}

/// The breaks, and the pairs of neighbours that were looked at.
fn count_breaks(value: &[u8]) -> (usize, usize) {
    let mut breaks = 0;
    let mut pairs = 0;
    let mut before = b' ';
    for pair in value.windows(2) {
        if let Some(is_break) = is_break(before, pair[0], pair[1]) {
            pairs += 1;
            breaks += usize::from(is_break);
        }
        before = pair[0];
    }
    (breaks, pairs)
}

/// `None` for a pair that says nothing either way.
fn is_break(before: u8, left: u8, right: u8) -> Option<bool> {
    match (left, right) {
        (b'_' | b'-' | b'.' | b'/', _) | (_, b'_' | b'-' | b'.' | b'/') | (b'0'..=b'9', b'0'..=b'9') => None,
        (b'a'..=b'z', b'A'..=b'Z') => Some(true),
        (b'A'..=b'Z', b'a'..=b'z') if before.is_ascii_uppercase() => Some(true),
        _ if left.is_ascii_alphabetic() && right.is_ascii_alphabetic() => {
            let left = left.to_ascii_lowercase() - b'a';
            let right = right.to_ascii_lowercase() - b'a';
            // `xxxx` and `abcd` are how people fill a placeholder.
            let is_filler = right == left || right == left + 1;
            Some(!is_filler && FOLLOWERS[usize::from(left)] & (1 << right) == 0)
        }
        _ => Some(left != right),
    }
}

/// Whether a value is made up, or only says where the secret comes from: `$NAME`, `{{ name }}`, `<password>`, `%NAME%`.
pub fn is_stand_in(value: &[u8]) -> bool {
    match value {
        [b'$' | b'{' | b'#', b'{', ..] | [b'$' | b'%', b'(', ..] | [b'*', b'*', ..] => true,
        [b'<', .., b'>'] | [b'{', .., b'}'] | [b'%', .., b'%'] | [b'[', .., b']'] => true,
        [b'$', name @ ..] if is_variable(name) => true,
        _ => is_example(value),
    }
}

fn is_variable(after_dollar: &[u8]) -> bool {
    let name = run_of(after_dollar, |byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let has_both_cases = name.iter().any(u8::is_ascii_lowercase) && name.iter().any(u8::is_ascii_uppercase);
    name.len() > 3 && !has_both_cases && !name[0].is_ascii_digit()
}

/// Vendors' manuals show keys of the right form, with this word in them.
pub fn is_example(value: &[u8]) -> bool {
    contains(value, b"EXAMPLE") || contains(value, b"example")
}
