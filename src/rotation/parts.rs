//! Cuts a delivery into parts that each pass a host's cap on hook output.

use super::words::frame;
use crate::text::digest;

/// The hook entries that each delivering event has.
pub const PARTS: usize = 8;
/// The largest `max_chars`. Such a handover fits [`PARTS`] parts with room to spare, even if it is all emoji.
pub const MAX_CHARS_CEILING: u64 = 20_000;
/// UTF-16 units kept free in each part for its label and tags.
const LABEL_ROOM: usize = 300;

/// The framed parts of a handover. `limit` counts UTF-16 units, as the hosts do.
pub fn frame(preface: &str, text: &str, limit: Option<usize>) -> Vec<String> {
    let text = frame::inert(text);
    let room = limit.map_or(usize::MAX, |limit| limit - LABEL_ROOM);
    let first_room = room.saturating_sub(preface.encode_utf16().count());
    let mut pieces = cut(&text, first_room, room, true);
    if pieces.len() > PARTS {
        // Lines of about half a part waste too much room.
        pieces = cut(&text, first_room, room, false);
    }
    // A text cannot hold its own digest, so it cannot close the tag.
    let key = &digest(text.as_bytes())[..8];
    let label = |(index, piece): (usize, &&str)| frame::part(preface, key, index + 1, pieces.len(), piece);
    pieces.iter().enumerate().map(label).collect()
}

fn cut(mut rest: &str, first_room: usize, room: usize, at_line_ends: bool) -> Vec<&str> {
    let mut pieces = Vec::new();
    while !rest.is_empty() {
        let (room, mut used) = (if pieces.is_empty() { first_room } else { room }, 0);
        let overflow = rest.find(|character: char| {
            used += character.len_utf16();
            used > room
        });
        let line_end = |end: usize| rest[..end].rfind('\n').filter(|_| at_line_ends).map_or(end, |at| at + 1);
        let (piece, remainder) = rest.split_at(overflow.map_or(rest.len(), line_end));
        pieces.push(piece);
        rest = remainder;
    }
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn the_largest_handover_fits_whatever_its_lines(line in 1..20_001usize, preface in 0..4000usize, wide: bool) {
            let letter = if wide { '😀' } else { 'x' };
            let text: String = (1..=MAX_CHARS_CEILING as usize).map(|at| if at % line == 0 { '\n' } else { letter }).collect();
            let parts = frame(&"p".repeat(preface), &text, Some(10_000));
            prop_assert!(parts.len() <= PARTS);
            prop_assert!(parts.iter().all(|part| part.encode_utf16().count() <= 10_000));
            prop_assert_eq!(cut(&text, 9000 - preface, 9000, true).concat(), text);
        }
    }

    #[test]
    fn a_cut_falls_on_a_line_end_where_there_is_one() {
        assert_eq!(cut("ab\ncd\nefghijkl", 4, 6, true), ["ab\n", "cd\n", "efghij", "kl"]);
    }
}
