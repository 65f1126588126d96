//! Cuts a delivery into parts that each fit a host's limit on hook output.

use crate::rotation::base::{inert, signed, tags};
use crate::text::digest;

/// How many hook entries an event that delivers has. Each carries one part.
pub const PARTS: usize = 8;
/// UTF-16 units kept free in each part for its label and tags.
const LABEL_ROOM: usize = 500;

/// A piece of one document: the part that it goes in, the document's index, and the text.
type Piece<'a> = (usize, usize, &'a str);

/// The framed parts of some documents, each given as its tag and text. `limit` counts UTF-16 units, as the hosts do.
pub fn frame(preface: &str, documents: &[(&str, String)], limit: Option<usize>) -> Vec<String> {
    frame_cut(preface, documents, limit, true)
}

/// The same, but it cuts within lines if it must. Cutting at their ends wastes too much room when they are about half a
/// part long.
pub fn fitted(preface: &str, documents: &[(&str, String)], limit: Option<usize>) -> Vec<String> {
    let parts = frame(preface, documents, limit);
    if parts.len() <= PARTS { parts } else { frame_cut(preface, documents, limit, false) }
}

fn frame_cut(preface: &str, documents: &[(&str, String)], limit: Option<usize>, at_line_ends: bool) -> Vec<String> {
    let texts: Vec<_> = documents.iter().map(|(_, text)| inert(text)).collect();
    let room = limit.map_or(usize::MAX, |limit| limit - LABEL_ROOM);
    let first_room = room.saturating_sub(inert(preface).encode_utf16().count());
    let count = |pieces: &[Piece]| pieces.last().map_or(1, |(part, ..)| part + 1);
    let pieces = cut(&texts, first_room, room, at_line_ends);

    let key = &digest(texts.concat().as_bytes())[..8];
    let mut parts: Vec<_> = (1..=count(&pieces)).map(|number| label(preface, number, count(&pieces))).collect();
    for (position, (part, document, text)) in pieces.iter().enumerate() {
        let of_document = |pieces: &[Piece]| pieces.iter().filter(|(_, other, _)| other == document).count();
        parts[*part] +=
            &tags::tagged(documents[*document].0, key, (of_document(&pieces[..=position]), of_document(&pieces)), text);
    }
    parts
}

pub fn label(preface: &str, number: usize, total: usize) -> String {
    let order = "The messages may arrive in any order. Join the parts of each tag in the order of their numbers.";
    signed(&match (number, total) {
        (_, 1) => preface.to_owned(),
        (1, _) => format!("{preface}\nThis is message 1 of {total}. {order}"),
        _ => format!("What rotate passes on continues here, in message {number} of {total}. {order}"),
    })
}

fn cut(texts: &[String], first_room: usize, room: usize, at_line_ends: bool) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    let mut part = 0;
    let mut left = first_room;
    for (document, text) in texts.iter().enumerate() {
        let mut rest = text.as_str();
        while !rest.is_empty() {
            let mut used = 0;
            let overflow = rest.find(|character: char| {
                used += character.len_utf16();
                used > left
            });
            // A line is cut only if a whole part cannot hold it.
            let line_end = |end: usize| rest[..end].rfind('\n').map_or(if left < room { 0 } else { end }, |at| at + 1);
            let (piece, remainder) =
                rest.split_at(overflow.map_or(rest.len(), |end| if at_line_ends { line_end(end) } else { end }));
            pieces.extend((!piece.is_empty()).then_some((part, document, piece)));
            part += usize::from(overflow.is_some());
            left = if overflow.is_some() { room } else { left - used };
            rest = remainder;
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::rotation::chain::MAX_TOTAL_CHARS;
    use crate::rotation::settings::MAX_CHARS_CEILING;

    /// More than the limits of all its entries together.
    const APPENDIX_CHARS: usize = 8000;

    proptest! {
        #[test]
        fn the_largest_delivery_fits_whatever_its_lines(line in 1..20_001usize, preface in 0..8000usize, wide: bool) {
            let letter = if wide { '😀' } else { 'x' };
            let text = |chars: usize| (1..=chars).map(|at| if at % line == 0 { '\n' } else { letter }).collect::<String>();
            let texts = [MAX_CHARS_CEILING as usize, MAX_TOTAL_CHARS + 100, APPENDIX_CHARS].map(text);
            let parts = fitted(&"p".repeat(preface), &texts.clone().map(|text| (tags::APPENDIX, text)), Some(10_000));
            prop_assert!(parts.len() <= PARTS);
            prop_assert!(parts.iter().all(|part| part.encode_utf16().count() <= 10_000));
            let pieces = cut(&texts, 9000 - preface, 9000, true);
            prop_assert_eq!(pieces.iter().map(|(_, _, piece)| *piece).collect::<String>(), texts.concat());
        }
    }

    #[test]
    fn a_cut_falls_on_a_line_end_where_there_is_one() {
        let texts = ["ab\ncd\nefghijkl".to_owned(), "m\nnop".to_owned()];
        let expected = [(0, 0, "ab\n"), (1, 0, "cd\n"), (2, 0, "efghij"), (3, 0, "kl"), (3, 1, "m\n"), (4, 1, "nop")];
        assert_eq!(cut(&texts, 4, 6, true), expected);
    }
}
