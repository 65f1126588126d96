//! What all the finders of secrets use.

use std::ops::Range;

/// A secret's place in a text, and the name of its kind.
pub type Secret = (Range<usize>, &'static str);

/// Where a sure secret overlaps a likely one, the sure one names the kind.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Grade {
    Likely,
    Sure,
}

/// The start of `text`, for as long as its bytes pass the test.
pub fn run_of(text: &[u8], test: impl Fn(u8) -> bool) -> &[u8] {
    &text[..text.iter().position(|&byte| !test(byte)).unwrap_or(text.len())]
}

/// For a few bytes, this is several times as fast as `contains`, which calls `memchr`.
#[inline]
pub fn is_among(byte: u8, bytes: &[u8]) -> bool {
    bytes.iter().fold(false, |is_among, &other| is_among | (other == byte))
}

pub fn contains(text: &[u8], part: &[u8]) -> bool {
    text.windows(part.len()).any(|window| window[0] == part[0] && window == part)
}
