//! Pure conversions between bytes, numbers and the text that people read.

use std::hash::Hasher;

use unicode_width::UnicodeWidthStr;

/// Decodes a saved file: UTF-8, or UTF-16 with a byte-order mark. Every line end becomes `\n`.
/// The error is the line of the first bad byte.
pub fn decode(bytes: &[u8]) -> Result<String, usize> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    let text = unix_line_ends(&text);
    match text.find(|c| c == '\0' || (malformed && c == char::REPLACEMENT_CHARACTER)) {
        Some(offset) => Err(line_of(&text, offset)),
        None => Ok(text),
    }
}

pub fn unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The line, counted from 1, that holds a byte offset.
pub fn line_of(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count() + 1
}

/// A hash of some content. It is stored on disk, so this function must never change.
pub fn digest(bytes: &[u8]) -> String {
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(bytes);
    format!("{:016x}", hasher.finish())
}

/// Makes text safe to print: escape sequences and direction overrides lose their effect.
pub fn printable(text: &str) -> String {
    text.replace(controls_the_terminal, "\u{fffd}")
}

fn controls_the_terminal(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The start of a text as one printable line, at most `columns` wide.
pub fn excerpt(text: &str, columns: usize) -> String {
    let words = text.split_whitespace().flat_map(|word| std::iter::once(' ').chain(word.chars()));
    let mut line = printable(&words.skip(1).take(columns + 1).collect::<String>());
    if !fits(&line, columns) {
        while !fits(&line, columns - 1) {
            line.pop();
        }
        line.push('…');
    }
    line
}

/// Characters count as well as width, because zero-width characters could otherwise make the line any length.
fn fits(line: &str, columns: usize) -> bool {
    line.width().max(line.chars().count()) <= columns
}

/// Writes `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// Reads `150000`, `150,000`, `150k` or `0.15m`. `1,5m` and `150.000` mean different things in different countries, so
/// they are refused.
pub fn whole_number(text: &str) -> Option<u64> {
    let text = text.trim();
    let units = [(['k', 'K'], 3), (['m', 'M'], 6)];
    let with_unit = units.into_iter().find_map(|(unit, zeros)| Some((text.strip_suffix(unit)?.trim_end(), zeros)));
    let (number, zeros) = with_unit.unwrap_or((text, 0));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let mut groups = whole.split([',', '_']);
    let is_clear = !groups.next()?.is_empty() && groups.all(|group| group.len() == 3) && fraction.len() <= zeros;
    if !is_clear {
        return None;
    }
    format!("{}{fraction:0<zeros$}", whole.replace([',', '_'], "")).parse().ok()
}

/// Lines up rows in columns. The last column is left as it is.
pub fn table<const N: usize>(rows: &[[String; N]]) -> String {
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let mut lines = Vec::new();
    for row in rows {
        let mut line = String::new();
        for (cell, width) in row.iter().zip(widths) {
            line += cell;
            line += &" ".repeat(width - cell.width() + 2);
        }
        lines.push(line.trim_end().to_owned());
    }
    lines.join("\n")
}

/// The name under which an enum's value is stored, which is also the one that users see.
pub fn variant_name(value: &impl serde::Serialize) -> String {
    serde_json::json!(value).as_str().unwrap_or_default().to_owned()
}

/// `1 leg`, `1,200 legs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// The offset after so many characters, or the text's end if it has fewer.
pub fn byte_offset(text: &str, chars: usize) -> usize {
    text.char_indices().nth(chars).map_or(text.len(), |(offset, _)| offset)
}

/// What stands between the first `opening` and the next `closing`.
pub fn between<'a>(text: &'a str, opening: &str, closing: &str) -> Option<&'a str> {
    Some(text.split_once(opening)?.1.split_once(closing)?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_digest_is_fnv_1a() {
        assert_eq!(digest(b"a"), "af63dc4c8601ec8c");
    }

    #[test]
    fn an_excerpt_is_one_harmless_line() {
        assert_eq!(excerpt(" a\n\tb \u{1b}[2J ", 20), "a b \u{fffd}[2J");
        assert_eq!(excerpt("日本語の文章", 8), "日本語…");
        assert_eq!(excerpt("four", 4), "four");
    }

    #[test]
    fn a_size_is_read_as_people_write_it_unless_that_is_ambiguous() {
        for text in ["150000", " 150,000 ", "150_000", "150k", "150 K", "0.15m", "0.15M"] {
            assert_eq!(whole_number(text), Some(150_000), "{text}");
        }
        for text in ["", "k", ".m", "1,5m", "150.000", "1.0001k", "-1k", "1e5", "150kb", "1.-5m", "99999999999999999m"]
        {
            assert_eq!(whole_number(text), None, "{text}");
        }
    }

    #[test]
    fn digits_are_grouped() {
        assert_eq!([0, 999, 1000, 1_002_003].map(grouped), ["0", "999", "1,000", "1,002,003"]);
    }
}
